"""The base of the second stage against that of the first."""

from collections.abc import Iterator

from stackc import versions
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.base import Base
from stackc.model.distro import system_name
from stackc.rules.case import Case, about, in_row

RUNTIME_FIX = "remove `base.runtime`, or name the runtime image that goes with the first base"


def system(case: Case) -> Iterator[Diagnostic]:
    first, second = case.image.base, case.image.runtime_base
    if not second:
        return
    at = second.location, first.location
    if second.os_is_assumed and second.kind == "other":
        message = f"the name {second.image} does not tell its OS, so it is taken for {first.os}"
        yield note("fact-unknown", message, *at, help="make sure that both have one system")
    elif system_name(first.os) != system_name(second.os):
        message = (
            f"the second stage is {second.os}, but its packages are chosen and its programs are "
            f"compiled for {first.os}"
        )
        installs = case.image.packages or any(i.route != "base" for i in case.image.items)
        is_sure = installs and first.os.uses_apt != second.os.uses_apt
        yield (error if is_sure else warning)("runtime-base", message, *at, help=RUNTIME_FIX)


def kept_parts(case: Case) -> Iterator[Diagnostic]:
    """What is taken from the first base is not carried over, so the second must have it too."""
    first, second = case.image.base, case.image.runtime_base
    if not second:
        return
    for name, version in first.provides.items():
        item = case.image.find(name)
        if item and item.route == "base" and item.location != second.location:
            has = second.provides.get(name) if name in second.provides else "none"
            if has == "none" or (has and version and not versions.same(has, version)):
                verb = f"has {has}" if second.is_known else "is not known to have it"
                message = f"the stack keeps {case.described(item)}, but the runtime image {verb}"
                at, fix = (
                    (second.location, item.location),
                    f"give `{name}` a version, or {RUNTIME_FIX}",
                )
                yield about(name, warning("runtime-base", message, *at, help=fix))
    for item in (each for each in case.image.items if each.route == "source"):
        needs = case.catalog.component(item.name).get("needs", ())
        for role in (
            role for role in needs if not case.image.find(role) and _in_base(role, first, case)
        ):
            what = case.catalog.role_title(role)
            message = (
                f"{case.named(item)} is linked against {what} of the base, which {second.image} "
                "lacks"
            )
            report, fix = (
                error if second.is_known else warning,
                f"add it to `components`, or {RUNTIME_FIX}",
            )
            yield about(item.name, report("runtime-base", message, second.location, help=fix))


def _in_base(role: str, base: Base, case: Case) -> bool:
    return any(role in case.catalog.roles_of(name) for name in base.provides)


RULES = in_row("os", system, kept_parts)
