"""Ray as a launcher, and what the launchers of Python programs share."""

import posixpath
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, warning
from stackc.emit.job.fit import lacks, missing_program
from stackc.sdk import quoting
from stackc.sdk.job import Job, Launcher

# `ray stop` would also stop other jobs on the node, and a worker that outlives its head fails.
_RAY = """\
unset RANK WORLD_SIZE
export RAY_ADDRESS="$MASTER_ADDR:$MASTER_PORT"
head_is_up() {{
    python3 -c 'import socket, sys; socket.create_connection(sys.argv[1:], 30)' \\
        "$MASTER_ADDR" "$MASTER_PORT" 2>/dev/null
}}
wait_for() {{
    tries=0
    until "$@"; do
        tries=$((tries + 1))
        if [ "$tries" -ge 300 ] || ! kill -0 "${{ray:-$$}}" 2>/dev/null; then
            echo "Ray did not start." >&2
            exit 1
        fi
        sleep 2
    done
}}
all_have_joined() {{
    python3 -c 'import ray, sys
ray.init(logging_level="ERROR")
sys.exit(sum(node["Alive"] for node in ray.nodes()) < int(sys.argv[1]))' "$NNODES" 2>/dev/null
}}
ray=
trap '[ -z "$ray" ] || kill "$ray" 2>/dev/null' EXIT
if [ "{rank}" = 0 ]; then
    ray start --block --head --port="$MASTER_PORT"{flags} &
    ray=$!
    wait_for head_is_up
    wait_for all_have_joined
    "$@"
else
    wait_for head_is_up
    ray start --block --address="$RAY_ADDRESS"{flags} &
    ray=$!
    while head_is_up; do
        kill -0 "$ray" || exit 1
        sleep 5
    done
fi"""

_TOKEN = (
    "# The nodes of a Ray cluster show each other a token: the user's, or one for this job.",
    '[ -n "${RAY_AUTH_TOKEN-}" ] ||',
    '    RAY_AUTH_TOKEN=$(cat "${RAY_AUTH_TOKEN_PATH:-${HOME-}/.ray/auth_token}" 2>/dev/null) ||',
    "    RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \\n')",
    "export RAY_AUTH_TOKEN",
)


def as_program(command: tuple[str, ...]) -> tuple[str, ...]:
    return ("python3", "-u", *command) if command[0].endswith(".py") else command


def check_installed(job: Job, package: str, fix: str, program: str = "") -> Iterator[Diagnostic]:
    """Report a launcher that nothing brings. A wrapper such as `uv run` has its own packages."""
    first, own = posixpath.basename(job.command[0]), job.launcher.name.split()[0]
    is_wrapped = job.settings.invocation and not first.startswith(("python", own))
    if lacks(job, package, package) and not job.holds("conda") and not is_wrapped:
        yield missing_program(job, "the job runs", program or own, fix)


class Ray(Launcher):
    """Starts a cluster on the job's nodes, and the command once, on the first."""

    name = program = "ray"
    starts_ranks = True

    def exported(self, job: Job) -> tuple[str, ...]:
        return ("RAY_AUTH_TOKEN",)

    def rendezvous_lines(self, job: Job) -> list[str]:
        return [] if _has_own_token(job) or _pods_start_apart(job) else list(_TOKEN)

    def arguments(self, job: Job) -> tuple[str, ...]:
        return as_program(job.command)

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        flags = [f"--num-gpus={job.gpus_per_node}"]
        flags += [f"--num-cpus={job.cpus_per_node}"] if job.cpus_per_node else []
        words = quoting.join([*flags, *job.flags(self.name)])
        return _RAY.format(rank=rank, flags=f" {words}").split("\n")

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        yield from check_installed(job, self.name, "add `ray` to `pip`")
        yield from check_token(job)


def check_token(job: Job) -> Iterator[Diagnostic]:
    if _pods_start_apart(job) and not _has_own_token(job):
        message = "Ray 2.61 starts only with a token, which the pods have no way to agree on"
        fix = (
            "mount a Secret in `job.kubernetes.volumes`, and name its file in the variable "
            "RAY_AUTH_TOKEN_PATH"
        )
        yield warning("job-launcher", message, job.settings.at("launcher"), help=fix)


def _pods_start_apart(job: Job) -> bool:
    return job.nodes > 1 and not job.starts_mpi


def _has_own_token(job: Job) -> bool:
    return any(name.startswith("RAY_AUTH_") for name in job.own_variables)
