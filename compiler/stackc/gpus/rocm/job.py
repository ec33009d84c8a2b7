"""What a job needs on AMD's GPUs."""

from collections.abc import Iterator

from stackc.gpus.rocm import PLATFORM
from stackc.job.model import Job, Needs
from stackc.model.value import Setting

SMOKE_VARIABLES = (Setting("NCCL_DEBUG", ("INFO",)),)


def needs(job: Job, scheduler: str, runtime: str) -> Iterator[Needs]:
    # RCCL's notes ask for this with several releases and GPUs, and CSCS sets it for all.
    yield Needs(env={"HSA_NO_SCRATCH_RECLAIM": "1"})
    if runtime == "enroot":  # It has no hook for them, and a site may restrict /dev.
        yield Needs(mounts=PLATFORM.devices)


def installed_folders(job: Job) -> Iterator[tuple[str, str]]:
    if (own := job.stack.base.toolkit_of("rocm")) and own.prefix:
        yield "ROCm", own.prefix
