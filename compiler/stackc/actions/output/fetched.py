"""The folder that `stackc fetch` fills."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from stackc.diagnostics import Diagnostic, Location, error, note
from stackc.formats import MARK
from stackc.model.site import Site
from stackc.model.stack import Stack
from stackc.model.steps import AddRepository
from stackc.resolve.mirrors import download_to_fetch, fetched_path, mirrored_url
from stackc.resolve.pip_requirements import locked_steps
from stackc.resolve.python import python_request
from stackc.system import files
from stackc.system.net.download import Progress, checksum, download
from stackc.system.net.http import Client, NetError

SUMS = "stackc.sha256"


@dataclass(frozen=True)
class NeededFile:
    url: str  # upstream's
    sha256: str | None
    site: Site
    location: Location
    name: str = ""  # its path in the folder, if that does not follow from `url`

    @property
    def path(self) -> str:
        return self.name or fetched_path(self.url)

    @property
    def source(self) -> str:
        """A package's address is already the mirror's."""
        return self.url if self.name else mirrored_url(self.url, self.site)


def files_needed_by(stack: Stack) -> Iterator[NeededFile]:
    wanted = [(stack.components[name], pin) for name, pin in stack.pins.components.items()]
    if earlier := stack.built_against:
        wanted.append((earlier, stack.pins.built_against[earlier.name]))
    for component, pin in wanted:
        keys = (pin.key, pin.key_sha256), (pin.new_key, pin.new_key_sha256)
        more = ((each.url, each.sha256) for each in pin.downloads.values())
        for url, sha256 in ((pin.url, pin.sha256), *keys, *more):
            if url:
                yield NeededFile(url, sha256, stack.site, component.location)
    # The steps themselves name the mirror or the fetched folder by now.
    places = {each.file or each.url: step.location for each, step in stack.contents.files}
    for each in stack.pins.downloads:
        source = download_to_fetch(each, stack.site)
        assert each.url and source
        yield NeededFile(each.url, each.sha256, stack.site, places[source.file or source.url])
    for step in stack.contents.all_steps:
        if isinstance(added := step.action, AddRepository) and added.upstream_key:
            yield NeededFile(added.upstream_key, added.key.sha256, stack.site, step.location)


def not_fetched(stack: Stack) -> Iterator[Diagnostic]:
    """What a build will still ask a server for, among the things that a lock names."""
    pins = stack.pins
    servers = [pin.repository for pin in pins.built_against.values()]
    servers += [pin.repository for name, pin in pins.components.items() if name not in stack.pinned]
    servers += [checkout.url for checkout in pins.git]
    actions = (step.action for step in stack.contents.all_steps)
    servers += [action.url for action in actions if isinstance(action, AddRepository)]
    for component in stack.own_components.values():
        if component.route == "wheel" and not stack.site.pip_index:
            message = f"{component.title} is a wheel, so the build still needs to reach pip's index"
            fix = "set `mirrors.pip_index` in the site file, or write `method: source`"
            yield note("not-fetched", message, component.location, help=fix)
    pinned = [pair for call in stack.pinned.values() for pair in call.pins.items()]
    servers += [pin.url for _, pin in pinned if not pin.file]
    if not stack.site.pip_index and (needing := _needing_index(stack)):
        message = f"the build still needs to reach pip's index, for {', '.join(needing)}"
        fix = "set `mirrors.pip_index` in the site file"
        fix += "" if pins.python else ", or run `stackc lock --online`"
        yield note("not-fetched", message, help=fix)
    for pip, lock in locked_steps(stack.contents):
        hosts = {urlsplit(url).hostname or "" for files in lock.hashes.values() for url in files}
        if named := ", ".join(sorted(hosts - {""})):
            message = f"the build takes the wheels of {pip.files[0]} from {named}"
            fix = "unless that is your mirror, run `uv lock` again with the mirror as its index"
            yield note("not-fetched", message, help=fix)
    for url in filter(None, servers):
        if mirrored_url(url, stack.site) == url:
            message = f"{url} is a repository, not a file, so the build still needs to reach it"
            fix = "mirror it, under `mirrors.urls` in the site file"
            yield note("not-fetched", message, help=fix)


def _needing_index(stack: Stack) -> list[str]:
    """Name what pip installs beside the lock's files."""
    request = python_request(stack)
    calls = request.calls if request else ()
    found = ["its Python packages"] * any(
        c.requirements and c.key not in stack.pinned for c in calls
    )
    found += ["uv"] * any(isinstance(call.key, tuple) and bool(call.given) for call in calls)
    found += (each.what for call in calls for each in call.open)
    # A component compiles without isolation, and so with the lock's packages.
    isolated = (each for key, each in stack.pinned.items() if not isinstance(key, str))
    built = (name for each in isolated for name, pin in each.pins.items() if not pin.is_wheel)
    return [*found, *(f"the tools that build {name}" for name in built)]


@dataclass
class DownloadFolder:
    """Its list of checksums also says which of its files are stackc's own."""

    root: Path
    progress: Progress
    written: list[Path] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)

    def fill(self, wanted: Iterable[NeededFile]) -> None:
        if chosen := self._one_each(wanted):
            with files.exclusively(self.root):
                self._fill(chosen)

    def _fill(self, chosen: list[NeededFile]) -> None:
        listing = files.current_text(self.root / SUMS)
        if listing is not None and MARK not in listing:
            files.refuse_foreign([self.root / SUMS])
        sums = {n: sha for sha, n in re.findall(r"^([0-9a-f]{64})  (\S+)$", listing or "", re.M)}
        for number, each in enumerate(chosen, 1):
            name = each.path
            try:
                sums[name] = self._get(each, name, sums.get(name), f"[{number}/{len(chosen)}]")
            except NetError as problem:
                message = f"{each.source} could not be fetched: {problem}"
                fix = problem.fix or "run it again; the files that are complete are kept"
                self.problems.append(error("download-failed", message, each.location, help=fix))
                continue
            lines = [f"# {MARK}. To check the folder: sha256sum -c {SUMS}"]
            lines += [f"{sums[name]}  {name}" for name in sorted(sums)]
            files.write_own_files({self.root / SUMS: "\n".join(lines) + "\n"})

    def _one_each(self, wanted: Iterable[NeededFile]) -> list[NeededFile]:
        chosen: dict[str, NeededFile] = {}
        for each in wanted:
            first = chosen.setdefault(each.path, each)
            if not first.sha256:
                chosen[each.path] = each
            elif each.sha256 and each.sha256 != first.sha256:
                message = f"{each.url} is pinned to two checksums"
                fix = "find out which is right, and correct the other spec or lock"
                places = each.location, first.location
                self.problems.append(error("download-failed", message, *places, help=fix))
        return list(chosen.values())

    def _get(self, wanted: NeededFile, name: str, listed: str | None, count: str) -> str:
        path = self.root / name
        files.refuse_link_outside(path.parent, self.root)
        if os.path.lexists(path):
            found = None
            with suppress(OSError), path.open("rb") as held:
                found = checksum(held)
            if found and found == (wanted.sha256 or listed):
                self.progress.say(f"{count} have {name}")
                return found
            files.refuse_foreign([] if listed and not path.is_symlink() else [path])
        url = wanted.source
        self.progress.say(f"{count} fetching {url}")
        with files.replacing(path) as file:
            found = download(url, wanted.sha256, file, Client(wanted.site), self.progress)
        self.written.append(path)
        return found
