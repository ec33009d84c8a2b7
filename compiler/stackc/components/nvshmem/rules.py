"""NVSHMEM against the host's fabric, and against the copy that comes with torch."""

from collections.abc import Iterator

from stackc import versions
from stackc.components.torch.builds import cuda_of_variant, series_row
from stackc.diagnostics import Diagnostic, note, warning
from stackc.fabrics.verbs import OTHER_MAKERS
from stackc.model.host import ABSENT
from stackc.rules.case import Case, Checked, Outcome, in_row
from stackc.rules.pip import pip_requirements

_FIRST_DRIVER, _FIRST_OFED = "510.40.3", "5.0"
# From it on, the CPU can ring the adapter's doorbell without gdrdrv.
_FIRST_WITHOUT_HELP = "3.4.5"


def lacks_ibgda(case: Case) -> str | None:
    """Return why the GPUs cannot drive the host's adapters, as far as its profile tells."""
    own, host = case.image.find("nvshmem"), case.the_host
    if case.host and case.host.nics is not None and not case.has_fabric("verbs"):
        return f"{host} has no InfiniBand or RoCE"
    if case.nics and all(map(OTHER_MAKERS.search, case.nics)):
        return f"IBGDA needs NVIDIA's adapters, and {host} has {case.nics[0]}"
    for fact, first in (("driver", _FIRST_DRIVER), ("ofed", _FIRST_OFED)):
        if not versions.at_least(has := case.host_version(fact) or first, first):
            return f"IBGDA needs {fact} {first}, and {host} has {has}"
    is_old = own and own.version and not versions.at_least(own.version, _FIRST_WITHOUT_HELP)
    if is_old and case.stated("gdrcopy") == ABSENT:
        return (
            f"before NVSHMEM {_FIRST_WITHOUT_HELP}, IBGDA needs gdrdrv, which {host} lacks, "
            "or the driver's option PeerMappingOverride"
        )
    return None


def transport(case: Case) -> Iterator[Outcome]:
    own = case.image.find("nvshmem")
    if not own or not case.fabrics or own.route == "base":
        return
    if case.has_fabric("efa") and not case.image.find("gdrcopy") and case.base_is_known:
        message = f"on EFA, {case.named(own)} may not reach the GPUs' memory without GDRCopy"
        fix = case.fix("add `gdrcopy: auto`", "install GDRCopy's library")
        yield warning("nvshmem-transport", message, own.location, help=fix)
    elif case.fabrics[0].name == "verbs" and (cause := lacks_ibgda(case)):
        message = f"{case.named(own)} may reach other nodes only through the CPU: {cause}"
        yield note("nvshmem-transport", message, own.location, help="no change is needed for that")
    elif case.nics and case.host_version("driver"):
        yield Checked("nvshmem")


def second_copy(case: Case) -> Iterator[Diagnostic]:
    own, torch = case.image.find("nvshmem"), case.image.find("torch")
    if not own or not own.version or case.image.is_built:
        return
    is_wheel = torch and torch.version and cuda_of_variant(torch.details.get("variant"))
    pinned = (
        series_row(str(torch and torch.version), case.catalog).get("nvshmem") if is_wheel else None
    )
    is_component = not case.image.hand_written and torch and "nccl" in torch.details
    is_replaced = is_component or "alone" in own.details
    for wanted in pip_requirements(case.image, lambda r: r.project.startswith("nvidia-nvshmem")):
        # pip leaves the links alone if it finds the release that it has installed.
        if wanted.release not in (own.version, pinned if is_replaced else own.version):
            message = f"`{wanted.requirement.text}` puts another NVSHMEM beside {case.named(own)}"
            at = wanted.requirement.location, own.location
            yield warning("two-nvshmems", message, *at, help="remove it, or use one release")
            return
    if not torch or not pinned or own.version == pinned:
        return
    at = own.location, torch.location
    if not is_replaced:
        message = f"torch {torch.version} brings NVSHMEM {pinned}, beside {case.named(own)}"
        fix = case.fix("make `torch` a component", "use that release, or uninstall torch's wheel")
        yield warning("two-nvshmems", message, *at, help=fix)
    elif not versions.at_least(own.version, pinned):
        message = (
            f"torch {torch.version} is linked against NVSHMEM {pinned}, "
            f"which the older {case.named(own)} cannot serve"
        )
        yield warning("two-nvshmems", message, *at, help=f"use {pinned} or later, or another torch")


RULES = in_row("nvshmem", transport, second_copy)
