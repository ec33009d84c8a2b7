"""Bringing a target's image up to date, through an OCI engine or with Apptainer alone."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from stackc.actions.images import record as records
from stackc.actions.images.build import Build, building
from stackc.actions.images.order import Order, check_secrets, file_of
from stackc.actions.images.record import Built, Record
from stackc.diagnostics import StackcError
from stackc.formats import Format
from stackc.load.targets import Target
from stackc.model.stack import Stack
from stackc.pipeline.quick import can_start_from
from stackc.system.engines import OCI_BUILDERS, OCI_RUNNERS, SIF_ENGINES, find_engine

Status = Literal["built", "quick", "up-to-date", "failed", "skipped", "refused"]
Say = Callable[[str], None]

# Each quick rebuild adds a few, and engines take about 125.
_MOST_LAYERS = 110


class Wanted(NamedTuple):
    target: Target
    stack: Stack

    @property
    def parent(self) -> "Wanted | None":
        target, stack = self.target.parent, self.stack.parent
        return Wanted(target, stack) if target and stack else None

    @property
    def key(self) -> tuple[str, str]:
        return self.target.key

    @property
    def title(self) -> str:
        return self.target.title.replace("`", "")


def maker_for(order: Order, wanted: Sequence[Wanted], say: Say) -> "Maker":
    """Choose the engines. Raises `InputError`."""
    formats, asked = order.formats, order.engine
    if "enroot" in formats:
        find_engine(["enroot"], None, "import an enroot image")
    converter = ""
    if "singularity" in formats:
        own = asked if asked in SIF_ENGINES or asked == "enroot" else None
        converter = find_engine(SIF_ENGINES, own, "build a def file")
    if [*formats] == ["singularity"] and asked not in OCI_BUILDERS and not order.cache:
        # A podman that is merely installed often cannot build on a cluster.
        asked = None if asked or order.options else _holder_of(wanted)
        if not asked:
            return SifMaker(order, converter, wanted, say)
    if "enroot" in formats:
        engine = find_engine(OCI_RUNNERS, None if asked == "enroot" else asked, "build for enroot")
    else:
        is_converter = converter and asked in SIF_ENGINES and not order.cache
        engine = find_engine(OCI_BUILDERS, None if is_converter else asked, "build a Dockerfile")
    return OciMaker(order, engine, wanted, say, converter)


def _holder_of(wanted: Sequence[Wanted]) -> str | None:
    """Return an OCI engine with which stackc has built one of these images, or a base of one."""
    names = dict.fromkeys(str(stack.image) for each in wanted for stack in each.stack.chain)
    for engine in filter(shutil.which, OCI_BUILDERS):
        if any((built := records.in_engine(engine, name)) and built.record for name in names):
            return engine
    return None


class Maker:
    """What both ways have in common. A parent is built only if a target must be built on it."""

    def __init__(self, order: Order, engine: str, named: Sequence[Wanted], say: Say) -> None:
        self.order, self.engine, self.say = order, engine, say
        self._named = {each.key for each in named}
        self._records: dict[tuple[str, str], Record] = {}
        self._done: dict[tuple[str, str], tuple[Status, Built] | StackcError] = {}

    def make(self, wanted: Wanted, format: Format) -> Status:
        """Raises `StackcError`."""
        raise NotImplementedError

    def push(self, wanted: Wanted, format: Format) -> str | None:
        """Return where the image has gone; None if it was there. Raises `StackcError`."""
        raise NotImplementedError

    def has_failed(self, wanted: Wanted) -> bool:
        return isinstance(self._done.get(wanted.key), StackcError)

    def _find(self, wanted: Wanted) -> Built | None:
        """Return the image under the target's name."""
        raise NotImplementedError

    def _others(self, wanted: Wanted) -> Iterable[Built]:
        """Return earlier images under other names, as `{lock}` and `{content}` give them."""
        raise NotImplementedError

    def _build(
        self, wanted: Wanted, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        raise NotImplementedError

    def _record(self, wanted: Wanted) -> Record:
        if wanted.key not in self._records:
            under = self._record(wanted.parent) if wanted.parent else None
            spec, options = wanted.target.spec, self.order.options
            self._records[wanted.key] = records.record_of(wanted.stack, spec, under, options)
        return self._records[wanted.key]

    def _is_alike(self, built: Built, wanted: Wanted) -> bool:
        """Return whether an image was built with these options, and on today's base."""
        if not built.record or (self.order.is_forced and wanted.key in self._named):
            return False
        # Whoever asks only for a file, or for a child, does not repeat the image's options.
        is_asked = wanted.key in self._named and self._takes_options()
        if is_asked and built.record.options != self._record(wanted).options:
            return False
        under = self._find(wanted.parent) if wanted.parent else None
        return not under or not under.layers or built.record.on in under.layers

    def _takes_options(self) -> bool:
        return True

    def _is_current(self, built: Built | None, wanted: Wanted) -> bool:
        is_same = built and built.record and built.record.inputs == self._record(wanted).inputs
        return bool(built and is_same and self._is_alike(built, wanted))

    def _can_build_on(self, built: Built | None, wanted: Wanted) -> bool:
        if not built or not built.record or len(built.layers) > _MOST_LAYERS:
            return False
        return (
            built.record.compiled == self._record(wanted).compiled
            and self._is_alike(built, wanted)
            and can_start_from(built.record.release, wanted.stack)
        )

    def _ensure(self, wanted: Wanted) -> tuple[Status, Built]:
        """Each target is tried once."""
        if wanted.key not in self._done:
            try:
                self._done[wanted.key] = self._update(wanted)
            except StackcError as problem:
                self._done[wanted.key] = problem
        if isinstance(done := self._done[wanted.key], StackcError):
            raise done
        return done

    def _update(self, wanted: Wanted) -> tuple[Status, Built]:
        found, record = self._find(wanted), self._record(wanted)
        if found and not found.record and wanted.key not in self._named:
            self.say(f"Taking {found.name} as it is: `stackc build` has not made it")
            return "up-to-date", found
        if found and self._is_current(found, wanted):
            return "up-to-date", found
        candidates = chain([found], self._others(wanted))
        previous = next((each for each in candidates if self._can_build_on(each, wanted)), None)
        if previous and previous.record:
            record = record._replace(on=previous.record.on)
            return "quick", self._build(wanted, record, None, previous)
        if wanted.key not in self._named:
            check_secrets(wanted.stack, self.order)
        parent = self._ensure(wanted.parent)[1] if wanted.parent else None
        record = record._replace(on=parent.layers[-1] if parent and parent.layers else "")
        return "built", self._build(wanted, record, parent, None)

    def _run(self, wanted: Wanted, engine: str, format: Format) -> AbstractContextManager[Build]:
        return building(wanted.stack, wanted.target.spec, self.order, engine, format, self.say)

    def _announce(self, wanted: Wanted, build: Build) -> None:
        self.say(f"Building {wanted.title} with {build.engine}; the log is {build.log.name}")


class SifMaker(Maker):
    def make(self, wanted: Wanted, format: Format) -> Status:
        if wanted.stack.bootstrap == "base":
            return self._ensure(wanted)[0]
        # Nothing here tells what the image holds that it is converted from.
        self._done[wanted.key] = "built", self._build(wanted, None, None, None)
        return "built"

    def push(self, wanted: Wanted, format: Format) -> str | None:
        with self._run(wanted, self.engine, format) as build:
            return build.push(str(file_of(wanted.stack, format)), format)

    def _find(self, wanted: Wanted) -> Built | None:
        """A parent that has been built by hand lies beside its spec."""
        beside = [] if wanted.key in self._named else [wanted.target.spec.path.parent]
        places = (Path(folder, wanted.stack.sif).absolute() for folder in (Path(), *beside))
        return next(filter(None, map(records.in_file, places)), None)

    def _others(self, wanted: Wanted) -> Iterable[Built]:
        return records.others_beside(file_of(wanted.stack, "singularity"))

    def _build(
        self, wanted: Wanted, record: Record | None, parent: Built | None, previous: Built | None
    ) -> Built:
        with self._run(wanted, self.engine, "singularity") as build:
            self._announce(wanted, build)
            build.sif(parent, previous)
        path = str(file_of(wanted.stack, "singularity"))
        record = record if wanted.stack.bootstrap == "base" else None
        built = Built(path, record, previous.layers if previous else (uuid.uuid4().hex,))
        records.write_beside(built)
        self.say(f"Built {path}")
        return built


class OciMaker(Maker):
    """One build serves every format. `converter` makes a SIF of it."""

    def __init__(
        self, order: Order, engine: str, named: Sequence[Wanted], say: Say, converter: str
    ) -> None:
        super().__init__(order, engine, named, say)
        self.converter = converter
        self._local: dict[str, Built | None] = {}
        self._remote: dict[str, Built | None] = {}

    def make(self, wanted: Wanted, format: Format) -> Status:
        if format == "docker":
            is_there = self.order.push and self._is_current(self._in_registry(wanted), wanted)
            return "up-to-date" if is_there else self._ensure(wanted)[0]
        path, image = file_of(wanted.stack, format), self._find(wanted)
        file = records.in_file(path)
        # The image may have been built again since, or have been pruned.
        is_behind = file and image and image.record and image.layers != file.layers
        if self._is_current(file, wanted) and not is_behind:
            return "up-to-date"
        status, image = self._ensure(wanted)
        engine = self.converter if format == "singularity" else "enroot"
        with self._run(wanted, engine, format) as build:
            self._announce(wanted, build)
            build.convert(format, self.engine)
        records.write_beside(image._replace(name=str(path)))
        self.say(f"Built {path}")
        return "quick" if status == "quick" else "built"

    def push(self, wanted: Wanted, format: Format) -> str | None:
        if format == "singularity":
            with self._run(wanted, self.converter, format) as build:
                return build.push(str(file_of(wanted.stack, format)), format)
        name, there = str(wanted.stack.image), self._in_registry(wanted)
        is_there = self._is_current(there, wanted)
        if not is_there or wanted.key in self._done:
            own = self._ensure(wanted)[1]
            if there != own:
                with self._run(wanted, self.engine, format) as build:
                    build.push(name, format)
                self._remote[name] = own
                return name
        return None

    def _in_engine(self, name: str) -> Built | None:
        if name not in self._local:
            self._local[name] = records.in_engine(self.engine, name)
        return self._local[name]

    def _in_registry(self, wanted: Wanted) -> Built | None:
        """It is asked for a parent, and for what is to be pushed there."""
        name = str(wanted.stack.image)
        if name not in self._remote and (self.order.push or wanted.key not in self._named):
            self._remote[name] = records.in_registry(wanted.stack)
        return self._remote.get(name)

    def _find(self, wanted: Wanted) -> Built | None:
        """The registry's, where that is of more use than the engine's."""
        local = self._in_engine(str(wanted.stack.image))
        if self._is_current(local, wanted) or wanted.key in self._done:
            return local
        remote = self._in_registry(wanted)
        is_foreign = not local and remote and not remote.record and wanted.key not in self._named
        is_nearer = self._can_build_on(remote, wanted) and not self._can_build_on(local, wanted)
        return remote if is_foreign or is_nearer or self._is_current(remote, wanted) else local

    def _update(self, wanted: Wanted) -> tuple[Status, Built]:
        name, found = str(wanted.stack.image), self._find(wanted)
        if found != self._in_engine(name):
            with self._run(wanted, self.engine, "docker") as build:
                build.pull()
            self._local[name] = found
        return super()._update(wanted)

    def _others(self, wanted: Wanted) -> Iterator[Built]:
        compiled = self._record(wanted).compiled
        yield from records.others_in_engine(self.engine, wanted.stack.image, compiled)

    def _takes_options(self) -> bool:
        return "docker" in self.order.formats or bool(self.order.options)

    def _is_alike(self, built: Built, wanted: Wanted) -> bool:
        """A base may have been pulled or built again, under its old name."""
        base = None if wanted.parent else self._in_engine(str(wanted.stack.last_image))
        is_on_it = not base or built.layers[: len(base.layers)] == base.layers
        return is_on_it and super()._is_alike(built, wanted)

    def _build(
        self, wanted: Wanted, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        name = str(wanted.stack.image)
        with self._run(wanted, self.engine, "docker") as build:
            self._announce(wanted, build)
            build.image(record, previous)
        self._local.clear()  # The build may have pulled a base, too.
        self.say(f"Built {name}")
        return self._in_engine(name) or Built(name, record, ())
