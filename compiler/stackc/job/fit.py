"""Whether the image can be started in the way that the scheduler and the launcher start it."""

import posixpath
import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.job.fabric import check_fabric_support
from stackc.job.model import Job
from stackc.model.steps import Script
from stackc.model.value import Reference, parse_value
from stackc.rules.case import not_judged

_CODE = "job-launcher"


def check_fit(job: Job, scheduler: str, starter: str) -> Iterator[Diagnostic]:
    yield from check_fabric_support(job)
    yield from _check_program(job)
    yield from _check_second_launcher(job, starter)
    if job.launcher.starts_ranks and [posixpath.basename(w) for w in job.command] == [
        job.launcher.name
    ]:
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
    program, *rest = job.command
    program = program.rpartition("/")[2]
    if program.startswith("python") and rest[:1] == ["-m"] and rest[1:]:
        program = rest[1]
    listed = job.stack.catalog.of_all_components("launcher_modules")
    modules = {m: owner for owner, own in listed.items() for m in own}
    if job.ranks == 1 or program not in ("mpirun", "mpiexec", "srun", "horovodrun", *modules):
        return
    fix = f"give only the program; flags for {starter} go in `job.flags.{starter}`"
    if program in modules:
        own = job.stack.catalog.component(modules[program])["launcher"]
        fix = f"give only the program, or start the command with `{own}`"
    message = f"the job starts the ranks itself, so `{program}` would run {job.ranks} times"
    yield warning(_CODE, message, job.settings.at("command"), help=fix)


def check_pods(job: Job) -> Iterator[Diagnostic]:
    stack = job.stack
    sshd = stack.find("ssh-server")
    if sshd and not sshd.options.get("server", True):
        message = "an MPIJob's workers run sshd, and the component installs only the client"
        yield warning(_CODE, message, sshd.location, help="remove `server: false`")
    elif lacks(job, "ssh-server", "openssh-server"):
        yield missing_program(
            job, "an MPIJob's workers run", "sshd", "add `sshd: auto` to `components`"
        )
    mpis, default = stack.catalog.providers("mpi"), stack.catalog.role("mpi")["default"]
    if job.launcher.uses_mpirun and lacks(job, "mpi", *mpis):
        yield missing_program(
            job, "an MPIJob's launcher runs", "mpirun", f"add `{default}: auto` to `components`"
        )
    if not stack.image.registry and "/" not in stack.image.repository:
        message = f"the cluster will look for {stack.image} on Docker Hub"
        yield note("job-resources", message, help="name the pushed image in the spec's `image`")
    for mount in job.settings.mounts:
        if any(isinstance(part, Reference) for part in parse_value(mount.source + mount.target)):
            message = "no shell reads an MPIJob, so its mounts cannot refer to variables"
            yield error("job-bind", message, mount.location, help="write the path out")
    if any(re.search("[\ud800-\udfff]", argument) for argument in job.command):
        message = "an MPIJob cannot hold an argument that is not UTF-8"
        yield error(_CODE, message, help="re-encode it")
    yield from job.fabric.check_pods(job) if job.fabric else ()
