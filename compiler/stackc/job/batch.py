"""What the batch scripts of Slurm and PBS share."""

from collections.abc import Iterable, Sequence

from stackc.job import container, quoting
from stackc.job.model import Job
from stackc.model.value import parse_value
from stackc.render.common import header


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def opening(job: Job, submit: str, directives: Iterable[str]) -> list[str]:
    modules = job.settings["modules"].texts
    return [
        # Only a login shell is sure to have `module`.
        "#!/bin/bash -l" if modules else "#!/bin/bash",
        *header(job.stack, [f"Submit it with {submit}."]),
        *directives,
        "",
        *(f"module load {quoting.quote(module)} || exit 1" for module in modules),
        "set -euo pipefail",
    ]


def rendezvous(job: Job, list_nodes: str, job_number: str) -> list[str]:
    """`list_nodes` is a command that prints each node once."""
    if not job.may_use_torch:
        return []
    suffix = job.settings["address_suffix"].text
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
    if job.launcher == "deepspeed":
        lines.append("export STACKC_NODES=\"${nodes//$'\\n'/ }\"")
    return lines


def file_path(path: str) -> str:
    """pyxis takes any other name for an image in a registry."""
    return path if path.startswith(("/", "./", "../")) else f"./{path}"


def mount_texts(job: Job) -> list[str]:
    return [f"{m.source}:{m.target}" + (":ro" if m.read_only else "") for m in job.mounts]


def array(name: str, rows: Iterable[str]) -> list[str]:
    return [f"{name}=(", *(f"    {row}" for row in rows if row), ")"]


def apptainer(job: Job) -> list[str]:
    host = job.stack.host
    is_singularity = host and host.document["runtime"].text == "singularity"
    rows = [
        f"{'singularity' if is_singularity else 'apptainer'} exec",
        {"nvidia": "--nv", "amd": "--rocm"}.get(job.gpu_vendor or "", ""),
        *(f"--bind {quoting.expanding(parse_value(text))}" for text in mount_texts(job)),
        quoting.join(job.flags("apptainer")),
        quoting.quote(file_path(job.stack.sif)),
    ]
    return ["", *array("container", rows)]


def _script(name: str, title: str, lines: Sequence[str]) -> list[str]:
    # The final line break keeps Open MPI 5 from stripping a closing quote.
    return ["", f"# {title}", f"IFS= read -r -d '' {name} <<'END' || true", *lines, "END"]


def _user_namespace_lines(job: Job) -> list[str]:
    of_openmpi = "    export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma"
    return [
        "# Ranks in user namespaces of their own cannot read each other's memory.",
        "if ! grep -qs 4294967295 /proc/self/uid_map; then",
        "    case $UCX_TLS in '') UCX_TLS=^cma ;; ^*) UCX_TLS=$UCX_TLS,cma ;; esac",
        "    export UCX_TLS UCX_POSIX_USE_PROC_LINK=n",
        *([of_openmpi] if job.mpi == "openmpi" else []),
        "fi",
    ]


def _setup_lines(job: Job, runtime: str) -> list[str]:
    lines = []
    if job.may_use_torch:
        lines += ["# Packages in ~/.local would hide the image's.", "export PYTHONNOUSERSITE=1"]
    lines += container.exports(job)
    if runtime == "apptainer" and job.mpi and job.launcher == "mpi":
        lines += _user_namespace_lines(job)
    return lines + container.change_folder(job)


def _deepspeed_lines(job: Job, launcher: str) -> list[str]:
    """ssh would lead out of the container, so the scheduler starts a launcher on each node."""
    rank = container.RANK_VARIABLES[launcher][0]
    *environment, last = container.deepspeed_environment(job)
    return [
        "files=$(mktemp -d) || exit 1",
        "trap 'rm -rf \"$files\"' EXIT",
        f'for node in $STACKC_NODES; do echo "$node slots={job.ranks_per_node}"; done'
        ' > "$files/hostfile"',
        *environment,
        f'{last} > "$files/.deepspeed_env"',
        'export DS_ENV_FILE="$files/.deepspeed_env"',
        f'deepspeed --hostfile="$files/hostfile" --no_ssh --node_rank="{rank}" \\',
        '    --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"',
    ]


def steps(job: Job, runtime: str, launcher: str, once_per_node: str, every_task: str) -> list[str]:
    """`once_per_node` and `every_task` are commands that start what follows them in the image."""
    setup = _setup_lines(job, runtime)
    write_start = _deepspeed_lines if job.launcher == "deepspeed" else container.rank_lines
    start, arguments = container.task(job, write_start(job, launcher))
    lines = _script("setup", "Inside the container: the job's environment.", setup) if setup else []
    prefix = "$setup" if setup else ""
    check = container.node_check(job)
    if check:
        lines += _script(
            "check", "Inside the container: once on each node, before the program.", check
        )
    lines += _script("start", "Inside the container: each task.", start)
    lines.append("")
    if check:
        lines.append(f'{once_per_node} /bin/sh -c "{prefix}$check"')
    lines += [f'{every_task} /bin/sh -c "{prefix}$start" sh \\', f"    {quoting.join(arguments)}"]
    return lines
