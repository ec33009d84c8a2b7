"""SIFs and sqshs: built by Apptainer alone, or converted from the Docker image."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackc.actions.images import published
from stackc.actions.images import record as records
from stackc.actions.images.build import Build
from stackc.actions.images.maker import Maker, RecipeMaker, Say, Status
from stackc.actions.images.oci_maker import OciMaker
from stackc.actions.images.order import file_of
from stackc.actions.images.record import Built, Record
from stackc.actions.images.wanted import Wanted
from stackc.formats import Format
from stackc.hashes import digest
from stackc.system.net.http import NetError


class _FileMaker(Maker):
    """Only a SIF is pushed as a file."""

    def _path(self, wanted: Wanted) -> Path:
        return file_of(wanted.stack, self.format)

    def _local(self, wanted: Wanted) -> Built | None:
        return records.in_file(self._path(wanted))

    def _uses_registry(self, wanted: Wanted) -> bool:
        return self.format == "singularity" and super()._uses_registry(wanted)

    def _read_registry(self, wanted: Wanted) -> Built | None:
        return published.sif(wanted.stack)

    def _peek(self, wanted: Wanted, build: Build) -> Built | None:
        copy = build.scratch / "published.sif"
        return records.in_file(copy) if build.try_pull(_oras(wanted), copy) else None

    def _pull(self, wanted: Wanted, build: Build) -> None:
        build.pull_sif(_oras(wanted))

    def _push(self, wanted: Wanted, own: Built, build: Build) -> str:
        return build.push(_oras(wanted), own.name)

    def _written(self, wanted: Wanted, record: Record, layers: tuple[str, ...]) -> Built:
        path = self._path(wanted)
        records.keep_with(path, record, layers)
        self.say(f"Built {path}")
        return records.in_file(path) or Built(str(path), record, layers)


def _oras(wanted: Wanted) -> str:
    return f"oras://{published.sif_name(wanted.stack)}"


class SifMaker(_FileMaker, RecipeMaker):
    """Apptainer builds the def file."""

    format = "singularity"
    follows_links = True

    def is_current(self, built: Built | None, wanted: Wanted) -> bool:
        if wanted.stack.bootstrap == "base":
            return super().is_current(built, wanted)
        inputs = self._of_conversion(wanted)
        is_same = built and built.record and built.record.inputs == inputs
        return bool(inputs and is_same and not self.order.is_forced)

    def _of_conversion(self, wanted: Wanted) -> str:
        """Return a hash of the Docker image that the def file starts from, if it can be seen."""
        stack, source = wanted.stack, None
        if stack.bootstrap == "daemon":
            source = records.in_engine("docker", str(stack.image))
        else:
            with suppress(NetError):
                source = published.image(stack)
        own = self.batch.materials(wanted, follows_links=False).key
        return digest([own, source.as_used.identity]) if source else ""

    def _local(self, wanted: Wanted) -> Built | None:
        """A parent that has been built by hand lies beside its spec."""
        beside = (wanted.target.spec.path.parent / wanted.stack.sif).absolute()
        own = super()._local(wanted)
        return own or (None if self._is_named(wanted) else records.in_file(beside))

    def _others(self, wanted: Wanted) -> Iterable[Built]:
        return records.others_beside(self._path(wanted))

    def _renew(self, wanted: Wanted, found: Built | None) -> tuple[Status, Built]:
        if wanted.stack.bootstrap == "base":
            return super()._renew(wanted, found)
        return "built", self._build(wanted, Record(self._of_conversion(wanted)), None, None)

    def _build(
        self, wanted: Wanted, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        layers = previous.layers if previous else (uuid.uuid4().hex,)
        with self._run(wanted) as build:
            build.announce()
            build.sif(self.materials(wanted), Built("", record, layers), parent, previous)
        return self._written(wanted, record, layers)


class Converter(_FileMaker):
    """One build of the Docker image serves every format."""

    def __init__(self, images: OciMaker, format: Format, engine: str, say: Say) -> None:
        super().__init__(images.batch, engine, say)
        self.images, self.format = images, format

    def push(self, wanted: Wanted) -> str | None:
        return self.images.push(wanted) if self.format == "enroot" else super().push(wanted)

    def has_failed(self, wanted: Wanted) -> bool:
        """One that was not converted can still be built on."""
        return self.images.has_failed(wanted)

    def is_current(self, built: Built | None, wanted: Wanted) -> bool:
        if not built or not built.record or not self.images.is_current(built, wanted):
            return False
        if built.record.refreshed < self.last_refresh(wanted):
            return False
        # A file follows an image that was pruned and built again, unless someone vouches for it.
        image = self.images.find(wanted)
        is_behind = image and image.layers != built.layers and self.images.is_current(image, wanted)
        return bool(built.is_published or built.signatures or not is_behind)

    def _renew(self, wanted: Wanted, found: Built | None) -> tuple[Status, Built]:
        status, image = self.images.ensure(wanted)
        image = replace(image, record=(record := image.record or Record()))
        with self._run(wanted) as build:
            build.announce()
            build.convert(self.format, self.images.engine, image)
        return "quick" if status == "quick" else "built", self._written(
            wanted, record, image.layers
        )
