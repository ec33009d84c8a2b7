"""The parts that a block is made of. Each prints itself through hpccm's primitives."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import hpccm.config
from hpccm.building_blocks.base import bb_base
from hpccm.common import container_type
from hpccm.primitives import copy, environment, shell

from stackc_recipes import _functions as functions
from stackc_recipes._functions import WORK_DIR as WORK_DIR

INPUT_DIR = "/stackc-input"  # outside /tmp, as `WORK_DIR` is
WHEELS = "/stackc-wheels"
# The folder of a prefix that belongs on each search path.
_FOLDERS = {
    "PATH": "bin",
    "LD_LIBRARY_PATH": "lib",
    "LIBRARY_PATH": "lib",
    "CPATH": "include",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
}
SEARCH_PATHS = tuple(_FOLDERS)


def input_path(context_file: str) -> str:
    """Where a `Run` finds a file of the build context."""
    name = context_file.rpartition("/")[2]
    return f"{INPUT_DIR}/{'_context' if name == '.' else name}"


@dataclass(frozen=True)
class Run:
    """Shell commands that stop at the first failure, and the context files that they read."""

    commands: Sequence[str]
    files: Sequence[str] = ()

    def __str__(self) -> str:
        commands = [*self.commands, *([f"rm -rf {INPUT_DIR}"] if self.files else [])]
        if functions.calls_any(functions.definitions(apt=True), commands):
            commands.insert(0, functions.LOAD)
        if hpccm.config.g_ctype != container_type.DOCKER:
            # `sh -e` ignores a failure in the middle of an && list.
            commands = ["( " + " && \\\n    ".join(commands) + " ) || exit 1"]
        copies = [copy(src=file, dest=input_path(file)) for file in self.files]
        return "\n".join(str(part) for part in [*copies, shell(commands=commands)])


class Compile(Run):
    """Fills a component's prefix. Nothing else leaves the stage of its own that it may run in."""


@dataclass(frozen=True)
class BuildWheel(Compile):
    """Puts a Python package's wheel into `WHEELS`, which takes the place of a prefix."""

    needs: Sequence[str] = ()  # components that it needs beside those that it is built against


class InstallWheel(Run):
    """Installs what `BuildWheel` has made. `WHEELS` is there only while it runs."""

    def __str__(self) -> str:
        return str(Run([*self.commands, f"rm -rf {WHEELS}"], self.files))


class Housekeeping(Run):
    """Needs none of the stack's search paths."""


class Register(Housekeeping):
    """Tells the loader of a component's libraries. It may wait for those of the next."""


@dataclass(frozen=True)
class Variable:
    name: str
    value: str

    def __str__(self) -> str:
        return str(environment(variables={self.name: shlex.quote(self.value)}))


@dataclass(frozen=True)
class SearchPath:
    """Folders put in front of a colon-separated variable."""

    name: str
    folders: Sequence[str]

    def __str__(self) -> str:
        # A trailing colon would add the current folder to the search.
        value = ":".join(self.folders) + f"${{{self.name}:+:${self.name}}}"
        return str(environment(variables={self.name: value}))


@dataclass(frozen=True)
class Prefix:
    """A prefix whose usual folders go in front of these search paths."""

    path: str
    names: Sequence[str] = SEARCH_PATHS

    @property
    def search_paths(self) -> list[SearchPath]:
        return [SearchPath(name, [f"{self.path}/{_FOLDERS[name]}"]) for name in self.names]

    def __str__(self) -> str:
        return "\n".join(map(str, self.search_paths))


@dataclass(frozen=True)
class Carry:
    """A path that the runtime stage takes from the build stage, by default to the same place."""

    path: str
    to: str | None = None


@dataclass(frozen=True)
class Packages:
    """Distribution packages, by their Debian and their RPM names."""

    apt: Sequence[str] = ()
    rpm: Sequence[str] = ()

    @classmethod
    def named(cls, *names: str) -> "Packages":
        """Return packages that have the same names on both."""
        return cls(names, names)

    def __add__(self, other: "Packages") -> "Packages":
        return Packages([*self.apt, *other.apt], [*self.rpm, *other.rpm])

    def __str__(self) -> str:
        from stackc_recipes._system import install_commands

        commands = install_commands(self)
        return str(Run(commands)) if commands else ""


@dataclass(frozen=True)
class PackageSource:
    """A vendor's repository, and what a block installs from it."""

    url: str  # its folder, or a .list or .repo file that names it
    packages: Sequence[str]
    suite: str = ""  # with its component, as in `jammy main`; none for a flat one
    mirrored: str | None = None  # a pattern of the addresses in that file that mean its own folder


Part = Run | Variable | SearchPath | Prefix | Carry | Packages


class _Functions:
    """Writes the functions. In a plain hpccm recipe, each block must do so for itself."""

    def __str__(self) -> str:
        from stackc_recipes._system import uses_apt

        text = functions.definitions(apt=uses_apt())
        lines = " \\\n    ".join(f"'{line}'" for line in text.splitlines())
        return str(shell(commands=[f"printf '%s\\n' {lines} > {functions.FILE}"]))


class Block(bb_base):  # type: ignore[misc]  # hpccm has no type information
    """A building block with a build half and a runtime half."""

    package_source: PackageSource | None = None
    # Commands that make way for another release, as far as that does not do so itself.
    withdrawal: Sequence[str] = ()

    def __init__(
        self, build: Sequence[Part], runtime: Sequence[Part], handover: Sequence[Part] = ()
    ) -> None:
        """`handover` gathers what `runtime` takes, and runs only if there is a runtime stage."""
        super().__init__()
        self.handover_parts = tuple(handover)
        self.build_parts = tuple(build)
        self.runtime_parts = tuple(runtime)
        self.__iadd__([_Functions(), *build])

    @property
    def upgrade_parts(self) -> Sequence[Part]:
        """What puts this release in the place of an earlier one, in a finished image."""
        return [part for part in self.build_parts if not isinstance(part, Housekeeping)]

    @property
    def registrations(self) -> Sequence["Register"]:
        """What `Compile` does outside the prefix, for a stage that takes only that."""
        return [part for part in self.runtime_parts if isinstance(part, Register)]

    def runtime(self, _from: str = "0") -> str:
        parts = (
            copy(_from=_from, src=part.path, dest=part.to or part.path)
            if isinstance(part, Carry)
            else part
            for part in self.runtime_parts
        )
        return "\n".join(filter(None, map(str, [_Functions(), *parts])))
