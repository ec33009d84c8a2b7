"""The Docker image, through docker, podman or buildah."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stackc.actions.images import published, refreshes
from stackc.actions.images import record as records
from stackc.actions.images.build import Build
from stackc.actions.images.maker import RecipeMaker, Say, Status
from stackc.actions.images.record import Built, Record, Used
from stackc.actions.images.wanted import Batch, Key, Wanted, name_of
from stackc.diagnostics import RefusedError
from stackc.hashes import short_hash
from stackc.render.common import PLATFORMS
from stackc.system import engines


class OciMaker(RecipeMaker):
    format = "docker"

    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        super().__init__(batch, engine, say)
        self._store: dict[str, Built | None] = {}
        self._refreshed_there: dict[Key, int] = {}
        self._pulled: set[str] = set()

    def make(self, wanted: Wanted) -> Status:
        """What the registry has need not be pulled."""
        is_there = self.order.push and self.is_current(self.published(wanted), wanted)
        return "up-to-date" if is_there else super().make(wanted)

    def find(self, wanted: Wanted) -> Built | None:
        """What is pushed must stand on the published parent, not on a twin from this machine."""
        remote = self.published(wanted) if self.order.push else None
        is_taken = wanted.key not in self._done and self.is_current(remote, wanted)
        return remote if is_taken else super().find(wanted)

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

    def _peek(self, wanted: Wanted, build: Build) -> Built | None:
        name = str(wanted.stack.image)
        own = engines.id_of(self.engine, name)
        try:
            return records.in_engine(self.engine, name) if build.try_pull(name) else None
        finally:
            self._store.clear()
            if own:
                engines.succeeds(self.engine, "tag", own, name)

    def _pull(self, wanted: Wanted, build: Build) -> None:
        build.pull(str(wanted.stack.image))
        self._store.clear()

    def _push(self, wanted: Wanted, own: Built, build: Build) -> str:
        stack, time = wanted.stack, own.record.refreshed if own.record else 0
        if time and time > self._refresh_in_registry(wanted):
            mark = str(refreshes.tag_for(stack, time))
            engines.succeeds(self.engine, "tag", own.name, mark)
            try:
                build.push(mark)
            finally:
                engines.succeeds(self.engine, "rmi", mark)
        return build.push(own.name)

    def _refresh_in_registry(self, wanted: Wanted) -> int:
        if wanted.key not in self._refreshed_there:
            is_shared = wanted.stack.image.registry and (self.order.push or self.order.cache)
            time = refreshes.in_registry(wanted.stack) if is_shared else 0
            self._refreshed_there[wanted.key] = time
        return self._refreshed_there[wanted.key]

    def _known_refresh(self, wanted: Wanted) -> int:
        here, there = refreshes.on_this_machine(wanted.stack), self._refresh_in_registry(wanted)
        return max(here, there, super()._known_refresh(wanted))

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
        """Pull each image of which the store has an older one than the published build had."""
        there = self.published(wanted) if self.order.push else None
        for key, name in self._moving_images(wanted).items():
            used = there.record.images.get(key) if there and there.record else None
            now = self._today(name, wanted) if name not in self.batch.suppliers(wanted) else None
            if used and now and now.created < used.created and name not in self._pulled:
                self.say(f"{wanted.stack.image} was published on a newer {name} than is here")
                excused = (RefusedError,) if self.order.force else ()
                with self._run(wanted) as build, suppress(*excused):
                    build.pull(name)
                self._pulled.add(name)
                self._store.clear()

    def _is_alike(self, built: Built, wanted: Wanted) -> bool:
        """A base may have been pulled or built again, under its old name."""
        if not built.record or not super()._is_alike(built, wanted):
            return False
        self._catch_up(wanted)
        lowest = name_of(wanted.stack.chain[0].last_image)
        for key, name in self._moving_images(wanted).items():
            if not (now := self._today(name, wanted)):
                continue
            if used := built.record.images.get(key):
                if used.identity != now.as_used.identity:
                    return False
            # BuildKit keeps what it pulls out of the store, so the build could not note it.
            elif name != lowest or built.layers[: len(now.layers)] != now.layers:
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
        refreshes.remember(wanted.stack, record.refreshed)
        self.say(f"Built {name}")
        return self._local(wanted) or Built(name, record)

    def _run_recipe(
        self, wanted: Wanted, record: Record, parent: Built | None, build: Build
    ) -> Record:
        """Return the record, with the images that the engine has really used."""
        materials, options = self.materials(wanted), self.order.options
        # A child's build must not pull its parent, and so can pull nothing.
        for name in map(name_of, wanted.stack.contents.images if parent else ()):
            is_absent = self.engine != "docker" and not self._today(name, wanted)
            if is_absent or (options.pulls and name not in self.batch.suppliers(wanted)):
                build.pull(name)
                self._store.clear()
        for _ in range(2):
            before = self._used(wanted, parent)
            build.image(materials, replace(record, images=before), None)
            self._store.clear()
            after = self._used(wanted, parent)
            # If a name has moved during the build, it is unknown which image was read.
            if options.pulls or before.items() <= after.items():
                break
            order = replace(self.order, options=options.without("--no-cache"))
            build = replace(build, order=order)
        record = replace(record, images=after)
        if before != after:
            build.relabel(record)
        return record
