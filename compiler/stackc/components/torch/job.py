"""torchrun, and an all-reduce in torch."""

from collections.abc import Iterator
from itertools import takewhile

from stackc.diagnostics import Diagnostic, error, warning
from stackc.job.fit import lacks, missing_program
from stackc.job.model import Job, Launcher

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

# torch's names of the device and of the backend.
_BACKENDS = {"cuda": ("cuda", "nccl"), "rocm": ("cuda", "nccl"), "xpu": ("xpu", "xccl")}
USE_MPI = "write `launcher: mpi`, under which torch and DeepSpeed find their ranks too"


def as_program(command: tuple[str, ...]) -> tuple[str, ...]:
    return ("python3", "-u", *command) if command[0].endswith(".py") else command


class Torchrun(Launcher):
    name = "torchrun"
    starts_ranks = True

    def arguments(self, job: Job) -> tuple[str, ...]:
        if job.command[0].rpartition("/")[2] == self.name:
            return (*job.flags(self.name), *job.command[1:])
        program, *rest = as_program(job.command)
        # Without `--`, argparse trips over an argument that abbreviates two of torchrun's own.
        # torchrun fills in $local_rank, and turns $$ into $.
        arguments = (argument.replace("$", "$$") for argument in rest)
        return (*job.flags(self.name), "--no_python", "--", program, *arguments)

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        count = job.ranks_per_node
        return [
            f'exec torchrun --nnodes="$NNODES" --nproc_per_node={count} --node_rank="{rank}" \\',
            '    --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"',
        ]

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        own = takewhile(
            lambda w: w not in ("--", "-m") and not w.endswith(".py"), self.arguments(job)
        )
        if job.nodes > 1 and "--standalone" in own:
            message = (
                f"`--standalone` replaces the rendezvous, so the {job.nodes} nodes would not meet"
            )
            yield warning("job-launcher", message, job.settings.at("command"), help="remove it")
        if lacks(job, "torch", "torch") and not job.holds("conda"):
            yield missing_program(
                job, "the job runs", self.name, "add `torch: auto` to `components`"
            )
        if job.is_older("torch", "1.10"):
            message = "torchrun came with torch 1.10"
            yield error("job-launcher", message, job.location("torch"), help=USE_MPI)


LAUNCHER = Torchrun()


def smoke_command(job: Job) -> tuple[str, ...] | None:
    torch, device = job.image.find("torch"), job.platform.name if job.platform else ""
    if not torch or torch.details.get("variant") == "cpu" or device not in _BACKENDS:
        return None
    device, backend = _BACKENDS[device]
    return ("python3", "-c", _TORCH.format(device=device, backend=backend))
