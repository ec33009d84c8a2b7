"""A short all-reduce across the nodes, with the best program that the image has for it."""

from dataclasses import replace

from stackc.diagnostics import Diagnostic, warning
from stackc.job.model import Job
from stackc.model.stack import Stack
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
"""
_COMPILE = 'mpicc -o "$folder/sum" "$folder/sum.c"'
_UNTESTED = 'echo "$(uname -n): started, but no all-reduce was run, so the fabric is untested"'
_TORCH_BACKENDS = {"nvidia": ("cuda", "nccl"), "intel": ("xpu", "xccl")}


def as_smoke_test(job: Job) -> tuple[Job, list[Diagnostic]]:
    env, found = job.env, []
    if job.gpu_vendor == "nvidia":
        env = (*(s for s in env if s.name != "NCCL_DEBUG"), Setting("NCCL_DEBUG", ("INFO",)))
    least = str(min(job.ranks, 2))
    command = _all_reduce(job, least)
    if not command:
        message = (
            f"`{job.name}` is not known to hold a program for an all-reduce: unless its mpicc "
            "works, the job only starts the ranks and checks the nodes"
        )
        fix = "add `nccl_tests` and an MPI, or `torch`, or an MPI and `pip: [mpi4py]`"
        found.append(warning("job-smoke", message, job.stack.base.location, help=fix))
        attempt = f'if {_COMPILE} 2>/dev/null; then "$folder/sum"; else\n    {_UNTESTED}\nfi\n'
        command = ("/bin/sh", "-c", _C.replace("LEAST", least) + attempt)
    return replace(job, name=f"{job.name}-smoke", command=command, env=env), found


def _all_reduce(job: Job, least: str) -> tuple[str, ...] | None:
    # An MPI from `packages` comes after nccl-tests were built, and may lack its compiler.
    mpi = job.image.find(job.mpi or "")
    has_own_mpi = mpi is not None and mpi.route != "system"
    if job.gpu_vendor == "nvidia" and job.holds("nccl_tests") and has_own_mpi:
        return ("all_reduce_perf", "-b", "8", "-e", "1G", "-f", "2", "-g", "1", "-c", "1")
    torch = job.image.find("torch")
    if torch and torch.details.get("variant") != "cpu" and job.gpu_vendor in _TORCH_BACKENDS:
        device, backend = _TORCH_BACKENDS[job.gpu_vendor]
        return ("python3", "-c", _TORCH.format(device=device, backend=backend))
    if job.mpi and any(wanted.project == "mpi4py" for wanted in job.image.pip):
        return ("python3", "-c", _MPI4PY.replace("LEAST", least))
    if has_own_mpi and _has_compiler(job.stack):
        return ("/bin/sh", "-c", f'{_C.replace("LEAST", least)}{_COMPILE} && "$folder/sum"\n')
    return None


def _has_compiler(stack: Stack) -> bool:
    """A second stage has none, unless it starts from the same toolkit."""
    return stack.stages == 1 or (stack.base.nvcc and stack.base.runtime_image == stack.base.image)
