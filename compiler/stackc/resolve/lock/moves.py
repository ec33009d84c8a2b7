"""What differs between two sets of pins, in a reviewer's terms."""

from collections.abc import Mapping
from dataclasses import dataclass

from stackc.model.lock import Pin, TargetLock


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
    steady = {
        name
        for name, pin in old.components.items()
        if name in new.components and new.components[name].version == pin.version
    }
    return moves_between(_flat(old, steady), _flat(new, steady))


def _flat(pins: TargetLock, in_detail: set[str]) -> dict[str, str | None]:
    found: dict[str, str | None] = {"arch": pins.arch}
    for name, base in (("base", pins.base), ("runtime base", pins.runtime_base)):
        found |= {name: base.image, f"{name} digest": base.digest} if base else {}
    if pins.parent:
        found[f"the pins of {pins.parent.name}"] = pins.parent.lock
    found["gpu_archs"] = ", ".join(pins.gpu_archs) or None
    for name, pin in pins.components.items():
        found[name] = pin.version or "(no version)"
        if name in in_detail:
            found |= {f"{name} {key}": value for key, value in _details(pin).items()}
    for name, pin in pins.built_against.items():
        found["built against"] = f"{name} {pin.version}"
    found |= {pin.image: pin.digest or "(no digest)" for pin in pins.images}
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
