"""Settings that have no effect on this job."""

from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.node import Node
from stackc.sdk.job import Job

# These belong to one way of starting, so a spec that serves several clusters rightly has them.
_READ_BY = {
    "modules": ("slurm", "pbs"),
    "address_suffix": ("slurm", "pbs"),
    "srun_mpi": ("slurm",),
    "gres": ("slurm",),
    "edf": ("enroot",),
    "select": ("pbs",),
    "kubernetes": ("kubernetes",),
    "flags.sbatch": ("slurm",),
    "flags.srun": ("slurm",),
    "flags.qsub": ("pbs",),
    "flags.mpiexec": ("pbs",),
    "flags.mpirun": ("mpijob",),
}
# These look as if they held everywhere.
_LOST_ON = {
    "account": ("kubernetes",),
    "time": ("leaderworkerset",),
    "kubernetes.retries": ("leaderworkerset",),
    "kubernetes.clean_pod_policy": ("trainjob", "jobset", "leaderworkerset"),
    "kubernetes.training_runtime": ("mpijob", "pytorchjob", "jobset", "leaderworkerset"),
}


def check_ignored(job: Job, scheduler: str, runtime: str) -> Iterator[Diagnostic]:
    uses = {scheduler, runtime, job.kind, *job.launcher.flags_of(job)}
    document = job.settings.document
    read_by = {f"flags.{name}": (name,) for name in document["flags"].entries} | _READ_BY
    what = f"a {job.kind}" if job.kind else f"this {scheduler} job"
    for key, readers in read_by.items():
        if (node := _find(document, key)) and uses.isdisjoint(readers):
            at = node.key_location or node.location
            yield note("job-ignored", f"{what} does not use `{key}`", at)
    for key, losers in _LOST_ON.items():
        if (node := _find(document, key)) and not uses.isdisjoint(losers):
            yield warning("job-ignored", f"{what} has no place for `{key}`", node.location)
    own = " ".join([job.settings.select, *job.flags("qsub")])
    if scheduler == "pbs" and job.settings.gpus_per_node and "gpu" not in own:
        message = "PBS is not asked for `gpus_per_node`, since each site names its GPUs itself"
        fix = f"state it in the host's `job.select`, as in `ngpus={job.gpus_per_node}`"
        yield warning("job-ignored", message, job.settings.at("gpus_per_node"), help=fix)


def _find(node: Node, key: str) -> Node:
    for name in key.split("."):
        node = node[name]
    return node
