"""Writing files so that a failure never leaves half of one."""

import os
from pathlib import Path

from stackc.diagnostics import InputError, error


def write_atomically(path: Path, text: str, *, executable: bool = False) -> None:
    scratch = path.with_name(f".{path.name}.{os.getpid()}.stackc-tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        descriptor = os.open(scratch, flags, 0o777 if executable else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(text.encode(errors="surrogateescape"))
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as problem:
        message = f"{path} cannot be written: {problem.strerror}"
        fix = "check the folder, its permissions and the free space"
        raise InputError([error("write-failed", message, help=fix)]) from None
