from collections.abc import Mapping

from stackc.model.host import ABSENT
from stackc.resolve.choice import asks_for_host
from stackc.resolve.context import Context


def imply(context: Context) -> None:
    """Where Slurm has no PMIx, build with its PMI-2 library, for which `auto` takes Open MPI 4."""
    host = context.host
    if not host or context.wanted("efa") or "openmpi" in context.base.provides:
        return
    job = host.document["job"]
    is_slurm = job["scheduler"].text == "slurm" or host.runtime == "enroot"
    lacks_pmix = job["srun_mpi"].text == "pmi2" or context.stated("pmix") == ABSENT
    is_open = "openmpi" not in context.locked or "slurm_pmi2" in context.locked
    for request in context.wanted("openmpi") if is_slurm and lacks_pmix and is_open else ():
        version = context.host_version("openmpi") if asks_for_host(request, context) else None
        if (version or request.version).partition(".")[0] in ("auto", "4"):
            context.imply("slurm_pmi2", "auto", request.location)


def wire(wiring: Mapping[str, str | None], context: Context) -> Mapping[str, str | None]:
    """Keep HPC-X's UCX under an Open MPI that takes the place of HPC-X's."""
    has_hpcx = "hpcx" in context.base.provides and "efa" not in context.resolved
    return {**wiring, "ucx": wiring.get("ucx") or "/opt/hpcx/ucx"} if has_hpcx else wiring
