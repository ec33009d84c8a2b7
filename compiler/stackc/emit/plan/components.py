"""The sections that put components into a stage: compiled there, or taken from their own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TypeGuard

from stackc import shell
from stackc.emit.plan import dates, user_steps
from stackc.emit.plan.graph import SHARED_FOLDERS, Graph, may_write_elsewhere
from stackc.emit.plan.tuning import is_edited_often, tuned, tuning_of
from stackc.model.component import Component
from stackc.model.plan import TAKEN, CopyFromBuild, Instruction, Section, Shell
from stackc.model.stack import Stack
from stackc.model.value import Setting
from stackc.sdk import adapter
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import (
    WHEELS,
    Block,
    BuildWheel,
    Carry,
    Compile,
    Housekeeping,
    InstallWheel,
    Packages,
    Part,
    Prefix,
    Register,
    Run,
    Variable,
)
from stackc_recipes._system import call, names_of

_OUTSIDE = ".stackc-outside"  # in a prefix, as functions.sh has it
_CCACHE = Shell(("{ stackc_install ccache || echo 'Compiling without a cache.'; }",))


@dataclass(frozen=True)
class ComponentSections:
    """Serves one stage."""

    stack: Stack
    graph: Graph
    reader: adapter.PartReader
    # Whether the stage compiles every component, as that of a def file does.
    is_whole: bool = False

    def for_building(self) -> Iterator[Section]:
        """Yield all components, with their headers and tools."""
        return self._installing([*self.graph.components], "")

    def for_component(self, name: str) -> Iterator[Section]:
        """Yield what a component is built on, and its build."""
        return self._installing([*self.graph.under[name], name], name)

    def for_running(self, *, from_build_stage: bool) -> Iterator[Section]:
        """Yield all components for the second of two stages."""
        graph = self.graph
        if needs := self.reader.read([_libraries_of(graph.blocks.values())]):
            yield Section("Packages that the components load", needs)
        for name, component in graph.components.items():
            if not component.installs:
                yield self._section(component, self._home(component))
                continue
            block = graph.blocks[name]
            parts = [*block.runtime_parts]
            is_taken = name in graph.folders and not self.is_whole
            if is_taken and self._gathers(name) and not from_build_stage:
                parts.append(Register([f"rm -rf {shell.quote(graph.folders[name])}/{_OUTSIDE}"]))
            yield from self._search_paths(parts)
            # It compiles nothing, unless it installs a Python package again.
            is_again = block.runtime_parts == block.build_parts
            found = self._read(name, parts, compiles=not is_taken, is_tuned=is_again)
            if is_taken and not from_build_stage:
                found = [_from_stage_of(name, item) for item in found]
            # The build has given the reason.
            yield self._section(component, found, is_taken=is_taken, has_reason=False)

    def _installing(self, names: Sequence[str], compiled: str) -> Iterator[Section]:
        graph = self.graph
        tools = {*names_of(TOOLCHAIN)}
        if any(tools <= {*names_of(self._first_packages(name))} for name in names):
            yield Section("What compiling takes", self.reader.read([TOOLCHAIN]), name="compilers")
        for number, name in enumerate(names):
            component = graph.components[name]
            if not component.installs:
                yield self._section(component, self._home(component))
                continue
            is_apart = name in graph.folders and not self.is_whole
            yield from self._packages_at_once(names[number:]) if is_apart else ()
            block = graph.blocks[name]
            parts = [*block.build_parts]
            if name == compiled:
                del parts[max(n for n, p in enumerate(parts, 1) if isinstance(p, Compile)) :]
            elif self.stack.stages == 2 and not compiled:
                parts += block.handover_parts
            yield from self._search_paths(parts)
            compiles = name == compiled or not is_apart
            found = self._read(name, parts, compiles=compiles)
            yield self._section(component, found, is_taken=not compiles, has_reason=compiles)

    def _first_packages(self, name: str) -> Packages:
        parts = self.graph.blocks[name].build_parts if name in self.graph.blocks else ()
        first = takewhile(lambda part: isinstance(part, Packages), parts)
        return sum((part for part in first if isinstance(part, Packages)), Packages())

    def _packages_at_once(self, names: Sequence[str]) -> Iterator[Section]:
        """One install serves until a component may add a vendor's repository, or erase packages."""
        graph, wanted = self.graph, Packages()
        for name in takewhile(
            lambda each: each in graph.folders or each not in graph.blocks, names
        ):
            wanted += self._first_packages(name)
            parts = graph.blocks[name].build_parts if name in graph.blocks else ()
            if any(isinstance(part, Housekeeping) for part in parts):
                break
        if found := self.reader.read([wanted]):
            yield Section("Packages that the next components need", found, name="packages")

    def _search_paths(self, parts: Sequence[Part]) -> Iterator[Section]:
        if adapter.needs_search_paths(parts) and (found := self.reader.search_paths()):
            yield Section("Search paths", tuple(found))

    def _home(self, component: Component) -> list[Instruction]:
        home = self.stack.catalog.package(component.name).home
        is_known = component.route == "base" and component.prefix and home
        return [Setting(home, (str(component.prefix),))] if is_known else []

    def _section(
        self,
        component: Component,
        found: Sequence[Instruction],
        *,
        is_taken: bool = False,
        has_reason: bool = True,
    ) -> Section:
        title = TAKEN * is_taken + " ".join(filter(None, [component.title, component.version]))
        title += f": {component.reason}" * has_reason
        return Section(title, tuple(found), name=component.name if found else "")

    def _gathers(self, name: str) -> bool:
        is_prefix = not self.is_whole and self.graph.folders.get(name, WHEELS) != WHEELS
        return is_prefix and may_write_elsewhere(self.graph.components[name], self.stack)

    def _read(
        self, name: str, parts: Sequence[Part], *, compiles: bool, is_tuned: bool = True
    ) -> list[Instruction]:
        stack, component = self.stack, self.graph.components[name]
        tuning = tuning_of(component, stack) if is_tuned else []
        found: list[Instruction] = []
        for part in parts if compiles else self._taking(name, parts, tuning):
            if isinstance(part, Compile):
                found += self._compiling(name, part, tuning)
                continue
            for item in self.reader.read([part]):
                if isinstance(part, InstallWheel) and isinstance(item, Shell):
                    item = _with_wheels(item, "" if compiles else name)
                elif isinstance(part, _Take):
                    item = _from_stage_of(name, item)
                item = tuned(item, tuning) if type(part) in (Run, InstallWheel) else item
                found.append(self._with_variables(component, item))
        return found

    def _taking(self, name: str, parts: Sequence[Part], tuning: Sequence[str]) -> Iterator[Part]:
        """Yield the parts, with a copy of the result in the place of those that compile."""
        folder, is_taken = self.graph.folders[name], False
        for part in parts:
            if not isinstance(part, Compile):
                yield part
            elif not is_taken and not isinstance(part, BuildWheel):
                is_taken = True
                yield _Take(folder)
                if self._gathers(name):
                    yield Register([f"stackc_scatter {shell.quote(folder)}"])
                yield from self.graph.blocks[name].registrations
                if tuning:  # A wrapper such as mpicc may have noted the path of a link.
                    yield Register([f"( {' && '.join(tuning)} )"])

    def _compiling(self, name: str, part: Compile, tuning: list[str]) -> list[Instruction]:
        stack, graph = self.stack, self.graph
        component = graph.components[name]
        used = (graph.blocks[each] for each in (*graph.under[name], name) if each in graph.blocks)
        step = self.reader.compiling(part, [each for block in used for each in block.build_parts])
        is_apart = name in graph.folders and not self.is_whole
        caches = is_apart and is_edited_often(component)
        commands = [*tuning, *["stackc_cache"] * caches, *step.commands]
        if self._gathers(name):
            prefix = shell.quote(graph.folders[name])
            commands = [f"stackc_mark {prefix}", *commands, f"stackc_gather {prefix}"]
        elif not is_apart and may_write_elsewhere(component, stack):
            commands = [*self._hiding(name), *commands]
        if name in graph.folders and self.is_whole and dates.epoch_of(stack) is not None:
            commands.insert(0, f"export {dates.VARIABLE}={dates.OF_COMPONENTS}")
        is_heavy = is_apart and _takes_all_memory(component, part, stack)
        step = replace(step, commands=tuple(commands), is_heavy=is_heavy, caches=caches)
        return [*[_CCACHE] * caches, self._with_variables(component, step)]

    def _hiding(self, name: str) -> list[str]:
        """Return what keeps the stage's other components from a build that may look for them."""
        graph = self.graph
        earlier = takewhile(lambda each: each != name, graph.components)
        others = [
            each for each in earlier if each in graph.blocks and each not in graph.under[name]
        ]
        owners = (graph.components[each].prefix for each in others)
        prefixes = [each for each in owners if each and each not in SHARED_FOLDERS]
        parts = (part for each in others for part in graph.blocks[each].build_parts)
        variables = [*dict.fromkeys(part.name for part in parts if isinstance(part, Variable))]
        found = {"stackc_hide": prefixes, "unset": variables}
        return [call(function, words) for function, words in found.items() if words]

    def _with_variables(self, component: Component, item: Instruction) -> Instruction:
        stack = self.stack
        is_package = "python-package" in stack.catalog.roles_of(component.name)
        is_own = "build" in component.options or (is_package and bool(component.wiring))
        if not (is_own or is_package) or not _sees_variables(item, is_own):
            return item
        exports = user_steps.build_variables(stack) if is_own else stack.contents.build_env
        return replace(item, exports=exports)


