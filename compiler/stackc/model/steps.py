"""The steps that a spec's author writes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from packaging import requirements
from packaging.utils import canonicalize_name

from stackc.diagnostics import Location
from stackc.model.component import Download
from stackc.model.image import ImageRef
from stackc.model.value import Setting


@dataclass(frozen=True)
class Requirement:
    """A pip requirement, from a spec or from a line of a requirements file."""

    text: str
    location: Location

    @property
    def project(self) -> str:
        """The name that it starts with, in pip's canonical form."""
        return canonicalize_name(re.split(r"[^A-Za-z0-9._-]", self.text.strip())[0])

    @property
    def parsed(self) -> requirements.Requirement | None:
        """None for a path, a URL or a mistake."""
        try:
            return requirements.Requirement(self.text)
        except requirements.InvalidRequirement:
            return None


@dataclass(frozen=True)
class Index:
    """Where pip looks: in the place of its own index, beside that, or on a page of links."""

    url: str
    kind: Literal["index", "extra", "links"]


@dataclass(frozen=True)
class Copy:
    source: str  # relative to the build context
    destination: str  # absolute; a final slash means "into this folder"
    owner: str | None = None
    mode: str | None = None


@dataclass(frozen=True)
class ImageCopy:
    """A copy whose source is an absolute path in another image."""

    image: ImageRef
    copy: Copy


@dataclass(frozen=True)
class AddRepository:
    url: str
    suite: str  # with its components, as in `noble main`; none for a flat one, and for dnf
    key: Download
    packages: tuple[str, ...] = ()
    upstream_key: str | None = None  # its URL, once `key` names a mirror or a fetched file


@dataclass(frozen=True)
class AddFile:
    """A `download` step."""

    source: Download
    destination: str  # absolute: the file, or the folder that an archive is unpacked into
    unpack: Literal["", "tar", "zip"] = ""
    is_zstd: bool = False
    strip: int = 0  # how many of the archive's top folders are left out
    mode: str | None = None


@dataclass(frozen=True)
class Patch:
    """A patch to files that the image already has."""

    source: Download
    folder: str = ""  # where its paths start
    module: str = ""  # or else in the folder that Python imports this from
    strip: int = 1


@dataclass(frozen=True)
class MakeFolder:
    path: str
    owner: str | None = None
    mode: str | None = None


@dataclass(frozen=True)
class Symlink:
    path: str
    target: str


@dataclass(frozen=True)
class Remove:
    projects: tuple[str, ...] = ()  # pip's, by their canonical names
    packages: tuple[str, ...] = ()  # the distribution's
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Git:
    url: str
    ref: str | None
    destination: str
    submodules: bool = False


@dataclass(frozen=True)
class PipLock:
    """What stackc reads from a uv.lock or a pylock.toml, beside its pins."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    python: Requirement | None = None  # its `requires-python`
    built: tuple[Requirement, ...] = ()  # the pins that have no wheel
    has_git: bool = False
    without: tuple[str, ...] = ()
    workspace: bool = False
    unhashed: tuple[Requirement, ...] = ()  # the pins that have a file without a hash
    # By pin, those of its wheels by their addresses.
    hashes: Mapping[Requirement, Mapping[str, str]] = field(default_factory=dict)
    outdated: tuple[str, ...] = ()  # the projects that its pyproject.toml has changed since
    uv_version: str = ""  # the project's `required-version`
    project: Literal["", "copied", "editable"] = ""  # how the project itself is installed
    folder: str = ""  # where an editable one lies in the image


@dataclass(frozen=True)
class Pip:
    """A step that installs Python packages."""

    packages: tuple[Requirement, ...] = ()
    # The named requirements file first, then those that it includes.
    files: tuple[str, ...] = ()
    listed: tuple[Requirement, ...] = ()  # what those files ask for
    listed_hashes: Mapping[Requirement, Sequence[str]] = field(default_factory=dict)
    listed_indexes: tuple[Index, ...] = ()  # the indexes that those files name
    constraints: tuple[Requirement, ...] = ()
    other_lines: tuple[Requirement, ...] = ()  # of those files, such as `-e .`
    index: str | None = None
    extra_index: tuple[str, ...] = ()
    no_deps: bool = False
    ignore_installed: bool = False
    build_isolation: bool = True
    find_links: tuple[str, ...] = ()
    config_settings: Mapping[str, str | list[str]] = field(default_factory=dict)
    env: tuple[Setting, ...] = ()
    lock: PipLock | None = None  # It is the first of `files`, and its pins are `listed`.

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return (*self.packages, *self.listed)

    @property
    def indexes(self) -> tuple[Index, ...]:
        own = [Index(self.index, "index")] if self.index else []
        own += (Index(url, "extra") for url in self.extra_index)
        return (*own, *(Index(url, "links") for url in self.find_links), *self.listed_indexes)


def project_folder(pip: Pip) -> str:
    """Return the folder of a step's lock, from the spec's."""
    return pip.files[0].rpartition("/")[0] or "."


@dataclass(frozen=True)
class Script:
    text: str


FileAction = AddFile | MakeFolder | Patch | Remove | Symlink
Action = AddRepository | Copy | FileAction | ImageCopy | Git | Pip | Script


@dataclass(frozen=True)
class Step:
    action: Action
    location: Location
    secrets: tuple[str, ...] = ()
    # With two stages: whether it runs where the compilers are, and what it hands on from there.
    in_build_stage: bool = False
    keep: tuple[str, ...] = ()
