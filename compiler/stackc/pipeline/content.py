"""`{content}`: a hash of all that an image is built from."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from stackc.diagnostics import InputError, error
from stackc.formats import MARK
from stackc.hashes import short_hash
from stackc.load.context import build_inputs
from stackc.load.targets import Target
from stackc.model.spec import Spec

_CHUNK = 2**20


def without_names_and_mirrors(target: Target) -> Target:
    """Return the target as it is on any site, and under any name."""
    return replace(
        target,
        spec=target.spec._replace(image=None, sif=None, sqsh=None),
        site=replace(target.site, url_mirrors={}, registry_mirrors={}, fetched=None),
        parent=target.parent and without_names_and_mirrors(target.parent),
        in_list=False,
    )


def instructions_of(recipe: str) -> list[str]:
    """A comment is no reason to rebuild. A line of the user's own never starts with `#`."""
    return [line for line in recipe.split("\n") if line.strip() and line.lstrip()[0] != "#"]


def hash_of(recipe: str, spec: Spec, parent_hash: str) -> str:
    """Raises `InputError`."""
    folder = spec.path.parent
    lines = [parent_hash, *instructions_of(recipe)]
    # The recipe has the checksum of such an archive, so it need not be at hand.
    checked = {r.options["file"].location for r in spec.components.values() if r.options["sha256"]}
    for name, at in build_inputs(spec):
        try:
            lines += [] if at in checked else _describe(Path(os.path.realpath(folder / name)), name)
        except OSError as problem:
            message = f"{problem.filename} cannot be read for `{{content}}`: {problem.strerror}"
            raise InputError(
                [error("unreadable-file", message, at, help="check its permissions")]
            ) from None
    return short_hash("\0".join(lines))


def _describe(path: Path, name: str, *, is_named: bool = True) -> Iterator[str]:
    """Yield a line for each file and link. Only the bit that git keeps of a mode counts."""
    if path.is_symlink():
        yield f"{name} -> {path.readlink()}"
    elif path.is_dir():
        for entry in sorted(path.iterdir()):
            # These change with the tag itself, so a tag that counted them would never settle.
            if entry.name != ".git" and entry.suffix not in (".sif", ".sqsh"):
                yield from _describe(entry, f"{name}/{entry.name}", is_named=False)
    elif path.is_file():
        with path.open("rb") as file:
            digest = hashlib.sha256(start := file.read(_CHUNK))
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
        if is_named or MARK.encode() not in start[:400]:
            yield f"{name} {digest.hexdigest()} {path.stat().st_mode & 0o100}"
