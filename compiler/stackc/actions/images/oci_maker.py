"""The Docker image, through docker, podman or buildah."""

from collections.abc import Iterator
from dataclasses import replace

from stackc.actions.images import published
from stackc.actions.images import record as records
from stackc.actions.images.build import Build
from stackc.actions.images.maker import Maker, RecipeMaker, Say, Status
from stackc.actions.images.record import Built, Record, Used
from stackc.actions.images.wanted import Batch, Wanted, name_of
from stackc.hashes import short_hash
from stackc.model.image import ImageRef
from stackc.render.common import PLATFORMS
from stackc.system import engines


class OciMaker(RecipeMaker):
    format = "docker"

    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        super().__init__(batch, engine, say)
        self._store: dict[str, Built | None] = {}
        self._pulled: dict[str, bool] = {}  # whether it succeeded
        self.converters: list[Maker] = []  # those that make this call's files of the images

    def make(self, wanted: Wanted) -> Status:
        """What the registry has need not be pulled."""
        is_there = self.order.push and self.is_current(self.published(wanted), wanted)
        return "up-to-date" if is_there else super().make(wanted)

    def records(self, wanted: Wanted) -> list[Record]:
        """A SIF may be all that is published, and so all that tells of a refresh or a base."""
        files = (record for each in self.converters for record in each.records(wanted))
        return [*super().records(wanted), *files]

    def _in_store(self, name: str) -> Built | None:
        if name not in self._store:
            self._store[name] = records.in_engine(self.engine, name)
        return self._store[name]

    def _local(self, wanted: Wanted) -> Built | None:
        return self._in_store(str(wanted.stack.image))

    def _others(self, wanted: Wanted) -> Iterator[Built]:
        compiled = self.materials(wanted).compiled_key
        yield from records.others_in_engine(self.engine, wanted.stack.image, compiled)

    def _uses_registry(self, wanted: Wanted) -> bool:
        """A parent that the call does not name is looked for there too."""
        return bool(wanted.stack.image.registry) and (self.order.push or not self._is_named(wanted))

    def _read_registry(self, wanted: Wanted) -> Built | None:
        return published.image(wanted.stack)

    def _name_in_registry(self, wanted: Wanted) -> ImageRef:
        return wanted.stack.image

    def _peek(self, wanted: Wanted, build: Build) -> tuple[bool, Built | None]:
        name = str(wanted.stack.image)
        own = engines.id_of(self.engine, name)
        try:
            is_pulled = build.try_pull(name)
            return is_pulled, records.in_engine(self.engine, name) if is_pulled else None
        finally:
            self._store.clear()
            if own:
                engines.succeeds(self.engine, "tag", own, name)

    def _pull(self, wanted: Wanted, build: Build) -> None:
        build.pull(str(wanted.stack.image))
        self._store.clear()

    def _push(self, own: Built, name: ImageRef, build: Build) -> str:
        if str(name) == own.name:
            return build.push(own.name)
        engines.succeeds(self.engine, "tag", own.name, str(name))
        try:
            return build.push(str(name))
        finally:
            engines.succeeds(self.engine, "rmi", str(name))

    def _moving_images(self, wanted: Wanted) -> dict[str, str]:
        """Return the names of its images that no digest pins, by their keys in a record."""
        names = (name_of(image) for image in wanted.stack.images if not image.digest)
        return {short_hash(name, 8): name for name in names if name != str(wanted.stack.image)}

    def _today(self, name: str, wanted: Wanted) -> Built | None:
        """Return what a name stands for, as far as this run knows."""
        if supplier := self.batch.suppliers(wanted).get(name):
            return self.find(supplier)
        found = self._in_store(name)
        # The store has one image for each name, which another host's build may have pulled.
        arch = PLATFORMS[wanted.stack.arch].partition("/")[2]
        is_other = found and wanted.stack.inventory.arch and found.arch not in ("", arch)
        return None if is_other else found

    def _catch_up(self, wanted: Wanted) -> None:
        """Pull each image if asked to, or if a published build had a newer one than the store."""
        makers = [self, *self.converters] if self.order.push else []
        there = [built.record for each in makers if (built := each.published(wanted))]
        for key, name in self._moving_images(wanted).items():
            if name in self._pulled or name in self.batch.suppliers(wanted):
                continue
            now = self._today(name, wanted)
            used = [record.images[key] for record in there if record and key in record.images]
            is_old = now and any(now.created < each.created for each in used)
            if is_old or self.order.options.pulls:
                with self._run(wanted) as build:
                    if is_old and not self.order.force:
                        self.say(f"{wanted.stack.image} was published on a newer {name}")
                        build.pull(name)
                        self._pulled[name] = True
                    else:
                        self.say(f"Pulling {name}")
                        self._pulled[name] = build.try_pull(name)
                self._store.clear()

    def _is_alike(self, built: Built, wanted: Wanted) -> bool:
        """A base may have been pulled or built again, under its old name."""
        if not built.record or not super()._is_alike(built, wanted):
            return False
        if built.is_apptainers_own:  # Its bases came from their registries, past this store.
            return not self.order.options.pulls
        self._catch_up(wanted)
        lowest = name_of(wanted.stack.chain[0].last_image)
        for key, name in self._moving_images(wanted).items():
            now = self._today(name, wanted)
            # If `--pull` has not shown what the name stands for, only the engine can find out.
            if self.order.options.pulls and not (now and self._pulled.get(name, True)):
                return False
            if now and (used := built.record.images.get(key)):
                if used.identity != now.as_used.identity:
                    return False
            # BuildKit keeps what it pulls out of the store, so the build could not note it.
            elif now and (name != lowest or not built.starts_with(now.base_key)):
                return False
        return True

    def _used(self, wanted: Wanted, parent: Built | None) -> dict[str, Used]:
        found = {key: self._today(n, wanted) for key, n in self._moving_images(wanted).items()}
        inherited = parent.record.images if parent and parent.record else {}
        return {**inherited, **{key: each.as_used for key, each in found.items() if each}}

    def _build(
        self, wanted: Wanted, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        name = str(wanted.stack.image)
        if not previous:
            for supplier in self.batch.suppliers(wanted).values():
                self.ensure(supplier)
            self._catch_up(wanted)
        with self._run(wanted) as build:
            build.announce()
            if previous:
                build.image(self.materials(wanted), record, previous)
            else:
                record = self._run_recipe(wanted, record, parent, build)
        self._store.clear()
        self.say(f"Built {name}")
        return self._local(wanted) or Built(name, record)

    def _run_recipe(
        self, wanted: Wanted, record: Record, parent: Built | None, build: Build
    ) -> Record:
        """Return the record, with the images that the engine has really used."""
        materials, options = self.materials(wanted), self.order.options
        # A child's build must not pull its parent, and so can pull nothing.
        for name in map(name_of, wanted.stack.contents.images if parent else ()):
            if self.engine != "docker" and not self._today(name, wanted):
                build.pull(name)
                self._store.clear()
        for _ in range(2):
            before = self._used(wanted, parent)
            build.image(materials, replace(record, images=before), None)
            self._store.clear()
            after = self._used(wanted, parent)
            # If a name has moved during the build, it is unknown which image was read.
            if before.items() <= after.items():
                break
            order = replace(self.order, options=options.without("--no-cache"))
            build = replace(build, order=order)
        record = replace(record, images=after)
        if before != after:
            build.relabel(record)
        return record
