"""`catalog update`: the rows that are read from wheels."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from email import message_from_bytes, message_from_string
from email.message import Message
from pathlib import Path
from typing import Any

from stackc import versions
from stackc.actions.lock.wheels import Reader, best_wheel
from stackc.model.site import Site
from stackc.sdk.wheel_rows import ARCHS, PYTHON, FromWheels, IndexedWheel
from stackc.system import uv
from stackc.system.net.download import Progress, first_bytes
from stackc.system.net.http import Client, NetError, StatusError

_GLIBC = "2.40"  # as new as uv knows, so that no wheel is passed over
_METADATA, _MAX_METADATA = r"[^/]+\.dist-info/METADATA", 2**20


def _problem(site: Site, *requirements: str) -> uv.Problem:
    return uv.Problem(
        python=PYTHON, arch=ARCHS[0], glibc=_GLIBC, site=site, requirements=requirements
    )


def newer_releases(source: FromWheels, known: str, site: Site) -> list[str]:
    """Return them newest first. Raises `NetError`."""
    found = {each for project in source.projects for each in _releases(project, known, site)}
    return sorted(found, key=versions.key, reverse=True)


def _releases(project: str, known: str, site: Site) -> Iterator[str]:
    """uv lists no releases, so it is asked for the newest again and again."""
    limit = ""
    with suppress(uv.ConflictError):
        while True:
            problem = replace(_problem(site, f"{project}>{known}{limit}"), no_deps=True)
            try:
                version = uv.solve(replace(problem, refresh=not limit))[project].version
                yield from [version] if version.replace(".", "").isdigit() else []
            except uv.NeedsBuildError as placeholder:
                version = str(placeholder.version)
            limit += f",!={version}"


def row_of(source: FromWheels, version: str, site: Site, progress: Progress) -> dict[str, Any]:
    """Raises `NetError`."""
    with tempfile.TemporaryDirectory(prefix="stackc-") as folder:
        reader = Reader(Path(folder), site, progress)
        return {"version": version, **source.row(_Release(version, site, reader))}


@dataclass(frozen=True)
class _Release:
    version: str
    site: Site
    reader: Reader

    def other(self, version: str) -> "_Release":
        return replace(self, version=version)

    def wheel(self, project: str, arch: str, python: str = PYTHON) -> IndexedWheel | None:
        problem = replace(_problem(self.site), arch=arch, python=python)
        try:
            files = uv.locate(problem, {project: self.version})[project].files
        except uv.ConflictError:
            return None
        if not (file := best_wheel(files, python, arch, _GLIBC)):
            return None
        platform = file.name.removesuffix(".whl").rpartition("-")[2].rpartition(".")[2]
        return IndexedWheel(project, file.url, platform, self.reader.checksum(file))

    def metadata(self, wheel: IndexedWheel) -> Message:
        """Most indexes serve it beside the wheel (PEP 658), which saves the download."""
        try:
            text = first_bytes(f"{wheel.url}.metadata", Client(self.site), _MAX_METADATA)
        except StatusError:
            return message_from_string(self.search(wheel, _METADATA, r"(?s)\A(.+?\n)(?:\n|\Z)")[0])
        return message_from_bytes(text)

    def search(self, wheel: IndexedWheel, names: str, pattern: str) -> list[str]:
        if not (found := self.reader.search(uv.File(wheel.url, wheel.sha256), names, pattern)):
            raise NetError(f"the files of {wheel.project} are not as they were in earlier releases")
        return found

    def resolve(self, *requirements: str) -> Mapping[str, str]:
        problem = _problem(self.site, *requirements)
        try:
            return {name: choice.version for name, choice in uv.solve(problem).items()}
        except (uv.ConflictError, uv.NeedsBuildError):
            return {}
