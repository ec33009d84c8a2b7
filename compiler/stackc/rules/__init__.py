"""Will it work, and is it in step? A module with rules has `RULES`, a list of small functions, and
may have `SUBJECT`, the row of the table that their findings belong to."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module

from stackc.catalog import Catalog
from stackc.diagnostics import Diagnostic
from stackc.model.host import Host
from stackc.model.inventory import Inventory
from stackc.rules._case import Case, Finding, about
from stackc.rules._implied import with_implied
from stackc.rules._machine import Machine
from stackc.rules.lockstep import without_false_comfort

Rule = Callable[[Case], Iterable[Diagnostic]]


@cache
def all_rules() -> tuple[tuple[str, Rule], ...]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__) if found.name[0] != "_")
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return tuple(
        (getattr(module, "SUBJECT", ""), rule)
        for module in modules
        for rule in getattr(module, "RULES", ())
    )


def make_case(
    host: Host | None, image: Inventory, policy: Mapping[str, str], catalog: Catalog
) -> Case:
    """With all that the profile and the inventory imply."""
    return Case(Machine.of(host, catalog).host, with_implied(image, catalog), policy, catalog)


def apply_rules(case: Case) -> list[Diagnostic]:
    findings = [
        found if isinstance(found, Finding) else about(subject, found)
        for subject, rule in all_rules()
        for found in rule(case)
    ]
    return list(without_false_comfort(findings))


__all__ = ["Case", "Machine", "apply_rules", "make_case"]
