"""Starting MVAPICH2's ranks."""

from stackc.components.mpich.job import Mpich
from stackc.job.model import FabricGuard, Job, Variables


class Mvapich2(Mpich):
    """It is started as MPICH is."""

    def guard(self, job: Job, fabric: FabricGuard) -> Variables:
        """Return nothing: built on verbs, it has no TCP to fall back on."""
        return {}

    def user_namespace_lines(self) -> list[str]:
        return ["export MV2_SMP_USE_CMA=0"]


MPI = Mvapich2()
