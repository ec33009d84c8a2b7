"""Whether the image can be started in the way that the scheduler and the launcher start it."""

import posixpath
import re
from collections.abc import Iterator

from stackc.config.launchers import find_launcher, launcher_named, simple_commands
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.emit.job.checks import check_fabric_support
from stackc.emit.job.slurm import has_own_plugin_flag
from stackc.model.steps import Script
from stackc.sdk.job import Job
from stackc.sdk.roles import DEFAULT_MPI
from stackc.sdk.rule import not_judged

_CODE = "job-launcher"
_MPI_LAUNCHERS = ("mpirun", "mpiexec", "srun", "horovodrun")


def check_fit(job: Job, scheduler: str, starter: str) -> Iterator[Diagnostic]:
    yield from check_fabric_support(job)
    yield from _check_program(job)
    yield from _check_second_launcher(job, starter)
    yield from _check_cores(job, scheduler)
    if scheduler == "slurm":
        yield from _check_ranks_meet(job)
    if job.settings.invocation and not job.arguments and not job.launcher.has_own_workers:
        message = f"`{job.launcher.name}` has nothing to run"
        yield error(_CODE, message, job.settings.at("command"), help="name the script")
    yield from job.launcher.check(job, scheduler)
    if job.mpi and not job.launcher.starts_ranks:
        yield from job.mpi.check(job, scheduler)
    if not job.stack.has_selfcheck and job.settings.verify != "skip":
        message = "the job runs no self-check, since `selfcheck: false` leaves it out of the image"
        fix = "run `stackc verify` on a node instead, and write `job: {verify: skip}`"
        is_asked = job.settings.verify == "strict"
        yield (warning if is_asked else note)("not-checked", message, help=fix)
    host = job.stack.host
    is_stated = job.settings.gpus_per_node or (host and host.gpus_per_node is not None)
    if job.platform and not job.stack.platform:
        message = (
            f"nothing tells the maker of the job's GPUs, so it is written for {job.platform.title}"
        )
        yield note("job-resources", message, help="state `gpus` in the host profile")
    elif job.platform and not job.platform.kubernetes_resource:
        message = "stackc does not know how a container gets the host's GPUs"
        fix = "give that in `job.flags`, or name their resource in `job.kubernetes.gpu_resource`"
        yield not_judged(message, job.machine.at("gpus"), help=fix)
    if job.gpus_per_node and not is_stated:
        message = "the job takes one GPU on each node, since it is not known how many there are"
        fix = "state `gpus_per_node` in the host profile, or give --gpus-per-node"
        yield note("job-resources", message, help=fix)


def lacks(job: Job, name: str, *mentions: str) -> bool:
    """Whether nothing in the spec or in what is known of the base brings this."""
    texts = [wanted.text for wanted in job.image.pip]
    for contents in (stack.contents for stack in job.stack.chain):
        texts += contents.packages
        texts += [s.action.text for s in contents.all_steps if isinstance(s.action, Script)]
    return not job.holds(name) and not any(m in text for m in mentions for text in texts)


def missing_program(job: Job, who: str, program: str, fix: str) -> Diagnostic:
    """Never an error: the base or a script may hold what stackc cannot see."""
    message = f"{who} {program}, which the image is not known to hold"
    return warning(_CODE, message, job.stack.base.location, help=fix)


def _check_program(job: Job) -> Iterator[Diagnostic]:
    """What would end in "not found", after the wait in the queue."""
    first = job.command[0]
    if re.match(r"\w+=", first):
        fix = "put variables in `job.env`, or write `env` before them"
    elif re.match(r"[^/\s]+\s", first):
        fix = "give each argument as a word of its own, or write `sh -c '...'`"
    elif not job.launcher.starts_ranks and first.endswith(".py") and "/" not in first:
        fix = "unless it is there, write `python3` before it"
    else:
        return
    message = f"the job will look for a program named {first[:60]!r} in the image's PATH"
    yield warning(_CODE, message, job.settings.at("command"), help=fix)


def _check_second_launcher(job: Job, starter: str) -> Iterator[Diagnostic]:
    """Report a launcher that the job starts once for each rank."""
    if job.ranks == 1 or job.settings.invocation:
        return
    for words in simple_commands(job.command):
        if found := find_launcher(words):
            program, fix = found[0], f"start the command with `{' '.join(found[1])}`"
            if launcher_named(program).has_own_workers:
                fix = "remove the launcher, or give `--ranks-per-node 1`"
            if job.tasks_per_node == 1:
                continue  # Once on each node is right, and the script may tell it the rest.
        elif (program := posixpath.basename(words[0])) in _MPI_LAUNCHERS:
            fix = f"give only the program; flags for {starter} go in `job.flags.{starter}`"
        else:
            continue
        message = f"the job starts the ranks itself, so `{program}` would run {job.ranks} times"
        yield warning(_CODE, message, job.settings.at("command"), help=fix)


def _check_ranks_meet(job: Job) -> Iterator[Diagnostic]:
    """Without srun's plugin for its MPI, each rank takes itself for the whole job."""
    is_told = job.settings.srun_mpi or has_own_plugin_flag(job)
    if job.ranks > 1 and not (job.launcher.starts_ranks or is_told or job.runs_python or job.mpi):
        message = (
            f"the image is not known to hold an MPI, so unless the program reads RANK or srun's "
            f"default suits its MPI, {job.ranks} single copies of it run"
        )
        fix = f"name the base's MPI, as in `{DEFAULT_MPI}: base`"
        fix += ", or state `srun_mpi` in the host's `job`"
        yield warning(_CODE, message, job.stack.base.location, help=fix)


def _check_cores(job: Job, scheduler: str) -> Iterator[Diagnostic]:
    host, settings = job.stack.host, job.settings
    is_stated = settings.cpus_per_rank or (host and host.cores_per_node)
    is_one_task = job.launcher.starts_ranks and job.cpus_per_rank
    if scheduler != "kubernetes" and not is_stated and (is_one_task or not job.gpus_per_node):
        message = "each rank gets one core, since it is not known how many a node has"
        fix = "state `cores_per_node` in the host profile, or `job.cpus_per_rank`"
        yield note("job-resources", message, help=fix)
