"""What an image was built from, which tells whether it is up to date.

An OCI image has the record as a label. A SIF or a sqsh has it in a hidden file beside it.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from stackc import pipeline
from stackc.formats import MARK
from stackc.hashes import short_hash
from stackc.model.image import ImageRef
from stackc.model.lock import Release
from stackc.model.spec import Spec
from stackc.model.stack import Stack
from stackc.pipeline import quick
from stackc.pipeline.content import hash_of, instructions_of
from stackc.system import engines
from stackc.system.files import write_atomically
from stackc.system.images.remote import image_for
from stackc.system.images.tree import ImageError
from stackc.system.net.http import Client, NetError
from stackc.system.net.registry import Repository

_LABEL, _COMPILED_LABEL = "stackc.build", "stackc.compiled"
_SUFFIX = ".stackc"
_SECONDS = 10


class Record(NamedTuple):
    inputs: str  # a hash of the instructions and the files, with the parents'
    compiled: str  # the same, without what a quick rebuild does anew
    options: str  # a hash of the engine's options
    component: str = ""  # the one that a quick rebuild can replace
    version: str = ""
    on: str = ""  # the top layer of the parent's image, when this one was compiled on it

    @property
    def release(self) -> Release | None:
        return Release(self.component, self.version) if self.component else None

    @property
    def labels(self) -> dict[str, str]:
        """Engines can search for the second."""
        return {_LABEL: ",".join(self), _COMPILED_LABEL: self.compiled}


class Built(NamedTuple):
    """An image that exists."""

    name: str  # or its path
    record: Record | None  # None if `stackc build` has not made it
    layers: tuple[str, ...]  # A file that no OCI engine has made has one, with a random name.


def digest(words: Iterable[str]) -> str:
    return short_hash("\0".join(words), 16)


def record_of(stack: Stack, spec: Spec, parent: Record | None, options: Iterable[str]) -> Record:
    """Raises `InputError`."""
    files, recipe = hash_of("", spec, ""), pipeline.render(stack, ["docker"])["docker"]
    inputs, compiled = parent[:2] if parent else ("", "")
    return Record(
        digest([inputs, files, *instructions_of(recipe), *stack.commands]),
        digest([compiled, files, *quick.compiled_instructions(stack)]),
        digest(options),
        *(quick.release_of(stack) or ()),
    )


def _parse(text: Any) -> Record | None:
    words = str(text).split(",")
    return Record(*words) if len(words) == len(Record._fields) else None


def _from_config(name: str, config: Any) -> Built | None:
    try:
        labels = (config.get("config") or {}).get("Labels") or {}
        return Built(name, _parse(labels.get(_LABEL)), tuple(config["rootfs"]["diff_ids"]))
    except (AttributeError, KeyError, TypeError):
        return None


def in_engine(engine: str, name: str) -> Built | None:
    return _from_config(name, engines.config_of(engine, name))


def others_in_engine(engine: str, image: ImageRef, compiled: str) -> Iterator[Built]:
    """Yield the images under other tags that were compiled alike."""
    names = engines.tags_with_label(engine, image.name, f"{_COMPILED_LABEL}={compiled}")
    return filter(None, (in_engine(engine, name) for name in names))


def in_registry(stack: Stack) -> Built | None:
    """A registry that cannot be asked counts as empty: the engine then says what is wrong."""
    if stack.image.registry:
        with suppress(NetError, ImageError):
            repository = Repository(stack.image, Client(stack.site, _SECONDS))
            return _from_config(str(stack.image), image_for(repository, stack.arch)[1])
    return None


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}{_SUFFIX}")


def _state(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, int(status.st_mtime)]


def in_file(path: Path) -> Built | None:
    """The record counts only while the file is as it was written."""
    if not os.path.isfile(path):
        return None
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(_beside(path).read_bytes())
        if stored["state"] == _state(path):
            return Built(str(path), _parse(stored["record"]), tuple(stored["layers"]))
    return Built(str(path), None, ())


def others_beside(path: Path) -> Iterator[Built]:
    """Yield the files of the same kind in the same folder."""
    notes = sorted(path.parent.glob(f".*{path.suffix}{_SUFFIX}"))
    return filter(None, (in_file(n.with_name(n.name[1:].removesuffix(_SUFFIX))) for n in notes))


def write_beside(built: Built) -> None:
    """Raises `InputError`."""
    path = Path(built.name)
    record = {"record": ",".join(built.record or ()), "layers": built.layers}
    stored = {"note": f"{MARK}, to tell whether {path.name} is up to date", **record}
    write_atomically(_beside(path), json.dumps(stored | {"state": _state(path)}) + "\n")
