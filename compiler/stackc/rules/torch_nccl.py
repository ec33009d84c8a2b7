"""The NCCL that a torch wheel brings, against the image's own."""

from collections.abc import Iterator

from stackc import versions
from stackc.catalog.torch import cuda_of_variant, series_row
from stackc.diagnostics import Diagnostic, Location, warning
from stackc.model.inventory import Item
from stackc.rules._case import Case, held
from stackc.rules._pip import (
    pip_requirements,
)
from stackc.rules.torch import the_wheel

SUBJECT = "torch"


def wheel_nccl(case: Case) -> str | None:
    """The NCCL that torch loads in place of the image's, where it has one and that is known."""
    item = case.image.find("torch")
    if not item or not item.version or item.route != "system":
        return None
    row, variant = series_row(item.version, case.catalog), item.details.get("variant")
    if item.details.get("nccl") == "stack" or item.details.get("floating"):
        return None
    # The figure is the default wheel's, which those for the same major CUDA share.
    default = row.get("default", "")
    is_alike = variant == default or (
        variant and variant[:4] == default[:4] and versions.compare(item.version, "2.5") <= 0
    )
    return row.get("nccl") if is_alike else None


def nccls_in_use(case: Case) -> list[tuple[str | None, str, Location]]:
    """Each one's version, description and place. The base's lies idle beside a wheel's own."""
    own, torch = case.image.find("nccl"), case.image.find("torch")
    found: list[tuple[str | None, str, Location]] = []
    if torch and (brought := wheel_nccl(case)):
        found.append(
            (brought, f"torch {torch.version} loads its own NCCL {brought}", torch.location)
        )
    details = torch.details if torch and torch.route == "system" else {}
    has_its_own = cuda_of_variant(details.get("variant")) and details.get("nccl") != "stack"
    if own and not (has_its_own and own.route == "base" and not case.image.find("nccl_tests")):
        return [(own.version, f"the image has {held(own)}", own.location), *found]
    return found


def second_nccl(case: Case) -> Iterator[Diagnostic]:
    item, own, brought = case.image.find("torch"), case.image.find("nccl"), wheel_nccl(case)
    if not item or item.route != "system" or not cuda_of_variant(item.details.get("variant")):
        return
    if item.details.get("nccl") == "stack":
        if own and own.version and item.version:
            yield from _too_old_for_torch(case, item, own)
        return
    if any(pip_requirements(case.image, lambda r: r.project.startswith("nvidia-nccl-"))):
        return
    stated = case.host_version("nccl") if case.is_exact("nccl") else None
    wanted = own.version if own and own.route != "base" else stated
    if not wanted or (brought and versions.same(brought, wanted)):
        return
    whose = f"the image's {wanted}" if wanted != stated else f"the {wanted} of {case.the_host}"
    its = f"NCCL {brought}" if brought else "NCCL"
    message = f"{the_wheel(item)} loads its own {its}, not {whose}"
    fix = case.fix("write `torch: {nccl: stack}`, or the same version", "install the same version")
    at = own.location if own and own.route != "base" else case.at("nccl")
    yield warning("torch-nccl", message, item.location, at, help=fix)


def _too_old_for_torch(case: Case, item: Item, own: Item) -> Iterator[Diagnostic]:
    linked = series_row(item.version or "", case.catalog).get("nccl")
    if linked and not versions.at_least(own.version or "", versions.series(linked)):
        message = (
            f"{the_wheel(item)} was linked against NCCL {linked}, "
            f"and may miss symbols in {held(own)}"
        )
        fix = f"use NCCL {linked} or later"
        yield warning("torch-nccl", message, own.location, item.location, help=fix)


RULES = [second_nccl]
