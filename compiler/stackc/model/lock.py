"""What a lock records. Addresses are upstream's: a site's mirrors are applied afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stackc.diagnostics import Location
from stackc.model.base import Base, BaseRequest, Inspected, Toolkit
from stackc.model.component import Download
from stackc.model.distro import parse_distro
from stackc.model.image import ImageRef
from stackc.model.python import EnvironmentLock, PythonLock

NO_HOST = "(no host)"
IMAGE_LOCK = "/usr/local/share/stackc/stack.lock"  # where an image holds its own pins


@dataclass(frozen=True, kw_only=True)
class Pin:
    """One component."""

    version: str | None = None
    route: str
    options: Mapping[str, str] = field(default_factory=dict)  # such as a wheel's variant
    url: str | None = None
    file: str | None = None
    sha256: str | None = None
    repository: str | None = None
    key: str | None = None
    key_sha256: str | None = None
    new_key: str | None = None
    new_key_sha256: str | None = None
    downloads: Mapping[str, Download] = field(default_factory=dict)
    # What the pin rests on.
    asked: str = ""
    asked_options: Mapping[str, Any] = field(default_factory=dict)
    host: Mapping[str, str] = field(default_factory=dict)
    why: str = ""


@dataclass(frozen=True)
class Release:
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class BasePin:
    """What a lock records of a base image."""

    image: str
    digest: str | None = None
    os: str | None = None
    cuda: str | None = None
    toolkits: Mapping[str, str] = field(default_factory=dict)  # another platform's version
    # Of a base whose files have been read.
    inspected: bool = False
    nvcc: bool = False
    provides: Mapping[str, str] = field(default_factory=dict)
    prefixes: Mapping[str, str] = field(default_factory=dict)
    cpu_targets: tuple[str, ...] = ()
    kind: str = ""

    @classmethod
    def of(cls, image: str, found: Inspected) -> "BasePin":
        provides = {name: version or "unknown" for name, version in sorted(found.provides.items())}
        prefixes, other = dict(sorted(found.prefixes.items())), found.other_toolkit
        prefixes |= {other.platform: other.prefix} if other and other.prefix else {}
        os, toolkits = str(found.os), versions_of(other)
        pin = cls(image, None, os, found.cuda, toolkits, True, found.nvcc, provides, prefixes)
        return replace(pin, cpu_targets=found.cpu_targets, kind=found.kind)

    @property
    def versions(self) -> dict[str, str | None]:
        """By platform, its toolkit's. A lock from before a platform was known has no such key."""
        return {"cuda": self.cuda, **self.toolkits}

    def with_toolkits_of(self, base: Base) -> "BasePin":
        return replace(self, cuda=base.cuda, toolkits=versions_of(base.other_toolkit))

    def restore(self, base: Base, stated: BaseRequest) -> Base:
        """Give a base the system and the toolkit that it was locked with, unless a spec differs."""
        os = stated.os or parse_distro(self.os or "") or base.os
        return replace(base, os=os, cuda=stated.cuda or self.cuda)

    def as_request(self, image: ImageRef, at: Location) -> BaseRequest:
        os = parse_distro(self.os or "")
        return BaseRequest(image, at, os, cuda=self.cuda, toolkits=self.toolkits)

    @property
    def contents(self) -> Inspected | None:
        if not self.inspected or not (os := parse_distro(self.os or "")):
            return None
        provides = {name: None if v == "unknown" else v for name, v in self.provides.items()}
        others = (Toolkit(name, v, self.prefixes.get(name)) for name, v in self.toolkits.items())
        found = Inspected(os, self.cuda, self.nvcc, provides, self.prefixes, next(others, None))
        return replace(found, cpu_targets=self.cpu_targets, kind=self.kind)


def versions_of(toolkit: Toolkit | None) -> dict[str, str]:
    return {toolkit.platform: toolkit.version} if toolkit and toolkit.version else {}


@dataclass(frozen=True)
class ParentPin:
    name: str
    lock: str  # as `{lock}` is filled in for it


@dataclass(frozen=True)
class GitPin:
    url: str
    ref: str | None = None
    commit: str | None = None


@dataclass(frozen=True)
class TargetLock:
    """What a lock records for one host."""

    arch: str
    base: BasePin
    # When its base was looked up, in UTC. Builds give their files and the image this date.
    date: str | None = None
    updated: str | None = None  # when the distribution's updates were last asked for, in UTC
    runtime_base: BasePin | None = None
    parent: ParentPin | None = None
    gpu_archs: tuple[str, ...] = ()
    gpus: str | None = None  # the host's, where `gpu_archs` follows from them
    # The CPU that it compiles for. An image's own lock has those of its parents and its base too.
    cpu_targets: tuple[str, ...] = ()
    components: Mapping[str, Pin] = field(default_factory=dict)
    # The earlier release that things were compiled against, before one of `components` replaced it.
    built_against: Mapping[str, Pin] = field(default_factory=dict)
    git: tuple[GitPin, ...] = ()
    images: tuple[BasePin, ...] = ()  # those that steps copy from
    downloads: tuple[Download, ...] = ()  # the steps'
    # By requirement, the torch that it needs. Stored locks have it, until they get `python`.
    needs: Mapping[str, str] = field(default_factory=dict)
    environment: EnvironmentLock | None = None
    python: PythonLock | None = None
    location: Location | None = field(default=None, compare=False)


Lock = Mapping[str, TargetLock]  # by the host's name
