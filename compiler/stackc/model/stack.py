"""The fully resolved stack. Whatever comes after it reads nothing else and decides nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from stackc.diagnostics import Location
from stackc.model.distro import Distro
from stackc.model.host import Host
from stackc.model.image import ImageRef
from stackc.model.lock import TargetLock
from stackc.model.site import Site
from stackc.model.spec import Contents

CUDA_HOME = "/usr/local/cuda"

# How a component gets into the image. `bundled` comes with the EFA installer; `system` with a
# package manager that the image already has.
Route = Literal["source", "repository", "installer", "system", "bundled", "base"]


@dataclass(frozen=True)
class Base:
    image: ImageRef
    runtime_image: ImageRef  # the base of a second stage
    location: Location
    os: Distro
    kind: Literal["cuda", "ngc", "other"] = "other"
    cuda: str | None = None
    nvcc: bool = False
    # What the image already holds; None where the version is unknown.
    provides: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Download:
    """A file from a URL or from the build context."""

    url: str | None = None
    file: str | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class Component:
    name: str
    title: str
    version: str | None
    route: Route
    reason: str  # why this version
    location: Location
    prefix: str | None = None
    archive: Download | None = None
    repository: str | None = None  # the vendor's package folder
    key: Download | None = None  # the key that signs it
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def installs(self) -> bool:
        """Whether it has a block of its own."""
        return self.route not in ("bundled", "base")


@dataclass(frozen=True)
class Stack:
    name: str
    spec_file: str  # without its folder
    host: Host | None
    arch: str
    arch_is_stated: bool
    base: Base
    components: Mapping[str, Component]  # in build order
    gpu_archs: tuple[str, ...]
    contents: Contents
    stages: int
    image: ImageRef
    sif: str
    sqsh: str
    bootstrap: str
    waived: Mapping[str, str] = field(default_factory=dict)
    lockstep: Mapping[str, str] = field(default_factory=dict)  # by fact, or under "default"
    site: Site = field(default_factory=Site)
    pins: TargetLock | None = None  # the above with upstream's addresses, as a lock records it

    def prefix(self, *names: str) -> str | None:
        """Where the first of these components that the stack has is installed."""
        present = (self.components[name] for name in names if name in self.components)
        return next((component.prefix for component in present), None)

    @property
    def cuda_home(self) -> str | None:
        """Where to compile against CUDA, if the base can."""
        return CUDA_HOME if self.base.nvcc else None
