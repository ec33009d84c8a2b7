"""Pairing a spec with its hosts."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from stackc.catalog import BUILT_IN, Catalog
from stackc.config.base import as_set_up, describe_base, identify_base, unknown_images
from stackc.config.components import catalog_for, check_roles
from stackc.config.host import choose_hosts, load_host, overlays_for
from stackc.config.lock import load_lock, lock_path
from stackc.config.merge import path_from, read_layers
from stackc.config.site import load_site
from stackc.config.spec import SpecFile, parent_path, read_host_key, read_spec
from stackc.config.values import Problems, collecting
from stackc.diagnostics import InputError, Location, error
from stackc.model.base import Base, Inspected
from stackc.model.cpu import OF_HOST, CpuTarget
from stackc.model.host import Host, lockstep_policy, the_host
from stackc.model.image import ImageRef
from stackc.model.inventory import Inventory
from stackc.model.lock import NO_HOST, BasePin, Lock, TargetLock
from stackc.model.machine import Machine, with_implied_facts
from stackc.model.node import Node
from stackc.model.site import Site
from stackc.model.spec import Spec
from stackc.model.stack import Stack

_Loaded = TypeVar("_Loaded")

# Keep the pins that fit; fail unless all do; take them all, whatever has changed; or take none.
LockUse = Literal["follow", "require", "as-is", "ignore"]


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    """A spec and one host."""

    spec: Spec
    host: Host | None
    in_list: bool  # whether the host is one of a list, and so needs a folder and a tag of its own
    base: Base
    site: Site
    catalog: Catalog
    lock: Lock | None = None  # the spec's, for all its hosts
    lock_use: LockUse = "follow"
    scripts: Inventory | None = None  # what the spec's `run` steps install, once they are read
    parent: "Target | None" = None  # that of `base.spec`, for the same host
    inherited: Stack | None = None  # the parent's stack, once it is resolved
    # What `auto` must take, with the reason, where `lock --online` has found that out.
    picks: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # What has been worked out of this very target. `replace` starts a new one.
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def chain(self) -> list["Target"]:
        """The parent's targets and this one, from the lowest up."""
        return [*self.parent.chain, self] if self.parent else [self]

    @property
    def hosts_node(self) -> Node:
        """`host`, as this spec or the nearest parent states it."""
        own = self.spec.document["host"]
        return self.parent.hosts_node if self.parent and not own else own

    @property
    def arch(self) -> str:
        return self.spec.base.arch or (self.host and self.host.arch) or "x86_64"

    @property
    def cpu_target(self) -> CpuTarget | None:
        """None also if it is to be the host's, and that is not known."""
        asked, cpu = self.spec.cpu_target, self.host and self.host.cpu
        if asked and asked.name == OF_HOST:
            return replace(asked, name=cpu) if cpu else None
        return asked

    @property
    def locked(self) -> TargetLock | None:
        """Its entry in the lock or, until it has one, that of a profile that its host extends."""
        lock, names = self.lock or {}, self.host.names if self.host else (NO_HOST,)
        return next((lock[name] for name in names if name in lock), None)

    @property
    def policy(self) -> Mapping[str, str]:
        return lockstep_policy(self.spec.lockstep, self.host)

    @property
    def host_name(self) -> str:
        """Its key in the lock."""
        return self.host.name if self.host else NO_HOST

    @property
    def key(self) -> tuple[str, str]:
        """What tells it from other targets, however its spec was reached."""
        return os.path.realpath(self.spec.path), self.host_name

    @property
    def title(self) -> str:
        return f"`{self.spec.name}`" + (f" on {the_host(self.host)}" if self.host else "")

    def as_locked(self) -> "Target":
        """To ask whether the locked image still runs on the host, not whether it is in step."""
        spec = replace(self.spec, lockstep={"default": "compatible"})
        parent = self.parent and self.parent.as_locked()
        return replace(self, spec=spec, lock_use="as-is", parent=parent)


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    """What a call adds to each spec. It reads a file that many specs share only once."""

    host: str | None = None  # a file, or a name from the spec's list
    site: Path | None = None
    overrides: tuple[str, ...] = ()
    lock_use: LockUse = "follow"
    # Reads an unknown base, given its name, its CPU, the site, the catalog and its pin.
    inspect_base: Callable[[ImageRef, str, Site, Catalog, BasePin | None], Inspected] | None = None
    _files: dict[Any, Any] = field(default_factory=dict, repr=False, compare=False)

    def once(self, key: Hashable, load: Callable[[], _Loaded]) -> _Loaded:
        if key not in self._files:
            self._files[key] = load()
        loaded: _Loaded = self._files[key]
        return loaded

    def read_host(self, path: Path, at: Location | None = None) -> Host:
        return self.once(("host", path), lambda: load_host(path, at))

    def site_of(self, host: Host | None) -> tuple[Site, Catalog]:
        named = host.document["site"] if host and not self.site else None
        path = path_from(named) if named else self.site
        at = named.location if named else None
        site = self.once(("site", path), lambda: load_site(path, at) if path else Site())
        return site, self.once(("catalog", path), lambda: Catalog(site.catalog_rows))

    def machine(self) -> Machine:
        """Return the host of a command that reads no spec."""
        host = self.read_host(Path(self.host)) if self.host else None
        catalog = self.site_of(host)[1]
        return Machine(host and with_implied_facts(host, catalog), catalog)


def load_targets(path: Path, inputs: Inputs) -> list[Target]:
    targets = _load(path, inputs, inputs.overrides, (), None)
    return [t.as_locked() for t in targets] if inputs.lock_use == "as-is" else targets


