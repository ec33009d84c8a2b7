"""The Docker image, through docker, podman or buildah."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from stackc.actions.images import record as records
from stackc.actions.images.build import ImageBuild
from stackc.actions.images.component_build import ComponentBuild, shared_starts
from stackc.actions.images.components import Task
from stackc.actions.images.engine_run import Results
from stackc.actions.images.maker import Maker, RecipeMaker, Say, Status
from stackc.actions.images.record import Built, Record, UsedImage
from stackc.actions.images.request import Batch, WantedImage, name_of
from stackc.emit.render.common import PLATFORMS
from stackc.model.image import ImageRef
from stackc.system import engines


class OciMaker(RecipeMaker):
    format = "docker"

    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        super().__init__(batch, engine, say)
        self._store: dict[str, Built | None] = {}
        self._pulled: dict[str, bool] = {}  # whether it succeeded
        self._started: set[tuple[str, str]] = set()  # the shared stages that the engine has
        self.converters: list[Maker] = []  # those that make this call's files of the images

    def make(self, wanted: WantedImage) -> Status:
        """What the registry has need not be pulled."""
        is_there = self.request.push and self.is_current(self.published(wanted), wanted)
        return "up-to-date" if is_there else super().make(wanted)

    def records(self, wanted: WantedImage) -> list[Record]:
        """A SIF may be all that is published, and so all that tells of a refresh or a base."""
        files = (record for each in self.converters for record in each.records(wanted))
        return [*super().records(wanted), *files]

    def _in_store(self, name: str) -> Built | None:
        if name not in self._store:
            self._store[name] = records.in_engine(self.engine, name)
        return self._store[name]

    def _local(self, wanted: WantedImage) -> Built | None:
        return self._in_store(str(wanted.stack.image))

    def _others(self, wanted: WantedImage) -> Iterator[Built]:
        label = f"{records.COMPILED_LABEL}={self.materials(wanted).compiled_key}"
        names = engines.tags_with_label(self.engine, wanted.stack.image.name, label)
        yield from filter(None, (records.in_engine(self.engine, name) for name in names))

    def _uses_registry(self, wanted: WantedImage) -> bool:
        """A parent that the call does not name is looked for there too."""
        is_asked = self.request.push or not self._is_named(wanted)
        return is_asked and bool(wanted.stack.image.registry)

    def _read_registry(self, wanted: WantedImage) -> Built | None:
        return records.image_in_registry(wanted.stack)

    def _name_in_registry(self, wanted: WantedImage) -> ImageRef:
        return wanted.stack.image

    def _peek(self, wanted: WantedImage, build: ImageBuild) -> tuple[bool, Built | None]:
        name = str(wanted.stack.image)
        own = engines.id_of(self.engine, name)
        try:
            is_pulled = build.try_pull(name)
            return is_pulled, records.in_engine(self.engine, name) if is_pulled else None
        finally:
            self._store.clear()
            if own:
                engines.succeeds(self.engine, "tag", own, name)

    def _pull(self, wanted: WantedImage, build: ImageBuild) -> None:
        build.pull(str(wanted.stack.image))
        self._store.clear()

    def _push(self, own: Built, name: ImageRef, build: ImageBuild) -> str:
        if str(name) == own.name:
            return build.push(own.name)
        engines.succeeds(self.engine, "tag", own.name, str(name))
        try:
            return build.push(str(name))
        finally:
            engines.succeeds(self.engine, "rmi", str(name))

    def _unpinned_images(self, wanted: WantedImage) -> dict[str, str]:
        """Return the names of its images that no digest pins, by their keys in a record."""
        return {key: name_of(image) for key, image in wanted.unpinned_images.items()}

    def _current_image(self, name: str, wanted: WantedImage) -> Built | None:
        """Return what a name stands for, as far as this run knows."""
        if supplier := self.batch.suppliers(wanted).get(name):
            return self.find(supplier)
        found = self._in_store(name)
        # The store has one image for each name, which another host's build may have pulled.
        arch = PLATFORMS[wanted.stack.arch].partition("/")[2]
        is_other = found and wanted.stack.inventory.arch and found.arch not in ("", arch)
        return None if is_other else found

    def _pull_newer_bases(self, wanted: WantedImage) -> None:
        """Pull each image if asked to, or if a published build had a newer one than the store."""
        makers = [self, *self.converters] if self.request.push else []
        there = [built.record for each in makers if (built := each.published(wanted))]
        for key, name in self._unpinned_images(wanted).items():
            if name in self._pulled or name in self.batch.suppliers(wanted):
                continue
            now = self._current_image(name, wanted)
            used = [record.images[key] for record in there if record and key in record.images]
            is_old = now and any(now.created < each.created for each in used)
            # All builds of one lock have the same date, so only the registry knows the last.
            twins = [each for each in used if now and now.record and each.created == now.created]
            may_be_old = now and any(each != now.as_used for each in twins)
            if is_old or may_be_old or self.request.options.pulls:
                with self._run(wanted) as build:
                    if is_old and not self.request.force:
                        self.say(f"{wanted.stack.image} was published on a newer {name}")
                        build.pull(name)
                        self._pulled[name] = True
                    else:
                        self.say(f"Pulling {name}")
                        self._pulled[name] = build.try_pull(name)
                self._store.clear()

    def _is_alike(self, built: Built, wanted: WantedImage) -> bool:
        """A base may have been pulled or built again, under its old name."""
        if not built.record or not super()._is_alike(built, wanted):
            return False
        if built.is_apptainers_own:  # Its bases came from their registries, past this store.
            return not self.request.options.pulls
        self._pull_newer_bases(wanted)
        lowest = name_of(wanted.stack.chain[0].last_image)
        for key, name in self._unpinned_images(wanted).items():
            now = self._current_image(name, wanted)
            # If `--pull` has not shown what the name stands for, only the engine can find out.
            if self.request.options.pulls and not (now and self._pulled.get(name, True)):
                return False
            if now and (used := built.record.images.get(key)):
                if used.identity != now.as_used.identity:
                    return False
            # BuildKit keeps what it pulls out of the store, so the build could not note it.
            elif now and (name != lowest or not built.starts_with(now.base_key)):
                return False
        return True

    def _used(self, wanted: WantedImage, parent: Built | None) -> dict[str, UsedImage]:
        names = self._unpinned_images(wanted)
        found = {key: self._current_image(name, wanted) for key, name in names.items()}
        inherited = parent.record.images if parent and parent.record else {}
        return {**inherited, **{key: each.as_used for key, each in found.items() if each}}

    def _build(
        self, wanted: WantedImage, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        name = str(wanted.stack.image)
        if not previous:
            for supplier in self.batch.suppliers(wanted).values():
                self.ensure(supplier)
            self._pull_newer_bases(wanted)
            self._pull_copied(wanted)
        materials, results = self.materials(wanted), None
        if not previous and materials.plan.components and self._builds_apart:
            results = self._components.of_image(wanted, materials, record, parent)
        with self._run(wanted) as build:
            build.announce()
            if previous:
                build.image(materials, record, previous, {})
            else:
                record = self._run_recipe(wanted, record, parent, results or {}, build)
        self._store.clear()
        self.say(f"Built {name}")
        return self._local(wanted) or Built(name, record)

    @cached_property
    def _builds_apart(self) -> bool:
        """Otherwise the engine runs the components' stages, and its own cache serves them."""
        is_asked = self.request.cache or self.batch.side_by_side.places > 1
        return bool(is_asked) and engines.can_export(self.engine)

    def identity_of(self, image: ImageRef, wanted: WantedImage, *, again: bool) -> str | None:
        name = name_of(image)
        is_apart = self.engine == "docker" and self.batch.builder.is_apart
        if is_apart and name not in self.batch.suppliers(wanted):
            return super().identity_of(image, wanted, again=again)
        with self.batch.side_by_side.alone("pull", name):
            if again:
                self._store.pop(name, None)
            elif not self._current_image(name, wanted):
                with self._run(wanted) as build:
                    self.say(f"Pulling {name}")
                    build.try_pull(name)
                self._store.clear()
        found = self._current_image(name, wanted)
        return found.as_used.identity if found else None

    def compile(self, task: Task) -> None:
        wanted, materials, side_by_side = task.wanted, task.materials, self.batch.side_by_side
        # buildah would run the same step for each build that starts before it has the layer.
        may_repeat = side_by_side.places > 1 and self.engine != "docker"
        for key, start in shared_starts(materials.plan, task.name) if may_repeat else ():
            with side_by_side.alone(key, task.record.cache_key):
                if (key, task.record.cache_key) not in self._started:
                    with self._running(ComponentBuild, wanted, task.name) as build:
                        build.run(build.into_layers(materials, start, task.record))
                    self._started.add((key, task.record.cache_key))
        is_heavy = materials.plan.component(task.name).is_heavy
        with self._running(ComponentBuild, wanted, task.name, is_heavy=is_heavy) as build:
            build.say(f"Building {task.title} with {self.engine}; the log is {build.log_name}")
            build.run(
                build.by_dockerfile(materials, task.plan, task.results, task.record, task.into)
            )
            build.say(f"Built {task.title}")
        task.finish()

    def _pull_copied(self, wanted: WantedImage) -> None:
        """A child's build must not pull its parent, and so can pull nothing."""
        for name in map(name_of, wanted.stack.contents.images if wanted.parent else ()):
            if self.engine != "docker" and not self._current_image(name, wanted):
                with self._run(wanted) as build:
                    build.pull(name)
                self._store.clear()

    def _run_recipe(
        self,
        wanted: WantedImage,
        record: Record,
        parent: Built | None,
        results: Results,
        build: ImageBuild,
    ) -> Record:
        """Return the record, with the images that the engine has really used."""
        materials, options = self.materials(wanted), self.request.options
        for _ in range(2):
            before = self._used(wanted, parent)
            build.image(materials, replace(record, images=before), None, results)
            self._store.clear()
            after = self._used(wanted, parent)
            # If a name has moved during the build, it is unknown which image was read.
            if before.items() <= after.items():
                break
            request = replace(self.request, options=options.without("--no-cache"))
            build = replace(build, request=request)
        record = replace(record, images=after)
        if before != after:
            build.relabel(record)
        return record
