"""Stacks whose recipe could not be built, whatever the host."""

from collections.abc import Iterator

from stackc.credentials import KEY_FILE
from stackc.diagnostics import Diagnostic, Location, error, warning
from stackc.model.component import Component
from stackc.model.spec import Spec
from stackc.model.steps import AddRepository, Copy
from stackc.resolve.component import bundler_of
from stackc.resolve.inherited import check_against_parent
from stackc.resolve.pip_requirements import check_pip
from stackc.sdk.context import Context, needs_of
from stackc.sdk.hardware import all_fabrics
from stackc.sdk.own import placeholders_in
from stackc.sdk.roles import GPU_TOOLKIT, role_named
from stackc.sdk.rule import as_finding

MOUNT_THE_KEYS = (
    "mount the keys when the container starts, as the MPI operator does; for a step, use `secrets`"
)


def check_prerequisites(context: Context) -> Iterator[Diagnostic]:
    for check in (_conflicts, _needs, check_against_parent):
        yield from (as_finding(found, depends_on_version=False) for found in check(context))
    yield from _placeholders(context)
    yield from check_pip(context)
    yield from _suites(context)
    yield from _private_keys(context.spec)
    yield from _two_checksums(context.spec)
    for name, component in context.resolved.items():
        yield from context.catalog.package(name).check(component, context)


def _conflicts(context: Context) -> Iterator[Diagnostic]:
    rivals: dict[str, list[Component]] = {}
    for name, component in context.resolved.items():
        if component.route != "bundled" and (role := context.catalog.package(name).exclusive):
            rivals.setdefault(role, []).append(component)
    for role, (first, *others) in rivals.items():
        if others and any(component.installs for component in (first, *others)):
            message = f"{first.title} and {others[0].title} would replace each other's libraries"
            is_fabrics = any(fabric.role == role for fabric in all_fabrics().values())
            fix = "keep one" + "; for several kinds of host, write `fabric: host`" * is_fabrics
            yield error(f"two-{role}-stacks", message, others[0].location, first.location, help=fix)


def _needs(context: Context) -> Iterator[Diagnostic]:
    catalog = context.catalog
    for component in context.resolved.values():
        for role in needs_of(component, catalog):
            is_bases = role == GPU_TOOLKIT
            if context.toolkit_for(component.name) if is_bases else context.holds(role):
                continue
            facts, names = role_named(role), catalog.providers(role)
            names += filter(None, [bundler_of(role, catalog)])
            names = names or [role]  # One of hpccm's blocks, or of the site's components.
            message = f"{component.title} needs {catalog.role_title(role)}, and the stack has none"
            fix = facts.fix or "add " + " or ".join(f"`{name}: auto`" for name in names)
            if is_bases and context.parent:
                fix = f"give `{context.parent.name}` a `-devel-` base and one stage"
            at = component.location, context.base.location if is_bases else None
            yield error(facts.code, message, *at, help=fix)


def _suites(context: Context) -> Iterator[Diagnostic]:
    for step in context.spec.contents.all_steps if not context.base.os.uses_apt else ():
        if isinstance(step.action, AddRepository) and step.action.suite:
            message = f"`suite` is for apt, and the base is {context.base.os}"
            yield error("unused-option", message, step.location, help="name the repository for dnf")


def _placeholders(context: Context) -> Iterator[Diagnostic]:
    """Report a placeholder that would be filled in with nothing."""
    for name, component in context.resolved.items():
        if component.is_inherited:
            continue
        options = context.requests[name].options
        is_for_gpus = GPU_TOOLKIT in component.wiring and context.gpu_archs
        causes = {
            role: f"the stack has no `{role}`"
            for role in options["uses"].texts
            if role not in component.wiring
        }
        unplaced = (role for role, prefix in component.wiring.items() if not prefix)
        causes |= {role: f"no prefix of `{role}` is known" for role in unplaced}
        causes |= {} if component.version else {"version": f"`{name}` has no version"}
        if not is_for_gpus:
            cause = "it takes a GPU toolkit in the base, and the host's `gpus` or `gpu_archs`"
            causes |= dict.fromkeys(("gpu_archs", "gpu_arch"), cause)
        for node, word in placeholders_in(options):
            if word in causes:
                message = f"`{{{word}}}` cannot be filled in: {causes[word]}"
                fix = "add that, write the value itself, or set this flag under `per_host`"
                yield error("invalid-value", message, node.location, help=fix)


def _two_checksums(spec: Spec) -> Iterator[Diagnostic]:
    seen: dict[str, tuple[str, Location]] = {}
    for each, step in spec.contents.files:
        if each.url and each.sha256:
            sha256, at = seen.setdefault(each.url, (each.sha256, step.location))
            if sha256 != each.sha256:
                message, fix = f"{each.url} is given two checksums", "keep the right one"
                yield error("contradiction", message, step.location, at, help=fix)


def _private_keys(spec: Spec) -> Iterator[Diagnostic]:
    for step in spec.contents.all_steps:
        action = step.action
        if spec.stages == 2 and step.in_build_stage and not step.keep:
            continue
        paths = (action.source, action.destination) if isinstance(action, Copy) else ()
        if any(map(KEY_FILE.search, paths)):
            message = (
                "this step copies a private key, which everyone who can pull the image then has"
            )
            yield warning("private-key-in-image", message, step.location, help=MOUNT_THE_KEYS)
