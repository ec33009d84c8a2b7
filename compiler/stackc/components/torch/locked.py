"""The wheels that the torch component takes from a uv.lock or a pylock.toml."""

import re
from typing import NamedTuple

from packaging.requirements import InvalidRequirement
from packaging.requirements import Requirement as Parsed

from stackc.markers import marker_holds
from stackc.model.stack import Stack
from stackc.model.steps import Pip, Requirement
from stackc.resolve.pip_requirements import locked_steps


class Locked(NamedTuple):
    step: Pip
    pins: list[Requirement]  # torch, its companions and what they depend on


def locked_torch(stack: Stack) -> Locked | None:
    """Return the first lock that pins the torch which this stack installs."""
    torch = stack.own_components.get("torch")
    if not torch or not torch.installs:
        return None
    names = [
        "torch",
        *torch.options["companions"],
        stack.catalog.component("torch")["dependencies"],
    ]
    for step, lock in locked_steps(stack.contents):
        pins = [
            pin
            for pin in step.listed
            if re.fullmatch("|".join(names), pin.project) and pin not in lock.built
            if _applies(pin, stack)
        ]
        if any(pin.project == "torch" for pin in pins):
            return Locked(step, pins)
    return None


def _applies(pin: Requirement, stack: Stack) -> bool:
    """A marker that cannot be judged here is left to pip."""
    try:
        marker = Parsed(pin.text).marker
    except InvalidRequirement:
        return False
    return marker_holds(marker, stack.arch, _python_of(stack)) is not False


def _python_of(stack: Stack) -> str | None:
    python = stack.components.get("python")
    return python.version if python else None


def hashes_of(locked: Locked, stack: Stack) -> dict[str, list[str]]:
    """Return each requirement with the hashes of those of its wheels that the image may take."""
    assert locked.step.lock
    found = {}
    for pin in locked.pins:
        listed = locked.step.lock.hashes[pin]
        fitting = [digest for name, digest in listed.items() if _may_fit(name, stack)]
        found[pin.text] = fitting or [*listed.values()]
    return found


def _may_fit(wheel: str, stack: Stack) -> bool:
    python = "".join((_python_of(stack) or "").split(".")[:2])
    is_for_other = python and re.search(rf"-cp(?!{python}-)\d+-cp", wheel)
    return bool(re.search(rf"(?<!musl)linux.*_{stack.arch}|-any\.whl", wheel)) and not is_for_other
