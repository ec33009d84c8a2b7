"""Components against each other, as their catalog files say under `requires`."""

from collections.abc import Iterator

from stackc import versions
from stackc.catalog import Row
from stackc.diagnostics import Diagnostic, Location, error, warning
from stackc.model.distro import system_of
from stackc.model.hardware import all_platforms
from stackc.model.inventory import Item
from stackc.rules.case import Case, Checked, Outcome, as_finding


def gcc_of(case: Case) -> tuple[str | None, str, Location]:
    """Return the version of the GCC that compiles the stack, its description and its place."""
    if (own := case.image.find("gcc")) and own.version:
        return own.version, f"the stack has GCC {own.version}", own.location
    base = case.image.base
    gcc = system_of(base.os, case.catalog).get("gcc")
    return gcc, f"{base.os} has GCC {gcc}", base.location


def _other(case: Case, name: str) -> tuple[str | None, str, Location]:
    """Its version, its description and its place."""
    base = case.image.base
    if platform := all_platforms().get(name):
        version = own.version if (own := base.toolkit_of(name)) else None
        return version, f"the image has {platform.title} {version}", base.location
    if name == "gcc":
        return gcc_of(case)
    known = (each for each in case.in_use.get(name, ()) if each.version)
    item = min(known, key=lambda each: versions.key(each.version or ""), default=None)
    if not item:
        return None, "", base.location
    return item.version, f"the image has {case.described(item)}", item.location


def _judge(case: Case, item: Item, need: Row) -> Diagnostic | None:
    version, has, at = _other(case, need["of"])
    if not version or versions.within(version, need["span"]):
        return None
    wanted = f"{case.title(need['of'])} {versions.in_words(need['span'])}"
    message = f"{case.named(item)} needs {wanted}, but {has}"
    is_of_base = need["of"] not in case.catalog.component_names
    fix = (
        f"use {'a base with ' * is_of_base}{wanted}, or another release of {case.title(item.name)}"
    )
    # A recipe may well install a compiler of its own.
    message += f": {need['effect']}" if "effect" in need else ""
    doubt = need.get("doubt") or (need["of"] == "gcc" and case.image.hand_written and "by default")
    if doubt:
        message = f"{case.named(item)} may need {wanted}, but {has} ({doubt})"
    return (warning if doubt else error)(need["code"], message, item.location, at, help=fix)


def requirements(case: Case) -> Iterator[Outcome]:
    for item in case.image.items:
        if not item.version:
            continue
        reported = set()
        for need in case.catalog.component(item.name).get("requires", ()):
            applies = item.route in need.get("routes", [item.route]) and need["of"] not in reported
            applies &= versions.within(item.version, need["when"])
            applies &= need.get("if", {}).items() <= item.details.items()
            # A limit on one route is one on its build.
            applies &= not (case.image.is_built and ("routes" in need or need["of"] == "gcc"))
            if applies and _other(case, need["of"])[0]:
                yield Checked(item.name)
                yield from [] if need["of"] in all_platforms() else [Checked(need["of"])]
            if applies and (found := _judge(case, item, need)):
                reported.add(need["of"])
                yield as_finding(found, subject=item.name, other=need["of"])


RULES = [requirements]
