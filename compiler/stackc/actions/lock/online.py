"""`lock --online`: digests, commits and checksums, and what a base holds."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from stackc.catalog import Catalog
from stackc.config.targets import Target
from stackc.detect.image.judge import as_inspected
from stackc.detect.image.scan import scan_image
from stackc.diagnostics import Diagnostic, InputError, RefusedError, error
from stackc.model.base import Inspected
from stackc.model.component import Download
from stackc.model.image import ImageRef, parse_image
from stackc.model.lock import BasePin, GitPin, Pin, TargetLock
from stackc.model.site import Site
from stackc.model.stack import Stack
from stackc.resolve.mirrors import mirrored_image, mirrored_url
from stackc.sdk.scan import Scan
from stackc.system.net.download import Progress, remote_checksum
from stackc.system.net.git import commit_of
from stackc.system.net.http import Client, NetError, retried
from stackc.system.net.registry import ImageRepository

Picks = Mapping[str, tuple[str, str]]  # as a target has them


@dataclass(frozen=True)
class Pinned:
    """A target's new pins, and what choosing them has had to say."""

    target: Target
    pins: TargetLock
    diagnostics: list[Diagnostic]

    @property
    def locked(self) -> Target:
        return replace(self.target, lock={self.target.host_name: self.pins})


@dataclass
class LookUps:
    """Asks each question once, so that all targets of a run get the same answer."""

    progress: Progress
    problems: list[Diagnostic] = field(default_factory=list)
    now: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    _answers: dict[str, str | None] = field(default_factory=dict)
    _scans: dict[tuple[str, str], Scan] = field(default_factory=dict)

    def complete(self, pins: TargetLock, site: Site, again: Collection[str]) -> TargetLock:
        """`again` may hold `base` and `git`, to look those up although they are pinned."""
        runtime = pins.runtime_base
        # A parent's own lock has the digest and the date.
        base = pins.base if pins.parent else self._base(pins.base, site, "base" in again)
        # Another date means other layers, so it moves only when all are built anyway.
        date = pins.date if pins.date and base == pins.base else self.now
        return replace(
            pins,
            base=base,
            date=None if pins.parent else date,
            runtime_base=runtime and self._base(runtime, site, "base" in again),
            components={name: self._pin(pin, site) for name, pin in pins.components.items()},
            images=tuple(self._base(pin, site, "base" in again) for pin in pins.images),
            git=tuple(self._git(pin, site, "git" in again) for pin in pins.git),
            downloads=tuple(self._download(each, site) for each in pins.downloads),
        )

    def _base(self, pin: BasePin, site: Site, again: bool) -> BasePin:
        named = parse_image(pin.image)
        if not named or named.digest or (pin.digest and not again):
            return pin
        image = mirrored_image(named, site)

        def look_up() -> str:
            return retried(lambda: ImageRepository(image, Client(site)).digest(), self.progress.say)

        return replace(pin, digest=self._ask(f"the digest of {image}", look_up))

    def digest_of(self, image: ImageRef, site: Site) -> str | None:
        return self._base(BasePin(str(image)), site, again=True).digest

    def inspect_base(
        self,
        image: ImageRef,
        arch: str,
        site: Site,
        catalog: Catalog,
        pin: BasePin | None,
        *,
        again: bool,
    ) -> Inspected:
        """Read the image that the lock is to name, unless the lock has its contents already."""
        if pin and pin.contents and not again:
            return pin.contents
        digest = image.digest or self._base(pin or BasePin(str(image)), site, again).digest
        if not digest:
            raise RefusedError(self.problems)
        return as_inspected(self._scan(replace(image, digest=digest), arch, site, catalog))

    def python_of_base(self, stack: Stack) -> tuple[str, dict[str, str]]:
        """Return the release of the base's Python, and its packages. Raises `RefusedError`."""
        pin = stack.all_pins.base
        image = parse_image(pin.image)
        assert image
        image = replace(image, digest=image.digest or pin.digest)
        self.progress.say(f"reading the Python packages of {pin.image}")
        found = self._scan(image, stack.arch, stack.site, stack.catalog).environments
        if not found or not found[0].version:
            message, fix = f"{pin.image} has no Python to lock for", "write `python: X.Y`"
            raise RefusedError([error("python-version", message, stack.base.location, help=fix)])
        return found[0].version, found[0].packages

    def _scan(self, image: ImageRef, arch: str, site: Site, catalog: Catalog) -> Scan:
        name = f"docker://{image}"
        if (name, arch) not in self._scans:
            try:
                self._scans[name, arch] = scan_image(name, arch, site, catalog, self.progress)
            except InputError as problem:
                raise RefusedError(problem.diagnostics) from None
        return self._scans[name, arch]

    def _git(self, pin: GitPin, site: Site, again: bool) -> GitPin:
        if pin.commit and (pin.commit == pin.ref or not again):
            return pin
        url = mirrored_url(pin.url, site)
        question = f"the commit of {url} at {pin.ref or 'HEAD'}"
        return replace(pin, commit=self._ask(question, lambda: commit_of(url, pin.ref, site)))

    def _pin(self, pin: Pin, site: Site) -> Pin:
        return replace(
            pin,
            sha256=pin.sha256 or self._checksum(pin.url, site),
            key_sha256=pin.key_sha256 or self._checksum(pin.key, site),
            new_key_sha256=pin.new_key_sha256 or self._checksum(pin.new_key, site),
            downloads={name: self._download(each, site) for name, each in pin.downloads.items()},
        )

    def _download(self, download: Download, site: Site) -> Download:
        return replace(download, sha256=download.sha256 or self._checksum(download.url, site))

    def _checksum(self, upstream: str | None, site: Site) -> str | None:
        if upstream is None:
            return None
        url = mirrored_url(upstream, site)

        def look_up() -> str:
            try:
                return remote_checksum(url, Client(site), self.progress)
            except OSError as problem:
                fix = "point TMPDIR at a folder with room"
                raise NetError(f"it cannot be stored: {problem.strerror}", fix) from None

        return self._ask(f"the checksum of {url}", look_up)

    def _ask(self, question: str, look_up: Callable[[], str | None]) -> str | None:
        if question not in self._answers:
            self.progress.say(f"looking up {question}")
            self._answers[question] = None
            try:
                self._answers[question] = look_up()
            except NetError as problem:
                message = f"{question} could not be looked up: {problem}"
                fix = problem.fix or "try again, or lock without --online"
                self.problems.append(error("lookup-failed", message, help=fix))
        return self._answers[question]
