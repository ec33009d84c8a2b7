"""Having an engine build one component, and give its result as a tar archive."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackc.actions.images import dates, progress
from stackc.actions.images.engine_run import ON_NODE, Call, EngineRun, Results
from stackc.actions.images.record import Built, Record
from stackc.emit.render.deffile import RESULT, render_stages
from stackc.emit.render.dockerfile import stages_text
from stackc.emit.render.sharing import shared_stages
from stackc.hashes import digest
from stackc.model.plan import COMPILER_CACHE, Instruction, Plan, Shell, Stage, stage_name
from stackc.pipeline.materials import Materials, instructions_of
from stackc.system.images.cache import cache_folder


class ComponentBuild(EngineRun):
    def by_dockerfile(
        self, materials: Materials, plan: Plan, results: Results, record: Record, into: Path
    ) -> Call:
        """`plan` is one of `Plan.of_component`."""
        plan, context = self._staged(
            materials, materials.with_cache_keys(plan, record.cache_key), results
        )
        return self._oci_call(stages_text(plan), ["--output", f"type=tar,dest={into}"], context)

    def into_layers(self, materials: Materials, stage: Stage, record: Record) -> Call:
        """Return the build of a stage, for the engine's cache to serve those that start alike."""
        plan = materials.with_cache_keys(Plan(None, stage, (), ()), record.cache_key)
        plan, context = self._staged(materials, plan, {})
        return self._oci_call(stages_text(plan), [], context)

    def by_def_file(
        self, materials: Materials, plan: Plan, results: Results, parent: Built | None, into: Path
    ) -> Call:
        stack = replace(self.stack, parent_sif=parent.name) if parent else self.stack
        plan = self._staged(materials, plan, results, by_full_path=True)[0]
        text, track = progress.track_deffile(render_stages(stack, plan), self._parts())
        shells = [item for item in plan.instructions if isinstance(item, Shell)]
        options = [*self.request.options.for_component.words]
        options += _compiler_cache() if any(each.caches for each in shells) else []
        # Apptainer builds beside a sandbox, so it must lie on the builder's own disk.
        folder = self.scratch / (ON_NODE if self.request.on else "") / "sandbox"
        build = self._apptainer_command(options, has_secrets=any(each.secrets for each in shells))
        build += ["--sandbox", str(folder), self._write("component.def", text)]
        export = ["tar", "-cf", str(into), "-C", f"{folder}{RESULT}", "."]
        return Call([build, export], self._parts().base, track)

    def _oci_call(self, text: str, output: list[str], context: str) -> Call:
        stack, options = self.stack, self.request.options.for_component
        command = self._oci_command(text, options, self.batch.own_images(self.wanted))
        command += ["--pull-never"] * bool(stack.parent and self.engine != "docker")
        command += [*self._oci_secrets(), *self._layer_cache(self.wanted.cache_tag, writes=False)]
        command += [*output, *options.words, context]
        parts, env = self._parts(), dates.image_variables(stack, self.engine, options)
        return Call([command], parts.base, progress.track_dockerfile(text, parts), env)


def shared_starts(plan: Plan, name: str) -> Iterator[tuple[str, Stage]]:
    """Yield the starts that a component's stage shares with others, each with a hash of it."""
    own = plan.component(name).stage
    stages = shared_stages(plan.stages)
    lengths: dict[str, int] = {}
    for each in stages:
        lengths[each.name] = lengths.get(each.on, 0) + len(each.stage.sections)
    by_name, starts = {each.name: each for each in stages}, list[Stage]()
    on = by_name[stage_name(name)].on
    while on:
        starts.insert(0, replace(own, sections=own.sections[: lengths[on]]))
        on = by_name[on].on
    # One that takes a component would compile that.
    for start in (each for each in starts if not each.taken and each != own):
        yield digest(instructions_of(stages_text(Plan(None, start, (), ())))), start


def at_commits(plan: Plan, commits: str) -> Plan:
    """Return the plan of a component with a text that changes when its branch has moved."""
    *under, own = plan.components
    *before, last = own.stage.sections

    def marked(item: Instruction) -> Instruction:
        if not commits or not isinstance(item, Shell):
            return item
        return replace(item, commands=(f": {commits}", *item.commands))

    last = replace(last, instructions=tuple(map(marked, last.instructions)))
    own = replace(own, stage=replace(own.stage, sections=(*before, last)))
    return replace(plan, components=(*under, own))


def _compiler_cache() -> list[str]:
    """Under sudo, root's files would land in a folder that the user then cannot clean."""
    folder = cache_folder().absolute() / "ccache"
    with suppress(OSError):
        if os.geteuid() and not {*",:"} & {*str(folder)}:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            return ["--bind", f"{folder}:{COMPILER_CACHE}"]
    return []
