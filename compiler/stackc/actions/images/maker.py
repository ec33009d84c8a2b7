"""Bringing an image up to date: what is the same for every kind of image."""

import os
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, TypeVar

from stackc.actions.images import refreshes
from stackc.actions.images.build import ImageBuild
from stackc.actions.images.components import Components, Task
from stackc.actions.images.engine_run import EngineRun, check_sources
from stackc.actions.images.record import APPTAINER, Built, Record, image_in_registry
from stackc.actions.images.request import Batch, Key, WantedImage
from stackc.diagnostics import StackcError
from stackc.emit.plan.dates import epoch_of
from stackc.formats import Format
from stackc.hashes import digest
from stackc.model.image import ImageRef
from stackc.pipeline.materials import Materials, can_upgrade, release_of
from stackc.system.net.http import NetError

Status = Literal["built", "quick", "up-to-date", "failed", "skipped", "refused"]
Say = Callable[[str], None]
_Run = TypeVar("_Run", bound=EngineRun)

# Each quick rebuild adds a few, and engines take about 125.
_MOST_LAYERS = 110


class Maker(ABC):
    """Keeps the images of one format up to date, here and in the registry.

    The public methods raise `StackcError`.
    """

    format: Format
    follows_links = False

    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        self.batch, self.request, self.engine, self.say = batch, batch.request, engine, say
        self._done: dict[Key, tuple[Status, Built] | StackcError] = {}
        self._published: dict[Key, Built | None] = {}
        self._unanswered: set[Key] = set()
        self._refreshed_there: dict[Key, int] = {}
        self.head_starts: dict[Key, float] = {}  # the seconds that each took in `start`
        self._start = int(time.time())

    @abstractmethod
    def is_current(self, built: Built | None, wanted: WantedImage) -> bool: ...

    @abstractmethod
    def _local(self, wanted: WantedImage) -> Built | None:
        """Return the image that this machine has under the target's name."""

    @abstractmethod
    def _read_registry(self, wanted: WantedImage) -> Built | None:
        """Raises `NetError`."""

    @abstractmethod
    def _name_in_registry(self, wanted: WantedImage) -> ImageRef: ...

    @abstractmethod
    def _peek(self, wanted: WantedImage, build: ImageBuild) -> tuple[bool, Built | None]:
        """Have the engine fetch the registry's image, and leave this machine's as it is.

        Return whether it could, and what it got.
        """

    @abstractmethod
    def _pull(self, wanted: WantedImage, build: ImageBuild) -> None: ...

    @abstractmethod
    def _push(self, own: Built, name: ImageRef, build: ImageBuild) -> str:
        """Return where it has gone."""

    @abstractmethod
    def _renew(self, wanted: WantedImage, found: Built | None) -> tuple[Status, Built]:
        """Make the image. `found` is the outdated one."""

    def start(self, targets: Sequence[WantedImage]) -> None:  # noqa: B027
        """Do for all targets at once what cannot wait until each is made."""

    def make(self, wanted: WantedImage) -> Status:
        return self.ensure(wanted)[0]

    def push(self, wanted: WantedImage) -> str | None:
        """Return where the image has gone, or None if the registry's stays."""
        if wanted.key not in self._done and self.is_current(self.published(wanted), wanted):
            return None
        own = self.ensure(wanted)[1]
        there = self._published_now(wanted)
        if there and there.is_same_build(own):
            if own.signatures <= there.signatures:
                return None
        elif self.is_current(there, wanted):
            self.say(f"Not pushing {own.name}: the registry has a build of the same inputs")
            return None
        time = own.record.refreshed if own.record else 0
        with self._run(wanted) as build:
            if time and time > self._refresh_in_registry(wanted):
                self._push(own, refreshes.tag_for(wanted.stack, time), build)
            name = self._push(own, self._name_in_registry(wanted), build)
        self._note_published(wanted, own)
        return name

    def is_overtaken(self, wanted: WantedImage) -> bool:
        """Return whether a later build of this run has outdated what was up to date."""
        return False

    def has_failed(self, wanted: WantedImage) -> bool:
        return isinstance(self._done.get(wanted.key), StackcError)

    def ensure(self, wanted: WantedImage) -> tuple[Status, Built]:
        """Return an image on this machine that is up to date. Each target is tried once."""
        with self.batch.side_by_side.alone(self, wanted.key):
            if wanted.key not in self._done:
                try:
                    self._done[wanted.key] = self._update(wanted)
                except StackcError as problem:
                    self._done[wanted.key] = problem
        if isinstance(done := self._done[wanted.key], StackcError):
            raise done
        return done

    def find(self, wanted: WantedImage) -> Built | None:
        """Return this machine's image or the registry's, whichever is of more use."""
        local = self._local(wanted)
        if wanted.key in self._done:
            return local
        # What is pushed must stand on the published parent, and not on a twin from this machine.
        is_kept = not self.request.push or (local and local.signatures)
        if is_kept and self.is_current(local, wanted):
            return local
        remote = self.published(wanted)
        return remote if not local or self.is_current(remote, wanted) else local

    def published(self, wanted: WantedImage) -> Built | None:
        if wanted.key not in self._published:
            found = self._ask_registry(wanted) if self._uses_registry(wanted) else None
            self._note_published(wanted, found)
        return self._published[wanted.key]

    def records(self, wanted: WantedImage) -> list[Record]:
        """Return those under the target's name: this machine's and, to push, the registry's."""
        found = [self._local(wanted), self.published(wanted) if self.request.push else None]
        return [each.record for each in found if each and each.record]

    def last_refresh(self, wanted: WantedImage) -> int:
        return max((record.refreshed for record in self.records(wanted)), default=0)

    def materials(self, wanted: WantedImage) -> Materials:
        return self.batch.materials(wanted, follows_links=self.follows_links)

    def _uses_registry(self, wanted: WantedImage) -> bool:
        return self.request.push and bool(wanted.stack.image.registry)

    def _note_published(self, wanted: WantedImage, built: Built | None) -> None:
        self._published[wanted.key] = built and replace(built, is_published=True)

    def _is_named(self, wanted: WantedImage) -> bool:
        return wanted.key in self.batch.named

    def _ask_registry(self, wanted: WantedImage) -> Built | None:
        try:
            return self._read_registry(wanted)
        except NetError as problem:
            if not self.request.push:
                return None
            # To take the registry for empty would be to replace what it holds. The engine may
            # have a login or a certificate that stackc lacks.
            self.say(f"Asking {self.engine} for {self._name_in_registry(wanted)}: {problem}")
            with self._run(wanted) as build:
                is_known, found = self._peek(wanted, build)
            self._unanswered |= set() if is_known else {wanted.key}
            return found

    def _published_now(self, wanted: WantedImage) -> Built | None:
        """Ask the registry again: another machine may have pushed, or an outage have ended."""
        if wanted.key in self._unanswered:
            self._note_published(wanted, self._ask_registry(wanted))
        else:
            with suppress(NetError):
                self._note_published(wanted, self._read_registry(wanted))
        return self.published(wanted)

    def _refresh_in_registry(self, wanted: WantedImage) -> int:
        if wanted.key not in self._refreshed_there:
            is_shared = wanted.stack.image.registry and (self.request.push or self.request.cache)
            time = refreshes.in_registry(wanted.stack) if is_shared else 0
            self._refreshed_there[wanted.key] = time
        return self._refreshed_there[wanted.key]

    def _update(self, wanted: WantedImage) -> tuple[Status, Built]:
        found = self.find(wanted)
        if found and not found.record and not self._is_named(wanted):
            self.say(f"Taking {found.name} as it is: `stackc build` has not made it")
        elif not found or not self.is_current(found, wanted):
            return self._renew(wanted, found)
        return "up-to-date", self._pull_if_needed(wanted, found)

    def _pull_if_needed(self, wanted: WantedImage, built: Built) -> Built:
        """Return an image as it is on this machine, after pulling it if it is the registry's."""
        local = self._local(wanted)
        if not built.is_published:
            return built
        if not (local and local.is_same_build(built)):
            with self._run(wanted) as build:
                self._pull(wanted, build)
        return self._local(wanted) or built

    def _run(self, wanted: WantedImage) -> AbstractContextManager[ImageBuild]:
        return self._running(ImageBuild, wanted, self.format)

    @contextmanager
    def _running(
        self, kind: type[_Run], wanted: WantedImage, what: str, *, is_heavy: bool = False
    ) -> Iterator[_Run]:
        """`what` is the format or the component, which names the log."""
        batch, request = self.batch, self.request
        is_mixed = batch.side_by_side.places > 1 or bool(request.on)
        start = f"{wanted.title}, {what}: " if what != self.format else f"{wanted.title}: "
        where: Path | str | None = batch.scratch if request.on else None
        if kind is not ImageBuild and self.follows_links and not where:
            where = os.environ.get(f"{self.engine.upper()}_TMPDIR") or None
        with (
            batch.side_by_side.place(is_heavy=is_heavy),
            request.log_of(f"{wanted.stack.name}-{what}", is_mixed=is_mixed) as log,
            tempfile.TemporaryDirectory(None, "stackc-build-", where, True) as scratch,
        ):
            say = (lambda text: self.say(start + text)) if is_mixed else self.say
            yield kind(wanted, batch, request, self.engine, log, Path(scratch), say)


