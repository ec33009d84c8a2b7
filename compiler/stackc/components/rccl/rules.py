from collections.abc import Iterator

from stackc.gpus.rocm.models import gpus_of
from stackc.rules.case import Case, Checked, Outcome


def with_its_rocm(case: Case) -> Iterator[Outcome]:
    """It is released with ROCm, for the same GPUs."""
    toolkit, gpus = case.image.base.toolkit_of("rocm"), gpus_of(case)
    rocm = toolkit and toolkit.version
    if rocm and gpus and all("rocm" in gpu.row and gpu.is_known_to(rocm) for gpu in gpus):
        yield Checked("rccl")


RULES = [with_its_rocm]
