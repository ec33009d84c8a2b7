"""Whether the image can be started in the way that the scheduler and the launcher start it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.job import container, pbs, slurm
from stackc.job.fabric import check_fabric_support, is_guarded
from stackc.job.kubernetes import EFA_RESOURCE
from stackc.job.model import Job
from stackc.model.host import ABSENT, the_host
from stackc.model.steps import Script
from stackc.model.value import Reference, parse_value

_CODE = "job-launcher"
_USE_MPI = "write `launcher: mpi`, under which torch and DeepSpeed find their ranks too"
_MPI_LAUNCHERS = ("mpirun", "mpiexec", "srun", "horovodrun")
_TORCH_LAUNCHERS = ("torch.distributed.run", "torch.distributed.launch")
# DeepSpeed's pdsh launcher pastes text into a remote shell's command line, unquoted.
_SURVIVES_PDSH = re.compile(r"[\w@+=:,./^-]+")


def check_fit(job: Job, scheduler: str) -> Iterator[Diagnostic]:
    yield from check_fabric_support(job)
    yield from _check_program(job)
    yield from _check_second_launcher(job, scheduler)
    yield from _check_launcher(job, scheduler)
    yield from {"slurm": _check_slurm, "pbs": _check_pbs, "kubernetes": _check_pods}[scheduler](job)
    host = job.stack.host
    is_stated = job.settings["gpus_per_node"] or (host and host.gpus_per_node is not None)
    if job.gpus_per_node and not is_stated:
        message = "the job takes one GPU on each node, since it is not known how many there are"
        fix = "state `gpus_per_node` in the host profile, or give --gpus-per-node"
        yield note("job-resources", message, help=fix)


def _lacks(job: Job, name: str, *mentions: str) -> bool:
    """Whether nothing in the spec or in what is known of the base brings this."""
    contents = job.stack.contents
    texts = [*contents.packages, *(wanted.text for wanted in job.image.pip)]
    texts += [s.action.text for s in contents.all_steps if isinstance(s.action, Script)]
    return not job.holds(name) and not any(m in text for m in mentions for text in texts)


def _missing(job: Job, who: str, program: str, fix: str) -> Diagnostic:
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
    elif job.launcher == "mpi" and first.endswith(".py") and "/" not in first:
        fix = "unless it is there, write `python3` before it"
    else:
        return
    message = f"the job will look for a program named {first[:60]!r} in the image's PATH"
    yield warning(_CODE, message, job.settings["command"].location, help=fix)


def _check_second_launcher(job: Job, scheduler: str) -> Iterator[Diagnostic]:
    program, *rest = job.command
    program = program.rpartition("/")[2]
    if program.startswith("python") and rest[:1] == ["-m"] and rest[1:]:
        program = rest[1]
    if job.ranks == 1 or program not in (*_MPI_LAUNCHERS, *_TORCH_LAUNCHERS):
        return
    starter = {"slurm": "srun", "pbs": "mpiexec", "kubernetes": "mpirun"}[scheduler]
    fix = f"give only the program; flags for {starter} go in `job.flags.{starter}`"
    if program in _TORCH_LAUNCHERS:
        fix = "give only the program, or start the command with `torchrun`"
    message = f"the job starts the ranks itself, so `{program}` would run {job.ranks} times"
    yield warning(_CODE, message, job.settings["command"].location, help=fix)


def _check_launcher(job: Job, scheduler: str) -> Iterator[Diagnostic]:
    if job.launcher == "mpi":
        return
    yield from _check_own_arguments(job)
    package = "torch" if job.launcher == "torchrun" else "deepspeed"
    if _lacks(job, package, package) and not job.holds("conda"):
        yield _missing(job, "the job runs", job.launcher, f"add `{package}: auto` to `components`")
    if job.launcher == "torchrun" and job.is_older("torch", "1.10"):
        yield error(_CODE, "torchrun came with torch 1.10", job.location("torch"), help=_USE_MPI)
    if package == "deepspeed" and scheduler != "kubernetes" and job.is_older(package, "0.14.5"):
        message = "before 0.14.5 DeepSpeed's launcher needs ssh, which leads out of the container"
        yield error(_CODE, message, job.location(package), help=_USE_MPI)


def _check_own_arguments(job: Job) -> Iterator[Diagnostic]:
    arguments, at = container.own_launcher_arguments(job), job.settings["command"].location
    if len(job.command) == 1 and job.command[0].rpartition("/")[2] == job.launcher:
        yield error(_CODE, f"`{job.launcher}` has nothing to run", at, help="name the script")
    own = takewhile(lambda word: word not in ("--", "-m") and not word.endswith(".py"), arguments)
    if job.launcher == "torchrun" and job.nodes > 1 and "--standalone" in own:
        message = f"`--standalone` replaces the rendezvous, so the {job.nodes} nodes would not meet"
        yield warning(_CODE, message, at, help="remove it")


def _check_slurm(job: Job) -> Iterator[Diagnostic]:
    host = job.stack.host
    names_plugin = job.settings["srun_mpi"] or slurm.has_own_plugin_flag(job)
    needs_pmix = job.launcher == "mpi" and job.mpi == "openmpi" and not names_plugin
    if needs_pmix and host and slurm.lacks_pmix(job):
        message = f"srun starts Open MPI through PMIx, which {the_host(host)} lacks"
        fix = "use `mpich`, or `launcher: torchrun`; or name another plugin in `job.srun_mpi`"
        # torch finds its ranks without MPI.
        report = warning if job.may_use_torch else error
        yield report(_CODE, message, job.location("openmpi"), host.location("pmix"), help=fix)


def _check_pbs(job: Job) -> Iterator[Diagnostic]:
    """Where both versions are known, the rule `mpi-host` compares them."""
    if job.launcher != "mpi" or job.mpi != "openmpi" or pbs.host_mpi(job) != "openmpi":
        return
    host, ours, at = job.stack.host, job.version("openmpi"), job.location("openmpi")
    theirs = host.versions.get("openmpi") if host else None
    if host and theirs == ABSENT:
        message = f"the host's mpiexec starts the ranks, and {the_host(host)} has no Open MPI"
        yield error(_CODE, message, at, host.location("openmpi"), help="use `mpich`")
    elif not (host and ours and theirs):
        message = "the host's mpiexec must be the image's Open MPI, which could not be checked"
        yield note(_CODE, message, at, help="state `openmpi` in the host profile")


def _check_pods(job: Job) -> Iterator[Diagnostic]:
    stack = job.stack
    sshd = stack.components.get("sshd")
    if sshd and not sshd.options.get("server", True):
        message = "an MPIJob's workers run sshd, and the component installs only the client"
        yield warning(_CODE, message, sshd.location, help="remove `server: false`")
    elif _lacks(job, "sshd", "openssh-server"):
        yield _missing(job, "an MPIJob's workers run", "sshd", "add `sshd: auto` to `components`")
    if job.launcher == "deepspeed":
        yield from _check_pdsh(job)
    elif not job.mpi and _lacks(job, "openmpi", "openmpi", "mpich"):
        yield _missing(
            job, "an MPIJob's launcher runs", "mpirun", "add `openmpi: auto` to `components`"
        )
    if not stack.image.registry and "/" not in stack.image.repository:
        message = f"the cluster will look for {stack.image} on Docker Hub"
        yield note("job-resources", message, help="name the pushed image in the spec's `image`")
    for mount in job.mounts:
        if any(isinstance(part, Reference) for part in parse_value(mount.source + mount.target)):
            message = "no shell reads an MPIJob, so its mounts cannot refer to variables"
            yield error("job-bind", message, mount.location, help="write the path out")
    if any(re.search("[\ud800-\udfff]", argument) for argument in job.command):
        message = "an MPIJob cannot hold an argument that is not UTF-8"
        yield error(_CODE, message, help="re-encode it")
    yield from _check_devices(job)


def _check_devices(job: Job) -> Iterator[Diagnostic]:
    options = job.settings["kubernetes"]
    named = options["resources"].entries
    if job.fabric == "efa" and not job.efa_devices and EFA_RESOURCE not in named:
        message = "each worker gets one EFA device, since it is not known how many a node has"
        fix = f"state the host's `instance_type`, or {EFA_RESOURCE} in `job.kubernetes.resources`"
        yield warning("job-resources", message, help=fix)
    has_device = options["rdma_resource"] or any("/" in name for name in named)
    if job.fabric == "infiniband" and is_guarded(job) and not has_device:
        message = "the workers ask for no RDMA device, so the job will fail rather than use TCP"
        fix = "name the cluster's in the host's `job.kubernetes.rdma_resource`"
        yield warning("tcp-fallback", message, help=fix)


def _check_pdsh(job: Job) -> Iterator[Diagnostic]:
    if _lacks(job, "pdsh", "pdsh"):
        yield _missing(job, "DeepSpeed's launcher runs", "pdsh", "add `pdsh` to `packages`")
    at = job.settings["command"].location
    texts = [(argument, at) for argument in job.command]
    # From 0.15.4 on, values at least stand in double quotes.
    spaces = " " if job.is_older("deepspeed", "0.15.4") else "_"
    for setting in (*job.stack.contents.env, *container.variables(job)):
        if setting.literal:
            texts.append((setting.literal.replace(" ", spaces), setting.location or at))
    for text, place in texts:
        if not _SURVIVES_PDSH.fullmatch(text):
            message = f"DeepSpeed's launcher would hand `{text[:60]}` to a shell, unquoted"
            yield error(_CODE, message, place, help=_USE_MPI)
