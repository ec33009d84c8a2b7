"""What the launcher pod of an MPIJob runs."""

from stackc.job import container
from stackc.job.model import Job

_HOSTFILE = "/etc/mpi/hostfile"
_PORT = "29500"


def launcher_script(job: Job, first_worker: str) -> str:
    """Waits for the workers, checks each, and runs "$@"."""
    exports = container.exports(job)
    lines = ["set -e", 'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH-}"', *exports]
    if job.launcher == "deepspeed":
        *environment, last = container.deepspeed_environment(job)
        # DeepSpeed starts the ranks in a folder of the same name as its own.
        lines += [*container.change_folder(job), *environment, f'{last} > "$HOME/.deepspeed_env"']
    elif job.may_use_torch:
        lines += [
            f"export MASTER_ADDR={first_worker} MASTER_PORT={_PORT}",
            f"export NNODES={job.nodes} WORLD_SIZE={job.ranks}",
        ]
    check = container.node_check(job)
    lines += [
        "prepare() {",
        "    # A worker's name resolves some time after the worker is ready.",
        "    tries=0",
        '    until ssh -n -o BatchMode=yes -o ConnectTimeout=10 "$1" true; do',
        "        tries=$((tries + 1))",
        '        [ "$tries" -lt 60 ] || exit 1',
        "        sleep 2",
        "    done",
        *(["    ssh \"$1\" /bin/sh <<'END'", *exports, *check, "END"] if check else []),
        "}",
        "started=",
        "while IFS=' :' read -r worker _; do",
        '    prepare "$worker" &',
        '    started="$started $!"',
        f"done < {_HOSTFILE}",
        'for process in $started; do wait "$process"; done',
        'exec "$@"',
    ]
    return "\n".join(lines) + "\n"


def launcher_arguments(job: Job, first_worker: str, *, as_root: bool) -> list[str]:
    if job.launcher == "deepspeed":
        placing = [f"--hostfile={_HOSTFILE}", "--force_multi", f"--master_addr={first_worker}"]
        return ["deepspeed", *placing, *container.own_launcher_arguments(job, through_pdsh=True)]
    family = job.mpi or "openmpi"
    start, arguments = container.task(job, container.rank_lines(job, family))
    if job.settings["workdir"]:
        start = [*container.change_folder(job), *start]
    wrapper = [] if start == ['exec "$@"'] else ["/bin/sh", "-c", "\n".join(start) + "\n", "sh"]
    count = str(job.nodes * job.tasks_per_node)
    # Hydra hands its whole environment on by itself.
    own = _openmpi_flags(job, as_root) if family == "openmpi" else []
    return ["mpirun", "-np", count, *own, *job.flags("mpirun"), *wrapper, *arguments]


def _openmpi_flags(job: Job, as_root: bool) -> list[str]:
    flags = ["--allow-run-as-root"] if as_root else []
    if not job.is_older("openmpi", "5"):
        # The operator names the hostfile in a variable that only Open MPI 4 reads.
        flags += ["--hostfile", _HOSTFILE]
    if not any("bind" in flag for flag in job.flags("mpirun")):
        # By default a rank would get one core, and its data loaders with it.
        flags += ["--bind-to", "none"]
    names = [*container.forwarded_names(job), *container.rendezvous_names(job)]
    return flags + [word for name in dict.fromkeys(names) for word in ("-x", name)]


def launcher_variables(job: Job) -> dict[str, str]:
    """Open MPI 5's names for what the operator sets for Open MPI 4."""
    if job.launcher == "deepspeed" or job.mpi == "mpich" or job.is_older("openmpi", "5"):
        return {}
    return {"PRTE_MCA_prte_keep_fqdn_hostnames": "1"}
