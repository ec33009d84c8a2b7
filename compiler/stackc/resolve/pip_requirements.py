"""What a spec asks of pip."""

from collections.abc import Iterator

from stackc.markers import marker_holds
from stackc.model.spec import Contents
from stackc.model.steps import Pip, PipLock, Requirement, Step
from stackc.resolve.context import Context


def requirements_in(step: Step) -> tuple[Requirement, ...]:
    return (*step.action.packages, *step.action.listed) if isinstance(step.action, Pip) else ()


def requirements_of(contents: Contents) -> Iterator[Requirement]:
    """Those that are installed after the components."""
    yield from contents.pip
    for step in contents.steps:
        yield from requirements_in(step)


def admits(requirement: Requirement, version: str, context: Context) -> bool:
    """Whether pip would keep this installed version. What only pip can judge passes."""
    from packaging import requirements
    from packaging.version import InvalidVersion

    try:
        parsed = requirements.Requirement(requirement.text)
        python = context.resolved.get("python")
        if not marker_holds(parsed.marker, context.arch, python.version if python else None):
            return True
        return not parsed.url and parsed.specifier.contains(version, prereleases=True)
    except (requirements.InvalidRequirement, InvalidVersion):
        return True


def pinned_by_hash(contents: Contents) -> Iterator[tuple[Pip, list[Requirement]]]:
    """Yield each step with a lock, or with `--hash` in its requirements file, and those pins."""
    for step in contents.steps:
        if isinstance(pip := step.action, Pip) and (pip.lock or pip.listed_hashes):
            yield pip, [*(pip.listed if pip.lock else pip.listed_hashes)]


def locked_steps(contents: Contents) -> Iterator[tuple[Pip, PipLock]]:
    actions = (step.action for step in contents.steps)
    return ((each, each.lock) for each in actions if isinstance(each, Pip) and each.lock)
