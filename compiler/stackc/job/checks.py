"""What can be said of a job before its scheduler is known."""

from stackc.diagnostics import Diagnostic, InputError, error
from stackc.job.batch_size import check_batch_size
from stackc.job.binds import check_binds
from stackc.job.fabric import check_tcp_settings
from stackc.job.model import Job
from stackc.job.settings import read_job
from stackc.load.targets import Target
from stackc.model.host import the_host
from stackc.model.stack import Stack


def check_job(stack: Stack, target: Target) -> list[Diagnostic]:
    """Nothing, unless the spec or the host has a `job`."""
    has_own = bool(target.spec.document["job"])
    if not has_own and not (stack.host and stack.host.document["job"]):
        return []
    try:
        job = read_job(stack, target)
    except InputError as problem:
        return list(problem.diagnostics)
    found = list(check_binds(job))
    if has_own:
        found += [*_check_gpus(job), *check_tcp_settings(job)]
        found += check_batch_size(job, target.spec.path.parent)
    return found


def _check_gpus(job: Job) -> list[Diagnostic]:
    host = job.stack.host
    if not host or host.gpus_per_node is None or job.gpus_per_node <= host.gpus_per_node:
        return []
    message = (
        f"the job asks for {job.gpus_per_node} GPUs on each node, "
        f"but {the_host(host)} has {host.gpus_per_node}"
    )
    at = job.settings["gpus_per_node"].location, host.location("gpus_per_node")
    return [error("job-resources", message, *at, help="ask for fewer, on more nodes")]
