"""SIFs and sqshs: built by Apptainer alone, or converted from the Docker image."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackc.actions.images import record as records
from stackc.actions.images.build import ImageBuild, SifBuild
from stackc.actions.images.component_build import ComponentBuild
from stackc.actions.images.components import Task
from stackc.actions.images.maker import Maker, RecipeMaker, Say, Status
from stackc.actions.images.oci_maker import OciMaker
from stackc.actions.images.record import Built, Record, UsedImage
from stackc.actions.images.request import WantedImage, file_of
from stackc.formats import Format
from stackc.hashes import digest
from stackc.model.image import ImageRef
from stackc.system.net.http import NetError


class _FileMaker(Maker):
    """Only a SIF is pushed as a file."""

    def _path(self, wanted: WantedImage) -> Path:
        return file_of(wanted.stack, self.format)

    def _local(self, wanted: WantedImage) -> Built | None:
        return records.in_file(self._path(wanted))

    def _uses_registry(self, wanted: WantedImage) -> bool:
        return self.format == "singularity" and super()._uses_registry(wanted)

    def _read_registry(self, wanted: WantedImage) -> Built | None:
        return records.sif_in_registry(wanted.stack)

    def _name_in_registry(self, wanted: WantedImage) -> ImageRef:
        return records.sif_name(wanted.stack)

    def _peek(self, wanted: WantedImage, build: ImageBuild) -> tuple[bool, Built | None]:
        copy = build.scratch / "published.sif"
        is_pulled = build.try_pull(f"oras://{self._name_in_registry(wanted)}", copy)
        return is_pulled, records.in_file(copy) if is_pulled else None

    def _pull(self, wanted: WantedImage, build: ImageBuild) -> None:
        build.pull_sif(f"oras://{self._name_in_registry(wanted)}")

    def _push(self, own: Built, name: ImageRef, build: ImageBuild) -> str:
        return build.push(f"oras://{name}", own.name)

    def _written(self, wanted: WantedImage, new: Built) -> Built:
        path = self._path(wanted)
        records.keep_with(path, new.record or Record(), new.layers)
        self.say(f"Built {path}")
        return records.in_file(path) or replace(new, name=str(path))


class SifMaker(_FileMaker, RecipeMaker):
    """Apptainer builds the def file."""

    format = "singularity"
    follows_links = True

    def is_current(self, built: Built | None, wanted: WantedImage) -> bool:
        if wanted.stack.bootstrap == "base":
            return super().is_current(built, wanted)
        new = self._converted(wanted)
        return bool(built and new and built.is_same_build(new) and not self.request.is_forced)

    def _converted(self, wanted: WantedImage) -> Built | None:
        """Return what the def file makes of the Docker image, if that can be seen."""
        stack, source = wanted.stack, None
        if stack.bootstrap == "daemon":
            source = records.in_engine("docker", str(stack.image))
        else:
            with suppress(NetError):
                source = records.image_in_registry(stack)
        if not source or self._has_inputs(source, wanted):
            return source
        own = self.batch.materials(wanted, follows_links=False).key
        return replace(source, record=Record(digest([own, source.as_used.identity])))

    def _local(self, wanted: WantedImage) -> Built | None:
        """A parent that has been built by hand lies beside its spec."""
        beside = (wanted.target.spec.path.parent / wanted.stack.sif).absolute()
        own = super()._local(wanted)
        return own or (None if self._is_named(wanted) else records.in_file(beside))

    def _others(self, wanted: WantedImage) -> Iterable[Built]:
        path = self._path(wanted)
        return filter(None, map(records.in_file, sorted(path.parent.glob(f"[!.]*{path.suffix}"))))

    def _renew(self, wanted: WantedImage, found: Built | None) -> tuple[Status, Built]:
        if wanted.stack.bootstrap == "base":
            return super()._renew(wanted, found)
        new = self._converted(wanted) or Built("", Record())
        return "built", self._write(wanted, SifBuild(self.materials(wanted), new))

    def _build(
        self, wanted: WantedImage, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        layers = previous.layers if previous else (uuid.uuid4().hex,)
        materials, results = self.materials(wanted), None
        if not previous and materials.plan.components:
            record = replace(record, images=self._used(wanted, parent))
            results = self._components.of_image(wanted, materials, record, parent)
        new = Built("", record, layers)
        return self._write(wanted, SifBuild(materials, new, parent, previous, results))

    def _used(self, wanted: WantedImage, parent: Built | None) -> dict[str, UsedImage]:
        """Return what its images' names stand for, by which a child's components get their keys."""
        used = dict(parent.record.images) if parent and parent.record else {}
        own = wanted.stack.contents.images if parent else wanted.stack.images
        for key, image in wanted.unpinned_images.items():
            if image in own and (identity := self.identity_of(image, wanted, again=False)):
                used[key] = UsedImage(identity, 0)
        return used

    def compile(self, task: Task) -> None:
        is_heavy = task.materials.plan.component(task.name).is_heavy
        with self._running(ComponentBuild, task.wanted, task.name, is_heavy=is_heavy) as build:
            build.say(f"Building {task.title} with {self.engine}; the log is {build.log_name}")
            build.run(
                build.by_def_file(task.materials, task.plan, task.results, task.parent, task.into)
            )
            build.say(f"Built {task.title}")
        task.finish()

    def _write(self, wanted: WantedImage, sif: SifBuild) -> Built:
        with self._run(wanted) as build:
            build.announce()
            build.sif(sif)
        return self._written(wanted, sif.new)


class Converter(_FileMaker):
    """One build of the Docker image serves every format."""

    def __init__(self, images: OciMaker, format: Format, engine: str, say: Say) -> None:
        super().__init__(images.batch, engine, say)
        self.images, self.format = images, format
        images.converters.append(self)

    def push(self, wanted: WantedImage) -> str | None:
        return self.images.push(wanted) if self.format == "enroot" else super().push(wanted)

    def has_failed(self, wanted: WantedImage) -> bool:
        """One that was not converted can still be built on."""
        return self.images.has_failed(wanted)

    def is_overtaken(self, wanted: WantedImage) -> bool:
        """A child's build may have made the parent's image anew, which the engine had lost."""
        done = self._done.get(wanted.key)
        if not isinstance(done, tuple) or self.is_current(done[1], wanted):
            return False
        del self._done[wanted.key]
        return True

    def is_current(self, built: Built | None, wanted: WantedImage) -> bool:
        if not built or not self.images.is_current(built, wanted):
            return False
        # A file follows an image that was pruned and built again, unless someone vouches for it.
        image = self.images.find(wanted)
        is_behind = image and image.layers != built.layers and self.images.is_current(image, wanted)
        return bool(built.is_published or built.signatures or not is_behind)

    def _renew(self, wanted: WantedImage, found: Built | None) -> tuple[Status, Built]:
        status, image = self.images.ensure(wanted)
        with self._run(wanted) as build:
            build.announce()
            build.convert(self.format, self.images.engine, image)
        return "quick" if status == "quick" else "built", self._written(wanted, image)
