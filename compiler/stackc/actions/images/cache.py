"""Where built components are kept: a folder or a registry. An entry is a tar.gz of one's result."""

import errno
import gzip
import hashlib
import os
import re
import stat
import tarfile
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from stackc.model.image import DIGEST, ImageRef
from stackc.system.files import SCRATCH
from stackc.system.images.cache import cache_folder
from stackc.system.images.manifest import MISSHAPEN
from stackc.system.net.blob import Blob
from stackc.system.net.http import Client, NetError, retried
from stackc.system.net.registry import DeniedError, ImageRepository, NoImageError
from stackc.system.net.upload import WritableRepository

MAX_OWN_BYTES = 5 * 2**30
_CHUNK = 2**20
_ABANDONED = 24 * 3600  # seconds after which no builder still writes a file
_FILE = re.compile(r"(?P<tag>.+-[0-9a-f]{32})-(?P<refreshed>\d+)-(?P<sha256>[0-9a-f]{64})\.tar\.gz")
_REFRESHED, _TAG = "stackc.refreshed", "stackc.component"


class CacheError(Exception):
    """A cache cannot be read or written. The text says why."""

    is_denied = False  # whether this user may not


class DamagedError(Exception):
    """An entry is not what its digest says."""


@dataclass(frozen=True)
class Entry:
    name: str
    key: str
    architecture: str  # in OCI's words
    refreshed: int  # Nothing in it may be older than this refresh.

    @property
    def tag(self) -> str:
        return f"{self.name[:80]}-{self.key}"


class Cache(ABC):
    """Its methods raise `CacheError`."""

    title: str

    @abstractmethod
    def get(self, entry: Entry, into: Path) -> bool:
        """Copy the entry, and return whether there is one. Raises `DamagedError`."""

    @abstractmethod
    def put(self, entry: Entry, archive: Path) -> None:
        """Store an archive, unless the cache has one of a later refresh."""


class FolderCache(Cache):
    """A file's name holds its digest, so one rename adds an entry, and racing builders add two."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.title = folder, str(folder)

    def get(self, entry: Entry, into: Path) -> bool:
        is_damaged = False
        for refreshed, sha256, path in sorted(self._files(entry), reverse=True):
            if refreshed < entry.refreshed:
                break
            # Another builder may have just replaced it, or closed it to this user.
            with (
                _as_cache_error(),
                suppress(FileNotFoundError, PermissionError),
                path.open("rb") as file,
            ):
                if _copy(file.read, into) == sha256:
                    with suppress(OSError):
                        os.utime(path)  # Its date says when it was last used.
                    return True
                is_damaged = True
                with suppress(OSError):
                    path.unlink()
        if is_damaged:
            raise DamagedError
        return False

    def put(self, entry: Entry, archive: Path) -> None:
        before = self._files(entry)
        if any(refreshed > entry.refreshed for refreshed, _, _ in before):
            return
        # A process's number would not do, as other machines write here too.
        scratch = self.folder / f".{entry.tag}.{uuid.uuid4().hex}.{SCRATCH}"
        with _as_cache_error(), archive.open("rb") as file:
            self._make_folder()
            try:
                sha256 = _copy(file.read, scratch)
                # Whoever may read the folder may read this, whatever the builder's umask is.
                scratch.chmod(stat.S_IMODE(self.folder.stat().st_mode) & 0o666 | 0o600)
                scratch.replace(self.folder / f"{entry.tag}-{entry.refreshed}-{sha256}.tar.gz")
            finally:
                scratch.unlink(missing_ok=True)
        with suppress(OSError):
            for path in (path for refreshed, _, path in before if refreshed < entry.refreshed):
                path.unlink()
            self._tidy()

    def _make_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def _files(self, entry: Entry) -> list[tuple[int, str, Path]]:
        with _as_cache_error(), suppress(FileNotFoundError):
            names = (name for name in os.listdir(self.folder) if name.startswith(entry.tag))  # noqa: PTH208
            own = (m for m in map(_FILE.fullmatch, names) if m and m["tag"] == entry.tag)
            return [(int(m["refreshed"]), m["sha256"], self.folder / m[0]) for m in own]
        return []

    def _tidy(self) -> None:
        for path in self.folder.glob(f".*.{SCRATCH}"):
            if path.stat().st_mtime < time.time() - _ABANDONED:
                path.unlink()


class OwnCache(FolderCache):
    """This user's alone. It drops what was used longest ago."""

    def __init__(self) -> None:
        super().__init__(cache_folder().absolute() / "components")

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    def _tidy(self) -> None:
        super()._tidy()
        entries = [(p.stat(), p) for p in self.folder.iterdir() if _FILE.fullmatch(p.name)]
        entries.sort(key=lambda pair: pair[0].st_mtime)
        size = sum(status.st_size for status, _ in entries)
        for status, path in entries[:-1]:
            if size > MAX_OWN_BYTES:
                path.unlink()
                size -= status.st_size


