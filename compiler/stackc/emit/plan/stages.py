"""Putting a stack's components and steps in order, in the stages of a build."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stackc.emit.plan import closing, dates, site, upgrade, user_steps
from stackc.emit.plan.components import ComponentSections, needs_build_stage
from stackc.emit.plan.functions import keeping_index, with_functions
from stackc.emit.plan.graph import Graph, graph_of
from stackc.emit.plan.links import check_folders
from stackc.emit.plan.user_steps import action_instructions
from stackc.model.plan import (
    ComponentStage,
    CopyFromBuild,
    Instruction,
    Plan,
    Section,
    Shell,
    Stage,
    Workdir,
)
from stackc.model.stack import Stack
from stackc.model.steps import Pip, Step
from stackc.sdk import adapter
from stackc.sdk.pip import has_own_python
from stackc_recipes._parts import Carry, Packages
from stackc_recipes._system import install_commands


class Planner:
    """Works out once what a stack's plans share, which takes most of their time."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        with adapter.configured(stack.base.os, stack.arch):
            self._graph = graph_of(stack)
            self._late = tuple(closing.late_sections(stack))

    def plan(self, *, is_whole: bool = False) -> Plan:
        """`is_whole` compiles all in one stage, for a format in which each would copy the base."""
        stack, graph = self._stack, self._graph
        with adapter.configured(stack.base.os, stack.arch):
            if stack.stages == 1:
                build, final = None, _single_stage(stack, graph, is_whole)
            else:
                build, final = _two_stages(stack, graph, is_whole)
                build = build and keeping_index(build)
            final = replace(final, sections=(*final.sections, *self._late))
            apart = () if is_whole else (_component(name, stack, graph) for name in graph.folders)
            plan = replace(_plan(stack, build, final), components=tuple(apart))
            # A second stage may have no use for a build tool.
            return dates.with_date(plan.with_results({}).with_stages(with_functions), stack)


def plan_build(stack: Stack, *, is_whole: bool = False) -> Plan:
    """Return the stages of a stack's image."""
    return Planner(stack).plan(is_whole=is_whole)


def plan_on_top(stack: Stack, *, replaces: bool) -> Plan:
    """Return the late sections, for an image that has the others. `replaces` adds the upgrade."""
    with adapter.configured(stack.base.os, stack.arch):
        owner = upgrade.owner_in(stack) if replaces else None
        sections = [*upgrade.sections(owner, stack, adapter.PartReader())] if owner else []
        sections += closing.late_sections(stack)
        final = with_functions(Stage(stack.image, tuple(sections)))
        return dates.with_date(_plan(stack, None, final), stack)


def upgrade_plan(stack: Stack) -> Plan:
    """Return only the stack's own upgrade."""
    with adapter.configured(stack.base.os, stack.arch):
        sections = tuple(upgrade.sections(stack, stack, adapter.PartReader()))
    return Plan(None, Stage(stack.image, sections), (), ())


def _plan(stack: Stack, build: Stage | None, final: Stage) -> Plan:
    return Plan(
        build=build,
        final=final,
        labels=tuple((closing.labels(stack) | dict(stack.contents.labels)).items()),
        tests=tuple(user_steps.script_commands(test, stack) for test in stack.contents.tests),
    )


class _StageBuilder:
    def __init__(self, stack: Stack, graph: Graph, is_whole: bool = False) -> None:
        self.stack = stack
        self.reader = adapter.PartReader()
        self.components = ComponentSections(stack, graph, self.reader, is_whole)
        self.sections: list[Section] = []

    def add(self, title: str, instructions: Iterable[Instruction]) -> None:
        if found := tuple(instructions):
            self.sections.append(Section(title, found))

    def start(self, *, runtime: bool = False) -> None:
        """`runtime` is the second of two stages."""
        stack = self.stack
        if stack.inventory.arch:
            failure = f"{{ echo 'This recipe is for {stack.arch}.' >&2; exit 1; }}"
            check = f'{{ [ "$(uname -m)" = {stack.arch} ] || {failure}; }}'
            title = "Stop early on a builder or a base of another architecture."
            self.sections.append(Section(title, (Shell((check,)),), only_checks=True))
        self.sections += site.sections(stack)
        images = f"{stack.base.image} {stack.base.runtime_image}"
        needs_find = dates.epoch_of(stack) is not None and not stack.base.os.uses_apt
        if "minimal" in images and not stack.base.os.uses_apt:
            adding = "microdnf install -y yum" + " findutils" * needs_find
            install = f"{{ command -v yum || {{ {adding} && microdnf clean all; }}; }}"
            self.add("A minimal base has only microdnf.", [Shell((install,))])
        if setup := stack.contents.setup:
            self.workdir()
            if runtime:
                self.add("What the build stage's setup made", map(CopyFromBuild, _kept(setup)))
            self.steps("Setup", setup, in_build_stage=False if runtime else None)
        if needs_find:  # After `setup`, which may be what makes the repositories reachable.
            adding = " && ".join(install_commands(Packages(rpm=["findutils"])))
            install = f"{{ command -v find || {{ {adding}; }}; }}"
            self.add("Tidying up takes find, which the base may lack.", [Shell((install,))])
        self.sections += (s for each in stack.products for s in each.opening(stack))
        if not runtime or not has_own_python(stack):
            tools = self.reader.read(user_steps.tools_left_behind(stack))
            self.add("What pip compiles with, which the parent's second stage lacks.", tools)

    def after_components(self) -> None:
        stack = self.stack
        self.sections += (s for each in stack.products for s in each.after_components(stack))

    def search_paths(self) -> None:
        self.add("Search paths", self.reader.search_paths())

    def packages(self, names: tuple[str, ...]) -> None:
        self.add("Packages", self.reader.read([Packages(names, names)]))

    def workdir(self) -> None:
        workdir = self.stack.contents.workdir
        if workdir and not any(Workdir(workdir) in s.instructions for s in self.sections):
            self.add("Working directory", [Workdir(workdir)])

    def pip(self) -> None:
        if self.stack.contents.pip:
            pip = Pip(self.stack.contents.pip)
            self.add("Python packages", action_instructions(pip, (), self.stack, self.reader))

    def steps(self, title: str, steps: Iterable[Step], in_build_stage: bool | None = None) -> None:
        """Add all steps, or only those of one stage, which keep their numbers."""
        for number, step in enumerate(steps, 1):
            if in_build_stage in (None, step.in_build_stage):
                found = action_instructions(step.action, step.secrets, self.stack, self.reader)
                self.add(f"{title} {number}", found)

    def before_steps(self, steps: Sequence[Step], *, in_build_stage: bool = False) -> None:
        if steps:
            noting = upgrade.before_steps(self.stack, self.reader, in_build_stage=in_build_stage)
            self.sections += noting

    def finish(self) -> Stage:
        stack = self.stack
        self.add("User", user_steps.ensure_user(stack, self.reader))
        self.sections += closing.sections(stack)
        if not upgrade.is_in_build_stage(stack):
            self.sections += upgrade.sections(stack, stack, self.reader)
        return Stage(stack.last_image, tuple(self.sections))


