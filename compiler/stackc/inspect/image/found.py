"""What has been found in an image."""

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from stackc import versions
from stackc.catalog import Catalog
from stackc.diagnostics import Diagnostic, Location
from stackc.model.base import Toolkit
from stackc.model.component import Route
from stackc.model.distro import UNKNOWN_OS, Distro
from stackc.model.lock import TargetLock
from stackc.system.images.tree import Tree


@dataclass
class Software:
    """One copy of a component."""

    name: str
    version: str | None
    route: Route
    prefix: str
    path: str  # the file that shows it
    details: dict[str, str] = field(default_factory=dict)
    wiring: Collection[str] | None = None


@dataclass
class Environment:
    """A Python, and what is installed for it."""

    prefix: str
    version: str | None
    packages: dict[str, str] = field(default_factory=dict)  # versions by canonical name
    folders: dict[str, str] = field(default_factory=dict)  # the site-packages that holds each


@dataclass
class Scan:
    """Readers fill it in turn. `tree` can be read only while they do."""

    name: str  # as the user gave it
    tree: Tree
    catalog: Catalog
    os: Distro = UNKNOWN_OS
    os_name: str = ""  # as the image has it, whether or not stackc knows that system
    arch: str | None = None
    glibc: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    library_path: list[str] = field(default_factory=list)  # in the loader's order
    packages: dict[str, str] | None = None  # the distribution's; None if they cannot be listed
    kind: str = "other"  # as that of a `Base`
    toolkit: str | None = None
    toolkit_prefix: str | None = None
    has_compiler: bool = False  # the toolkit's
    other_toolkit: Toolkit | None = None
    software: dict[str, Software] = field(default_factory=dict)  # the copies that programs get
    other_copies: list[Software] = field(default_factory=list)
    environments: list[Environment] = field(default_factory=list)  # the one that is judged first
    providers: list[str] | None = None  # of the fabric's library
    lock: TargetLock | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def location(self) -> Location:
        return Location(self.name)

    def folders_in(self, variable: str) -> list[str]:
        folders = self.variables.get(variable, "").split(":")
        return [self.tree.resolve(folder) for folder in folders if folder.startswith("/")]

    def place_in_search(self, path: str) -> int | None:
        """Return a file's place on the search paths, if it or a link to it is there."""
        folder, name = posixpath.split(path)
        searched = [*self.library_path, *self.folders_in("PATH")]
        linked = posixpath.join("/", ".".join(name.split(".")[:3]))
        found = (
            n
            for n, each in enumerate(searched)
            if each == folder or self.tree.resolve(each + linked) == path
        )
        return next(found, None)


def python_package(name: str, project: str) -> Callable[[Scan], None]:
    """Return the reader of a component that is a project of pip's."""

    def read(scan: Scan) -> None:
        for each in (each for each in scan.environments if project in each.packages):
            version = versions.normalise(name, each.packages[project].partition("+")[0])
            folder = f"{each.folders[project]}/{project.replace('-', '_')}"
            scan.software.setdefault(name, Software(name, version, "system", each.prefix, folder))

    return read
