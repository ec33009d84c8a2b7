"""Will it work, and is it in step? Each module here has `RULES`, a list of small functions."""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module

from stackc.diagnostics import Diagnostic
from stackc.rules._case import Case

Rule = Callable[[Case], Iterable[Diagnostic]]


@cache
def all_rules() -> tuple[Rule, ...]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__) if found.name[0] != "_")
    return tuple(rule for name in names for rule in import_module(f"{__name__}.{name}").RULES)


def apply_rules(case: Case) -> list[Diagnostic]:
    return [found for rule in all_rules() for found in rule(case)]


__all__ = ["Case", "apply_rules"]
