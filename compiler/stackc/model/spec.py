"""A stack spec, as its author wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stackc.diagnostics import Location
from stackc.model.base import AUTO_IMAGE, BaseRequest
from stackc.model.component import Download
from stackc.model.cpu import CpuTarget
from stackc.model.image import ImageRef
from stackc.model.node import Node
from stackc.model.steps import AddFile, ImageCopy, Patch, Remove, Requirement, Step
from stackc.model.value import Setting


@dataclass(frozen=True)
class Request:
    """One entry of `components`."""

    name: str
    version: str  # a version, or one of `versions.KEYWORDS`
    location: Location
    options: Node  # the long form; empty for the short one
    follows: str | None = None  # a host fact that has put it in the place of another component

    @property
    def is_plain(self) -> bool:
        """Whether it has no option but its version."""
        return not self.options.entries.keys() - {"version"}


@dataclass(frozen=True)
class Contents:
    """What the author adds to the components. It passes through resolution unchanged."""

    setup: tuple[Step, ...] = ()
    packages: tuple[str, ...] = ()
    build_packages: tuple[str, ...] = ()
    pip: tuple[Requirement, ...] = ()
    env: tuple[Setting, ...] = ()
    build_env: tuple[Setting, ...] = ()
    steps: tuple[Step, ...] = ()
    workdir: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    user: str | None = None
    user_name: str | None = None  # for a `user` that is a number
    entrypoint: tuple[str, ...] | None = None
    cmd: tuple[str, ...] | None = None
    tests: tuple[str, ...] = ()
    # Requirements, each with the one for torch that the lock's `needs` records.
    needs: tuple[tuple[Requirement, Requirement], ...] = ()

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return self.setup + self.steps

    @property
    def images(self) -> dict[ImageRef, Location]:
        """Those that steps copy from."""
        return {
            step.action.image: step.location
            for step in self.all_steps
            if isinstance(step.action, ImageCopy)
        }

    @property
    def files(self) -> list[tuple[Download, Step]]:
        """What the `download` and `patch` steps take, from a URL or from the spec's folder."""
        steps = self.all_steps
        return [(s.action.source, s) for s in steps if isinstance(s.action, AddFile | Patch)]

    @property
    def removed_from_base(self) -> Remove:
        """What `setup` takes away, in each stage, before anything is installed."""
        actions = [s.action for s in self.setup if not s.in_build_stage]
        own = [each for each in actions if isinstance(each, Remove)]
        projects = tuple(name for each in own for name in each.projects)
        return Remove(projects, tuple(name for each in own for name in each.packages))

    @property
    def secrets(self) -> list[str]:
        return sorted({secret for step in self.all_steps for secret in step.secrets})


@dataclass(frozen=True)
class Spec:
    """A valid spec, before its versions are chosen."""

    name: str
    path: Path
    document: Node  # after `extends` and `--set`; also where locations are looked up
    base: BaseRequest
    components: Mapping[str, Request]
    contents: Contents
    lockstep: Mapping[str, str]  # by component, or under "default"
    gpu_archs: tuple[str, ...] = ()
    gpu_archs_location: Location | None = None
    cpu_target: CpuTarget | None = None  # It may be `host`.
    fabric_from_host: bool = False
    stages: int = 1
    image: str | None = None
    sif: str | None = None
    sqsh: str | None = None
    bootstrap: str = "base"
    selfcheck: bool = True
    waive: Mapping[str, str] = field(default_factory=dict)
    layers: tuple[Node, ...] = ()  # the files that it extends and its own, as they were written
    overlays: tuple[Node, ...] = ()  # what `per_host` in those lays over them

    @property
    def base_is_auto(self) -> bool:
        return self.base.image == AUTO_IMAGE
