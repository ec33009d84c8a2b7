"""Stacks whose recipe could not be built, whatever the host."""

import re
from collections.abc import Iterator

from stackc import products
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.component import Component
from stackc.model.hardware import all_fabrics
from stackc.model.spec import Spec
from stackc.model.steps import AddRepository, Script
from stackc.resolve.component import needs_of
from stackc.resolve.context import Context
from stackc.resolve.parent_checks import check_against_parent
from stackc.resolve.pip_checks import check_pip
from stackc.resolve.private_keys import check_private_keys
from stackc.resolve.provided import bundler_of
from stackc.rules.case import for_any_version

_BUILD_TOOL = re.compile(
    r"(?:^|&&|;)\s*(make|cmake|cc|gcc|g\+\+|nvcc|mpicc|mpicxx|mpif90|mpifort)\s", re.MULTILINE
)


def check_prerequisites(context: Context) -> Iterator[Diagnostic]:
    yield from _conflicts(context)
    yield from _needs(context)
    yield from check_against_parent(context)
    yield from check_pip(context)
    yield from _suites(context)
    yield from check_private_keys(context.spec)
    folders = dict.fromkeys(map(context.catalog.builder_of, context.resolved))
    yield from products.collect(folders, "resolve.check", context)
    if context.spec.stages == 2:
        yield from _tools_in_runtime_stage(context.spec)


@for_any_version
def _conflicts(context: Context) -> Iterator[Diagnostic]:
    rivals: dict[str, list[Component]] = {}
    for name, component in context.resolved.items():
        if component.route != "bundled" and (
            role := context.catalog.component(name).get("exclusive")
        ):
            rivals.setdefault(role, []).append(component)
    for role, (first, *others) in rivals.items():
        if others and any(component.installs for component in (first, *others)):
            message = f"{first.title} and {others[0].title} would replace each other's libraries"
            is_fabrics = any(fabric.role == role for fabric in all_fabrics().values())
            fix = "keep one" + "; for several kinds of host, write `fabric: host`" * is_fabrics
            yield error(f"two-{role}-stacks", message, others[0].location, first.location, help=fix)


@for_any_version
def _needs(context: Context) -> Iterator[Diagnostic]:
    catalog = context.catalog
    for component in context.resolved.values():
        for role in needs_of(component, catalog):
            is_bases = role == "gpu-toolkit"
            if context.toolkit_for(component.name) if is_bases else context.holds(role):
                continue
            facts, names = catalog.role(role), catalog.providers(role)
            names += filter(None, [bundler_of(role, catalog)])
            names = names or [role]  # One of hpccm's blocks, or of the site's components.
            message = f"{component.title} needs {catalog.role_title(role)}, and the stack has none"
            fix = facts.get("fix") or "add " + " or ".join(f"`{name}: auto`" for name in names)
            if is_bases and context.parent:
                fix = f"give `{context.parent.name}` a `-devel-` base and one stage"
            at = component.location, context.base.location if is_bases else None
            yield error(facts.get("code", "component-missing"), message, *at, help=fix)


def _suites(context: Context) -> Iterator[Diagnostic]:
    for step in context.spec.contents.all_steps if not context.base.os.uses_apt else ():
        if isinstance(step.action, AddRepository) and step.action.suite:
            message = f"`suite` is for apt, and the base is {context.base.os}"
            yield error("unused-option", message, step.location, help="name the repository for dnf")


def _tools_in_runtime_stage(spec: Spec) -> Iterator[Diagnostic]:
    installed = set(spec.contents.packages)
    for step in spec.contents.steps:
        if step.in_build_stage or not isinstance(step.action, Script):
            continue
        tool = _BUILD_TOOL.search(step.action.text + "\n")
        if tool and not installed & {tool[1], "gcc", "build-essential"}:
            message = f"this step runs `{tool[1]}` in the runtime stage, which has no build tools"
            fix = "give it `keep: [WHAT IT MAKES]`, and the steps that it needs `stage: build`"
            yield warning("build-tool-at-runtime", message, step.location, help=fix)
