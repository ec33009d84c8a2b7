"""Stepping `auto` back through the catalog, until the rules pass and to what is known to build."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby, takewhile

from stackc.check import apply_rules
from stackc.check.waivers import waive
from stackc.config.targets import Target
from stackc.diagnostics import Diagnostic, Location, RefusedError, has_error, note
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.component import bundled_part
from stackc.resolve.inherited import inherited_components, refuse_second_copy
from stackc.resolve.inventory import take_inventory
from stackc.resolve.known_builds import combinations, unbuilt
from stackc.resolve.lock.preferences import PinOutcome, Preferences, resolve_preferring
from stackc.resolve.prerequisites import check_prerequisites
from stackc.resolve.requests import gather
from stackc.sdk.choice import follows_host, has_own_source
from stackc.sdk.context import Context, wired
from stackc.sdk.rule import Case, Finding

_MAX_CAUSES = 4

Picks = Mapping[str, str]


@dataclass(frozen=True)
class Attempt:
    """One choice of versions, and what the rules say of it."""

    context: Context
    outcomes: Mapping[str, PinOutcome]  # of the stack's own components
    judged: tuple[Case, list[Diagnostic]] | None  # the rules' findings, if `auto` needed them
    diagnostics: tuple[Diagnostic, ...]  # the resolver's own
    problems: tuple[Diagnostic, ...]  # all errors and warnings that are not waived
    free: Mapping[str, Request]  # the requests of `auto` that do not follow the host
    bound: Mapping[str, Request]  # those that do
    movable: frozenset[str]  # the free ones that stackc installs, and that no lock holds

    @property
    def cost(self) -> tuple[int, int]:
        errors = sum(found.severity == "error" for found in self.problems)
        return errors, len(self.problems) - errors

    def against(self, request: Request) -> list[Diagnostic]:
        """Return the problems that another release of a component might cure, errors first."""
        own = [found for found in self.problems if self._blames(found, request)]
        return sorted(own, key=lambda found: found.severity)

    def _blames(self, found: Diagnostic, request: Request) -> bool:
        if request.location not in found.locations:
            return False
        if not isinstance(found, Finding):
            return True
        # Implied components share the place of what implies them.
        sharers = (r for r in self.context.requests.values() if r.location == request.location)
        names = {request.name, *self.context.catalog.package(request.name).bundles}
        is_named = len(list(sharers)) == 1 or not names.isdisjoint({found.subject, found.other})
        return is_named and found.depends_on_version


TryPicks = Callable[[Picks], Attempt]
Trials = list[tuple[str, Attempt]]  # releases of one component, each with what came of it


@dataclass(frozen=True)
class StepBack:
    """Why `auto` has left its first choice."""

    reason: str
    causes: list[Diagnostic]


def _attempt(target: Target, preferences: Preferences, picks: Picks) -> Attempt:
    """Resolve all components once, for one choice of what `auto` means. Raises `RefusedError`."""
    spec, host, catalog = target.spec, target.host, target.catalog
    context = Context(
        host,
        catalog,
        spec,
        target.base,
        target.arch,
        target.policy,
        picks,
        preferences.kept,
        target.scripts,
        target.inherited,
        [each.spec for each in target.chain[-2::-1]],
    )
    outcomes = _resolve_components(context, preferences)
    diagnostics = (*context.diagnostics, *check_prerequisites(context))
    chosen = (context.requests[n] for n, c in context.resolved.items() if _is_chosen(c, context))
    autos = {request.name: request for request in chosen if request.version == "auto"}
    judged, findings = None, []
    if autos:
        components, archs = context.resolved.values(), context.gpu_archs
        image = take_inventory(target, target.base, components, spec.contents, archs)
        case = Case(host, catalog, image, target.policy)
        judged = case, apply_rules(case)
        findings = waive(judged[1], spec.waive)
    problems = tuple(found for found in (*diagnostics, *findings) if found.severity != "note")
    bound = {name: request for name, request in autos.items() if follows_host(name, context)}
    free = {name: request for name, request in autos.items() if name not in bound}
    movable = frozenset(
        name
        for name, request in free.items()
        if context.resolved[name].installs and not has_own_source(request)
        if not outcomes[name].is_kept and name not in target.picks
    )
    return Attempt(context, outcomes, judged, diagnostics, problems, free, bound, movable)


def _is_chosen(component: Component, context: Context) -> bool:
    """Return whether its version comes from the catalog, so that another could be tried."""
    options, package = component.options, context.catalog.package(component.name)
    is_release = "git" not in options or (package.tag and "own_archive" not in options)
    return bool(is_release) and not component.is_inherited and "build" not in options


def _resolve_components(context: Context, preferences: Preferences) -> dict[str, PinOutcome]:
    """Fill `context.resolved`, and return what became of each component's pin."""
    catalog, requests, resolved = context.catalog, context.requests, context.resolved
    outcomes: dict[str, PinOutcome] = {}

    def add(name: str) -> bool:
        request, held = requests[name], resolved.get(name)
        try:
            if held and held.is_inherited:
                if own := context.spec.components.get(name):
                    refuse_second_copy(own, held, context)
            elif request.version != "none":
                outcomes[name] = resolve_preferring(request, context, preferences)
                resolved[name] = wired(outcomes[name].component, context)
        except RefusedError as refusal:
            context.diagnostics.extend(refusal.diagnostics)
            return False
        return True

    resolved.update(inherited_components(context))
    gather(context)
    # A bundler is resolved first, since it decides what is bundled.
    bundlers = [name for name in requests if catalog.package(name).bundles]
    for name in bundlers:
        parts = catalog.package(name).bundles
        if not add(name):
            for part in parts:  # They would each repeat the complaint.
                requests.pop(part, None)
        for part in parts:
            if parts[part].optional and bundled_part(part, context):
                context.imply(part, "bundled", requests[name].location)
    leaders = [name for name in requests if catalog.package(name).chooses_others]
    for name in leaders:
        if add(name) and name in outcomes:
            catalog.package(name).settle(resolved[name], context)
    order = catalog.build_order(requests)
    for name in order:
        if name not in (*bundlers, *leaders):
            add(name)
    if has_error(context.diagnostics):
        raise RefusedError(context.diagnostics)
    for name in (each for each in order if each in outcomes):
        resolved[name] = resolved.pop(name)
    return outcomes


