from collections.abc import Iterator

from stackc import versions
from stackc.components.nvshmem.rules import lacks_ibgda
from stackc.diagnostics import Diagnostic, error, warning
from stackc.rules.case import Case, in_row


def across_nodes(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("deepep")
    if not item or not case.host or item.route == "base":
        return
    at, is_patched = (item.location, case.at("nics")), item.details.get("transport") != "ibgda"
    fix = "waive `deepep-fabric` if one node is enough"
    if not case.image.find("nvshmem") and not _may_have_wheel(case):
        cause, fix = "the image has no NVSHMEM", "install NVSHMEM first, and set NVSHMEM_DIR"
    elif case.has_fabric("slingshot"):
        cause = "nobody is known to have run it on Slingshot"
    elif case.has_fabric("efa"):
        cause = "" if is_patched else "on EFA it needs AWS's patch or fork"
        fix = "write `deepep: auto`, or `transport: libfabric` if these sources have that already"
    else:
        cause = lacks_ibgda(case) or ""
    if cause:
        message = f"{case.named(item)} may work within one node only: {cause}"
        yield warning("deepep-fabric", message, *at, help=fix)


def _may_have_wheel(case: Case) -> bool:
    torch = case.image.find("torch")
    return not case.base_is_known or not torch or versions.at_least(torch.version or "9", "2.9")


def compiler_at_run_time(case: Case) -> Iterator[Diagnostic]:
    item, last = case.image.find("deepep"), case.image.runtime_base
    if item and item.version and versions.at_least(item.version, "2") and last and not last.nvcc:
        message = f"{case.named(item)} compiles its kernels when it runs, and the image has no nvcc"
        yield error("cuda-toolkit-missing", message, item.location, help="use one stage")


RULES = in_row("deepep", across_nodes, compiler_at_run_time)
