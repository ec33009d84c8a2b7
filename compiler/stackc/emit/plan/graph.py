"""What each of a stack's components is built on, and which of them get a stage of their own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from stackc.emit.plan import upgrade
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.model.value import export
from stackc.sdk.build import FLAG_OPTIONS, block_of
from stackc.sdk.package import Package
from stackc_recipes._parts import WHEELS, Block, BuildWheel, Compile, Run, Variable

# A copy of one of these would bring all else that a stage has put there.
SHARED_FOLDERS = ("/", "/opt", "/usr", "/usr/local")


@dataclass(frozen=True)
class Graph:
    """Each mapping is by a component's name, in the order of the build."""

    components: Mapping[str, Component]
    blocks: Mapping[str, Block]  # of those that install something
    under: Mapping[str, Sequence[str]]  # all that one is built on, also through others
    folders: Mapping[str, str]  # of those with a stage of their own: where the result is


def graph_of(stack: Stack) -> Graph:
    """Call it inside `adapter.configured`."""
    components = _as_built(stack)
    blocks = {name: block_of(each, stack) for name, each in components.items() if each.installs}
    under: dict[str, Sequence[str]] = {}
    folders: dict[str, str] = {}
    for name, own in components.items():
        earlier = [components[each] for each in under]
        direct = {*_declared(own, earlier, stack), *_named(own, earlier, blocks, stack)}
        found = direct.union(*(under[each] for each in direct))
        under[name] = [each for each in under if each in found]
        # Its stage would have to compile such a dependency a second time.
        is_on_inline = any(_compiles(blocks.get(each)) and each not in folders for each in found)
        if _compiles(blocks.get(name)) and not is_on_inline:
            folder = _folder_of(own, blocks[name], stack)
            folders |= {name: folder} if folder else {}
    return Graph(components, blocks, under, folders)


def may_write_elsewhere(own: Component, stack: Stack) -> bool:
    """Return whether a build is not stackc's own as it comes, which keeps to its prefix."""
    is_changed = own.options.keys() & {"build", "args", *FLAG_OPTIONS}
    return bool(is_changed) or stack.catalog.package(own.name).is_hpccms


def _as_built(stack: Stack) -> dict[str, Component]:
    """Return the stack's own components, with the earlier release of one that is replaced later."""
    own, earlier = stack.own_components, stack.built_against
    new = upgrade.replacement(stack) if earlier else None
    found = (earlier if earlier and each is new else each for each in own.values())
    return {each.name: each for each in found}


def _compiles(block: Block | None) -> bool:
    return bool(block and any(isinstance(part, Compile) for part in block.build_parts))


def _declared(own: Component, earlier: Sequence[Component], stack: Stack) -> Iterator[str]:
    """Yield what it is wired to, what brings it, and what its build finds by itself."""
    package, is_own = stack.catalog.package(own.name), "build" in own.options
    # Without the hardware's headers, such a configure would leave a transport out, and succeed.
    looks_around = is_own and "python-package" not in package.roles
    looks_around |= "fabric-user" in package.roles or bool(package.bundles)
    # Only a build from source is wired, and what is merely unpacked needs nothing.
    stated = () if own.route in ("source", "wheel") else package.wired_roles()
    roles = {*own.wiring, *(dep.role for dep in stated)}
    for other in earlier:
        known = stack.catalog.package(other.name)
        is_tool = known.joins_base or "compiler" in known.roles or bool(known.toolchain)
        # Only its author knows which programs such a build calls.
        is_tool |= known.build_tool and bool(known.prefix) and is_own
        is_runtime = known.platform and not known.prefix and "python-package" not in known.roles
        is_tool |= looks_around and ("verbs" in known.roles or bool(is_runtime))
        brings = own.route == "bundled" and own.name in known.bundles
        if brings or (is_tool and _is_built(own, package)) or roles & {*known.roles}:
            yield other.name


def _is_built(own: Component, package: Package) -> bool:
    """A wheel is only unpacked, and so is what a framework's block installs."""
    return own.route != "wheel" and not (package.is_framework and own.route != "source")


def _named(
    own: Component, earlier: Sequence[Component], blocks: Mapping[str, Block], stack: Stack
) -> Iterator[str]:
    """Yield those whose prefix or variable its commands name, as a spec's own flag may."""
    runs = [p for p in blocks[own.name].build_parts if isinstance(p, Run)] if own.installs else []
    if any(isinstance(part, BuildWheel) for part in runs):
        runs = runs[: max(n for n, part in enumerate(runs, 1) if isinstance(part, BuildWheel))]
    commands = [command for part in runs for command in part.commands]
    has_env = "build" in own.options or "python-package" in stack.catalog.roles_of(own.name)
    commands += map(export, stack.contents.build_env if has_env else ())
    text, needs = (
        "\n".join(commands),
        [n for p in runs if isinstance(p, BuildWheel) for n in p.needs],
    )
    for other in earlier:
        parts = blocks[other.name].build_parts if other.installs else ()
        names = [part.name for part in parts if isinstance(part, Variable)]
        names += filter(None, [stack.catalog.package(other.name).home])
        words = [start + name for name in names for start in ("$", "${")]
        words += [other.prefix] if other.prefix and other.prefix not in SHARED_FOLDERS else []
        found = (word for word in words if word in text)
        if other.name in needs or any(re.search(rf"{re.escape(w)}(?![\w-])", text) for w in found):
            yield other.name


def _folder_of(own: Component, block: Block, stack: Stack) -> str | None:
    """Return nothing for a prefix that is not its alone."""
    if any(isinstance(part, BuildWheel) for part in block.build_parts):
        return WHEELS
    if not own.prefix or own.prefix in SHARED_FOLDERS:
        return None
    path = PurePosixPath(own.prefix)
    others = [each.prefix for each in stack.components.values() if each.name != own.name]
    others += [stack.base.toolkit, *(p for n, p in stack.base.prefixes.items() if n != own.name)]
    for other in (PurePosixPath(each) for each in others if each and each not in SHARED_FOLDERS):
        if path.is_relative_to(other) or other.is_relative_to(path):
            return None
    return own.prefix