def search(
    target: Target, preferences: Preferences
) -> tuple[Attempt, dict[str, StepBack], list[Diagnostic]]:
    """Change one component at a time, for as long as that leaves fewer problems.

    Then step back to the combinations that are known to build, as far as the rules allow.
    """
    attempt = partial(_attempt, target, preferences)
    picks = {name: version for name, (version, _) in target.picks.items()}
    steps = {name: StepBack(reason, []) for name, (_, reason) in target.picks.items()}
    best = attempt(picks)
    trials: dict[str, Trials] = {name: [] for name in target.picks}
    while pending := [n for n, r in best.free.items() if n not in trials and best.against(r)]:
        name = pending[0]
        request = best.free[name]
        trials[name] = _alternatives(request, attempt, picks, best)
        version, better = min(trials[name], key=lambda t: t[1].cost, default=("", best))
        if better.cost < best.cost:
            was, causes = best.context.resolved[name].version, best.against(request)
            cured = [found for found in causes if found not in better.problems]
            reason = f"the newest that fits; {was} breaks the rule {causes[0].code}"
            steps[name] = StepBack(reason, cured)
            picks[name], best = version, better
            trials = {each: trials[each] for each in (name, *target.picks)}
    causes = list(_causes(best, trials))
    for name, each in combinations(best.context).items():
        if found := _to_known_build(name, attempt, picks, best):
            moved, best = found
            picks |= moved
            for part in moved:
                whom = "is" if part == name else f"{each.component.title} is"
                how = "in such a stack" if part == name else "with"
                cured = steps[part].causes if part in steps else []
                steps[part] = StepBack(f"the newest that {whom} known to build {how}", cured)
    return best, steps, [*best.diagnostics, *causes, *unbuilt(best.context)]


def _to_known_build(
    name: str, attempt: TryPicks, picks: Picks, best: Attempt
) -> tuple[Picks, Attempt] | None:
    """Return the step back that proves the most of a component's combination, and its result.

    It may bring no new problem, and may take nothing from a component that is built earlier.
    """
    before = combinations(best.context)
    earlier = list(takewhile(lambda other: other != name, before))
    allowed = Counter((found.severity, found.code) for found in best.problems)
    for moved in before[name].steps_back(best.movable):
        try:
            tried = attempt({**picks, **moved})
        except RefusedError:
            continue
        after = {n: each.proven for n, each in combinations(tried.context).items()}
        is_better = after.get(name, 0) > before[name].proven
        is_better &= all(after.get(other, 0) >= before[other].proven for other in earlier)
        if is_better and Counter((p.severity, p.code) for p in tried.problems) <= allowed:
            return moved, tried
    return None


def _alternatives(request: Request, attempt: TryPicks, picks: Picks, best: Attempt) -> Trials:
    found = []
    for row in best.context.catalog.releases(request.name):
        if row.get("avoid"):
            continue
        try:
            tried = attempt({**picks, request.name: row["version"]})
        except RefusedError:
            continue
        if tried.context.resolved[request.name].version != row["version"]:
            return []  # A lock holds it.
        found.append((row["version"], tried))
        is_sound = not any(request.location in problem.locations for problem in tried.problems)
        if is_sound and tried.cost < best.cost:
            break
    return found


def _causes(best: Attempt, trials: Mapping[str, Trials]) -> Iterator[Diagnostic]:
    """Why an error stands although the author left the version to stackc."""
    for name, request in {**best.free, **best.bound}.items():
        component, own = best.context.resolved.get(name), best.against(request)
        if not component or not own or own[0].severity != "error":
            continue
        if name in best.bound:
            message = (
                f"`{name}: auto` is {component.version}, {component.reason}, since it keeps in "
                f"step with the host; and then {own[0].message}"
            )
            fix = "change the host or the base, or write another version and `lockstep: compatible`"
            yield note("no-version-fits", message, request.location, help=fix)
        # Of a component with one release, the trials do not show that a lock holds it.
        elif trials.get(name) and (name in best.movable or len(trials[name]) > 1):
            yield _chain(component, request, best, trials[name])


def _chain(component: Component, request: Request, best: Attempt, trials: Trials) -> Diagnostic:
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
