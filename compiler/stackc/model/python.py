"""Python packages: what each part of a build asks of pip, and what a lock pins for that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from stackc.diagnostics import Location
from stackc.hashes import short_hash
from stackc.model.steps import Index, Requirement

# A component's name, or all that a step names.
CallKey = str | tuple[Requirement, ...]


@dataclass(frozen=True)
class Open:
    """Something that the build installs, and that no lock can pin."""

    what: str
    reason: str
    location: Location
    fix: str


@dataclass(frozen=True)
class PipCall:
    """What one component or step asks of pip."""

    key: CallKey
    requirements: Sequence[Requirement] = ()  # each with its project's name
    constraints: Sequence[Requirement] = ()
    indexes: Sequence[Index] = ()
    no_deps: bool = False
    ignore_installed: bool = False
    from_source: Collection[str] = ()  # projects whose wheels are not to be taken
    only_wheels: Collection[str] = ()  # likewise the reverse, or `:all:`
    takes_prereleases: bool = False
    hashes: Mapping[Requirement, Sequence[str]] = field(default_factory=dict)  # that it allows
    excluded: Collection[str] = ()  # projects that no dependency may bring
    replaced: str = ""  # a pattern of projects whose libraries give way to the stack's
    open: Sequence[Open] = ()
    # The pins of a lock of the user's own, each with the hashes of its wheels by their addresses.
    given: Mapping[Requirement, Mapping[str, str]] = field(default_factory=dict)
    has_own_hashes: bool = False  # whether it is installed from such a file, and not from the lock
    lasts: bool = True  # whether later calls find what it has installed


@dataclass(frozen=True, kw_only=True)
class PackagePin:
    version: str
    file: str = ""  # a wheel or a source archive. A checkout has none.
    sha256: str = ""
    url: str = ""  # only where the spec itself gives one
    index: str = ""  # the key of one that the spec names
    needs: Sequence[str] = ()  # the projects that it depends on
    # What a source archive requires, where only running it would tell uv.
    requires: Sequence[str] = ()
    is_guessed: bool = False  # whether `requires` was given to uv
    is_open: bool = False  # whether its dependencies are unknown

    @property
    def is_wheel(self) -> bool:
        return self.file.endswith(".whl")


@dataclass(frozen=True)
class GpuFile:
    file: str
    platform: str
    units: Mapping[str, int]  # how many there are, by their targets
    needed: Sequence[str] = ()  # of the toolkit's libraries


@dataclass(frozen=True)
class WheelProblem:
    severity: Literal["error", "warning"]
    code: str
    message: str
    help: str = ""


@dataclass(frozen=True, kw_only=True)
class WheelFacts:
    """What verdicts need of a wheel's files."""

    version: str
    component: str = ""
    is_main: bool = False
    gpu_code: Sequence[GpuFile] = ()
    problems: Sequence[WheelProblem] = ()  # in loading it beside the others


@dataclass(frozen=True, kw_only=True)
class PythonLock:
    version: str  # X.Y
    asked: Sequence[str] = ()  # all that it was resolved from
    packages: Mapping[str, PackagePin] = field(default_factory=dict)
    no_deps: Mapping[str, PackagePin] = field(default_factory=dict)  # of the steps that say so
    read: str = ""  # a hash of what `wheels` was worked out from
    wheels: Mapping[str, WheelFacts] = field(default_factory=dict)

    @property
    def installed(self) -> dict[str, PackagePin]:
        return {**self.packages, **self.no_deps}


@dataclass(frozen=True)
class PinnedCall:
    """What a call installs in the place of its requirements."""

    call: PipCall
    pins: Mapping[str, PackagePin]  # without those of earlier calls
    indexes: Mapping[str, Index]  # by key, at the site's mirrors
    python: str = ""  # the release that the lock has assumed, for the first call to check
    # Of a component's call: those that earlier components install, each with that one's name.
    shared: Mapping[str, tuple[PackagePin, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class EnvironmentRequest:
    """What micromamba is to solve."""

    channels: Sequence[str]
    packages: Sequence[str]
    location: Location
    file: str | None = None  # an environment file in the spec's folder
    gpu_toolkit: str = ""  # the release that packages for GPUs may count on
    is_visible: bool = True  # whether pip finds its packages installed
    projects: Mapping[str, str] = field(default_factory=dict)  # pip's names, where they differ

    @property
    def urls(self) -> list[str]:
        """The channels that are not given by their names."""
        return [channel for channel in self.channels if "://" in channel]


@dataclass(frozen=True)
class EnvironmentPin:
    channel: str  # its name, or the key of a URL that the spec names
    file: str  # below the channel
    sha256: str
    is_python: bool = False  # whether pip sees it as a package
    url: str = field(default="", compare=False)  # in a stack, that of a channel that has a key

    @property
    def address(self) -> str:
        return f"{self.url.rstrip('/') or self.channel}/{self.file}"

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2].rsplit("-", 2)[0]

    @property
    def version(self) -> str:
        return self.file.rsplit("-", 2)[1]

    @property
    def fetched(self) -> str:
        """Where it lies in the folder of `stackc fetch`."""
        return f"channels/{self.channel}/{self.file}"


@dataclass(frozen=True)
class EnvironmentLock:
    asked: Sequence[str] = ()
    packages: Sequence[EnvironmentPin] = ()  # in the order in which they are linked


def fetched_package(project: str, pin: PackagePin) -> str:
    """Return where a file lies in the folder of `stackc fetch`, which can serve as an index."""
    return f"python/{project}/{pin.file}"


def key_of_url(url: str) -> str:
    """Return what stands for an index or a channel in a lock, which holds no such address."""
    return short_hash(url.rstrip("/"), 8)
