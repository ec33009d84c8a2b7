"""A base image, as far as its name, the catalog and the spec describe it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stackc.diagnostics import Location
from stackc.model.distro import Distro
from stackc.model.image import ImageRef

CUDA_HOME = "/usr/local/cuda"
AUTO_IMAGE = ImageRef(None, "auto")
_BARE_IMAGE = re.compile(
    r"ubuntu|debian|centos|rockylinux|almalinux|oraclelinux|amazonlinux|ubi\d*(-minimal)?|python"
)


@dataclass(frozen=True)
class Toolkit:
    """A GPU platform's compiler and libraries, as far as an image has them."""

    platform: str
    version: str | None
    prefix: str | None  # where to compile against it; None if it only runs programs


@dataclass(frozen=True)
class Inspected:
    """What the files of a base have shown. A lock records it."""

    os: Distro
    cuda: str | None = None
    nvcc: bool = False
    provides: Mapping[str, str | None] = field(default_factory=dict)  # as a spec states them
    prefixes: Mapping[str, str] = field(default_factory=dict)
    other_toolkit: Toolkit | None = None
    cpu_targets: tuple[str, ...] = ()  # if stackc has built it
    kind: str = ""  # the family of images that its files show


@dataclass(frozen=True)
class Base:
    """A base image, and what is known of it."""

    image: ImageRef
    runtime_image: ImageRef  # the base of a second stage
    location: Location
    os: Distro
    kind: str = "other"  # or a family of images that a GPU platform knows
    cuda: str | None = None
    nvcc: bool = False
    # What the image already holds; None where the version is unknown.
    provides: Mapping[str, str | None] = field(default_factory=dict)
    prefixes: Mapping[str, str] = field(default_factory=dict)  # where, as far as that is known
    builds: Mapping[str, str] = field(default_factory=dict)  # a wheel's variant, if it is known
    versions_are_rough: bool = False  # as release notes give them
    is_described: bool = False  # whether the spec says what it holds
    os_is_assumed: bool = False  # taken from a neighbouring image
    runtime: "Base | None" = None  # what is known of `runtime_image`, if that is another image
    inspected: Inspected | None = None
    added_toolkit: bool = False  # whether a component installs what `cuda` and `nvcc` describe
    has_toolkits_runtime: bool = False  # whether it had that toolkit's libraries before
    other_toolkit: Toolkit | None = None  # one that `cuda` and `nvcc` do not describe

    @property
    def gpu_toolkit(self) -> Toolkit | None:
        if self.other_toolkit and not self.nvcc:
            return self.other_toolkit
        home = CUDA_HOME if self.nvcc else None
        return Toolkit("cuda", self.cuda, home) if self.cuda or home else None

    def toolkit_of(self, platform: str) -> Toolkit | None:
        own = self.gpu_toolkit
        return own if own and own.platform == platform else None

    @property
    def toolkit(self) -> str | None:
        """Where to compile against the GPU toolkit, if the base can."""
        return own.prefix if (own := self.gpu_toolkit) else None

    @property
    def toolkit_version(self) -> str | None:
        return own.version if (own := self.gpu_toolkit) else None

    @property
    def is_catalogued(self) -> bool:
        return self.kind != "other"

    @property
    def is_listed(self) -> bool:
        """Whether `provides` lists all that it holds."""
        return self.is_catalogued or self.inspected is not None

    @property
    def is_known(self) -> bool:
        """Whether it can be taken to lack what it is not known to hold."""
        is_bare = _BARE_IMAGE.fullmatch(self.image.repository.rpartition("/")[2])
        return self.is_listed or bool(is_bare)

    def of_last_stage(self, stages: int) -> "Base":
        if stages == 1 or not self.runtime:
            return self
        return replace(self.runtime, image=self.runtime_image, runtime_image=self.runtime_image)


@dataclass(frozen=True)
class BaseRequest:
    """What a spec says of its base."""

    image: ImageRef
    location: Location
    os: Distro | None = None
    arch: str | None = None
    cuda: str | None = None
    nvcc: bool | None = None
    runtime: ImageRef | None = None
    runtime_location: Location | None = None
    provides: Mapping[str, str] = field(default_factory=dict)
    inspected: Mapping[str, Inspected] = field(default_factory=dict)  # by an image's name
    toolkits: Mapping[str, str] = field(default_factory=dict)  # the other platforms' versions

    @property
    def versions(self) -> dict[str, str | None]:
        """By platform, the toolkit's that the spec states."""
        return {"cuda": self.cuda, **self.toolkits}

    def for_image(self, image: ImageRef) -> "BaseRequest":
        """Name an image, whose name then tells its toolkit."""
        return replace(self, image=image, cuda=None, toolkits={})

    @property
    def describes_contents(self) -> bool:
        return bool(self.cuda or self.provides or self.toolkits) or self.nvcc is not None
