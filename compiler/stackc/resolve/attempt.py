"""Resolving all of a target's components once, for one choice of what `auto` means."""

from stackc.diagnostics import RefusedError, has_error
from stackc.load.targets import Target
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.choice import follows_host, has_own_source
from stackc.resolve.component import Resolver, wired
from stackc.resolve.context import Context
from stackc.resolve.inherited import inherited_components, refuse_second_copy
from stackc.resolve.inventory import take_inventory
from stackc.resolve.lock.resolver import LockedResolver
from stackc.resolve.prerequisites import check_prerequisites
from stackc.resolve.provided import bundled_part, parts_of
from stackc.resolve.requests import gather
from stackc.resolve.search import Attempt, Picks
from stackc.rules import apply_rules
from stackc.rules.case import Case
from stackc.rules.waivers import waive


def attempt(target: Target, resolver: LockedResolver, picks: Picks) -> Attempt:
    """Raises `RefusedError`."""
    spec, host, catalog = target.spec, target.host, target.catalog
    context = Context(
        host,
        catalog,
        spec,
        target.base,
        target.arch,
        target.policy,
        picks,
        resolver.kept,
        target.scripts,
        target.inherited,
        [each.spec for each in target.chain[-2::-1]],
    )
    _resolve_components(context, resolver)
    diagnostics = (*context.diagnostics, *check_prerequisites(context))
    autos = {n: r for n, r in context.requests.items() if r.version == "auto"}
    chosen = (
        name for name, component in context.resolved.items() if _is_chosen(component, context)
    )
    autos = {name: autos[name] for name in chosen if name in autos}
    judged, findings = None, []
    if autos:
        components, archs = context.resolved.values(), gpu_archs_of(context)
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
        if not resolver.outcome(context.resolved[name]).is_kept
    )
    return Attempt(context, judged, diagnostics, problems, free, bound, movable)


def _is_chosen(component: Component, context: Context) -> bool:
    """Return whether its version comes from the catalog, so that another could be tried."""
    options, data = component.options, context.catalog.component(component.name)
    is_release = "git" not in options or ("tag" in data and "own_archive" not in options)
    return is_release and not component.is_inherited and "build" not in options


def gpu_archs_of(context: Context) -> tuple[str, ...]:
    """One list may serve the hosts of several makers. If none of it fits, the rules say so."""
    platform, stated = context.platform, context.spec.gpu_archs
    if not platform:
        return stated
    own = tuple(filter(platform.read_arch, stated))
    return own or stated or platform.archs_for(context, context.base)


def _resolve_components(context: Context, resolver: Resolver) -> None:
    catalog, requests, resolved = context.catalog, context.requests, context.resolved
    resolved.update(inherited_components(context))
    gather(context)
    # A bundler is resolved first, since it decides what is bundled.
    bundlers = [name for name in requests if parts_of(name, catalog)]
    for name in bundlers:
        if not _resolve(requests[name], context, resolver):
            for part in parts_of(name, catalog):  # They would each repeat the complaint.
                requests.pop(part, None)
        for part, facts in parts_of(name, catalog).items():
            if "optional" in facts and bundled_part(part, context) is not None:
                context.imply(part, "bundled", requests[name].location)
    order = catalog.build_order(requests)
    for name in order:
        if name not in bundlers:
            _resolve(requests[name], context, resolver)
    if has_error(context.diagnostics):
        raise RefusedError(context.diagnostics)
    inherited = [name for name, component in resolved.items() if component.is_inherited]
    for name in (each for each in order if each in resolved and each not in inherited):
        resolved[name] = resolved.pop(name)


def _resolve(request: Request, context: Context, resolver: Resolver) -> bool:
    try:
        held = context.resolved.get(request.name)
        if held and held.is_inherited:
            if own := context.spec.components.get(request.name):
                refuse_second_copy(own, held, context)
        elif request.version != "none":
            context.resolved[request.name] = wired(resolver(request, context), context)
    except RefusedError as refusal:
        context.diagnostics.extend(refusal.diagnostics)
        return False
    return True
