"""Where a lock no longer fits its spec or its host, and how its pins move."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from stackc.config.lock import lock_path
from stackc.config.targets import Target
from stackc.diagnostics import Diagnostic, Severity, diagnostic, error
from stackc.model.lock import Pin, TargetLock
from stackc.model.steps import Pip
from stackc.resolve.lock.entry import base_pin
from stackc.resolve.lock.preferences import Cause, changed_facts


def lock_diagnostics(
    target: Target, causes: list[Cause], of_packages: Sequence[Cause] = ()
) -> Iterator[Diagnostic]:
    is_required = target.lock_use == "require"
    severity: Severity = "error" if is_required else "warning"
    spec, fix = target.spec, f"run `stackc lock {target.spec.path}`"
    for step in spec.contents.all_steps:
        if isinstance(pip := step.action, Pip) and pip.lock and pip.lock.outdated:
            names, own = ", ".join(pip.lock.outdated), "run `uv lock` in its folder"
            message = f"{pip.files[0]} is stale: its pyproject.toml has changed for {names}"
            yield diagnostic(severity, "lock-stale", message, step.location, help=own)
    if target.lock is None:
        if is_required:
            message = f"`{spec.name}` has no lock: {lock_path(spec.path)} does not exist"
            yield error("lock-missing", message, spec.document["name"].location, help=fix)
        return
    entry = target.lock.get(target.host_name)
    fix = f"run `stackc lock --online {spec.path}`" if of_packages else fix
    if entry is None:
        cause = f"it is for {', '.join(target.lock) or 'no host'}, not for this host"
        causes = [(cause, spec.document["host"].location)]
        fix += ", with --host if you gave it here"
    locked_at = entry.location if entry else None
    for cause, at in causes:
        message = f"the lock of {target.title} is stale: {cause}"
        yield diagnostic(severity, "lock-stale", message, at, locked_at, help=fix)
    for cause, at in of_packages if entry else ():
        message = f"the lock of {target.title} is stale: {cause}"
        fix = f"run `stackc lock --online {spec.path}`; until then, none of them is pinned"
        yield diagnostic(severity, "lock-stale", message, at, locked_at, help=fix)


def platform_changes(target: Target, old: TargetLock) -> Iterator[Cause]:
    new, at = base_pin(target), target.base.location
    if old.base.image != new.image:
        yield f"`base` was {old.base.image} and is now {new.image}", at
    else:
        before, after = ({"os": pin.os, **pin.versions} for pin in (old.base, new))
        for key, was in before.items():
            if was != (now := after.get(key)):
                yield f"`base.{key}` was {was or 'unknown'} and is now {now or 'unknown'}", at
    if old.arch != target.arch:
        at = target.host.location("arch") if target.host and not target.spec.base.arch else at
        yield f"`arch` was {old.arch} and is now {target.arch}", at


def other_changes(target: Target, old: TargetLock, new: TargetLock) -> Iterator[Cause]:
    document, host = target.spec.document, target.host
    for name in (name for name in old.components if name not in new.components):
        gone = (f"`{name}` is no longer in the stack", document["components"].location)
        yield from changed_facts(old.components[name].host, host) or [gone]
    if old.parent != new.parent:
        was, now = (f"`{pins.parent.name}`" if pins.parent else "an image" for pins in (old, new))
        moved = f"the pins of {now} have changed"
        cause = moved if was == now else f"`base` was {was} and is now {now}"
        yield cause, target.spec.base.location
    was, now = (pin.image if pin else "none" for pin in (old.runtime_base, new.runtime_base))
    if was != now and old.base.image == new.base.image:
        yield f"the runtime stage's base was {was} and is now {now}", document["stages"].location
    if old.gpu_archs != new.gpu_archs and old.base == new.base:
        was, now = (", ".join(pins.gpu_archs) or "not set" for pins in (old, new))
        whence = "the host's `gpus` have changed, so " if old.gpus and new.gpus else ""
        at = host.location("gpus") if host and new.gpus else document["gpu_archs"].location
        yield f"{whence}`gpu_archs` was {was} and is now {now}", at
    if old.cpu_targets != new.cpu_targets:
        was, now = (", ".join(pins.cpu_targets) or "not set" for pins in (old, new))
        follows = host and target.spec.cpu_target != target.cpu_target
        at = host.location("cpu") if host and follows else document["cpu_target"].location
        yield f"`cpu_target` was {was} and is now {now}", at
    before, after = ([(pin.url, pin.ref) for pin in pins.git] for pins in (old, new))
    for url, ref in (each for each in before + after if (each in before) != (each in after)):
        state = "is not in it" if (url, ref) in after else "is no longer in the spec"
        yield f"the checkout of {url} at {ref or 'HEAD'} {state}", document["steps"].location
    for image in sorted({pin.image for pin in old.images} ^ {pin.image for pin in new.images}):
        yield f"the copy from {image} has been added or removed", document["steps"].location
    yield from _download_changes(target, old, new)


def _download_changes(target: Target, old: TargetLock, new: TargetLock) -> Iterator[Cause]:
    before, after = ({pin.url: pin.sha256 for pin in pins.downloads} for pins in (old, new))
    places = {each.url: step.location for each, step in target.spec.contents.files}
    for url in before | after:
        at = places.get(url, target.spec.document["steps"].location)
        if url not in before or url not in after:
            state = "is not in it" if url in after else "is no longer in the spec"
            yield f"the download of {url} {state}", at
        elif after[url] not in (None, before[url]):
            yield f"the checksum of {url} has changed", at


@dataclass(frozen=True)
class Move:
    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return f"{self.name}: {self.before or '(none)'} -> {self.after or '(none)'}"


def moves_between(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> list[Move]:
    moves = (Move(name, before.get(name), after.get(name)) for name in {**before, **after})
    return [move for move in moves if move.before != move.after]


def pin_moves(old: TargetLock, new: TargetLock) -> list[Move]:
    """Where a version moves, its address and checksum go without saying."""
    both = old.components.keys() & new.components.keys()
    steady = {n for n in both if old.components[n].version == new.components[n].version}
    moves = moves_between(_flat(old, steady), _flat(new, steady))
    for kind, (was, now) in _packages(old, new).items():
        if was and now:
            moves += (replace(m, name=f"{kind} {m.name}") for m in moves_between(was, now))
        elif was or now:
            counts = (f"{len(each)} pinned" if each else None for each in (was, now))
            moves.append(Move(f"{kind} packages", *counts))
    return moves


def _packages(*locks: TargetLock) -> dict[str, list[dict[str, str]]]:
    python = (each.python.installed if each.python else {} for each in locks)
    solved = (each.environment.packages if each.environment else () for each in locks)
    return {
        "micromamba": [{pin.name: pin.version for pin in pins} for pins in solved],
        "pip": [{name: pin.url or pin.version for name, pin in pins.items()} for pins in python],
    }


def _flat(pins: TargetLock, in_detail: set[str]) -> dict[str, str | None]:
    found: dict[str, str | None] = {"arch": pins.arch}
    for name, base in (("base", pins.base), ("runtime base", pins.runtime_base)):
        found |= {name: base.image, f"{name} digest": base.digest} if base else {}
    if pins.parent:
        found[f"the pins of {pins.parent.name}"] = pins.parent.lock
    found["packages updated"] = pins.updated
    found["gpu_archs"] = ", ".join(pins.gpu_archs) or None
    found["cpu_target"] = ", ".join(pins.cpu_targets) or None
    for name, pin in pins.components.items():
        found[name] = pin.version or "(no version)"
        if name in in_detail:
            found |= {f"{name} {key}": value for key, value in _details(pin).items()}
    for name, pin in pins.built_against.items():
        found["built against"] = f"{name} {pin.version}"
    found |= {pin.image: pin.digest or "(no digest)" for pin in pins.images}
    found |= {str(pin.url): pin.sha256 or "(no checksum)" for pin in pins.downloads}
    for git in pins.git:
        found[f"{git.url} at {git.ref or 'HEAD'}"] = git.commit or "(no commit)"
    return found


def _details(pin: Pin) -> dict[str, str | None]:
    keys: tuple[str, ...] = ("route", "url", "file", "sha256", "repository", "key", "key_sha256")
    keys += ("new_key", "new_key_sha256")
    given: dict[str, str | None] = {key: str(value) for key, value in pin.asked_options.items()}
    for name, each in pin.downloads.items():
        given |= {f"{name} url": each.url or each.file, f"{name} sha256": each.sha256}
    return {**pin.options, **given, **{key: getattr(pin, key) for key in keys}}
