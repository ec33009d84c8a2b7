"""Writing files so that a failure never leaves half of one, and never costs anyone else's."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from stackc.diagnostics import InputError, error
from stackc.render.common import MARK

_SCRATCH = "stackc-tmp"


@contextmanager
def replacing(path: Path, *, executable: bool = False) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` if the block ends well."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{_SCRATCH}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path)
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
        descriptor = os.open(scratch, flags, 0o777 if executable else 0o666)
        try:
            with os.fdopen(descriptor, "w+b") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as problem:
        raise write_failed(path, problem) from None


def write_failed(path: Path, problem: OSError, verb: str = "written") -> InputError:
    message = f"{path} cannot be {verb}: {problem.strerror}"
    fix = "check the folder, its permissions and the free space"
    return InputError([error("write-failed", message, help=fix)])


def _sweep(path: Path) -> None:
    """Remove what a killed run left of this file."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.*.{_SCRATCH}"):
        writer = scratch.name.split(".")[-2]
        if writer.isdecimal() and not _is_other_process(int(writer)):
            scratch.unlink(missing_ok=True)


def _is_other_process(pid: int) -> bool:
    try:
        if os.name == "posix":
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    return pid != os.getpid()


def write_atomically(path: Path, text: str, *, executable: bool = False) -> None:
    with replacing(path, executable=executable) as file:
        file.write(text.encode(errors="surrogateescape"))


def current_text(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        message = f"{path} cannot be read: {problem.strerror}"
        raise InputError([error("unreadable-file", message, help="move it away")]) from None


def refuse_foreign(paths: Iterable[Path]) -> None:
    fix = "move it away; stackc replaces only its own files"
    found = [error("foreign-file", f"{p} was not written by stackc", help=fix) for p in paths]
    if found:
        raise InputError(found)


def refuse_way_out(path: Path, root: Path) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        message = f"a link leads from {path} to outside {root}"
        raise InputError([error("foreign-file", message, help="remove the link")])


def write_own_files(files: Mapping[Path, str], known: Collection[Path] = ()) -> list[Path]:
    """Write the files that differ, or none if a file that is not stackc's own is in the way.

    Those in `known` are its own, whatever has become of their header.
    """
    current = {path: current_text(path) for path in files}
    changed = [path for path, text in files.items() if current[path] != text]
    unmarked = {p for p, text in current.items() if text is not None and MARK not in text[:400]}
    refuse_foreign(p for p in changed if p.is_symlink() or (p in unmarked and p not in known))
    folders = dict.fromkeys(folder for path in changed for folder in path.parents)
    refuse_foreign(folder for folder in folders if os.path.lexists(folder) and not folder.is_dir())
    for path in changed:
        write_atomically(path, files[path], executable=path.suffix == ".sh")
    return changed
