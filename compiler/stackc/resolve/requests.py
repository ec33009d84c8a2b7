"""The components that a spec asks for, by name or by implication."""

from dataclasses import replace

from stackc.diagnostics import Location, note
from stackc.model.host import ABSENT
from stackc.model.spec import Contents
from stackc.model.steps import Pip
from stackc.resolve.inherited import as_request
from stackc.sdk.context import Context, refuse
from stackc.sdk.hardware import Fabric, all_fabrics


def gather(context: Context) -> None:
    """Fill `context.requests`. The parent's components are in `context.resolved` already."""
    inherited = {name: as_request(each, context) for name, each in context.resolved.items()}
    context.requests.update({**context.spec.components, **inherited})
    _take_counterparts(context)
    fabric = _add_fabric(context) if context.spec.fabric_from_host else None
    done = set(inherited)
    _imply(context, done)
    _add_python(context)
    _imply(context, done)
    _add_ssh(context)
    if fabric:
        fabric.complete(context)


def _imply(context: Context, done: set[str]) -> None:
    """Add what follows from each request that is not `done`, and then from those."""
    while pending := [n for n in (*context.requests, *context.base.provides) if n not in done]:
        done.add(pending[0])
        package = context.catalog.package(pending[0])
        for request in context.wanted(package.name) if package.name in context.requests else ():
            depends = context.catalog.package(request.name).depends
            for dep in depends if request.version != "base" else ():
                if dep.implied and dep.role not in context.base.provides:
                    context.imply(dep.role, "auto", request.location)
        package.known.imply(context)


def _take_counterparts(context: Context) -> None:
    """Let `auto` mean the like of a component on the stack's GPU platform, or else nothing."""
    host, platform = context.host, context.platform
    is_cpu = not platform and host and host.gpus == ()
    for name, request in list(context.spec.components.items()):
        counterparts = context.catalog.package(name).counterparts
        is_plain = request.version == "auto" and request.is_plain
        if not counterparts or not is_plain or name in context.base.provides:
            continue
        if not is_cpu and not (platform and platform.name in counterparts):
            continue
        context.requests[name] = replace(request, version="none")
        if other := platform and counterparts[platform.name]:
            context.imply(other, "auto", request.location)
            continue
        has = platform.title if platform else "no GPUs"
        message = f"`{name}: auto` installs nothing, since {context.the_host} has {has}"
        at, fix = (request.location, context.at("gpus")), "no change is needed"
        context.diagnostics.append(note("unexpected-effect", message, *at, help=fix))


def pip_places(contents: Contents) -> list[Location]:
    places = [requirement.location for requirement in contents.pip]
    return places + [step.location for step in contents.steps if isinstance(step.action, Pip)]


def _add_python(context: Context) -> None:
    base, packages = context.base, context.wanted("python-package")
    users = pip_places(context.spec.contents)
    users += [request.location for request in packages if request.version != "base"]
    if users:
        # A virtual environment would hide what the base's Python holds.
        in_base = any(request.version == "base" for request in packages) or any(
            "python-package" in context.catalog.roles_of(name) for name in base.provides
        )
        is_unstated = "python" not in base.provides and not base.is_listed
        context.imply("python", "base" if in_base and is_unstated else "auto", users[0])


def _add_ssh(context: Context) -> None:
    """In an image that is made for its host, an MPI comes with what an MPIJob starts it by."""
    host, document = context.host, context.spec.document
    if not host or "kubernetes" not in (host.runtime, host.document["job"]["scheduler"].text):
        return
    kind = document["job"]["kubernetes"]["kind"] or host.document["job"]["kubernetes"]["kind"]
    base = document["base"]
    if kind.text in ("", "mpijob") and "auto" in (base.text, base["image"].text):
        server = context.catalog.providers("ssh-server")[0]
        for mpi in context.wanted("mpi"):
            if mpi.name not in context.locked or server in context.locked:
                context.imply(server, "auto", mpi.location)


def _add_fabric(context: Context) -> Fabric | None:
    """Add the software of the first fabric whose version the host states, and return that."""
    host, at = context.host, context.spec.document["fabric"].location
    if host is None:
        fix = "add `host:` to the spec, or pass --host FILE"
        raise refuse("host-fact-missing", "`fabric: host` needs a host", at, help=fix)
    own = next(iter(context.fabrics), None)
    if own and own.needs_no_version(context):
        own.add_software(context, at)
        return own
    by_fact = {str(each.host_fact): each for each in all_fabrics().values() if each.without_version}
    stated = [each for fact, each in by_fact.items() if context.stated(fact) not in (None, ABSENT)]
    has_none = ABSENT in map(context.stated, by_fact) or (host.nics is not None and not own)
    if has_none and not stated:
        return None
    seen = [each for each in context.fabrics if each.without_version]
    # The spec's own choice takes the place of a version that the host does not state.
    chosen = (each for each in seen if context.wanted(each.role or ""))
    if fabric := next(iter(stated or chosen), None):
        fabric.add_software(context, at)
        return fabric
    keys = " or ".join(f"`{fact}`" for fact in reversed(by_fact))
    message = f"`fabric: host` needs {keys}, and {context.the_host} states neither"
    fix = [*seen, *reversed(by_fact.values())][0].without_version
    raise refuse("host-fact-missing", message, at, host.document.location, help=fix)
