"""Starting MPICH's ranks."""

from collections.abc import Sequence

from stackc.components.ucx.job import WITHOUT_CMA
from stackc.job.model import FabricGuard, Job, Mpi, Variables


class Mpich(Mpi):
    name = "mpich"
    operator_name = "MPICH"
    # HPE's PALS, or MPICH's Hydra.
    rank_variables = ("${PALS_RANKID:-$PMI_RANK}", "${PALS_LOCAL_RANKID:-$MPI_LOCALRANKID}")

    def guard(self, job: Job, fabric: FabricGuard) -> Variables:
        if fabric.provider:
            return {}
        on_ucx = job.mpi_is_wired_to("ucx") and not job.mpi_is_wired_to("libfabric")
        return {"UCX_TLS": "^tcp"} if on_ucx else {"FI_PROVIDER": "^tcp,sockets,udp"}

    def srun_plugin(self, job: Job) -> str | None:
        """MPICH's own client does not speak PMIx."""
        stated = job.settings.srun_mpi
        return stated if stated and not stated.startswith("pmix") else "pmi2"

    def user_namespace_lines(self) -> list[str]:
        return [*WITHOUT_CMA]

    def placing_variables(self, cores: int | None) -> Variables:
        """The flags of PALS and of Hydra differ, and each ignores the other's variables."""
        if not cores:
            return {"PALS_CPU_BIND": "none"}
        return {
            "PALS_CPU_BIND": "depth",
            "PALS_DEPTH": str(cores),
            "HYDRA_BINDING": f"core:{cores}",
        }

    def mpiexec_flags(self, names: Sequence[str]) -> list[str]:
        return ["--envall"]


MPI = Mpich()