class RecipeMaker(Maker):
    """Runs the recipe. Building a child also builds its parent, if that is out of date."""

    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        super().__init__(batch, engine, say)
        self._components = Components(batch, self, say)
        self._in_registry: dict[tuple[ImageRef, str], Built | None] = {}

    @abstractmethod
    def compile(self, task: Task) -> None: ...

    def identity_of(self, image: ImageRef, wanted: WantedImage, *, again: bool) -> str | None:
        """By default an engine takes its bases from their registries."""
        key = image, wanted.stack.arch
        found = None if again else self._in_registry.get(key)
        if again or key not in self._in_registry:
            with suppress(NetError):
                found = image_in_registry(wanted.stack, image)
            self._in_registry.setdefault(key, found)
        return found.as_used.identity if found else None

    @abstractmethod
    def _others(self, wanted: WantedImage) -> Iterable[Built]:
        """Return earlier images under other names, as `{lock}` and `{content}` give them."""

    @abstractmethod
    def _build(
        self, wanted: WantedImage, record: Record, parent: Built | None, previous: Built | None
    ) -> Built:
        """Run the recipe, or only its late sections on top of `previous`."""

    def is_current(self, built: Built | None, wanted: WantedImage) -> bool:
        return bool(built and self._has_inputs(built, wanted) and self._is_alike(built, wanted))

    def _has_inputs(self, built: Built, wanted: WantedImage) -> bool:
        """Return whether an image has today's recipe and files, as its own engine takes them."""
        materials = self.batch.materials(wanted, follows_links=built.is_apptainers_own)
        return bool(built.record and built.record.inputs == materials.key)

    def _is_made_this_way(self, built: Built) -> bool:
        """Return whether an image came from this kind of engine: Apptainer alone, or an OCI one."""
        return built.is_apptainers_own == self.follows_links

    def _record(self, wanted: WantedImage) -> Record:
        materials, options = self.materials(wanted), digest(self.request.options.inputs())
        keys = materials.key, materials.compiled_key, materials.upgrade_key
        release = release_of(wanted.stack)
        name, version = (release.name, release.version) if release else ("", "")
        made_by = APPTAINER if self.follows_links else ""
        return Record(*keys, options, name, version, made_by=made_by)

    def _is_alike(self, built: Built, wanted: WantedImage) -> bool:
        """Return whether an image has these options, the last refresh, and today's parent."""
        record, is_named = built.record, self._is_named(wanted)
        if not record or (self.request.is_forced and is_named):
            return False
        # Whoever asks only for a file, or for a child, does not repeat the image's options.
        is_asked_for = self.format in self.request.formats and self._is_made_this_way(built)
        has_options = is_asked_for or self.request.options
        if is_named and has_options and record.options != digest(self.request.options.inputs()):
            return False
        is_fresh = record.refreshed >= self.last_refresh(wanted)
        return is_fresh and (not wanted.parent or self._is_on(wanted.parent, built, record))

    def _is_on(self, parent: WantedImage, built: Built, record: Record) -> bool:
        """Return whether a child stands on the build of its parent that counts now."""
        under = self.find(parent)
        if not under or not under.layers or under.starts_with(record.on):
            return True
        if under.record and under.record.refreshed > record.refreshed:
            return False
        # A parent of other inputs, or one that other engines made, is not the one to compare with.
        is_comparable = under.is_apptainers_own == built.is_apptainers_own
        if under.record and not (is_comparable and self._has_inputs(under, parent)):
            return True
        if not built.is_published or under.is_published:
            return False
        # This machine's own build of the parent is no reason to replace a published child.
        # With a lock's date, no image tells when it was built. But then the base is pinned too.
        if epoch_of(parent.stack) is not None:
            return True
        there = self.published(parent)
        is_on_published = there and there.starts_with(record.on) and self.is_current(there, parent)
        return bool(is_on_published) or under.created < built.created

    def _known_refresh(self, wanted: WantedImage) -> int:
        """Return the time before which no layer may have been made."""
        under = self._known_refresh(wanted.parent) if wanted.parent else 0
        here, there = refreshes.on_this_machine(wanted.stack), self._refresh_in_registry(wanted)
        return max(under, here, there, self.last_refresh(wanted))

    def _can_build_on(self, built: Built, wanted: WantedImage) -> bool:
        held, new = built.record, self._record(wanted)
        if not held or held.compiled != new.compiled or len(built.layers) > _MOST_LAYERS:
            return False
        if held.release == new.release:
            fits = held.upgrade == new.upgrade
        else:
            fits = can_upgrade(held.release, wanted.stack)
        is_fresh = fits and held.refreshed >= self._known_refresh(wanted)
        is_usable = is_fresh and self._is_made_this_way(built) and self._is_alike(built, wanted)
        under = self.find(wanted.parent) if wanted.parent and is_usable else None
        return is_usable and (not under or not under.layers or under.starts_with(held.on))

    def _renew(self, wanted: WantedImage, found: Built | None) -> tuple[Status, Built]:
        record, request = self._record(wanted), self.request
        earlier = chain(filter(None, [found, self.published(wanted)]), self._others(wanted))
        previous = next((each for each in earlier if self._can_build_on(each, wanted)), None)
        if previous and (held := previous.record):
            record = replace(
                record,
                options=held.options,
                on=held.on,
                refreshed=held.refreshed,
                images=held.images,
            )
            previous = self._pull_if_needed(wanted, previous)
            return "quick", self._build(wanted, record, None, previous)
        materials = self.materials(wanted)
        check_sources(materials, materials.plan)
        if not self._is_named(wanted):
            request.check_secrets(wanted.stack)
        parent = self.ensure(wanted.parent)[1] if wanted.parent else None
        refreshed = self._known_refresh(wanted)
        if request.options.refreshes or (request.force and self._is_named(wanted)):
            refreshed = max(self._start, refreshed + 1)
        record = replace(record, on=parent.base_key if parent else "", refreshed=refreshed)
        built = self._build(wanted, record, parent, None)
        refreshes.remember(wanted.stack, refreshed)
        return "built", built
