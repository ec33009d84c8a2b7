"""A build, as instructions that mean the same in every format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from stackc.model.image import ImageRef
from stackc.model.steps import Copy, ImageCopy
from stackc.model.value import Setting


@dataclass(frozen=True)
class ScriptFile:
    """A script of stackc's own, which is the same in every image."""

    name: str  # where it is a file beside the recipes
    path: str
    text: str
    # Some releases of BuildKit give it to the folders that a COPY makes, so all are executable.
    mode: str = "755"


@dataclass(frozen=True)
class CopyFromBuild:
    path: str
    to: str | None = None  # by default the same path
    component: str = ""  # whose stage has it, if not the build stage


@dataclass(frozen=True)
class Shell:
    """Commands that stop at the first failure. Nothing but files outlives them."""

    commands: tuple[str, ...]
    exports: tuple[Setting, ...] = ()  # for these commands alone
    inputs: tuple[tuple[str, str], ...] = ()  # context file, and where it is while they run
    secrets: tuple[str, ...] = ()
    prelude: tuple[str, ...] = ()  # commands that come before `exports`
    writes: ScriptFile | None = None  # if that is all they do, so that a copy can take their place
    saves_environment: bool = False  # They must then see no variable that the image lacks.
    mounts: tuple[CopyFromBuild, ...] = ()  # folders that are there only while they run
    is_heavy: bool = False  # whether they take all the builder's memory, and so must run alone
    caches: bool = False  # whether they keep compiled files in `COMPILER_CACHE`


@dataclass(frozen=True)
class Unpack:
    """What a folder of the image gets from an archive of the builder's."""

    archive: str
    folder: str


@dataclass(frozen=True)
class ScriptCopy:
    """In place of the commands that write a script: a copy from the folder that has it."""

    file: ScriptFile
    folder: str  # from the spec's folder
    is_in_context: bool  # whether a Dockerfile can copy from there without being told


@dataclass(frozen=True)
class Workdir:
    path: str


Instruction = Shell | Setting | Copy | ImageCopy | ScriptCopy | CopyFromBuild | Workdir | Unpack

BUILD_STAGE = "build"
SECRETS_DIR = "/run/secrets"
COMPILER_CACHE = "/stackc-ccache"
TAKEN = "The built "  # starts the title of a section that takes a component's result
SCRATCH = ImageRef(None, "scratch", None, None)


def stage_name(component: str) -> str:
    """Return the name of a component's stage, or without one that of the build stage."""
    return f"{BUILD_STAGE}-{component}" if component else BUILD_STAGE


@dataclass(frozen=True)
class Section:
    """Instructions under one comment."""

    title: str
    instructions: tuple[Instruction, ...]
    is_late: bool = False  # whether it can be done anew on top of a finished image
    # The folders whose links it checks. `stackc build` does that itself, and leaves it out.
    checks_links: tuple[str, ...] = ()
    only_checks: bool = False  # whether the stage would hold the same without it
    name: str = ""  # a word for what it adds, to name a stage that ends with it


@dataclass(frozen=True)
class Stage:
    image: ImageRef
    sections: tuple[Section, ...]
    cache_key: str = ""  # The engine may take a layer only from a build with the same one.
    epoch: int | None = None  # the date that its steps get, in seconds since 1970

    def with_each(self, edit: Callable[[Instruction], Instruction]) -> "Stage":
        def edited(section: Section) -> Section:
            found = tuple(map(edit, section.instructions))
            is_same = found == section.instructions  # Most are, and `replace` is slow.
            return section if is_same else replace(section, instructions=found)

        return replace(self, sections=tuple(map(edited, self.sections)))

    @property
    def instructions(self) -> list[Instruction]:
        return [instruction for section in self.sections for instruction in section.instructions]

    @property
    def taken(self) -> list[str]:
        """The components from whose stages it takes something."""
        mounts = (m for item in self.instructions if isinstance(item, Shell) for m in item.mounts)
        copies = (item for item in self.instructions if isinstance(item, CopyFromBuild))
        return list(dict.fromkeys(each.component for each in (*copies, *mounts) if each.component))


@dataclass(frozen=True)
class ComponentStage:
    """The build of one component, on what it depends on and on nothing else."""

    name: str
    folder: str  # It has the whole result.
    stage: Stage

    @property
    def is_heavy(self) -> bool:
        return any(isinstance(item, Shell) and item.is_heavy for item in self.stage.instructions)


@dataclass(frozen=True)
class Plan:
    build: Stage | None  # the first of two stages, unless the components' are all that it needs
    final: Stage
    labels: tuple[tuple[str, str], ...]
    tests: tuple[tuple[str, ...], ...]  # the commands of each
    components: tuple[ComponentStage, ...] = ()  # Each follows those that it takes from.

    @property
    def epoch(self) -> int | None:
        """The lock's date."""
        return self.final.epoch

    @property
    def stages(self) -> dict[str, Stage]:
        """All by their names, of which the last has none."""
        named = {stage_name(each.name): each.stage for each in self.components}
        return named | ({BUILD_STAGE: self.build} if self.build else {}) | {"": self.final}

    @property
    def taken(self) -> list[str]:
        """The components that the image is put together from."""
        return list(dict.fromkeys([*(self.build.taken if self.build else ()), *self.final.taken]))

    def component(self, name: str) -> ComponentStage:
        return next(each for each in self.components if each.name == name)

    def with_stages(self, edit: Callable[[Stage], Stage]) -> "Plan":
        components = tuple(replace(each, stage=edit(each.stage)) for each in self.components)
        build = self.build and edit(self.build)
        return replace(self, components=components, build=build, final=edit(self.final))

    def of_component(self, name: str) -> "Plan":
        """Return the plan of an image that holds only a component's result, at its root."""
        own = self.component(name)
        result = Stage(SCRATCH, (Section("The result", (CopyFromBuild(own.folder, "/", name),)),))
        under = (each for each in self.components if each.name in own.stage.taken)
        return Plan(None, result, (), (), (*under, own))

    def with_results(self, archives: Mapping[str, str]) -> "Plan":
        """Return a plan that takes these components from archives, and has no stage in vain."""

        def unpacked(own: ComponentStage) -> ComponentStage:
            if own.name not in archives:
                return own
            section = Section(TAKEN + own.name, (Unpack(archives[own.name], own.folder),))
            return replace(own, stage=Stage(SCRATCH, (section,)))

        wanted, kept = {*self.taken}, list[ComponentStage]()
        for each in map(unpacked, reversed(self.components)):
            if each.name in wanted:
                kept.insert(0, each)
                wanted.update(each.stage.taken)
        return replace(self, components=tuple(kept))

    @property
    def checked_folders(self) -> list[str]:
        return [folder for section in self.final.sections for folder in section.checks_links]

    def without_link_check(self) -> "Plan":
        sections = tuple(each for each in self.final.sections if not each.checks_links)
        return replace(self, final=replace(self.final, sections=sections))

    def copying_scripts(self, folder: str, *, is_in_context: bool = False) -> "Plan":
        def edit(item: Instruction) -> Instruction:
            file = item.writes if isinstance(item, Shell) else None
            return ScriptCopy(file, folder, is_in_context) if file else item

        return self.with_stages(lambda stage: stage.with_each(edit))

    @property
    def script_copies(self) -> list[ScriptCopy]:
        return [item for item in self.instructions if isinstance(item, ScriptCopy)]

    @property
    def instructions(self) -> list[Instruction]:
        return [item for stage in self.stages.values() for item in stage.instructions]
