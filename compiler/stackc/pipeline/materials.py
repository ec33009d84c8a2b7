"""What an image is made from. Its name, its record and the engine's cache keys follow from this.

So does whether a quick rebuild can bring it in step with its host, on top of what it holds.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path, PurePath

from stackc.config.context import build_inputs
from stackc.config.targets import Target
from stackc.diagnostics import InputError, Location, error
from stackc.emit.plan import upgrade
from stackc.emit.plan.stages import plan_build, upgrade_plan
from stackc.emit.render.dockerfile import dockerfile_body, stages_text
from stackc.hashes import digest, short_hash
from stackc.model.lock import Release
from stackc.model.plan import SCRATCH, Instruction, Plan, Shell, Stage
from stackc.model.stack import Stack
from stackc.model.steps import Copy, ImageCopy
from stackc.resolve.lock.kept import release_in, why_not_replace
from stackc.system import context as contexts
from stackc.system.context import BuildContext, ContextItem, Exclusions, place_of
from stackc.system.images.built import is_built_file


@dataclass(frozen=True, eq=False)
class Materials:
    """A target's instructions and files, and through `parent` those of the images under it."""

    stack: Stack
    plan: Plan
    context: BuildContext
    checked: Collection[str]  # the files for which a checksum in the instructions stands
    places: Mapping[str, Location]  # where the spec names each file
    parent: "Materials | None"

    @cached_property
    def content(self) -> str:
        """The value of `{content}`, which must be the same in every checkout.

        So it counts only what git keeps of a file, and no generated file, which may hold the name.
        Nor does it count a file that is named like a secret, which only a builder has.
        """
        lines = [self.parent.content if self.parent else "", *_instructions(self.stack, self.plan)]
        secrets = self.stack.contents.secrets
        for source, path, item in self._items(sources_of(self.plan)):
            is_left_out = item.is_generated or posixpath.basename(path) in secrets
            if item.kind != "folder" and (path == source or not is_left_out):
                lines.append(f"{path} {item.kind} {item.content} {item.mode & 0o100}")
        return short_hash("\0".join(lines))

    @cached_property
    def key(self) -> str:
        """A hash of everything."""
        under = self.parent.key if self.parent else ""
        return digest([under, *self._described(self.plan), *self.stack.commands])

    @cached_property
    def compiled_key(self) -> str:
        """A hash of all that a quick rebuild cannot do anew."""
        under = self.parent.compiled_key if self.parent else ""
        files = self._files(sources_of(_early(self.plan)))
        return digest([under, *compiled_instructions(self.stack, self.plan), *files])

    @cached_property
    def upgrade_key(self) -> str:
        """A hash of what puts a new release in the place of the one that was built against."""
        if self.stack.built_against:
            own = self._described(upgrade_plan(self.stack))
            return digest(line for line in own if not line.startswith("FROM "))
        return self.parent.upgrade_key if self.parent else ""

    def of_component(self, name: str) -> list[str]:
        """Return a component's instructions and files, without the names of its base and its files.

        So it is the same in every spec that builds the same, wherever that lies.
        """

        def contents(source: str, *, has_modes: bool) -> str:
            """A build takes its sources with the usual modes, whatever the checkout's are."""
            lines = []
            for _, path, item in self._items([source := posixpath.normpath(source)]):
                item = item if has_modes else replace(item, mode=bool(item.mode & 0o111))
                lines.append(_described(posixpath.relpath(path, source), item))
            return digest(lines)

        def unnamed(item: Instruction) -> Instruction:
            if isinstance(item, Shell):
                inputs = tuple((contents(s, has_modes=False), to) for s, to in item.inputs)
                return _without_comments(replace(item, inputs=inputs))
            if isinstance(item, ImageCopy):
                return replace(item, image=SCRATCH)
            if isinstance(item, Copy):  # A file keeps its name in a folder.
                file = PurePath(item.source).name
                return replace(item, source=f"{contents(item.source, has_modes=True)}/{file}")
            return item

        own = self.plan.component(name)
        sections = tuple(each for each in own.stage.sections if not each.only_checks)
        stage = replace(own.stage, image=SCRATCH, sections=sections).with_each(unnamed)
        return [own.folder, *instructions_of(stages_text(Plan(None, stage, (), ())))]

    def on_copies(self, plan: Plan, folder: str = "") -> Plan:
        """Return a plan that takes its files from where `BuildContext.copy` puts them."""

        def moved(item: Instruction) -> Instruction:
            places = [posixpath.join(folder, place_of(source)) for source in _sources_of(item)]
            if isinstance(item, Shell):
                targets = (target for _, target in item.inputs)
                return replace(item, inputs=tuple(zip(places, targets, strict=True)))
            return replace(item, source=places[0]) if isinstance(item, Copy) else item

        return plan.with_stages(lambda stage: stage.with_each(moved))

    def with_cache_keys(self, plan: Plan, of_the_run: str = "") -> Plan:
        """Return a plan whose text changes whenever a layer must be made again.

        podman and buildah pass over the files that a step mounts. `of_the_run` stands for what no
        engine's cache sees and every layer depends on: a refresh, and the engine's own options.
        """

        def keyed(item: Instruction) -> Instruction:
            files = self._files(_sources_of(item))
            if not files or not isinstance(item, Shell):
                return item
            return replace(item, commands=(f": files {digest(files)}", *item.commands))

        return plan.with_stages(lambda s: replace(s.with_each(keyed), cache_key=of_the_run))

    def _items(self, sources: Iterable[str]) -> Iterator[tuple[str, str, ContextItem]]:
        """Yield what the sources hold, but for those that a checksum stands for."""
        for source in (each for each in sources if each not in self.checked):
            yield from ((source, *each) for each in self.context.items.get(source, {}).items())

    def _files(self, sources: Iterable[str]) -> list[str]:
        return [_described(path, item) for _, path, item in self._items(sources)]

    def _described(self, plan: Plan) -> list[str]:
        return [*_instructions(self.stack, plan), *self._files(sources_of(plan))]


