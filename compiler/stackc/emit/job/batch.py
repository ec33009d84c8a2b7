"""What the batch scripts of Slurm and PBS share."""

from collections.abc import Iterable, Sequence

from stackc.emit.job import container, traffic
from stackc.emit.render.common import header
from stackc.model.value import parse_value
from stackc.sdk import quoting
from stackc.sdk.job import Job


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def opening(job: Job, submit: str, directives: Iterable[str]) -> list[str]:
    modules = job.settings.modules
    return [
        # Only a login shell is sure to have `module`.
        "#!/bin/bash -l" if modules else "#!/bin/bash",
        *header(job.stack, [f"Submit it with {submit}.", *_where_it_listens(job)]),
        *directives,
        "",
        *(f"module load {quoting.quote(module)} || exit 1" for module in modules),
        "set -euo pipefail",
    ]


def _where_it_listens(job: Job) -> list[str]:
    if not (endpoint := job.endpoint):
        return []
    port = f"port {endpoint.port}" if endpoint.port else "a port"
    node = "each node" if endpoint.on_every_node else "the job's first node"
    return [f"The server listens on {port} of {node}. The job's output gives the address."]


def rendezvous(job: Job, list_nodes: str, job_number: str) -> list[str]:
    """`list_nodes` is a command that prints each node once."""
    if not job.needs_rendezvous or job.driver:
        return []
    suffix = job.settings.address_suffix
    lines = [
        "",
        "# Where the ranks meet. The port differs by job, since jobs may share a node.",
        f"nodes=$({list_nodes})",
        'NNODES=$(wc -l <<<"$nodes")',
        'MASTER_ADDR=$(head -n 1 <<<"$nodes")',
        *([f"MASTER_ADDR=${{MASTER_ADDR%%.*}}{suffix}"] if suffix else []),
        f"export NNODES MASTER_ADDR MASTER_PORT=$((20000 + {job_number} % 10000))",
        f"export WORLD_SIZE=$((NNODES * {job.ranks_per_node}))",
    ]
    return lines + job.launcher.rendezvous_lines(job)


def file_path(path: str) -> str:
    """pyxis takes any other name for an image in a registry."""
    return path if path.startswith(("/", "./", "../", "oras://", "docker://")) else f"./{path}"


def mount_texts(job: Job) -> list[str]:
    return [f"{m.source}:{m.target}" + (":ro" if m.read_only else "") for m in job.settings.mounts]


def array(name: str, rows: Iterable[str]) -> list[str]:
    return [f"{name}=(", *(f"    {row}" for row in rows if row), ")"]


def apptainer(job: Job, sif: str | None = None) -> list[str]:
    host = job.stack.host
    is_singularity = host and host.document["runtime"].text == "singularity"
    rows = [
        f"{'singularity' if is_singularity else 'apptainer'} exec",
        job.platform.apptainer_flag if job.platform else "",
        *(f"--bind {quoting.expanding(parse_value(text))}" for text in mount_texts(job)),
        quoting.join(job.flags("apptainer")),
        quoting.quote(sif or file_path(job.stack.sif)),
    ]
    return ["", *job.needs.host_lines, *array("container", rows)]


def script(name: str, title: str, lines: Sequence[str]) -> list[str]:
    # The final line break keeps Open MPI 5 from stripping a closing quote.
    return ["", f"# {title}", f"IFS= read -r -d '' {name} <<'END' || true", *lines, "END"]


def environment_lines(job: Job, runtime: str) -> list[str]:
    """Return what sets the job's variables inside the container."""
    lines = []
    if job.needs_rendezvous:
        lines += ["# Packages in ~/.local would hide the image's.", "export PYTHONNOUSERSITE=1"]
    lines += container.environment(job)
    if runtime == "apptainer" and job.mpi and not job.launcher.starts_ranks:
        lines += [
            "# Ranks in user namespaces of their own cannot read each other's memory.",
            "if ! grep -qs 4294967295 /proc/self/uid_map; then",
            *(f"    {line}" for line in job.mpi.user_namespace_lines()),
            "fi",
        ]
    return lines


def steps(
    job: Job,
    runtime: str,
    rank_variables: tuple[str, str],
    once_per_node: str,
    every_task: str,
    id_variable: str,
    at_exit: str = "",
) -> list[str]:
    """`once_per_node` and `every_task` are commands that start what follows them in the image."""
    if job.driver:
        return ["", job.driver]
    setup = environment_lines(job, runtime) + container.change_folder(job)
    start, arguments = container.task(job, rank_variables)
    lines = script("setup", "Inside the container: the job's environment.", setup) if setup else []
    prefix = "$setup" if setup else ""
    if check := container.node_check(job):
        title = "Inside the container: once on each node, before the program."
        lines += script("check", title, check)
    lines += script("start", "Inside the container: each task.", start)
    lines += [*traffic.in_batch_script(job, id_variable, at_exit), ""]
    if job.settings.port and not job.launcher.endpoint(job):
        lines.append(f'echo "stackc: the server will listen at $(uname -n):{job.settings.port}"')
    if check:
        lines.append(f'{once_per_node} /bin/sh -c "{prefix}$check"')
    lines += [f'{every_task} /bin/sh -c "{prefix}$start" sh \\', f"    {quoting.join(arguments)}"]
    return lines
