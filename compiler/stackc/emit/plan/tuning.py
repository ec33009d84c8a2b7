"""Having a step's compilers make code for the stack's CPU, and never for the builder's."""

from collections.abc import Mapping
from dataclasses import replace

from stackc import shell
from stackc.check.cpu import compilers_of
from stackc.model.component import Component
from stackc.model.cpu import features_of
from stackc.model.plan import Instruction, Shell
from stackc.model.stack import Stack
from stackc.sdk.rule import Case


def tuning(stack: Stack, replaced: Mapping[str, str] = {}, *, always: bool = False) -> list[str]:
    """Return the calls of tune.sh that a step starts with. Portable compilers need none."""
    target, commands = _target_of(stack), []
    for compiler in compilers_of(Case(stack.host, stack.catalog, stack.inventory, stack.lockstep)):
        if (flags := compiler.flags(target)) or replaced or always:
            commands.append(shell.join(["stackc_tune", flags, *compiler.programs]))
    pairs = [f"{old}:{new}" for old, new in replaced.items()]
    return commands + ([shell.join(["stackc_replace", *pairs])] if pairs else [])


def tuning_of(component: Component, stack: Stack) -> list[str]:
    """A compiler or CMake is left portable: it has to run on the builder alone."""
    package, target = stack.catalog.package(component.name), _target_of(stack)
    features = features_of(target) if target else frozenset()
    replaced = package.known.builder_flags(component, stack.arch, features)
    is_compiled = component.route == "source" and not package.build_tool
    always = is_edited_often(component)  # The compiler cache works through the same links.
    return tuning(stack, replaced, always=always) if is_compiled or replaced or always else []


def is_edited_often(component: Component) -> bool:
    """Return whether its sources are a folder of the spec's, patched, or an own repository."""
    archive, options = component.archive, component.options
    is_local = bool(archive and archive.file and not archive.sha256)
    is_forked = bool(options.get("patches") or ("git" in options and "build" in options))
    return component.route == "source" and (is_local or is_forked)


def tuned(item: Instruction, commands: list[str]) -> Instruction:
    if not commands or not isinstance(item, Shell):
        return item
    return replace(item, commands=(*commands, *item.commands))


def _target_of(stack: Stack) -> str | None:
    return next(iter(stack.pins.cpu_targets), None)
