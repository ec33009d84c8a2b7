"""The verdict on a built image."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from stackc.check import apply_rules
from stackc.check.implied import is_part_of_toolkit, with_implied
from stackc.config.base import split_build
from stackc.detect.image.loading import load_image
from stackc.detect.policy import Policy
from stackc.diagnostics import Diagnostic, unique
from stackc.model.base import Base, Inspected, Toolkit
from stackc.model.cpu import CpuTarget
from stackc.model.host import Host
from stackc.model.image import ImageRef
from stackc.model.inventory import Installed, Inventory
from stackc.model.machine import Machine
from stackc.model.steps import Requirement
from stackc.model.value import Setting
from stackc.sdk.rule import Case
from stackc.sdk.scan import Environment, Scan, installed_packages

# The rules about an image's name have nothing to say, once its files are known.
_NO_NAME = ImageRef(None, "")


@dataclass(frozen=True)
class ImageVerdict:
    name: str
    diagnostics: tuple[Diagnostic, ...]
    case: Case | None = None  # None if it could not be read


def _with_build(software: Installed) -> str | None:
    """Return a version with its wheel's build, if a spec can state that."""
    whole = f"{software.version}+{software.details.get('variant')}"
    return whole if software.version and split_build(software.name, whole)[1] else software.version


def as_inspected(scan: Scan) -> Inspected:
    """Return what a spec that stands on the image needs to know of it."""
    known = {n: each for n, each in scan.software.items() if n in scan.catalog.component_names}
    if not any(_is_for_users(each, scan) for each in scan.environments[:1]):
        known.pop("python", None)
    provides = {name: _with_build(each) for name, each in known.items()}
    # The compilers find the distribution's by themselves.
    prefixes = {
        name: each.prefix
        for name, each in known.items()
        if each.route != "system" and re.fullmatch(r"/[\w./+-]+", each.prefix)
    }
    toolkits = {name: each.toolkit for name, each in scan.toolkits.items()}
    cuda = toolkits.pop("cuda", None) or Toolkit("cuda", None, None)
    other = next(iter(toolkits.values()), None)
    cpus = scan.lock.cpu_targets if scan.lock else ()
    kinds = (each.base_kind for each in scan.toolkits.values() if each.base_kind != "other")
    found = Inspected(scan.os, cuda.version, bool(cuda.prefix), provides, prefixes, other, cpus)
    return replace(found, kind=next(kinds, ""))


def _is_for_users(python: Environment, scan: Scan) -> bool:
    """Return whether it is more than the distribution's own. uv installs without pip."""
    is_first = scan.tree.resolve(f"{python.prefix}/bin") in scan.folders_in("PATH")
    is_filled = any(not each.startswith("/usr/lib") for each in python.folders.values())
    return "pip" in python.packages or (is_first and is_filled)


def case_of(
    scan: Scan, host: Host | None, lockstep: Mapping[str, str], kept: Sequence[str] = ()
) -> Case:
    binaries = load_image(scan, Machine(host, scan.catalog), kept)
    inventory = replace(_inventory(scan), binaries=binaries)
    # The copy that programs load is the image's, though the search paths lead to another.
    for name, copies in binaries.copies.items() if binaries else ():
        own = [each for each in copies if each.path not in scan.wheels_copies]
        held = inventory.find(name)
        if held and own and all(each.path != held.path for each in own):
            inventory = inventory.with_items(own[:1])
    return Case(host, scan.catalog, with_implied(inventory), lockstep)


def judge_image(scan: Scan, host: Host | None, policy: Policy) -> ImageVerdict:
    case = case_of(scan, host, policy.lockstep(host))
    found = policy.apply([*apply_rules(case), *scan.diagnostics])
    return ImageVerdict(scan.name, unique(found), case)


def _inventory(scan: Scan) -> Inventory:
    at, inspected = scan.location, replace(as_inspected(scan), provides={})
    kind = inspected.kind or "other"
    base = Base(_NO_NAME, _NO_NAME, at, scan.os, kind, inspected.cuda, inspected.nvcc)
    base = replace(base, inspected=inspected, other_toolkit=inspected.other_toolkit)
    # What the files show of these is among the items, and a package may have lost its files.
    accounted = {p for name in scan.catalog.component_names for p in installed_packages(name, scan)}
    packages = (f"{name}={v}" for name, v in (scan.packages or {}).items() if name not in accounted)
    held = (s for s in scan.software.values() if not scan.catalog.package(s.name).build_tool)
    return Inventory(
        catalog=scan.catalog,
        base=base,
        arch=scan.arch,
        items=tuple(held),
        env=tuple(Setting(name, (value,), at) for name, value in scan.variables.items()),
        packages=tuple(Requirement(text, at) for text in packages),
        pip=tuple(Requirement(text, at) for text in _requirements(scan)),
        has_unread_parts=bool(scan.tree.unread),
        source="files",
        held_cpu_targets=tuple(CpuTarget(name, at) for name in inspected.cpu_targets),
    )


def _requirements(scan: Scan) -> Iterator[str]:
    packages = scan.environments[0].packages if scan.environments else {}
    details = [each.details for each in scan.software.values()]
    has_framework = any(each.get("variant", "").startswith("cu") for each in details)
    for name, version in packages.items():
        is_runtime = name.startswith("nvidia-cuda-runtime") and not has_framework
        if name not in scan.software and (is_runtime or not is_part_of_toolkit(name)):
            yield f"{name}=={version}"
