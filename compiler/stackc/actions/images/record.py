"""What an image was built from, which tells whether it is up to date.

An OCI image has the record as a label, and a SIF in its def file, which signing leaves alone and
which travels with it. A sqsh has it in a hidden file beside it. What reads a registry raises
`NetError` if that cannot be asked.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from stackc.formats import MARK
from stackc.hashes import digest
from stackc.model.image import DIGEST, ImageRef
from stackc.model.lock import Release
from stackc.model.stack import Stack
from stackc.system import engines
from stackc.system.files import write_atomically
from stackc.system.images.built import sidecar_of, start_of
from stackc.system.images.remote import image_for
from stackc.system.images.sif import START_BYTES, Sif, read_sif
from stackc.system.images.tree import ImageError
from stackc.system.net.http import Client, read
from stackc.system.net.registry import ImageRepository, NoImageError

_LABEL, COMPILED_LABEL = "stackc.build", "stackc.compiled"
_IN_DEF_FILE = f"# {MARK} build, from "
APPTAINER = "apptainer"
_SETTINGS = ("Env", "Entrypoint", "Cmd", "User", "WorkingDir")
_REGISTRY_TIMEOUT = 10


@dataclass(frozen=True)
class UsedImage:
    """What an image's name stood for when a build used it."""

    identity: str
    created: int


@dataclass(frozen=True)
class Record:
    inputs: str = ""  # the keys of `Materials`
    compiled: str = ""
    upgrade: str = ""
    options: str = ""  # a hash of those options of the engine that count
    component: str = ""  # the one that a quick rebuild can replace
    version: str = ""
    on: str = ""  # the `Built.base_key` of the parent's image that this one was compiled on
    made_by: str = ""  # `APPTAINER` if no OCI engine had a part in it
    refreshed: int = 0  # the time of the last refresh; no layer is older
    images: Mapping[str, UsedImage] = field(default_factory=dict)  # by a hash of the name

    @property
    def release(self) -> Release | None:
        return Release(self.component, self.version) if self.component else None

    @property
    def cache_key(self) -> str:
        """What no engine's cache sees. Most builds have none, and share layers with one by hand."""
        is_plain = not self.refreshed and self.options == digest(())
        return "" if is_plain else f"{self.refreshed}-{self.options}"

    @property
    def labels(self) -> dict[str, str]:
        """Engines can search for the second."""
        return {_LABEL: str(self), COMPILED_LABEL: self.compiled}

    def __str__(self) -> str:
        used = (f"{name}:{each.identity}:{each.created}" for name, each in self.images.items())
        values = vars(self) | {"images": ",".join(sorted(used))}
        return urlencode({name: value for name, value in values.items() if value}, safe=":,")

    @classmethod
    def parse(cls, text: str) -> "Record":
        """A text that cannot be read gives a record that matches nothing."""
        known = {each.name for each in fields(cls)}
        values = {name: value for name, value in parse_qsl(text) if name in known}
        with suppress(ValueError):
            used = (each.split(":") for each in values.pop("images", "").split(",") if each)
            images = {name: UsedImage(identity, int(created)) for name, identity, created in used}
            return cls(refreshed=int(values.pop("refreshed", 0)), images=images, **values)
        return cls()


@dataclass(frozen=True)
class Built:
    """An image that exists."""

    name: str  # or its path
    record: Record | None  # None if `stackc build` has not made it
    layers: tuple[str, ...] = ()  # A file that no OCI engine has made has one, with a random name.
    created: int = 0
    settings: str = ""  # a hash of its variables, entrypoint and the like
    arch: str = ""  # in OCI's words
    signatures: int = 0
    is_published: bool = False  # whether this is the registry's copy

    @property
    def as_used(self) -> UsedImage:
        """Unlike an ID, this is the same in every engine and in a registry."""
        return UsedImage(digest([self.settings, *self.layers]), self.created)

    @property
    def base_key(self) -> str:
        return f"{len(self.layers)}:{digest(self.layers)}" if self.layers else ""

    def starts_with(self, base_key: str) -> bool:
        """Return whether this is that image, or one that quick rebuilds have made of it."""
        count = base_key.partition(":")[0]
        lower = replace(self, layers=self.layers[: int(count)] if count.isdecimal() else ())
        return bool(base_key) and lower.base_key == base_key

    @property
    def is_apptainers_own(self) -> bool:
        return bool(self.record and self.record.made_by == APPTAINER)

    def is_same_build(self, other: "Built") -> bool:
        return (self.record, self.layers) == (other.record, other.layers)


