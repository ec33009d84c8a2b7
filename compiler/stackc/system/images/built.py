"""Knowing the image files that stackc has built, and what it puts beside them."""

import os
from pathlib import Path

from stackc.formats import MARK
from stackc.system.files import SCRATCH
from stackc.system.images.sif import START_BYTES, read_sif

NOTE_SUFFIX = ".stackc"


def note_of(path: Path) -> Path:
    """Return the hidden file for the record of an image that cannot hold it."""
    return path.with_name(f".{path.name}{NOTE_SUFFIX}")


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(START_BYTES)


def is_built_file(path: Path) -> bool:
    """Return whether a file is such an image, its record, or one that is still being written."""
    if path.name.startswith(".") and path.suffix in (NOTE_SUFFIX, f".{SCRATCH}"):
        return True
    if path.suffix not in (".sif", ".sqsh") or not os.path.isfile(path):
        return False
    if os.path.exists(note_of(path)):
        return True
    sif = read_sif(start_of(path)) if os.access(path, os.R_OK) else None
    return bool(sif and MARK.encode() in sif.definition)
