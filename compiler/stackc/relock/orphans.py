"""Locks whose spec was renamed, moved or removed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from stackc.diagnostics import Diagnostic, Location, error, warning
from stackc.formats import MARK
from stackc.load.discover import files_below
from stackc.load.targets import Target


def orphaned_locks(paths: Iterable[Path]) -> Iterator[Diagnostic]:
    for path in (file for folder in paths if folder.is_dir() for file in files_below(folder)):
        if path.suffix == ".lock" and (spec := _spec_of(path)) and not spec.exists():
            message = f"{path} pins nothing, since {spec} is gone"
            fix = "rename it with the spec to keep its pins, or else remove it"
            yield warning("lock-orphan", message, Location(str(path)), help=fix)


def _spec_of(lock: Path) -> Path | None:
    """A renamed lock's header still has the old stem, so only its suffix counts."""
    with suppress(OSError, ValueError), lock.open(errors="replace") as file:
        name = file.readline(400).partition(f"{MARK} from ")[2].partition(". Change it")[0]
        specs = [lock.with_suffix(suffix) for suffix in (Path(name).suffix, ".yaml", ".yml")]
        return next(filter(Path.exists, specs), specs[0]) if name else None
    return None


def dropped_hosts(targets: Iterable[Target]) -> Iterator[Diagnostic]:
    """The entries that locking again would remove."""
    for _, group in groupby(targets, key=lambda target: target.spec.path):
        first, *others = group
        spec, names = first.spec, {target.host_name for target in (first, *others)}
        for name, entry in (first.lock or {}).items():
            if name not in names:
                message = f"the lock of `{spec.name}` is stale: the spec has no host `{name}`"
                fix = f"run `stackc lock {spec.path}`"
                yield error("lock-stale", message, entry.location, help=fix)
