"""The table of schedulers that jobs are written for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from stackc import yaml_text
from stackc.diagnostics import Diagnostic
from stackc.emit.job.kubernetes.checks import check_pods
from stackc.emit.job.kubernetes.indexed import jobset, pytorchjob, trainjob
from stackc.emit.job.kubernetes.leaderworkerset import leaderworkerset, service_name
from stackc.emit.job.kubernetes.mpijob import mpijob
from stackc.emit.job.pbs import write_pbs
from stackc.emit.job.slurm import write_slurm
from stackc.emit.render.common import header
from stackc.sdk.job import Job

KINDS = {kind.__name__: kind for kind in (mpijob, trainjob, pytorchjob, jobset, leaderworkerset)}


def write_manifests(job: Job, runtime: str) -> str:
    usage = ["Start it with kubectl create -f."]
    if job.keeps_running and (endpoint := job.endpoint):
        usage.append(f"Inside the cluster, it listens at {service_name(job)}:{endpoint.port}.")
    comments = header(job.stack, usage)
    documents = map(yaml_text.dump, [*job.needs.manifests, *KINDS[job.kind](job)])
    return "\n".join([*comments, "---\n".join(documents)])


@dataclass(frozen=True)
class Scheduler:
    write: Callable[[Job, str], str]  # given the runtime
    runtimes: tuple[str, ...]  # the default first
    starter: str  # the program that starts the tasks
    check: Callable[[Job], Iterable[Diagnostic]] = lambda job: ()


SCHEDULERS = {
    "slurm": Scheduler(write_slurm, ("apptainer", "enroot"), "srun"),
    "pbs": Scheduler(write_pbs, ("apptainer",), "mpiexec"),
    "kubernetes": Scheduler(write_manifests, ("kubernetes",), "mpirun", check_pods),
}
