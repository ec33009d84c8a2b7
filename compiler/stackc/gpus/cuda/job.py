"""What a job needs on NVIDIA's GPUs."""

from collections.abc import Iterable, Iterator

from stackc.diagnostics import Diagnostic, note
from stackc.gpus.cuda import PLATFORM
from stackc.job.model import Job
from stackc.model.base import CUDA_HOME
from stackc.model.value import Setting

# The first NCCL that reads NCCL_NET, and the first torch that comes with it.
_NCCL_NET_FROM = {"nccl": "2.10.3", "torch": "1.10"}
SMOKE_VARIABLES = (Setting("NCCL_DEBUG", ("INFO",)),)


def enroot_variables(job: Job) -> Iterable[tuple[str, str]]:
    if job.platform is PLATFORM:
        # Without `compute`, enroot's hook brings in nvidia-smi but not CUDA's driver library.
        return [
            ("NVIDIA_VISIBLE_DEVICES", "all"),
            ("NVIDIA_DRIVER_CAPABILITIES", "compute,utility"),
        ]
    return [("NVIDIA_VISIBLE_DEVICES", "void")] if job.stack.base.cuda else []


def installed_folders(job: Job) -> Iterator[tuple[str, str]]:
    base = job.stack.base
    if base.cuda:
        yield "CUDA", CUDA_HOME
    if job.holds("hpcx") and "hpcx" in base.prefixes:
        yield "HPC-X", base.prefixes["hpcx"]


def check_guard(job: Job) -> Iterator[Diagnostic]:
    if old := [name for name, first in _NCCL_NET_FROM.items() if job.is_older(name, first)]:
        message = (
            "NCCL before 2.10 cannot be told to stay off sockets, "
            "so the job only tests that each node has a device before it starts"
        )
        fix = "run with NCCL_DEBUG=INFO, and give the log to `stackc diagnose`"
        yield note("tcp-fallback", message, job.location(old[-1]), help=fix)