def from_config(name: str, config: Any) -> Built | None:
    """Read an OCI configuration."""
    try:
        own = config.get("config") or {}
        text = (own.get("Labels") or {}).get(_LABEL)
        return Built(
            name,
            Record.parse(str(text)) if text else None,
            tuple(config["rootfs"]["diff_ids"]),
            _seconds(str(config.get("created"))),
            digest(json.dumps(own.get(key) or None) for key in _SETTINGS),
            str(config.get("architecture") or ""),
        )
    except (AttributeError, KeyError, TypeError):
        return None


def _seconds(time: str) -> int:
    """Python 3.10 reads neither nanoseconds nor a final Z."""
    with suppress(ValueError, OverflowError):
        plain = re.sub(r"\.\d+", "", time).replace("Z", "+00:00")
        return int(datetime.fromisoformat(plain).timestamp())
    return 0


def in_engine(engine: str, name: str) -> Built | None:
    return from_config(name, engines.config_of(engine, name))


def with_record(def_file: str, record: Record, layers: Sequence[str]) -> str:
    """Add the record as a comment. A SIF keeps no comment from before the first header."""
    start, header, rest = f"\n{def_file}".partition("\nBootstrap: ")
    agent, _, rest = rest.partition("\n")
    return f"{start}{header}{agent}\n{_IN_DEF_FILE}{record} {','.join(layers)}\n{rest}"[1:]


def from_sif(name: str, sif: Sif) -> Built:
    definition = sif.definition.decode(errors="replace")
    if not (found := re.search(rf"^{_IN_DEF_FILE}(\S*) (\S*)$", definition, re.MULTILINE)):
        return Built(name, None)
    record, held = Record.parse(found[1]), tuple(found[2].split(","))
    return Built(name, record, held, sif.created, signatures=sif.signatures)


def _own_record(path: Path) -> Built | None:
    """A SIF that is cut short has none."""
    sif = read_sif(start_of(path))
    built = from_sif(str(path), sif) if sif and sif.size <= path.stat().st_size else None
    return built if built and built.record else None


def _state(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, int(status.st_mtime)]


def in_file(path: Path) -> Built | None:
    """A record beside a file counts only while the file is as it was written."""
    if not os.path.isfile(path):
        return None
    with suppress(OSError, ValueError, KeyError, TypeError):
        if built := _own_record(path):
            return built
        stored = json.loads(sidecar_of(path).read_bytes())
        if stored["state"] == _state(path):
            return Built(str(path), Record.parse(str(stored["record"])), tuple(stored["layers"]))
    return Built(str(path), None)


def keep_with(path: Path, record: Record, layers: Sequence[str]) -> None:
    """Put the record beside a new file, unless the file holds it. Raises `InputError`."""
    if _own_record(path):
        sidecar_of(path).unlink(missing_ok=True)
        return
    stored = {
        "note": f"{MARK}, to tell whether {path.name} is up to date",
        "record": str(record),
        "layers": layers,
        "state": _state(path),
    }
    write_atomically(sidecar_of(path), json.dumps(stored) + "\n")


def sif_name(stack: Stack) -> ImageRef:
    """Under the same tag, the SIF would replace the Docker image."""
    return replace(stack.image, tag=f"{stack.image.tag}-sif")


def repository_of(image: ImageRef, stack: Stack) -> ImageRepository:
    return ImageRepository(image, Client(stack.site, _REGISTRY_TIMEOUT))


def image_in_registry(stack: Stack, image: ImageRef | None = None) -> Built | None:
    """By default the stack's own."""
    with suppress(NoImageError, ImageError):
        config = image_for(repository_of(image or stack.image, stack), stack.arch)[1]
        return from_config(str(image or stack.image), config)
    return None


def sif_in_registry(stack: Stack) -> Built | None:
    """Only the start of the file is downloaded."""
    with suppress(NoImageError, LookupError, TypeError):
        repository = repository_of(sif_name(stack), stack)
        blob = repository.manifest()["layers"][0]["digest"]
        if re.fullmatch(DIGEST, blob):
            with repository.open(f"blobs/{blob}") as response:
                found = read_sif(read(response, START_BYTES))
            return from_sif(str(sif_name(stack)), found) if found else None
    return None
