"""The commands that install exactly what a lock pins."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence

from stackc import shell
from stackc.model.component import with_role
from stackc.model.python import CallKey, PackagePin, PinnedCall, fetched_package
from stackc.model.stack import Stack
from stackc.sdk.pip import pip_command
from stackc_recipes import _pip as pip
from stackc_recipes._parts import INPUT_DIR, Run


def pinned_install(
    stack: Stack,
    key: CallKey,
    options: Sequence[str] = (),
    own: Collection[str] = (),
    *,
    as_wheel: bool = False,
) -> pip.Pinned | None:
    """Return None unless the lock has the call's packages.

    `own` are the projects that a component compiles itself, and `options` pip's for any others.
    With `as_wheel`, it builds a wheel of its own project.
    """
    if not (pinned := stack.pinned.get(key)):
        return None
    pins = pinned.pins
    wheels = {name: pin for name, pin in pins.items() if pin.is_wheel}
    compiled = {name: pin for name, pin in pins.items() if name in own and name not in wheels}
    others = {name: pins[name] for name in pins if name not in wheels and name not in compiled}
    first = [*_checks(pinned, stack), *_install(wheels, pinned, stack, ())]
    first += [*pip_command(stack)[0], *_install(others, pinned, stack, options)] if others else []
    start = pip.PIP_WHEEL if as_wheel else pip.PIP_INSTALL
    last = [*_install(compiled, pinned, stack, ["-v", "--no-build-isolation"], start)]
    under = _under(key, stack) if as_wheel and isinstance(key, str) else None
    apart = {n: each for n, each in pinned.shared.items() if under and each[1] not in under}
    shared = {name: pin for name, (pin, _) in apart.items() if pin.is_wheel}
    return pip.Pinned(
        Run(first, _files(wheels | others, stack)),
        Run(last, _files(compiled, stack)),
        Run([*_install(shared, pinned, stack, ())], _files(shared, stack)),
        [installer for pin, installer in apart.values() if not pin.is_wheel],
    )


def _under(name: str, stack: Stack) -> set[str]:
    """Return a component, and those that it is built against."""
    roles = (dep.role for dep in stack.catalog.package(name).wired_roles())
    return {name, *(each.name for each in with_role(stack.components, roles, stack.catalog))}


def _checks(pinned: PinnedCall, stack: Stack) -> Iterator[str]:
    if version := pinned.python:
        advice = f"The lock is for Python {version}. State the base's under base.provides.python."
        failure = f"{{ echo {shlex.quote(advice)} >&2; exit 1; }}"
        yield f"{{ python3 -V | grep -F ' {version}.' || \\\n    {failure}; }}"
    if pinned.pins and "python" in stack.base.provides:  # The lock has chosen already.
        yield "unset PIP_CONSTRAINT"


def _files(pins: Mapping[str, PackagePin], stack: Stack) -> list[str]:
    folder = stack.site.fetched
    return [f"{folder}/{fetched_package(n, p)}" for n, p in pins.items() if folder and p.file]


def _install(
    pins: Mapping[str, PackagePin],
    pinned: PinnedCall,
    stack: Stack,
    options: Sequence[str],
    start: str = pip.PIP_INSTALL,
) -> Iterator[str]:
    """Install wheels alone, or else source archives and checkouts alone."""
    is_fetched = bool(stack.site.fetched)
    lines = {
        f"{name} @ {pin.url}" if pin.url and not is_fetched else f"{name}=={pin.version}": pin
        for name, pin in pins.items()
        if pin.file
    }
    archives = [name for name, pin in pins.items() if pin.file and not pin.is_wheel]
    flags = [f"--find-links={INPUT_DIR}"] if is_fetched else [*_index_flags(pins, pinned)]
    flags += ["--ignore-installed"] * pinned.call.ignore_installed
    if archives:
        # pip then fails, before it compiles, if an archive needs more than it has said.
        flags += [*["--no-deps"] * pinned.call.no_deps, f"--no-binary={','.join(archives)}"]
    else:
        # Without the second flag, pip would keep a copy that is there already.
        flags += ["--no-deps", "--force-reinstall", *["--no-index"] * is_fetched]
    if lines:
        hashes = {text: [f"sha256:{pin.sha256}"] for text, pin in lines.items()}
        yield from pip.install_hashed(hashes, *flags, *options, start=start)
    for name, pin in ((name, pin) for name, pin in pins.items() if not pin.file):
        words = [*pip_command(stack)[1], *options, *["--no-deps"] * (not pin.is_open)]
        yield shell.join([*words, f"{name} @ {pin.url}"])


def _index_flags(pins: Mapping[str, PackagePin], pinned: PinnedCall) -> Iterator[str]:
    """Name just the indexes that these came from. Their hashes keep any namesake out."""
    keys = dict.fromkeys(pin.index for pin in pins.values() if not pin.url)
    needs_default = "" in keys
    for index in filter(None, map(pinned.indexes.get, keys)):
        if index.kind == "links":
            yield f"--find-links={index.url}"
        elif index.kind == "index" and not needs_default:
            needs_default = True
            yield f"--index-url={index.url}"
        else:
            yield f"--extra-index-url={index.url}"
