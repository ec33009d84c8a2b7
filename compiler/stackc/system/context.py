"""A build's context: the files that it takes from the spec's folder, listed and then copied.

An engine gets a copy of just what is listed. So nothing reaches an image without being counted.
"""

import hashlib
import os
import posixpath
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from stackc.formats import MARK
from stackc.system.ignore import read_ignore_files

_CHUNK = 2**20


@dataclass(frozen=True)
class Item:
    """A file, a folder or a link."""

    kind: Literal["file", "folder", "link"]
    mode: int = 0
    content: str = ""  # a link's target, or a file's SHA-256 unless the recipe checks that itself
    is_generated: bool = False  # whether stackc wrote it


_ON_THE_WAY = Item("folder", 0o755)  # A folder that only leads to a source is in no image.


@dataclass(frozen=True)
class Context:
    folder: Path
    items: Mapping[str, Item]  # by the path from `folder`
    absent: Mapping[str, str]  # the sources that the build would not get, each with the cause

    def under(self, source: str) -> list[tuple[str, Item]]:
        """Return a source and all that it holds, in a fixed order."""
        start = "" if source == "." else f"{source}/"
        paths = sorted(path for path in self.items if path == source or path.startswith(start))
        return [(path, self.items[path]) for path in paths]

    def copy_to(self, target: Path, sources: Collection[str]) -> None:
        """Copy some of the sources into an empty folder. Raises `OSError`."""
        wanted = {above: self.items[above] for each in sources for above in _folders_above(each)}
        items = sorted((wanted | dict(pair for s in sources for pair in self.under(s))).items())
        for path, item in items:
            copy = target / path
            if item.kind == "folder":
                copy.mkdir(exist_ok=True)
            elif item.kind == "link":
                copy.symlink_to(item.content)
            else:
                shutil.copy2(self.folder / path, copy)
                if item.content and _hashed(copy)[0] != item.content:
                    raise OSError(0, "it has changed since stackc started", self.folder / path)
        # Last, and from the inside out, since a folder may be closed to writing.
        for path, item in reversed(items):
            if item.kind != "link":
                (target / path).chmod(item.mode)


@dataclass(frozen=True)
class Selection:
    """What to take from a folder."""

    sources: Collection[str]  # the paths that the recipe names
    checked: Collection[str]  # those whose checksum the recipe holds, which need not be read
    is_output: Callable[[Path], bool]  # whether a file is an image, or belongs to one
    private: Collection[Path] = ()  # real paths that must stay out, such as the secrets
    outputs: Collection[Path] = ()  # real paths that the build writes
    follows_links: bool = False  # as Apptainer does


def read_context(folder: Path, selection: Selection) -> Context:
    """Raises `OSError`, and `InputError` for a faulty ignore file."""
    reader = _Reader(folder, selection)
    absent = {}
    # A checked file that a copied folder holds too is read for the folder's sake.
    for source in sorted(selection.sources, key=lambda each: each in selection.checked):
        if cause := reader.add_source(source):
            absent[source] = cause
    return Context(folder, reader.items, absent)


def _hashed(path: Path) -> tuple[str, bool]:
    """Return a file's SHA-256, and whether stackc wrote it."""
    with path.open("rb") as file:
        digest = hashlib.sha256(start := file.read(_CHUNK))
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    return digest.hexdigest(), MARK.encode() in start[:400]


def _folders_above(path: str) -> Iterator[str]:
    return map(str, PurePosixPath(path).parents)


@dataclass
class _Reader:
    folder: Path
    selection: Selection
    items: dict[str, Item] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sources = self.selection.sources
        self._ignores = read_ignore_files(self.folder) if sources else []
        # Every engine follows a link that a source names or passes through.
        self._named = {*sources, *(above for each in sources for above in _folders_above(each))}

    def add_source(self, source: str) -> str | None:
        """Return why the build would not get it, if so."""
        path = self.folder / source
        if not os.path.exists(path):
            return "is not in the spec's folder"
        if self._is_private(real := Path(os.path.realpath(path))) and not real.is_dir():
            return "is a secret of this build"
        if self.items.get(source, _ON_THE_WAY) is _ON_THE_WAY and not self._add(source, source, ()):
            listing = next((each.name for each in self._ignores if each.lists(source)), None)
            if listing:
                return f"is listed in {listing}"
            return "holds the secrets of this build" if real.is_dir() else "is no plain file"
        for above in _folders_above(source):
            self.items.setdefault(above, _ON_THE_WAY)
        return None

    def _is_private(self, real: Path) -> bool:
        return any(real.is_relative_to(each) for each in self.selection.private)

    def _add(self, name: str, source: str, above: tuple[Path, ...]) -> bool:
        """Return whether the path is taken. `above` are the real folders that lead to it."""
        path = self.folder / name
        is_ignored = name != "." and any(each.lists(name) for each in self._ignores)
        if is_ignored and any(each.lists_all_of(name) for each in self._ignores):
            return False
        is_link = path.is_symlink()
        if is_link and name not in self._named and not self.selection.follows_links:
            if not is_ignored:
                self.items[name] = Item("link", content=str(path.readlink()))
            return not is_ignored
        real = above[-1] / path.name if above and not is_link else Path(os.path.realpath(path))
        if self._is_private(real) or (is_ignored and not path.is_dir()):
            return False
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            if real in above:
                raise OSError(0, "it is a link to a folder that holds it", path)
            if not self._add_contents(name, source, (*above, real), is_ignored=is_ignored):
                return False
            self.items[name] = Item("folder", 0o755 if name == "." else stat.S_IMODE(mode))
        elif stat.S_ISREG(mode):
            facts = ("", False) if source in self.selection.checked else _hashed(path)
            self.items[name] = Item("file", stat.S_IMODE(mode), *facts)
        return name in self.items

    def _add_contents(
        self, name: str, source: str, above: tuple[Path, ...], *, is_ignored: bool
    ) -> bool:
        """Return whether the folder itself is taken."""
        selection, real, has_taken = self.selection, above[-1], False
        # A folder that is only there for the images must not make the next build differ.
        is_for_outputs = any(each.is_relative_to(real) for each in selection.outputs)
        for entry in sorted((self.folder / name).iterdir()):
            inner = posixpath.normpath(f"{name}/{entry.name}")
            if real / entry.name in selection.outputs or selection.is_output(entry):
                is_for_outputs = True
            # git's own folder changes with every command, and may hold the token of a checkout.
            elif entry.name != ".git":
                has_taken |= self._add(inner, source, above)
        return has_taken or not (is_ignored or (is_for_outputs and name != source))
