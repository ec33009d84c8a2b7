"""Whether the pods can start the image."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.emit.job.fit import lacks, missing_program
from stackc.emit.job.kubernetes.indexed import beyond_a_patch
from stackc.emit.job.kubernetes.leaderworkerset import check_server
from stackc.emit.job.kubernetes.mpijob import ssh_of
from stackc.model.value import Reference, parse_value
from stackc.sdk.job import Job
from stackc.sdk.roles import DEFAULT_MPI

_LABEL = re.compile(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?")


def check_pods(job: Job) -> Iterator[Diagnostic]:
    stack, settings = job.stack, job.settings
    yield from _check_ssh(job) if job.starts_mpi else _check_without_mpi(job)
    if not stack.image.registry and "/" not in stack.image.repository:
        message = f"the cluster will look for {stack.image} on Docker Hub"
        yield note("job-resources", message, help="name the pushed image in the spec's `image`")
    if settings.queue and not _LABEL.fullmatch(settings.queue):
        message = f"`{settings.queue}` cannot be the name of one of Kueue's queues"
        fix = "write up to 63 lower-case letters, digits, `-` and `.`"
        yield error("job-resources", message, settings.at("queue"), help=fix)
    for mount in settings.mounts:
        if any(isinstance(part, Reference) for part in parse_value(mount.source + mount.target)):
            message = "no shell reads a manifest, so its mounts cannot refer to variables"
            yield error("job-bind", message, mount.location, help="write the path out")
    if any(re.search("[\ud800-\udfff]", argument) for argument in job.command):
        message = "a manifest cannot hold an argument that is not UTF-8"
        yield error("job-launcher", message, help="re-encode it")
    yield from _check_runtime(job) if job.kind == "trainjob" else ()
    yield from check_server(job) if job.keeps_running else ()
    yield from _check_locked_memory(job)
    yield from job.fabric.check_pods(job) if job.fabric else ()


def _check_ssh(job: Job) -> Iterator[Diagnostic]:
    catalog, sshd = job.stack.catalog, job.stack.find("ssh-server")
    other = ", or use `--kind trainjob`, `pytorchjob` or `jobset`" * job.runs_python
    if sshd and not sshd.options.get("server", True):
        message = "an MPIJob's workers run sshd, and the component installs only the client"
        yield warning("job-launcher", message, sshd.location, help="remove `server: false`")
    elif lacks(job, "ssh-server", "openssh-server"):
        fix = f"add `sshd: auto` to `components`{other}"
        yield missing_program(job, "an MPIJob's workers run", "sshd", fix)
    if job.launcher.uses_mpirun and lacks(job, "mpi", *catalog.providers("mpi")):
        fix = f"add `{DEFAULT_MPI}: auto` to `components`{other}"
        yield missing_program(job, "an MPIJob's launcher runs", "mpirun", fix)
    if job.settings.kubernetes.host_network and ssh_of(job).get("port", 22) == 22:
        message = "on the host's network, the workers' sshd and the node's own both want port 22"
        at = job.settings.document["kubernetes"]["host_network"].location
        yield warning("job-launcher", message, at, help="write `sshd: {port: 2222}`")


def _check_without_mpi(job: Job) -> Iterator[Diagnostic]:
    is_asked = job.settings.document["launcher"].text == "mpi"
    needs_mpi = is_asked or (job.mpi and not job.runs_python)
    if job.ranks > 1 and not job.settings.invocation and needs_mpi:
        message = (
            f"a {job.kind} starts no MPI: its ranks get RANK and MASTER_ADDR, "
            "and to MPI each is a job of its own"
        )
        yield warning("job-launcher", message, help="for an MPI program, use `--kind mpijob`")


def _check_runtime(job: Job) -> Iterator[Diagnostic]:
    """Report what a TrainJob cannot have on the runtime that it names."""
    options = job.settings.document["kubernetes"]
    if not (runtime := options["training_runtime"]):
        return
    if fields := beyond_a_patch(job):
        message = (
            f"a TrainJob cannot set `{fields[0]}` in `{runtime.text}`, "
            "so it brings a runtime of its own"
        )
        yield warning("job-ignored", message, runtime.location, help="remove `training_runtime`")
        return
    message = (
        f"`{runtime.text}` decides on restarts, and `retries` does not; unless it says otherwise, "
        "a failed pod restarts six times and is then deleted with its log"
    )
    fix = "remove `training_runtime`, and the job brings a runtime that follows `retries`"
    report = warning if options["retries"] else note
    yield report("job-ignored", message, (options["retries"] or runtime).location, help=fix)


def _check_locked_memory(job: Job) -> Iterator[Diagnostic]:
    user = ssh_of(job)["uid"] if job.starts_mpi else 0
    names = (stack.contents.user for stack in job.stack.chain)
    if job.guard and (user or any(name not in (None, "root", "0") for name in names)):
        message = (
            "IPC_LOCK does nothing for a user other than root, "
            "so RDMA is bound by the node's limit on locked memory"
        )
        fix = "give the nodes' containerd LimitMEMLOCK=infinity"
        yield note("memlock-limit", message, help=fix)
