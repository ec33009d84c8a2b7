"""`lock --online`: conda's and Python's packages, and the releases that `auto` takes for them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from stackc import pipeline, versions
from stackc.actions.lock.environment import lock_environment
from stackc.actions.lock.online import LookUps, Picks, Pinned
from stackc.actions.lock.python import Resolver
from stackc.diagnostics import Diagnostic, RefusedError, has_error
from stackc.model.component import Component, with_role
from stackc.model.lock import TargetLock
from stackc.model.stack import Stack
from stackc.resolve.lock.preferences import Relock
from stackc.resolve.python import python_request, removed_projects, uses_python_of_base
from stackc.resolve.stack import without_mirrors
from stackc.sdk.rule import Finding

_MAX_STEPS_BACK = 4  # Each may download a gigabyte.


def with_packages(
    pin: Callable[[Picks], Pinned], old: TargetLock | None, relock: Relock, look_ups: LookUps
) -> Pinned:
    """Add the packages to what `pin` gives. Both raise `RefusedError`."""
    picks: dict[str, tuple[str, str]] = {}
    pinned, resolver = _prepared(pin(picks), old, relock, look_ups)
    if not resolver:
        return pinned
    for own in _movable(resolver.stack):
        if resolver.stack.catalog.package(own.name).is_framework:
            needed = resolver.version_needed(own.name, str(own.version))
            if needed and not versions.same(needed, str(own.version)):
                picks[own.name] = needed, "the one that the other Python packages need"
    first = None
    for _ in range(_MAX_STEPS_BACK + 1):
        try:
            if picks:
                pinned, resolver = _prepared(pin(picks), old, relock, look_ups)
            if not resolver:
                return pinned
            pins = replace(pinned.pins, python=resolver.lock())
            pinned = Pinned(pinned.target, pins, [*pinned.diagnostics, *resolver.diagnostics])
        except RefusedError:
            if not first:
                raise
            break
        found = pipeline.judge(pinned.locked).diagnostics
        if not has_error(found):
            return pinned
        first = first or pinned
        if not (older := dict(_steps_back(resolver.stack, found))):
            break
        picks |= older
    return first or pinned


def _prepared(
    pinned: Pinned, old: TargetLock | None, relock: Relock, look_ups: LookUps
) -> tuple[Pinned, Resolver | None]:
    """Solve the environment. Return a resolver, unless Python's packages need none."""
    is_anew = not {"conda", "python"}.isdisjoint(relock.upgrade)
    folder, kept = pinned.target.spec.path.parent, old.environment if old and not is_anew else None
    solved, said = lock_environment(_upstream(pinned), folder, kept, look_ups.progress)
    pins = replace(pinned.pins, environment=solved)
    pinned = Pinned(pinned.target, pins, [*pinned.diagnostics, *said])
    stack = _upstream(pinned)
    if not (request := python_request(stack)):
        return pinned, None
    if said or not any(call.requirements or call.given for call in request.calls):
        return pinned, None
    before = old.python if old and "pip" not in relock.upgrade else None
    upgraded = {"pip", *(before.installed if before else ())}.intersection(relock.upgrade)
    if before and before.asked == request.asked and not upgraded:
        return replace(pinned, pins=replace(pins, python=before)), None
    version, held = request.version, dict[str, str]()
    if uses_python_of_base(stack) or not version:
        version, held = look_ups.python_of_base(stack)
        held = {name: v for name, v in held.items() if name not in removed_projects(stack)}
    return pinned, Resolver(stack, request, version, held, before, look_ups.progress, upgraded)


def _upstream(pinned: Pinned) -> Stack:
    stack = pipeline.resolve_target(without_mirrors(pinned.locked)).stack
    return replace(stack, site=pinned.target.site)


def _movable(stack: Stack) -> Iterator[Component]:
    for own in with_role(stack.own_components, ["python-package"], stack.catalog):
        pin = stack.pins.components[own.name]
        is_chosen = pin.asked == "auto" and pin.asked_options.keys().isdisjoint(("git", "build"))
        yield from [own] if is_chosen and own.installs and own.version else []


def _steps_back(
    stack: Stack, found: tuple[Diagnostic, ...]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield the next older release of each component whose own wheels are at fault."""
    errors = [each for each in found if each.severity == "error" and isinstance(each, Finding)]
    for own in _movable(stack):
        cause = next((each for each in errors if own.name in (each.subject, each.other)), None)
        rows = (row["version"] for row in stack.catalog.releases(own.name) if not row.get("avoid"))
        older = next((each for each in rows if versions.compare(each, str(own.version)) < 0), None)
        if cause and older:
            yield (
                own.name,
                (
                    older,
                    f"the newest whose wheels pass; {own.version} breaks the rule {cause.code}",
                ),
            )
