"""Opening output that was saved to a file, or that comes through a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from stackc.diagnostics import InputError, error


@contextmanager
def open_saved(argument: str) -> Iterator[tuple[BinaryIO, str]]:
    """The stream, and its name for messages. `-` is standard input."""
    is_piped = argument == "-"
    name = "<stdin>" if is_piped else argument
    try:
        with nullcontext(sys.stdin.buffer) if is_piped else Path(argument).open("rb") as stream:
            yield stream, name
    except OSError as problem:
        message = f"{name} cannot be read: {problem.strerror}"
        fix = "name a file, or `-` for standard input"
        raise InputError([error("unreadable-file", message, help=fix)]) from None
