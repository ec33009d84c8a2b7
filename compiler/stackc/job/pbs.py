"""A PBS batch script, in which the host's mpiexec starts Apptainer."""

from stackc.job import batch, container, quoting
from stackc.job.model import Job, mebibytes


def host_mpi(job: Job) -> str:
    """The family of the host's mpiexec, which must be that of the image's MPI."""
    host = job.stack.host
    if job.mpi and (job.mpi in job.stack.components or job.mpi not in job.stack.base.provides):
        return job.mpi
    return "openmpi" if host and host.version("openmpi") else "mpich"


def write_pbs(job: Job) -> str:
    lines = batch.opening(job, "qsub", (f"#PBS {flag}" for flag in _directives(job)))
    lines.append('cd "$PBS_O_WORKDIR"')
    # The file names a node once for each of its `mpiprocs`.
    list_nodes = "awk '!seen[$0]++' \"$PBS_NODEFILE\""
    lines += batch.rendezvous(job, list_nodes, "${PBS_JOBID%%[!0-9]*}") or [
        f"NNODES=$({list_nodes} | wc -l)"
    ]
    lines += batch.apptainer(job)
    family = host_mpi(job)
    passed = ["--envall"]
    if family == "openmpi":
        passed = [
            word for name in ("PATH", *container.rendezvous_names(job)) for word in ("-x", name)
        ]
    lines.append(f"mpiexec=({quoting.join(['mpiexec', *passed, *job.flags('mpiexec')])})")

    def start(per_node: int) -> str:
        total = '"$NNODES"' if per_node == 1 else f'"$((NNODES * {per_node}))"'
        placing = f"-N {per_node}" if family == "openmpi" else f"-ppn {per_node}"
        return f'"${{mpiexec[@]}}" -n {total} {placing} "${{container[@]}}"'

    lines += batch.steps(job, "apptainer", family, start(1), start(job.tasks_per_node))
    return "\n".join(lines) + "\n"


def _directives(job: Job) -> list[str]:
    settings = job.settings
    chunk = [
        f"select={job.nodes}",
        job.cpus_per_node and f"ncpus={job.cpus_per_node}",
        # Open MPI counts its slots from this.
        host_mpi(job) == "openmpi" and f"mpiprocs={job.tasks_per_node}",
        settings["memory"] and f"mem={mebibytes(settings['memory'].text)}mb",
        settings["select"].text,
    ]
    own = job.flags("qsub")
    flags = [
        f"-N {job.name}",
        settings["account"] and f"-A {settings['account'].text}",
        settings["queue"] and f"-q {settings['queue'].text}",
        "-l " + ":".join(str(part) for part in chunk if part),
        not any("place=" in flag for flag in own) and "-l place=scatter",
        job.seconds and f"-l walltime={batch.clock(job.seconds)}",
        "-j oe",
    ]
    return [*(str(flag) for flag in flags if flag), *own]
