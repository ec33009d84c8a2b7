"""The packages of MLNX_OFED and DOCA against the base's system."""

from collections.abc import Iterator

from stackc import versions
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.distro import parse_distro, system_name
from stackc.rules.case import Case


def packages_for_system(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("mlnx_ofed", "doca_ofed")
    if not item or not item.version or item.route == "base":
        return
    data = case.catalog.component(item.name)
    os = parse_distro(item.details.get("oslabel", "")) or case.image.base.os
    system, series = system_name(os, el="rhel"), versions.series(item.version)
    rows = case.catalog.releases(item.name)
    seen = [
        row["version"]
        for row in rows
        if any(f"{label}.".startswith(f"{system}.") for label in row.get("os", ()))
    ]
    if any(versions.same(v, series) and versions.at_least(item.version, v) for v in seen):
        return
    own = (case.catalog.newest(item.name, series) or {}).get("os")
    fix = f"use a base with {own[-1] if own else 'an older system'}, or rdma-core"
    at = item.location, case.image.base.location
    if versions.within(series, data.get("none_for", {}).get(system, "0")):
        yield error("ofed-os", f"{case.named(item)} has no packages for {system}", *at, help=fix)
    elif versions.within(series, data["unseen_for"].get(system, "0")):
        message = (
            f"{case.named(item)} is older than {system}, and is not known to have packages for it"
        )
        yield warning("ofed-os", message, *at, help=fix)
