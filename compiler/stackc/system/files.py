"""Writing files so that a failure never leaves half of one, and never costs anyone else's."""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from stackc.diagnostics import InputError, error
from stackc.formats import MARK

SCRATCH = "stackc-tmp"


@contextmanager
def in_place_of(path: Path) -> Iterator[Path]:
    """Give the name for a file that takes the place of `path` if the block ends well."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{SCRATCH}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, *, executable: bool = False, sync: bool = True) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` if the block ends well.

    `sync` guards against a power cut too. A file that can be made again does without that wait.
    """
    with write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path)
        with in_place_of(path) as scratch:
            flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
            descriptor = os.open(scratch, flags, 0o777 if executable else 0o666)
            with os.fdopen(descriptor, "w+b") as file:
                yield file
                if sync:
                    file.flush()
                    os.fsync(descriptor)


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Wait until no other run is updating this folder's files. It leaves no file behind."""
    with ExitStack() as held:
        # Some cluster file systems have no locks, and Windows has no fcntl.
        with suppress(OSError, ImportError):
            import fcntl

            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def locked(path: Path, on_wait: Callable[[], None]) -> Iterator[bool]:
    """Hold the lock of a file, which NFS shares among machines as it does no folder's.

    Gives whether it could be had: some cluster file systems have no locks.
    """
    with ExitStack() as held:
        is_held = False
        with suppress(OSError, ImportError):
            import fcntl

            path.parent.mkdir(parents=True, exist_ok=True)
            is_closed = path.exists() and not os.access(path, os.W_OK)
            descriptor = os.open(path, os.O_RDONLY if is_closed else os.O_RDWR | os.O_CREAT, 0o666)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            is_held = True
        yield is_held


@contextmanager
def write_errors(path: Path, verb: str = "written") -> Iterator[None]:
    """Turn an `OSError` in the block into the `InputError` that says so of `path`."""
    try:
        yield
    except OSError as problem:
        message = f"{path} cannot be {verb}: {problem.strerror}"
        fix = "check the folder, its permissions and the free space"
        raise InputError([error("write-failed", message, help=fix)]) from None


def _sweep(path: Path) -> None:
    """Remove what a killed run left of this file."""
    for name in os.listdir(path.parent):  # noqa: PTH208  # Ten times faster than Path.glob.
        writer = name.removeprefix(f".{path.name}.").removesuffix(f".{SCRATCH}")
        is_scratch = writer.isdecimal() and name == f".{path.name}.{writer}.{SCRATCH}"
        if is_scratch and not _is_other_process(int(writer)):
            path.with_name(name).unlink(missing_ok=True)


def _is_other_process(pid: int) -> bool:
    try:
        if os.name == "posix":
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    return pid != os.getpid()


def write_atomically(path: Path, text: str, *, executable: bool = False, sync: bool = True) -> None:
    with replacing(path, executable=executable, sync=sync) as file:
        file.write(text.encode(errors="surrogateescape"))


def current_text(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        message = f"{path} cannot be read: {problem.strerror}"
        raise InputError([error("unreadable-file", message, help="move it away")]) from None


def link_or_copy(source: Path, target: Path) -> None:
    """Raises `OSError`."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def digest_of_file(path: Path) -> str:
    found = hashlib.sha256()
    with write_errors(path, "read"), path.open("rb") as file:
        while chunk := file.read(2**20):
            found.update(chunk)
    return f"sha256:{found.hexdigest()}"


def plain_text(path: Path) -> str:
    """Return nothing for a link, and for what is no file."""
    return (current_text(path) or "") if path.is_file() and not path.is_symlink() else ""


def refuse_foreign(paths: Iterable[Path]) -> None:
    fix = "move it away; stackc replaces only its own files"
    found = [error("foreign-file", f"{p} was not written by stackc", help=fix) for p in paths]
    if found:
        raise InputError(found)


def refuse_link_outside(path: Path, root: Path) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        message = f"a link leads from {path} to outside {root}"
        raise InputError([error("foreign-file", message, help="remove the link")])


def write_own_files(
    files: Mapping[Path, str],
    known: Collection[Path] = (),
    *,
    sync: bool = True,
    executable: Collection[Path] = (),
) -> list[Path]:
    """Write the files that differ, or none if a file that is not stackc's own is in the way.

    Those in `known` are its own, whatever has become of their header.
    """
    changed, foreign = [], []
    for path, text in files.items():
        if (current := current_text(path)) != text:
            changed.append(path)
            is_own = current is None or MARK in current[:400] or path in known
            foreign += [path] if path.is_symlink() or not is_own else []
    refuse_foreign(foreign)
    folders = dict.fromkeys(folder for path in changed for folder in path.parents)
    refuse_foreign(folder for folder in folders if os.path.lexists(folder) and not folder.is_dir())
    for path in changed:
        is_program = path.suffix == ".sh" or path in executable
        write_atomically(path, files[path], executable=is_program, sync=sync)
    return changed


def rewrite(path: Path, text: str) -> None:
    """Replace the text of a user's file, and keep its line endings, its mode and links to it."""
    path = path.resolve()
    if b"\r\n" in path.read_bytes():
        text = text.replace("\n", "\r\n")
    mode = path.stat().st_mode
    write_atomically(path, text)
    path.chmod(mode)


def remove(path: Path, root: Path) -> None:
    """Remove a file, and the folders below `root` that this leaves empty."""
    with write_errors(path, "removed"):
        path.unlink()
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