def _kept(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(path for step in steps for path in step.keep))


def _component(name: str, stack: Stack, graph: Graph) -> ComponentStage:
    stage = _StageBuilder(stack, graph)
    stage.start()
    stage.sections += stage.components.for_component(name)
    return ComponentStage(name, graph.folders[name], Stage(stack.first_image, (*stage.sections,)))


def _with_build_tools(stack: Stack, graph: Graph, is_whole: bool, *, pip: bool) -> _StageBuilder:
    stage = _StageBuilder(stack, graph, is_whole)
    stage.start()
    stage.sections += stage.components.for_building()
    if stack.stages == 2 and not (pip and stack.contents.pip) and not _early_steps(stack):
        return stage
    stage.search_paths()
    if stack.stages == 1:
        stage.after_components()
    stage.packages(stack.contents.packages + stack.contents.build_packages)
    stage.workdir()
    if pip:
        stage.pip()
    stage.add("Environment", stack.contents.env)
    return stage


def _early_steps(stack: Stack) -> list[Step]:
    return [step for step in stack.contents.steps if step.in_build_stage]


def _single_stage(stack: Stack, graph: Graph, is_whole: bool) -> Stage:
    stage = _with_build_tools(stack, graph, is_whole, pip=True)
    stage.before_steps(stack.contents.steps)
    stage.steps("Step", stack.contents.steps)
    return stage.finish()


def _two_stages(stack: Stack, graph: Graph, is_whole: bool) -> tuple[Stage | None, Stage]:
    contents = stack.contents
    # A Python of the stack's own is filled where the compilers are, and then carried over.
    carries_python = has_own_python(stack)
    early = _early_steps(stack)
    build = _with_build_tools(stack, graph, is_whole, pip=carries_python or bool(early))
    build.before_steps(early, in_build_stage=True)
    build.steps("Step", contents.steps, in_build_stage=True)
    if upgrade.is_in_build_stage(stack):
        build.sections += upgrade.sections(stack, stack, build.reader)

    # Its steps may change any component, so the second stage then takes them all from there.
    has_work = any(step.in_build_stage for step in contents.all_steps)
    has_work = has_work or upgrade.is_in_build_stage(stack)
    is_needed = bool(is_whole or has_work or needs_build_stage(graph))

    final = _StageBuilder(stack, graph, is_whole)
    final.start(runtime=True)
    final.sections += final.components.for_running(from_build_stage=is_needed)
    final.search_paths()
    final.after_components()
    final.packages(contents.packages)
    final.workdir()
    if not carries_python:
        final.pip()
    final.add("Environment", contents.env)
    final.before_steps(contents.steps)
    final.add("What the build stage's steps made", map(CopyFromBuild, _kept(early)))
    final.steps("Step", contents.steps, in_build_stage=False)
    compiled = [
        part.to or part.path
        for name, block in graph.blocks.items()
        for part in block.runtime_parts
        if isinstance(part, Carry) and stack.components[name].has_own_prefix
    ]
    kept = _kept(contents.all_steps)
    if compiled or kept:
        title = "Fail if a program from the build stage lacks a library here."
        find = final.reader.read([Packages(rpm=["findutils"])])
        check = check_folders([*compiled, *kept], may_hold_wheels=bool(kept) or carries_python)
        final.sections.append(Section(title, (*find, check), checks_links=(*compiled, *kept)))
    return Stage(stack.first_image, tuple(build.sections)) if is_needed else None, final.finish()
