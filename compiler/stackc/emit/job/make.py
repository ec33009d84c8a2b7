"""Filling in what a job's settings leave open: its launcher, GPUs, ranks and cores.

What the hardware and the cloud ask of a job goes under the user's own settings.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from stackc.config.launchers import launcher_named
from stackc.diagnostics import Diagnostic, Location, warning
from stackc.emit.job.caches import cache_needs
from stackc.model.job import JobSettings, Word, parse_mount
from stackc.model.stack import Stack
from stackc.model.value import Setting, parse_value
from stackc.sdk.hardware import all_platforms
from stackc.sdk.job import SERVER_KIND, Job, Needs
from stackc.sdk.roles import POD_LAUNCHER

_OWN_CPUS = re.compile(r"cpus|--exclusive|(?:^| )-c\b")


def kind_of(stack: Stack, settings: JobSettings) -> str:
    """Return the kind of a job on Kubernetes, where the command line names none."""
    is_server = make_job(stack, settings).endpoint
    return settings.kubernetes.kind or (SERVER_KIND if is_server else "mpijob")


def make_job(stack: Stack, settings: JobSettings, kind: str = "") -> Job:
    host, platform = stack.host, stack.platform
    gpus = 1 if platform and not (host and host.gpus == ()) else 0
    for stated in (host and host.gpus_per_node, settings.gpus_per_node):
        gpus = stated if isinstance(stated, int) else gpus
    platform = platform or next(p for p in all_platforms().values() if p.is_default)
    job = Job(
        stack=stack,
        name=stack.name,
        settings=settings,
        command=settings.command,
        env=settings.env,
        launcher=launcher_named(settings.launcher),
        nodes=settings.nodes or 1,
        ranks_per_node=settings.ranks_per_node or gpus or 1,
        gpus_per_node=gpus,
        platform=platform if gpus else None,
        fabric=stack.fabric.guard if stack.fabric else None,
        kind=kind,
    )
    cores = host.cores_per_node if host else None
    runs_mpi = job.mpi and job.starts_mpi and not job.launcher.starts_ranks
    if cores and not gpus and not settings.ranks_per_node and runs_mpi:
        job = replace(job, ranks_per_node=max(1, cores // (settings.cpus_per_rank or 1)))
    is_stated = settings.ranks_per_node or job.launcher.starts_ranks
    if (settings.port or job.keeps_running) and not is_stated:
        job = replace(job, ranks_per_node=1)  # Only one process on a node can have the port.
    if not job.starts_mpi and not job.launcher.starts_ranks and job.ranks_per_node > 1:
        job = replace(job, launcher=launcher_named(POD_LAUNCHER))
    return replace(job, cpus_per_rank=settings.cpus_per_rank or _share_of_cores(job, cores))


def _share_of_cores(job: Job, cores: int | None) -> int | None:
    """Return a rank's cores, where the scheduler would give a task one and the job needs more."""
    host, settings = job.stack.host, job.settings
    own = [*job.flags("sbatch"), *job.flags("srun"), *job.flags("qsub"), settings.select]
    all_gpus = host.gpus_per_node if host else None
    takes_node = job.gpus_per_node and (job.gpus_per_node == all_gpus or not settings.gres)
    if job.kind or takes_node or any(map(_OWN_CPUS.search, own)):
        return None
    if cores and not job.gpus_per_node:
        return max(1, cores // job.ranks_per_node)
    if cores and all_gpus:
        return max(1, cores * job.gpus_per_node // all_gpus // job.ranks_per_node)
    return 1 if job.launcher.starts_ranks and job.ranks_per_node > 1 else None


def with_needs(job: Job, scheduler: str, runtime: str) -> tuple[Job, list[Diagnostic]]:
    """Return the job, and what it is known to lack."""
    packages = (job.stack.catalog.package(item.name).known for item in job.image.items)
    products = filter(None, [job.platform, job.stack.fabric, *packages])
    found = [needs for each in products for needs in each.job_needs(job, scheduler, runtime)]
    found += [*_of_instance(job, scheduler), cache_needs(job)]
    at = job.machine.at("instance_type", "nics", "gpus") or job.stack.base.location
    for needs in (each for each in found if isinstance(each, Needs)):
        job = _add(job, needs, at)
    return job, [each for each in found if isinstance(each, Diagnostic)]


def _of_instance(job: Job, scheduler: str) -> Iterator[Needs | Diagnostic]:
    row = job.machine.instance if job.platform else {}
    for key in ("job", "pod" if scheduler == "kubernetes" else "batch"):
        given = dict(row.get(key, {}))
        if (lacks := given.pop("lacks", None)) and not job.settings.kubernetes.sidecars:
            message = f"a job on {row['version']} needs {lacks}, which stackc does not write"
            fix = "add it under the host's `job.kubernetes.sidecars`"
            yield warning("job-resources", message, job.machine.at("instance_type"), help=fix)
        yield Needs(**given)


def _add(job: Job, needs: Needs, at: Location) -> Job:
    settings, held, own = job.settings, job.needs, job.own_variables
    wanted = (Setting(name, parse_value(text), at) for name, text in needs.env.items())
    # A search path adds to what is there.
    env = (each for each in wanted if each.name not in own or each.name in each.references)
    taken = {mount.target for mount in settings.mounts}
    taken |= {volume.path for volume in settings.kubernetes.volumes}
    mounts = (parse_mount(text, at) for text in needs.mounts)
    srun = (*(Word(flag, at) for flag in needs.srun), *settings.flags.get("srun", ()))
    return replace(
        job,
        env=(*env, *job.env),
        settings=replace(
            settings,
            mounts=(*(mount for mount in mounts if mount.target not in taken), *settings.mounts),
            modules=tuple(dict.fromkeys([*settings.modules, *needs.modules])),
            flags={**settings.flags, "srun": srun},
            srun_mpi=settings.srun_mpi or needs.srun_mpi,
        ),
        needs=Needs(
            host_lines=(*held.host_lines, *needs.host_lines),
            container_lines=(*held.container_lines, *needs.container_lines),
            check_lines=(*held.check_lines, *needs.check_lines),
            claims=(*held.claims, *needs.claims),
            manifests=(*held.manifests, *needs.manifests),
            profiles=(*held.profiles, *needs.profiles),
            annotations={**held.annotations, **needs.annotations},
            pod_env={**held.pod_env, **needs.pod_env},
            scratch=(*held.scratch, *needs.scratch),
        ),
    )
