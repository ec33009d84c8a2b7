"""The plugin against the host's EFA, and the variables that old releases need."""

from collections.abc import Iterator

from stackc import versions
from stackc.components.nccl.second_copy import wheel_nccl
from stackc.components.torch.builds import rocm_of_variant
from stackc.diagnostics import Diagnostic, error, warning
from stackc.fabrics.efa.instance_rules import instance
from stackc.rules.case import Case, about, in_row

_FIRST_FOR_RCCL = "1.18"


def known_bad_plugin(case: Case) -> Iterator[Diagnostic]:
    item, stated = case.image.find("aws_ofi_nccl"), case.host_version("efa")
    row = case.catalog.release("aws_ofi_nccl", item.version or "") if item else None
    if item and row and stated and versions.within(stated, row.get("fails_on_efa", "0")):
        message = (
            f"{case.named(item)} fails with the driver of EFA installer {stated} on {case.the_host}"
        )
        found = error("plugin-driver", message, item.location, case.at("efa"), help="use 1.12.1")
        yield about(item.name, found)


def _is_before(case: Case, name: str, release: str) -> bool:
    item = case.image.find(name)
    return bool(item and item.version and not versions.at_least(item.version, release))


def needed_variables(case: Case) -> Iterator[Diagnostic]:
    plugin, efa, nccl = map(case.image.find, ("aws_ofi_nccl", "efa", "nccl"))
    if not plugin or (case.host and not case.has_fabric("efa")):
        return
    wanted = []
    if _is_before(case, "aws_ofi_nccl", "1.6"):
        wanted += [("FI_PROVIDER", "efa", plugin), ("NCCL_PROTO", "simple", plugin)]
    if instance(case).get("rdma"):
        for name, release in (("aws_ofi_nccl", "1.7"), ("libfabric", "1.18")):
            if _is_before(case, name, release):
                wanted.append(("FI_EFA_USE_DEVICE_RDMA", "1", case.image.find(name) or plugin))
                break
    for variable, value, item in wanted:
        if not case.setting(variable):
            message = f"with {case.described(item)}, EFA needs {variable}={value}"
            yield warning("efa-variable", message, item.location, help="set it, or update")
    loaded = next(
        (item.version for item in (wheel_nccl(case), nccl) if item and item.version), None
    )
    if efa and loaded and versions.at_least(loaded, "2.19") and _is_before(case, "efa", "1.29"):
        syncs = case.value("FI_EFA_SET_CUDA_SYNC_MEMOPS")
        if syncs not in ("0", "false"):
            message = f"NCCL {loaded} meets libfabric errors with {case.named(efa)}"
            fix = "set FI_EFA_SET_CUDA_SYNC_MEMOPS=0, or use installer 1.29.1 or later"
            at = efa.location, nccl.location if nccl else None
            yield warning("efa-variable", message, *at, help=fix)


def for_rccl(case: Case) -> Iterator[Diagnostic]:
    item, base = case.image.find("aws_ofi_nccl"), case.image.base
    toolkit, torch = base.toolkit_of("rocm"), case.image.find("torch")
    if not item or not toolkit:
        return
    # A hand-written recipe may build AMD's fork, which has the older numbers.
    if _is_before(case, item.name, _FIRST_FOR_RCCL) and not case.image.hand_written:
        message = f"{case.named(item)} cannot be built with ROCm"
        fix = f"use {_FIRST_FOR_RCCL} or later"
        yield error("plugin-rocm", message, item.location, base.location, help=fix)
    wheel = torch and rocm_of_variant(torch.details.get("variant"))
    if torch and wheel and versions.compare(wheel.partition(".")[0], toolkit.version or wheel):
        message = (
            f"{case.named(item)} is built with ROCm {toolkit.version}, and may not load "
            f"beside the {wheel} that torch brings: RCCL then uses TCP"
        )
        fix = "take a torch for the base's major release of ROCm"
        yield warning("plugin-rocm", message, item.location, torch.location, help=fix)


RULES = in_row("aws_ofi_nccl", known_bad_plugin, needed_variables, for_rccl)
