"""Stepping `auto` back through the catalog until the rules pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from stackc.catalog import Catalog
from stackc.diagnostics import Diagnostic, Location, RefusedError, note
from stackc.model.spec import Request
from stackc.model.stack import Component, Stack

# No other release of a component would cure these.
_NOT_ABOUT_VERSIONS = frozenset({
    "checksum-missing", "component-missing", "efa-missing", "efa-plugin-missing", "floating-ref",
    "gpu-vendor", "two-libfabrics", "two-mpi-stacks", "two-verbs-stacks", "ubi-packages",
    "verbs-missing", "verbs-provider",
})  # fmt: skip
# The installer and the plugin share one place under `fabric: host`.
_ONLY_ABOUT = {
    "efa-os": {"efa"},
    "efa-lockstep": {"efa"},
    "mpi-libfabric": {"efa", "libfabric", "openmpi"},
}
_MAX_CAUSES = 4

Picks = Mapping[str, str]


@dataclass(frozen=True)
class Attempt:
    stack: Stack
    diagnostics: tuple[Diagnostic, ...]  # the resolver's own
    problems: tuple[Diagnostic, ...]  # all errors and warnings that are not waived
    free: Mapping[str, Request]  # the requests of `auto` that do not follow the host
    bound: Mapping[str, Request]  # those that do

    @property
    def cost(self) -> tuple[int, int]:
        errors = sum(found.severity == "error" for found in self.problems)
        return errors, len(self.problems) - errors

    def against(self, request: Request) -> list[Diagnostic]:
        """The problems in which a component has a part, errors first."""
        own = [
            found
            for found in self.problems
            if request.location in found.locations
            and found.code not in _NOT_ABOUT_VERSIONS
            and request.name in _ONLY_ABOUT.get(found.code, {request.name})
        ]
        return sorted(own, key=lambda found: found.severity)


def search(attempt: Callable[[Picks], Attempt], catalog: Catalog) -> tuple[Stack, list[Diagnostic]]:
    """Change one component at a time, for as long as that leaves fewer problems."""
    picks: dict[str, str] = {}
    reasons: dict[str, str] = {}
    best = attempt(picks)
    trials: dict[str, list[tuple[str, Attempt]]] = {}
    while pending := [n for n, r in best.free.items() if n not in trials and best.against(r)]:
        name = pending[0]
        request = best.free[name]
        trials[name] = _alternatives(request, attempt, picks, best, catalog)
        version, better = min(trials[name], key=lambda t: t[1].cost, default=("", best))
        if better.cost < best.cost:
            was, cause = best.stack.components[name].version, best.against(request)[0].code
            reasons[name] = f"the newest that fits; {was} meets the rule {cause}"
            picks[name], best, trials = version, better, {name: trials[name]}
    components = {
        name: replace(component, reason=reasons.get(name, component.reason))
        for name, component in best.stack.components.items()
    }
    return replace(best.stack, components=components), [*best.diagnostics, *_causes(best, trials)]


def _alternatives(
    request: Request,
    attempt: Callable[[Picks], Attempt],
    picks: Picks,
    best: Attempt,
    catalog: Catalog,
) -> list[tuple[str, Attempt]]:
    found = []
    for row in catalog.releases(request.name):
        if row.get("avoid"):
            continue
        try:
            tried = attempt({**picks, request.name: row["version"]})
        except RefusedError:
            continue
        if tried.stack.components[request.name].version != row["version"]:
            return []  # A lock holds it.
        found.append((row["version"], tried))
        is_sound = not any(request.location in problem.locations for problem in tried.problems)
        if is_sound and tried.cost < best.cost:
            break
    return found


def _causes(best: Attempt, trials: Mapping[str, list[tuple[str, Attempt]]]) -> Iterator[Diagnostic]:
    """Why an error stands although the author left the version to stackc."""
    for name, request in {**best.free, **best.bound}.items():
        component, own = best.stack.components.get(name), best.against(request)
        if not component or not own or own[0].severity != "error":
            continue
        if name in best.bound:
            message = (
                f"`{name}: auto` is {component.version}, {component.reason}, since it keeps in "
                f"step with the host; and then {own[0].message}"
            )
            fix = "change the host or the base, or write another version and `lockstep: compatible`"
            yield note("no-version-fits", message, request.location, help=fix)
        elif trials.get(name):
            yield _chain(component, request, best, trials[name])


def _chain(
    component: Component, request: Request, best: Attempt, trials: list[tuple[str, Attempt]]
) -> Diagnostic:
    def obstacle(tried: Attempt) -> Diagnostic:
        new = [p for p in tried.problems if p.severity == "error" and p not in best.problems]
        own = [p for p in tried.against(request) if p.severity == "error"]
        return (own or new or best.against(request))[0]

    steps = [(version, obstacle(tried)) for version, tried in trials]
    clauses = []
    places: list[Location] = []
    for _, group in groupby(steps, key=lambda step: (step[1].code, step[1].locations)):
        (newest, cause), *rest = group
        span = f"{rest[-1][0]} to {newest}" if rest else newest
        clauses.append(f"not {span}, because {cause.message}")
        places += cause.locations
    message = f"no release of {component.title} fits: " + "; ".join(clauses[:_MAX_CAUSES])
    if len(clauses) > _MAX_CAUSES:
        message += "; nor any older one"
    fix = "change one of the causes, since no version of this component helps"
    return note("no-version-fits", message, request.location, *places, help=fix)
