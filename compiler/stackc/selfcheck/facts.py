"""What the self-check expects: a fact a line, as its name, a space and its value."""

import re
from collections.abc import Iterator

from stackc import products
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.selfcheck.opened import opened_libraries


def expected(stack: Stack) -> str:
    lines = [*_of_components(stack)]
    lines += (f"library {library}" for library in opened_libraries(stack))
    # Only what the image is bound to, so that it keeps its bytes through other host changes.
    lines += products.collect(stack.products, "selfcheck.facts", stack)
    lines += (f"lenient {code}" for code in sorted(stack.waived))
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))


def comparable_version(component: Component, stack: Stack) -> str | None:
    """Return the leading numbers of a version, as far as they are known."""
    is_rough = component.route == "base" and stack.base.versions_are_rough
    numbers = re.match(r"\d+(\.\d+)?" if is_rough else r"\d+([.-]\d+)*", component.version or "")
    return numbers[0] if numbers else None


def version_in_lockstep(name: str, stack: Stack) -> str | None:
    """Return the version of a component, if it must equal the host's."""
    component, fact = (
        stack.components.get(name),
        stack.catalog.component(name).get("host_fact", name),
    )
    is_exact = stack.lockstep.get(fact, stack.lockstep["default"]) == "exact"
    is_stated = stack.host and fact in stack.host.versions
    return (
        component.version if component and component.installs and is_exact and is_stated else None
    )


def _of_components(stack: Stack) -> Iterator[str]:
    for name, component in stack.components.items():
        if stack.leaves_behind(component):
            continue
        prefix = f" {component.prefix}" if component.has_own_prefix else ""
        if version := comparable_version(component, stack):
            yield f"component {name} {version}{prefix}"
        if prefix:
            yield f"built{prefix}"
        # Programs ask the loader for these, and may go on without a word if they are gone.
        library = stack.catalog.component(name).get("selfcheck", {}).get("library")
        if component.installs and library:
            yield f"library {library}"
