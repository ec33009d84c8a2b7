"""A short all-reduce across the nodes, with the best program that the image has for it."""

import re
from dataclasses import replace

from stackc.diagnostics import RefusedError, error
from stackc.job.model import Job
from stackc.model.value import Setting

_TORCH = """\
import os, torch, torch.distributed as dist
device = torch.device("{device}", int(os.environ["LOCAL_RANK"]))
torch.{device}.set_device(device)
dist.init_process_group("{backend}")
ones = torch.ones(1 << 24, device=device)
dist.all_reduce(ones)
assert ones.eq(dist.get_world_size()).all().item()
print("all-reduce ok: rank", dist.get_rank(), "of", dist.get_world_size())
"""
_MPI4PY = """\
from mpi4py import MPI
world = MPI.COMM_WORLD
assert world.allreduce(1) == world.size >= LEAST
print("all-reduce ok: rank", world.rank, "of", world.size)
"""
# One rank alone would mean that the launcher and the library have not found each other.
_C = """\
folder=$(mktemp -d) || exit 1
trap 'rm -rf "$folder"' EXIT
cat > "$folder/sum.c" <<END_OF_PROGRAM
#include <mpi.h>
#include <stdio.h>
enum { COUNT = 1 << 20 };
static int ones[COUNT], sums[COUNT];
int main(int argc, char **argv) {
    int rank, size, i;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (i = 0; i < COUNT; i++) ones[i] = 1;
    MPI_Allreduce(ones, sums, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    i = sums[COUNT - 1] == size && size >= LEAST;
    printf("all-reduce %s: rank %d of %d%c", i ? "ok" : "FAILED", rank, size, 10);
    MPI_Finalize();
    return !i;
}
END_OF_PROGRAM
mpicc -o "$folder/sum" "$folder/sum.c" && "$folder/sum"
"""


def as_smoke_test(job: Job) -> Job:
    """Raises `RefusedError`."""
    env = job.env
    if job.gpu_vendor == "nvidia":
        env = (*(s for s in env if s.name != "NCCL_DEBUG"), Setting("NCCL_DEBUG", ("INFO",)))
    return replace(job, name=f"{job.name}-smoke", command=_command(job), env=env)


def _command(job: Job) -> tuple[str, ...]:
    stack, least = job.stack, str(min(job.ranks, 2))
    if job.gpu_vendor == "nvidia" and job.holds("nccl_tests") and job.mpi:
        return ("all_reduce_perf", "-b", "8", "-e", "1G", "-f", "2", "-g", "1", "-c", "1")
    if job.gpu_vendor and job.holds("torch"):
        device, backend = ("cuda", "nccl") if job.gpu_vendor == "nvidia" else ("xpu", "xccl")
        return ("python3", "-c", _TORCH.format(device=device, backend=backend))
    if job.mpi and any(re.match(r"mpi4py\b", wanted.text) for wanted in stack.contents.pip):
        return ("python3", "-c", _MPI4PY.replace("LEAST", least))
    if job.mpi and stack.stages == 1:
        return ("/bin/sh", "-c", _C.replace("LEAST", least))
    message = f"`{stack.name}` holds nothing to test the fabric with"
    fix = "add `nccl_tests` and an MPI, or `torch`; or an MPI with `stages: 1` or `pip: [mpi4py]`"
    raise RefusedError([error("job-smoke", message, stack.base.location, help=fix)])