class RegistryCache(Cache):
    """An entry is an image of one layer, which is what every registry takes."""

    def __init__(self, repository: ImageRef, client: Client) -> None:
        self.title, self._image, self._client = repository.name, repository, client

    def get(self, entry: Entry, into: Path) -> bool:
        with _as_cache_error():
            repository = ImageRepository(self._image, self._client)
            if not (found := _stored(repository, entry)) or found[0] < entry.refreshed:
                return False
            _, digest, size = found
            try:
                with closing(Blob(repository, digest, size, lambda _: None)) as blob:
                    is_whole = digest == f"sha256:{_copy(blob.read, into)}"
            except NetError as problem:
                if problem.may_pass:
                    raise
                raise DamagedError from None
        if not is_whole:
            raise DamagedError
        return True

    def put(self, entry: Entry, archive: Path) -> None:
        with _as_cache_error():
            repository = WritableRepository(self._image, self._client)
            with suppress(DamagedError):
                if (found := _stored(repository, entry)) and found[0] > entry.refreshed:
                    return
            with archive.open("rb") as packed, gzip.open(archive) as plain:
                digest, content = _digest(packed), _digest(plain)
            config = {"architecture": entry.architecture, "os": "linux", "config": {}}
            files = {"rootfs": {"type": "layers", "diff_ids": [content]}}
            notes = {_TAG: entry.tag, _REFRESHED: str(entry.refreshed)}
            retried(
                lambda: repository.push(entry.tag, archive, digest, config | files, notes),
                lambda _: None,
                3,
            )


def _stored(repository: ImageRepository, entry: Entry) -> tuple[int, str, int] | None:
    """Return an entry's refresh, and its layer's digest and size."""
    try:
        manifest = retried(lambda: repository.manifest(entry.tag), lambda _: None, 2)
        notes, (layer,) = manifest["annotations"], manifest["layers"]
        if notes[_TAG] == entry.tag and re.fullmatch(DIGEST, layer["digest"]):
            return int(notes[_REFRESHED]), layer["digest"], int(layer["size"])
    except NoImageError:
        return None
    except MISSHAPEN:
        pass
    raise DamagedError


def pack(exported: Path, archive: Path, date: int | None) -> None:
    """Make an entry's archive of an engine's, which may name its user. Raises `OSError`.

    gzip notes the time, so a new archive never has the digest of a registry's damaged copy.
    """
    try:
        with tarfile.open(exported) as old, tarfile.open(archive, "w:gz", compresslevel=1) as new:
            for member in old:
                member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
                member.mtime = member.mtime if date is None else date
                notes = member.pax_headers.items()
                member.pax_headers = {name: text for name, text in notes if "xattr" in name}
                new.addfile(member, old.extractfile(member) if member.isreg() else None)
    except tarfile.TarError as problem:
        raise OSError(0, f"it is no whole archive: {problem}") from None


@contextmanager
def _as_cache_error() -> Iterator[None]:
    try:
        yield
    except (OSError, NetError) as problem:
        found = CacheError(getattr(problem, "strerror", None) or str(problem))
        is_closed = getattr(problem, "errno", None) in (errno.EACCES, errno.EPERM, errno.EROFS)
        found.is_denied = is_closed or isinstance(problem, DeniedError)
        raise found from None


def _copy(read: Callable[[int], bytes], into: Path) -> str:
    """Return the SHA-256 of what was written."""
    found = hashlib.sha256()
    with into.open("wb") as file:
        while chunk := read(_CHUNK):
            found.update(chunk)
            file.write(chunk)
    return found.hexdigest()


def _digest(file: IO[bytes] | gzip.GzipFile) -> str:
    found = hashlib.sha256()
    while chunk := file.read(_CHUNK):
        found.update(chunk)
    return f"sha256:{found.hexdigest()}"
