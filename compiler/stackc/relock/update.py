"""The work of `stackc lock`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from stackc import pipeline
from stackc.diagnostics import Diagnostic, InputError, RefusedError, error, has_error, note
from stackc.load.lock import lock_path
from stackc.load.targets import Target
from stackc.lock.follow import resolve_pinned
from stackc.lock.keeper import Relock
from stackc.lock.moves import pin_moves
from stackc.lock.text import lock_text
from stackc.model.lock import TargetLock
from stackc.relock.online import LookUps


@dataclass
class Update:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    files: dict[Path, str] = field(default_factory=dict)  # the locks that change
    moves: list[str] = field(default_factory=list)


def update_locks(
    targets: Sequence[Target], relock: Relock, look_ups: LookUps, *, all_hosts: bool
) -> Update:
    """With `all_hosts`, the entries of hosts that a spec no longer has are dropped."""
    update = Update()
    for path, group in _by_lock(targets).items():
        old = group[0].lock or {}
        new = {} if all_hosts else dict(old)
        for target in group:
            pins, diagnostics = _lock_target(target, relock, look_ups)
            update.diagnostics += diagnostics
            if pins:
                new[target.host_name] = pins
            if pins and target.host_name in old:
                moves = pin_moves(old[target.host_name], pins)
                update.moves += [f"{target.title}: {move}".replace("`", "") for move in moves]
        if new != old:
            update.files[path] = lock_text(new, group[0].spec.path.name)
    update.diagnostics += look_ups.problems
    return update


def _by_lock(targets: Sequence[Target]) -> dict[Path, list[Target]]:
    groups: dict[Path, list[Target]] = {}
    for target in targets:
        spec, path = target.spec, lock_path(target.spec.path)
        group = groups.setdefault(path, [])
        if group and group[0].spec.path != spec.path:
            message = f"{group[0].spec.path} and {spec.path} would both write {path}"
            raise InputError([error("duplicate-name", message, help="rename one of the files")])
        group.append(target)
    return groups


def _lock_target(
    target: Target, relock: Relock, look_ups: LookUps
) -> tuple[TargetLock | None, list[Diagnostic]]:
    def judged(pins: TargetLock) -> list[Diagnostic]:
        return list(pipeline.judge(replace(target, lock={target.host_name: pins})).diagnostics)

    try:
        pins = resolve_pinned(target, relock)[0].pins
    except RefusedError as refusal:
        return None, list(refusal.diagnostics)
    assert pins
    diagnostics = judged(pins)
    if has_error(diagnostics):
        return None, [*diagnostics, *_blame_pins(target, pins)]
    if relock.online:
        pins = look_ups.complete(pins, target.site, relock.upgrade)
        return pins, judged(pins)
    return pins, [*diagnostics, *_kept_offline(target, pins, relock)]


def _blame_pins(target: Target, pins: TargetLock) -> Iterator[Diagnostic]:
    free = pipeline.judge(replace(target, lock=None))
    if free.stack and free.stack.pins and not has_error(free.diagnostics):
        moves = "; ".join(
            str(m) for m in pin_moves(pins, free.stack.pins) if m.name in pins.components
        )
        message = f"{target.title} would pass without its pins" + (f" ({moves})" if moves else "")
        yield note("lock-stale", message, help="move them with --upgrade [COMPONENT]")


def _kept_offline(target: Target, pins: TargetLock, relock: Relock) -> Iterator[Diagnostic]:
    has_commit = any(git.commit and git.commit != git.ref for git in pins.git)
    for name, what, is_pinned in (
        ("base", "base digest", pins.base.digest),
        ("git", "git commits", has_commit),
    ):
        if name in relock.upgrade and is_pinned:
            message = f"{target.title} keeps its {what}: only a look-up can tell what is newer"
            yield note("lookup-skipped", message, help="add --online")
