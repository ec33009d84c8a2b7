"""The shell text that runs inside the container, which is the same under every scheduler.

Variables are set there, since pyxis, Apptainer and ssh each have rules of their own for which of
the host's get in, and for what they evaluate on the way.
"""

import re

from stackc.emit.selfcheck import SCRIPT
from stackc.model.value import Setting
from stackc.sdk import quoting
from stackc.sdk.job import Job

# MPI launchers read these wherever they stand: `:` starts another program, Open MPI looks for its
# parameters in the whole line, and Open MPI 5 respells its own options and strips double quotes.
_READ_BY_LAUNCHERS = re.compile(
    r'|:|".*|.*"|--?(\w*mca|am|tune|app|prefix|personality|map-by|rank-by|bind-to|runtime-options)',
    re.DOTALL,
)


def variables(job: Job) -> list[Setting]:
    """All that the job sets, with the user's own last."""
    found = job.fabric.tuning(job) if job.fabric else {}
    if job.guard:  # Left alone, the job's libraries would go on over TCP.
        found |= job.guard.guard(job) | (job.mpi.guard(job, job.guard) if job.mpi else {})
        for product in job.stack.products:
            found |= product.off_tcp(job, job.guard)
    if job.threads:
        found["OMP_NUM_THREADS"] = str(job.threads)
    found = {name: value for name, value in found.items() if name not in job.own_variables}
    proxy, no_proxy = job.settings.proxy, job.settings.no_proxy
    proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": no_proxy}
    found |= {name: text for name, text in proxies.items() if text}
    return [*(Setting(name, (text,)) for name, text in found.items()), *job.env]


def exports(job: Job) -> list[str]:
    return [f"export {s.name}={quoting.expanding(s.value)}" for s in variables(job)]


def environment(job: Job) -> list[str]:
    return [*job.needs.container_lines, *exports(job)]


def read_profiles(job: Job) -> list[str]:
    """Return what takes the NCCL_ variables from the host's scripts. The job's own win."""
    read = """bash -c '. "$0" >&2 && set -o posix && export -p'"""
    lines = []
    for path in job.needs.profiles:
        lines += [
            f"profile=$({read} {quoting.quote(path)}) || exit 1",
            """eval "$(printf '%s\\n' "$profile" | grep '^export NCCL_')\"""",
        ]
    own = (s for s in job.own_variables.values() if s.name.startswith("NCCL_") and not s.references)
    return lines and [*lines, *(f"export {s.name}={quoting.quote(s.literal)}" for s in own)]


def change_folder(job: Job) -> list[str]:
    return [f"cd {quoting.quote(job.workdir)} || exit 1"] if job.workdir else []


def node_check(job: Job) -> list[str]:
    """What runs once on each node before the program."""
    mode = job.settings.verify
    lines = [*job.needs.check_lines, *_device_probe(job)]
    if mode != "skip":
        ending = {"breakage": "", "strict": " --strict", "warn": " || true"}[mode]
        # As variables, since an older image's script refuses a flag that it does not know.
        told = "STACKC_GPUS=yes " if job.platform else ""
        told += "" if job.needs_fabric else "STACKC_FABRIC=no "
        lines += [f"check={SCRIPT}", f'[ ! -f "$check" ] || {told}/bin/sh "$check" --job{ending}']
    return lines


def _device_probe(job: Job) -> list[str]:
    """Return shell lines that fail where the image's own libraries find no device."""
    if not job.guard:
        return []
    probe = job.guard.probe
    failure = f"{probe} finds no device, so the job would run over TCP"
    wanted = job.guard.probe_prints
    test = f"{probe} | grep -q {wanted}" if wanted else f"{probe} >/dev/null"
    return [
        f"if command -v {probe.split()[0]} >/dev/null && ! {test}; then",
        f'    echo "$(uname -n): {failure}" >&2',
        "    exit 1",
        "fi",
    ]


def forwarded_names(job: Job) -> list[str]:
    """What a rank that is started over ssh would otherwise lack."""
    names = (setting.name for setting in (*job.image.env, *variables(job)))
    return list(dict.fromkeys(["PATH", "LD_LIBRARY_PATH", *names]))


def task(job: Job, rank_variables: tuple[str, str]) -> tuple[list[str], tuple[str, ...]]:
    """Return a task's script, and the arguments that follow it."""
    start = [*read_profiles(job), *job.launcher.task_lines(job, *rank_variables)]
    arguments = job.launcher.arguments(job)
    if any(_READ_BY_LAUNCHERS.fullmatch(argument) for argument in arguments):
        # As one word, with a line break in place of a closing quote, they pass unread.
        return ['eval "set -- $1"', *start], (f"{quoting.join(arguments)}\n",)
    return start, arguments


def rendezvous_names(job: Job) -> list[str]:
    """Return what is worked out before the tasks start, and handed to them."""
    names = ["NNODES", "MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE"] if job.needs_rendezvous else []
    return [*names, *job.launcher.exported(job)]