def _described(path: str, item: ContextItem) -> str:
    return f"{path} {item.kind} {item.content} {item.mode:o}"


def materials_of(
    target: Target,
    stack: Stack,
    parent: Materials | None,
    *,
    exclusions: Exclusions | None = None,
    follows_links: bool = False,
) -> Materials:
    """Read what a target is made from. Raises `InputError`."""
    plan, spec = plan_build(stack), target.spec
    places = {posixpath.normpath(name): at for name, at in reversed(build_inputs(spec))}
    checked = _checked_files(stack, plan)
    is_output = partial(_is_output, _output_names(target))
    selection = contexts.Selection(
        sources_of(plan), checked, is_output, exclusions or Exclusions(), follows_links
    )
    try:
        context = contexts.read_context(spec.path.parent, selection)
    except OSError as problem:
        message = f"{problem.filename} cannot be read: {problem.strerror}"
        holders = (n for n in places if Path(problem.filename).is_relative_to(spec.path.parent / n))
        at, fix = places.get(next(holders, "")), "mend it, or list it in .dockerignore"
        raise InputError([error("unreadable-file", message, at, help=fix)]) from None
    return Materials(stack, plan, context, checked, places, parent)


def instructions_of(recipe: str) -> list[str]:
    """A comment is no reason to rebuild. A line of the user's own never starts with `#`."""
    return [line for line in recipe.split("\n") if line.strip() and line.lstrip()[0] != "#"]


def _instructions(stack: Stack, plan: Plan) -> list[str]:
    bare = plan.with_stages(lambda stage: stage.with_each(_without_comments))
    return instructions_of(dockerfile_body(stack, bare))


def _without_comments(item: Instruction) -> Instruction:
    """Nor is a comment in one of stackc's own scripts."""
    if not isinstance(item, Shell) or not item.writes:
        return item
    return Shell((f"{item.writes.path} {_code_of(item.writes.text)}",))


@cache
def _code_of(script: str) -> str:
    return digest(instructions_of(re.sub(r"(?m) +# .*", "", script)))


def compiled_instructions(stack: Stack, plan: Plan) -> list[str]:
    """Return all of a stack's own recipe that a quick rebuild cannot do anew."""
    early = replace(_early(plan), labels=tuple(dict(stack.contents.labels).items()))
    lines = _instructions(stack, early)
    # A parent's name may change with its pins.
    own = (line for line in lines if not (stack.parent and line.startswith("FROM ")))
    return [*own, f"selfcheck {stack.selfcheck}"]


def _early(plan: Plan) -> Plan:
    def early(stage: Stage) -> Stage:
        return replace(stage, sections=tuple(s for s in stage.sections if not s.is_late))

    return replace(plan.with_stages(early), labels=(), tests=())


def without_names_and_mirrors(target: Target) -> Target:
    """Return the target as it is on any site, and under any name."""
    return replace(
        target,
        spec=replace(target.spec, image=None, sif=None, sqsh=None),
        site=replace(target.site, url_mirrors={}, registry_mirrors={}, fetched=None),
        parent=target.parent and without_names_and_mirrors(target.parent),
        in_list=False,
    )


def sources_of(plan: Plan) -> list[str]:
    """Return the paths in the spec's folder that a plan names."""
    return list(dict.fromkeys(path for item in plan.instructions for path in _sources_of(item)))


def _sources_of(item: Instruction) -> list[str]:
    mounted = [source for source, _ in item.inputs] if isinstance(item, Shell) else []
    return [*map(posixpath.normpath, [item.source] if isinstance(item, Copy) else mounted)]


def _checked_files(stack: Stack, plan: Plan) -> set[str]:
    """A file that a step also copies counts like any other."""
    copied = (path for i in plan.instructions if isinstance(i, Copy) for path in _sources_of(i))
    return {*map(posixpath.normpath, stack.checked_files)} - {*copied}


def _output_names(target: Target) -> re.Pattern[str]:
    """Return a pattern for the spec's own SIFs and sqshs, which may have been built by hand."""
    spec, patterns = target.spec, []
    for template, suffix in ((spec.sif, ".sif"), (spec.sqsh, ".sqsh")):
        name = posixpath.basename(template or spec.name + suffix).replace("{name}", spec.name)
        if target.in_list and "{host}" not in name:
            name = name.removesuffix(suffix) + "-{host}" + suffix
        parts = map(re.escape, re.split(r"\{\w+\}", name))
        patterns += [".+".join(parts)] if name.endswith(suffix) else []
    return re.compile("|".join(patterns))


def _is_output(own_names: re.Pattern[str], path: Path) -> bool:
    return bool(own_names.fullmatch(path.name)) or is_built_file(path)


def release_of(stack: Stack) -> Release | None:
    """Return the release that the image ends up with, of the component that can be replaced."""
    return release_in(stack.all_pins.components, stack.catalog)


def can_upgrade(held: Release | None, stack: Stack) -> bool:
    """Return whether the stack's release can be put in the place of another, in a built image."""
    wanted, owner = release_of(stack), upgrade.owner_in(stack)
    if not (held and wanted and owner) or why_not_replace(held, wanted, stack.catalog):
        return False
    new = upgrade.replacement(owner)
    # A parent's files are in another build context.
    has_files = any(each and each.file for each in (new.archive, new.key, new.new_key))
    has_files = has_files or bool(new.options.get("patches"))
    return not upgrade.is_in_build_stage(owner) and (owner is stack or not has_files)
