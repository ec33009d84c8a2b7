"""Getting each of an image's components once: from a cache, or else by building it."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from stackc.actions.images import cache as caches
from stackc.actions.images.cache import Cache, CacheError, DamagedError, Entry
from stackc.actions.images.component_build import at_commits
from stackc.actions.images.engine_run import Results
from stackc.actions.images.record import Built, Record
from stackc.actions.images.request import Batch, WantedImage
from stackc.diagnostics import InputError, StackcError, error, note, warning
from stackc.emit.render.common import PLATFORMS
from stackc.hashes import digest, short_hash
from stackc.model.image import ImageRef
from stackc.model.plan import Plan, Shell
from stackc.model.steps import ImageCopy
from stackc.pipeline.materials import Materials
from stackc.system.files import digest_of_file
from stackc.system.net.git import commit_of
from stackc.system.net.http import Client, NetError

_SECONDS_TO_ASK = 15


@dataclass(frozen=True)
class Task:
    """The build of one component."""

    wanted: WantedImage
    materials: Materials
    record: Record  # the image's
    parent: Built | None
    plan: Plan
    results: Results  # of those that it is built on
    into: Path
    finish: Callable[[], None]  # to be called once `into` is written

    @property
    def name(self) -> str:
        return self.plan.components[-1].name

    @property
    def title(self) -> str:
        own = self.wanted.stack.components[self.name]
        return " ".join(filter(None, [own.title, own.version]))


class Compiler(Protocol):
    def identity_of(self, image: ImageRef, wanted: WantedImage, *, again: bool) -> str | None:
        """Return what a name stands for, the same in every engine, if that can be found out."""

    def compile(self, task: Task) -> None:
        """Run the task, or have it run. Raises `StackcError`."""


class Components:
    """Serves all images of one call."""

    def __init__(self, batch: Batch, compiler: Compiler, say: Callable[[str], None]) -> None:
        self.batch, self.compiler, self.say = batch, compiler, say
        self._done: dict[Entry, Path | StackcError] = {}
        self._commits: dict[tuple[str, str | None], str | None] = {}
        self._unusable: set[tuple[str, str]] = set()

    def of_image(
        self, wanted: WantedImage, materials: Materials, record: Record, parent: Built | None
    ) -> Results | None:
        """Return None if what they are built on is unknown. Raises `StackcError`."""
        plan = materials.plan
        under = self._under(wanted, plan, parent, again=False) if plan.components else ""
        if under is None:
            self.say(f"Keeping no component of {wanted.title}: its base cannot be looked up")
            return None
        image = _Image(wanted, materials, record, parent, under)
        for each in plan.components:
            self._note_entry(image, each.name)
        return self._all(image, plan.taken)

    def _under(
        self, wanted: WantedImage, plan: Plan, parent: Built | None, *, again: bool
    ) -> str | None:
        """Return a hash of the images that the components' stages start from and copy from."""
        first = plan.components[0].stage
        images = [item.image for item in first.instructions if isinstance(item, ImageCopy)]
        images += [] if parent else [first.image]
        found = [i.digest or self.compiler.identity_of(i, wanted, again=again) for i in images]
        found += [_identity_of_parent(parent, wanted)] if parent else []
        return digest(filter(None, found)) if all(found) else None

    def _note_entry(self, image: "_Image", name: str) -> None:
        stack, own = image.wanted.stack, image.materials.plan.component(name)
        options = self.batch.request.options.for_component
        commit = self._commit(image.wanted, name, again=False)
        words = [image.under, stack.arch, str(commit), *options.inputs()]
        words += [
            *image.materials.of_component(name),
            *(image.entries[n].key for n in own.stage.taken),
        ]
        architecture = PLATFORMS[stack.arch].partition("/")[2]
        key = short_hash("\0".join(words), 32)
        image.entries[name] = Entry(name, key, architecture, image.record.refreshed)
        has_secret = any(isinstance(i, Shell) and i.secrets for i in own.stage.instructions)
        has_secret |= options.may_pass_secret or any(s.contents.secrets for s in stack.chain[:-1])
        if has_secret or not image.private.isdisjoint(own.stage.taken):
            image.private.add(name)
        if commit is None:
            self.say(f"Not keeping `{name}`: its git ref cannot be looked up. A lock can pin it")
        if commit is None or not image.unknown.isdisjoint(own.stage.taken):
            image.unknown.add(name)

    def _commit(self, wanted: WantedImage, name: str, *, again: bool) -> str | None:
        """Return what a component's branch or tag points to, or None if that is unknown."""
        options = wanted.stack.components[name].options
        url, ref = source = str(options.get("git", "")), options.get("ref")
        if not url or re.fullmatch(r"[0-9a-f]{40,64}", ref or ""):
            return ""
        if source in self._commits and not again:
            return self._commits[source]
        try:
            found: str | None = commit_of(url, ref, wanted.stack.site, _SECONDS_TO_ASK) or ""
        except NetError:
            found = None
        self._commits.setdefault(source, found)
        return found

    def _all(self, image: "_Image", names: Sequence[str]) -> Results:
        """A failure is raised only when the others are done, which a second run then finds."""
        found = self.batch.side_by_side.each(partial(self._one, image), names)
        results = {}
        for name, each in zip(names, found, strict=True):
            if isinstance(each, StackcError):
                raise each
            results[name] = each
        return results

    def _one(self, image: "_Image", name: str) -> Path | StackcError:
        entry = image.entries[name]
        with self.batch.side_by_side.alone(entry):
            if entry not in self._done:
                try:
                    self._done[entry] = self._get(image, name)
                except StackcError as problem:
                    self._done[entry] = problem
        return self._done[entry]

    def _get(self, image: "_Image", name: str) -> Path:
        entry, places = image.entries[name], self._caches(image, name)
        archive = self.batch.scratch / f"{name}-{uuid.uuid4().hex[:8]}.tar.gz"
        exported = archive.with_suffix("")
        commit = self._commit(image.wanted, name, again=False) or ""
        plan = at_commits(image.materials.plan.of_component(name), commit)
        finish = partial(self._keep, image, name, exported, archive)
        task = Task(
            image.wanted, image.materials, image.record, image.parent, plan, {}, exported, finish
        )
        for number, cache in enumerate(places):
            if self._fetch(cache, entry, archive, task.title):
                self.say(f"{task.title} is in {cache.title}")
                self._store(places[:number], entry, archive)
                return archive
        self.compiler.compile(
            replace(task, results=self._all(image, plan.components[-1].stage.taken))
        )
        if not archive.exists():  # A job is still to write it, and those after it will read that.
            return exported
        exported.unlink()
        return archive

    def _caches(self, image: "_Image", name: str) -> list[Cache]:
        """Return the site's and then the user's own, which serves where that cannot be written."""
        request, own = self.batch.request, caches.OwnCache()
        if name in image.unknown or name in image.private:
            return [] if name in image.unknown else [own]
        if repository := request.cache_repository:
            return [caches.RegistryCache(repository, Client(image.wanted.stack.site)), own]
        return [caches.FolderCache(request.cache_folder), own] if request.cache_folder else [own]

    def _fetch(self, cache: Cache, entry: Entry, archive: Path, title: str) -> bool:
        try:
            if (cache.title, "read") not in self._unusable:
                with self.batch.side_by_side.waiting():
                    if cache.get(entry, archive):
                        return True
        except DamagedError:
            self.say(f"{title} in {cache.title} is damaged, and is built again")
        except CacheError as problem:
            self._warn(cache, "read", problem)
        archive.unlink(missing_ok=True)
        return False

    def _keep(self, image: "_Image", name: str, exported: Path, archive: Path) -> None:
        plan, wanted = image.materials.plan, image.wanted
        try:
            with self.batch.side_by_side.waiting():
                caches.pack(exported, archive, plan.component(name).stage.epoch)
        except OSError as problem:
            message = f"what was built of `{name}` cannot be kept: {problem.strerror}"
            fix = "see that $TMPDIR has room, and run it again"
            raise InputError([error("write-failed", message, help=fix)]) from None
        # If a second look-up fails, the first still stands.
        is_same = self._under(wanted, plan, image.parent, again=True) in (image.under, None)
        commit = self._commit(wanted, name, again=False)
        is_same &= commit is None or self._commit(wanted, name, again=True) in (commit, None)
        if not is_same:
            self.say(f"Not keeping `{name}`: its base or a branch has moved during the build")
        if not is_same or not image.unknown.isdisjoint(plan.component(name).stage.taken):
            image.unknown.add(name)
        self._store(self._caches(image, name), image.entries[name], archive)

    def _store(self, places: Sequence[Cache], entry: Entry, archive: Path) -> None:
        """Put it into the first that takes it."""
        for cache in (each for each in places if (each.title, "written") not in self._unusable):
            try:
                with self.batch.side_by_side.waiting():
                    cache.put(entry, archive)
                break
            except CacheError as problem:
                self._warn(cache, "written", problem)

    def _warn(self, cache: Cache, verb: str, problem: CacheError) -> None:
        if (cache.title, verb) in self._unusable:
            return
        self._unusable.add((cache.title, verb))
        message = f"the cache {cache.title} cannot be {verb}: {problem}"
        # Most of a site's users are meant only to read it.
        is_usual = (
            problem.is_denied and verb == "written" and not isinstance(cache, caches.OwnCache)
        )
        fix = "mend that, or other machines will compile the same components again"
        fix = "what you compile stays in your own cache" if is_usual else fix
        self.batch.findings.append(
            (note if is_usual else warning)("cache-unusable", message, help=fix)
        )


@dataclass(frozen=True)
class _Image:
    wanted: WantedImage
    materials: Materials
    record: Record
    parent: Built | None
    under: str
    entries: dict[str, Entry] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)  # those that no other user may get
    unknown: set[str] = field(default_factory=set)  # those whose key may not tell their inputs


def _identity_of_parent(parent: Built, child: WantedImage) -> str:
    """Where its record tells what it is made from, every build of that counts as the same."""
    record = parent.record
    if record and child.parent and child.parent.unpinned_images.keys() <= record.images.keys():
        used = (each.identity for _, each in sorted(record.images.items()))
        return digest([record.inputs, record.options, *used])
    if parent.layers:
        return digest([record.inputs if record else parent.settings, *parent.layers])
    return digest_of_file(Path(parent.name)) if Path(parent.name).is_file() else ""