class _Take(Carry):
    """A copy of a component's result, from its own stage."""


def needs_build_stage(graph: Graph) -> bool:
    """Return whether a second stage takes anything that is in no component's result."""
    return any(
        not f"{part.path}/".startswith(f"{graph.folders.get(name)}/")
        for name, block in graph.blocks.items()
        for part in block.runtime_parts
        if isinstance(part, Carry)
    )


def _from_stage_of(name: str, item: Instruction) -> Instruction:
    return replace(item, component=name) if isinstance(item, CopyFromBuild) else item


def _with_wheels(step: Shell, of_component: str) -> Shell:
    if of_component:
        return replace(step, mounts=(CopyFromBuild(WHEELS, component=of_component),))
    return replace(step, commands=(*step.commands, f"rm -rf {WHEELS}"))


def _takes_all_memory(component: Component, part: Compile, stack: Stack) -> bool:
    """Kernels take gigabytes for each file, and so does what includes a framework's headers."""
    roles = (stack.catalog.roles_of(name) for name in component.wiring)
    is_extension = isinstance(part, BuildWheel) and any("python-package" in each for each in roles)
    is_built_in = "build" not in component.options  # For any other, `gpu_code` is only a guess.
    return is_extension or (is_built_in and component.compiles_gpu_code(stack.catalog))


def _sees_variables(item: Instruction, is_own: bool) -> TypeGuard[Shell]:
    """Return whether an instruction of a pip package or of an own component sees `build_env`."""
    return isinstance(item, Shell) and (not is_own or CLEAN_UP in item.commands)


def _libraries_of(blocks: Iterable[Block]) -> Packages:
    """Return the packages that a second stage can install at once, ahead of the components.

    Those after a vendor's repository has been added may come from it, unless a prefix needs them.
    """
    wanted, is_first = Packages(), True
    for parts in (block.runtime_parts for block in blocks):
        is_prefix = any(isinstance(part, Prefix) for part in parts)
        if parts and isinstance(parts[0], Packages) and (is_first or is_prefix):
            wanted += parts[0]
        is_first &= is_prefix
    return wanted
