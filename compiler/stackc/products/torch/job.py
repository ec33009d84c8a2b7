"""torchrun, and an all-reduce and a kernel in torch."""

import re
from collections.abc import Iterator
from itertools import takewhile

from stackc.diagnostics import Diagnostic, error, warning
from stackc.emit.job.collectives import read_report
from stackc.products.python.job import as_program, check_installed
from stackc.sdk.job import Cache, Collective, Job, Launcher

_TORCH = """\
import os, time, torch, torch.distributed as dist
{choose_device}
dist.init_process_group("{backend}")
rank, size = dist.get_rank(), dist.get_world_size()
ones = torch.ones(1 << {bits}, device=device)
dist.all_reduce(ones)
is_right = ones.eq(size).all().item()
print("all-reduce %s: rank %d of %d" % ("ok" if is_right else "FAILED", rank, size), flush=True)
dist.all_reduce(ones.zero_())
ones[0].item()  # It waits for the GPU.
start = time.perf_counter()
for _ in range(20):
    dist.all_reduce(ones)
ones[0].item()
if rank == 0:
    on_bus = 20 * 4 * len(ones) * 2 * (size - 1) // size
    print("sent %d bytes in %f s" % (on_bus, time.perf_counter() - start))
dist.destroy_process_group()
raise SystemExit(not is_right)
"""
_KERNEL = """\
import torch
torch.{0}.init()
for number in range(torch.{0}.device_count()):
    ones = torch.ones(256, 256, device=torch.device("{0}", number))
    assert (ones @ ones).eq(256).all().item(), "the product of two matrices is wrong"
    print("kernel ok: GPU", number, flush=True)
"""

_GPU = """\
device = torch.device("{0}", int(os.environ["LOCAL_RANK"]))
torch.{0}.set_device(device)"""
_MODE = re.compile(r"--(config.file|cpu|multi.gpu|use.(deepspeed|fsdp|megatron.lm))(=.*)?")

# torch's names of the device and of the backend.
_BACKENDS = {"cuda": ("cuda", "nccl"), "rocm": ("cuda", "nccl"), "xpu": ("xpu", "xccl")}
USE_MPI = "write `launcher: mpi`, under which torch and DeepSpeed find their ranks too"

# Its own, and those of the libraries of kernels that come with it or are built on it. The sources:
# triton/knobs.py of Triton 3.9, torch's _inductor/runtime/cache_dir_utils.py and
# utils/cpp_extension.py, flashinfer/jit/env.py of FlashInfer 0.7.8, and DeepGEMM's JIT compiler.
# vLLM and SGLang put some under a folder of their own; SGLang's srt/environ.py names TileLang's.
CACHES = (
    # DeepSpeed keeps its tuning there too.
    Cache("TRITON_CACHE_DIR", unless=("TRITON_HOME", "SGLANG_CACHE_DIR")),
    Cache("TORCHINDUCTOR_CACHE_DIR", unless=("SGLANG_CACHE_DIR",)),
    # DeepSpeed's ops. torch waits without end for a lock file that it finds there.
    Cache("TORCH_EXTENSIONS_DIR", is_per_job=True),
    Cache("FLASHINFER_WORKSPACE_BASE", unless=("SGLANG_CACHE_DIR",)),
    Cache("TILELANG_CACHE_DIR", unless=("SGLANG_CACHE_DIR",)),
    Cache("DG_JIT_CACHE_DIR", unless=("VLLM_CACHE_ROOT",)),
)


def _for_torchrun(command: tuple[str, ...]) -> tuple[str, ...]:
    """It fills in $local_rank, and turns $$ into $."""
    program, *rest = as_program(command)
    return (program, *(argument.replace("$", "$$") for argument in rest))


class Torchrun(Launcher):
    name = program = "torchrun"
    spellings = ("torchrun", "-m torch.distributed.run", "-m torch.distributed.launch")
    starts_ranks = True

    def arguments(self, job: Job) -> tuple[str, ...]:
        if job.settings.invocation:
            return (*job.flags(self.name), *job.arguments)
        # Without `--`, argparse trips over an argument that abbreviates two of torchrun's own.
        return (*job.flags(self.name), "--no_python", "--", *_for_torchrun(job.command))

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        count, torchrun = job.ranks_per_node, self.invocation(job)
        return [
            f'exec {torchrun} --nnodes="$NNODES" --nproc_per_node={count} --node_rank="{rank}" \\',
            '    --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"',
        ]

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        words = self.arguments(job)
        own = takewhile(lambda word: word not in ("--", "-m") and not word.endswith(".py"), words)
        if job.nodes > 1 and "--standalone" in own:
            message = (
                f"`--standalone` replaces the rendezvous, so the {job.nodes} nodes would not meet"
            )
            yield warning("job-launcher", message, job.settings.at("command"), help="remove it")
        fix = "add `torch: auto` to `components`"
        is_chosen = job.settings.launcher != self.name
        yield from check_installed(job, "torch", fix + ", or give --ranks-per-node 1" * is_chosen)
        if job.is_older("torch", "1.10"):
            message = "torchrun came with torch 1.10"
            yield error("job-launcher", message, job.location("torch"), help=USE_MPI)


class Accelerate(Launcher):
    name = "accelerate"
    program = "accelerate launch"
    spellings = ("accelerate launch", "accelerate-launch", "-m accelerate.commands.launch")
    starts_ranks = True

    def arguments(self, job: Job) -> tuple[str, ...]:
        words = job.arguments
        if not job.settings.invocation:
            words = ("--no_python", *(_for_torchrun if job.ranks > 1 else as_program)(words))
        words = (*job.flags(self.name), *words)
        # With no word of how to run, and fewer than two GPUs in sight, it starts one process.
        own = takewhile(lambda word: not word.endswith(".py"), words)
        is_open = job.ranks > 1 and job.gpus_per_node < 2 and not any(map(_MODE.fullmatch, own))
        return ("--multi_gpu", *words) if is_open else words

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        return [
            f'exec {self.invocation(job)} --num_machines="$NNODES" --machine_rank="{rank}" \\',
            '    --num_processes="$WORLD_SIZE" --main_process_ip="$MASTER_ADDR" \\',
            '    --main_process_port="$MASTER_PORT" --deepspeed_multinode_launcher=standard "$@"',
        ]

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        yield from check_installed(job, self.name, "add `accelerate` to `pip`")


def _gpu_names(job: Job) -> tuple[str, str] | None:
    torch = job.image.find("torch")
    has_gpus = job.platform and torch and torch.details.get("variant") != "cpu"
    return _BACKENDS.get(job.platform.name) if job.platform and has_gpus else None


def collectives(job: Job) -> Iterator[Collective]:
    if names := _gpu_names(job):
        program = _TORCH.format(choose_device=_GPU.format(names[0]), backend=names[1], bits=26)
        yield Collective("torch", "gpu", ("python3", "-c", program), read_report)
    elif not (job.platform or (job.mpi and job.starts_mpi)):
        program = _TORCH.format(choose_device='device = "cpu"', backend="gloo", bits=22)
        yield Collective("torch's Gloo", "tcp", ("python3", "-c", program), read_report)


def kernel_command(job: Job) -> tuple[str, ...] | None:
    return ("python3", "-c", _KERNEL.format(names[0])) if (names := _gpu_names(job)) else None