def _load(
    path: Path, inputs: Inputs, overrides: Sequence[str], above: Sequence[Path], at: Location | None
) -> list[Target]:
    """`above` are the specs that stand on this one, and `at` is where the nearest names it."""
    problems: Problems = []
    file, chain = SpecFile(path, read_layers(path, at), overrides), (*above, path)
    shared = file.merged()
    hosts, in_list = _hosts_of(file, shared, inputs, chain, problems)
    lock = None
    with collecting(problems):
        lock = None if inputs.lock_use == "ignore" else load_lock(lock_path(path))
    targets, specs = [], {}
    for host in hosts or [None]:
        site, catalog, parent = Site(), BUILT_IN, None
        overlays = overlays_for(file.layers, host) if host else []
        document = file.merged(overlays) if overlays else shared
        with collecting(problems):
            site, catalog = inputs.site_of(host)
            parent = _parent(document, host, inputs, chain) if hosts or not problems else None
        under = parent.spec if parent else None
        # Hosts share a spec unless it differs by host.
        key = id(site), id(under), host.name if host and overlays else None
        if key not in specs:
            spec = read_spec(file, document, site, under, problems)
            specs[key] = replace(spec, overlays=tuple(overlays))
        spec = specs[key]
        catalog = catalog.with_packages(parent.catalog.defined) if parent else catalog
        catalog = catalog_for(spec.components, catalog)
        problems += check_roles(spec.components, catalog, site)
        host = host and with_implied_facts(host, catalog)
        with collecting(problems):
            if not parent and not problems and (lock or inputs.inspect_base):
                spec = _with_inspected(spec, host, lock or {}, inputs)
            if base := parent.base if parent else _base(spec, host, catalog):
                known = (spec, host, in_list, base, site, catalog, lock, inputs.lock_use)
                targets.append(Target(*known, parent=parent))
    if problems:
        raise InputError(sorted(problems, key=lambda p: [(a.file, a.line) for a in p.locations]))
    return targets


def _with_inspected(spec: Spec, host: Host | None, lock: Lock, inputs: Inputs) -> Spec:
    """Add what the files of an unknown base have shown."""
    arch = spec.base.arch or (host and host.arch) or "x86_64"
    own = lock.get(host.name if host else NO_HOST)
    entries = (entry for entry in (*lock.values(), own) if entry and entry.arch == arch)
    pins = {pin.image: pin for entry in entries for pin in (entry.base, entry.runtime_base) if pin}
    found = {name: contents for name, pin in pins.items() if (contents := pin.contents)}
    if inputs.inspect_base and not spec.base_is_auto:
        site, catalog = inputs.site_of(host)
        for image in unknown_images(spec.base, catalog, arch):
            pin = pins.get(str(image))
            found[str(image)] = inputs.inspect_base(image, arch, site, catalog, pin)
    return replace(spec, base=replace(spec.base, inspected=found)) if found else spec


def _base(spec: Spec, host: Host | None, catalog: Catalog) -> Base | None:
    """Return None if the base has been reported already."""
    if spec.base_is_auto:  # It is chosen when the target is resolved.
        return describe_base(spec.base, catalog)
    arch = spec.base.arch or (host.arch if host else None)
    if not spec.base.image.repository:
        return None
    return as_set_up(identify_base(spec.base, catalog, arch), spec)


def _parents(document: Node, inputs: Inputs, chain: Sequence[Path]) -> list[Target]:
    """Return the targets of `base.spec`, for all its hosts."""
    if not (path := parent_path(document, chain)):
        return []
    own, at = replace(inputs, host=None), document["base"]["spec"].location
    return inputs.once(("parent", path), lambda: _load(path, own, (), chain, at))


def _parent(
    document: Node, host: Host | None, inputs: Inputs, chain: Sequence[Path]
) -> Target | None:
    if not (parents := _parents(document, inputs, chain)):
        return None
    name, at = host.name.lower() if host else "", document["base"]["spec"].location
    same = next((each for each in parents if each.host_name.lower() == name), None)
    if inputs.host and os.path.isfile(inputs.host):  # That profile counts for the whole chain.
        given = _load(parents[0].spec.path, inputs, (), chain, at)[0]
        return replace(given, in_list=same.in_list) if same else given
    if same or not parents[0].host:
        return same or parents[0]
    names = ", ".join(each.host_name for each in parents)
    message = f"`{parents[0].spec.name}` has no image for {the_host(host)}: its hosts are {names}"
    fix = f"add the host to {parents[0].spec.path}, or take `host` out of this spec"
    profile = host.document.location if host else None
    raise InputError([error("base-host", message, at, profile, help=fix)])


def _hosts_of(
    file: SpecFile, document: Node, inputs: Inputs, chain: Sequence[Path], problems: Problems
) -> tuple[list[Host | None], bool]:
    """Return the hosts that the call is about, and whether the spec has a list of them."""
    node = read_host_key(document, problems)
    if not node:
        with collecting(problems):
            node = next((p.hosts_node for p in _parents(document, inputs, chain)), node)
    name = document["name"].text
    return choose_hosts(name, node, file.layers, inputs.host, inputs.read_host, problems)


def load_target(path: Path, inputs: Inputs) -> Target:
    """For a command that needs one target."""
    first, *others = load_targets(path, inputs)
    if others:
        names = [target.host.name for target in (first, *others) if target.host]
        message = f"`{first.spec.name}` has {len(names)} hosts, and this needs one"
        fix = f"choose with --host: {', '.join(names)}"
        at = first.spec.document["host"].location
        raise InputError([error("several-hosts", message, at, help=fix)])
    return first
