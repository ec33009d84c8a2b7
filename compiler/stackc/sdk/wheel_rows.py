"""How a product's rows in the catalog follow from its wheels on pip's index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.message import Message
from typing import Any, Protocol

ARCHS = ("x86_64", "aarch64")
PYTHON = "3.13"  # for which releases are listed and resolved


@dataclass(frozen=True)
class IndexedWheel:
    project: str
    url: str
    platform: str  # its last tag, such as manylinux_2_27_x86_64
    sha256: str


class Published(Protocol):
    """A release on the index."""

    @property
    def version(self) -> str: ...

    def other(self, version: str) -> "Published":
        """Return another release, such as that of a dependency."""

    def wheel(self, project: str, arch: str, python: str = PYTHON) -> IndexedWheel | None:
        """Return the one that pip would take."""

    def metadata(self, wheel: IndexedWheel) -> Message:
        """Return its METADATA."""

    def search(self, wheel: IndexedWheel, names: str, pattern: str) -> list[str]:
        """Return what the pattern's group matches in the files whose paths end in `names`."""

    def resolve(self, *requirements: str) -> Mapping[str, str]:
        """Return the versions of all that these install, or none after a conflict."""


@dataclass(frozen=True)
class FromWheels:
    subject: str
    projects: Sequence[str]
    row: Callable[[Published], Mapping[str, Any]]  # without `version`


def all_wheels(release: Published, projects: Sequence[str]) -> Iterator[IndexedWheel]:
    return filter(None, (release.wheel(project, arch) for project in projects for arch in ARCHS))
