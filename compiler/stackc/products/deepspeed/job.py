"""DeepSpeed's launcher, and the configuration file that a job gives it."""

import json
import math
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from stackc.config.merge import path_from
from stackc.config.text import read_text
from stackc.diagnostics import Diagnostic, InputError, Location, error, note
from stackc.emit.job import container
from stackc.emit.job.fit import lacks, missing_program
from stackc.model.steps import Copy
from stackc.products.python.job import as_program, check_installed
from stackc.products.torch.job import USE_MPI
from stackc.sdk import quoting
from stackc.sdk.job import Job, Launcher

# DeepSpeed's pdsh launcher pastes text into a remote shell's command line, unquoted.
_SURVIVES_PDSH = re.compile(r"[\w@+=:,./^-]+")
_CONFIG_FLAGS = ("--deepspeed_config", "--deepspeed-config")
_TOTAL = "train_batch_size"
_FACTORS = ("train_micro_batch_size_per_gpu", "gradient_accumulation_steps")


class DeepSpeedLauncher(Launcher):
    name = program = "deepspeed"
    spellings = ("deepspeed", "-m deepspeed.launcher.runner")
    starts_ranks = True
    uses_mpirun = False

    def exported(self, job: Job) -> tuple[str, ...]:
        return ("STACKC_NODES",)

    def arguments(self, job: Job, *, through_pdsh: bool = False) -> tuple[str, ...]:
        if job.settings.invocation:
            return (*job.flags(self.name), *job.arguments)
        command = as_program(job.command)
        if not through_pdsh and any(argument.startswith("--") for argument in command):
            # DeepSpeed hands the arguments to a second parser, which no `--` reaches.
            command = ("/bin/sh", "-c", f"exec {quoting.join(command)}")
        return (*job.flags(self.name), "--no_python", "--no_local_rank", *command)

    def rendezvous_lines(self, job: Job) -> list[str]:
        return ["""STACKC_NODES=$(echo "$nodes" | tr '\\n' ' ')""", "export STACKC_NODES"]

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        """ssh would lead out of the container, so the scheduler starts a launcher on each node."""
        return [
            "files=$(mktemp -d) || exit 1",
            "trap 'rm -rf \"$files\"' EXIT",
            f'for node in $STACKC_NODES; do echo "$node slots={job.ranks_per_node}"; done'
            ' > "$files/hostfile"',
            *_save_environment(job, "$files"),
            'export DS_ENV_FILE="$files/.deepspeed_env"',
            f'{self.invocation(job)} --hostfile="$files/hostfile" --no_ssh \\',
            f'    --node_rank="{rank}" --master_addr="$MASTER_ADDR" \\',
            '    --master_port="$MASTER_PORT" "$@"',
        ]

    def pod_lines(self, job: Job) -> list[str]:
        # DeepSpeed starts the ranks in a folder of the same name as its own.
        return [*container.change_folder(job), *_save_environment(job, "$HOME")]

    def pod_command(self, job: Job, hostfile: str, first_worker: str) -> list[str]:
        placing = [f"--hostfile={hostfile}", "--force_multi", f"--master_addr={first_worker}"]
        invocation = job.settings.invocation or (self.program,)
        return [*invocation, *placing, *self.arguments(job, through_pdsh=True)]

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        yield from check_installed(job, self.name, "add `deepspeed: auto` to `components`")
        if job.kind == "mpijob":
            yield from _check_pdsh(job)
        elif job.is_older(self.name, "0.14.5"):
            message = (
                "before 0.14.5 DeepSpeed's launcher needs ssh, which leads out of the container"
            )
            yield error("job-launcher", message, job.location(self.name), help=USE_MPI)


def _save_environment(job: Job, folder: str) -> list[str]:
    """Write `.deepspeed_env`, which DeepSpeed reads as bare KEY=VALUE lines."""
    return [
        f"for name in {' '.join(container.forwarded_names(job))}; do",
        '    if printenv "$name" >/dev/null; then printf %s= "$name"; printenv "$name"; fi',
        f'done > "{folder}/.deepspeed_env"',
    ]


def _check_pdsh(job: Job) -> Iterator[Diagnostic]:
    if lacks(job, "pdsh", "pdsh"):
        yield missing_program(job, "DeepSpeed's launcher runs", "pdsh", "add `pdsh` to `packages`")
    at = job.settings.at("command")
    texts = [(argument, at) for argument in job.command]
    # From 0.15.4 on, values at least stand in double quotes.
    spaces = " " if job.is_older("deepspeed", "0.15.4") else "_"
    for setting in (*job.stack.contents.env, *container.variables(job)):
        if setting.literal:
            texts.append((setting.literal.replace(" ", spaces), setting.location or at))
    for text, place in texts:
        if not _SURVIVES_PDSH.fullmatch(text):
            message = f"DeepSpeed's launcher would hand `{text[:60]}` to a shell, unquoted"
            yield error("job-launcher", message, place, help=USE_MPI)


def check_batch_size(job: Job, context: Path) -> Iterator[Diagnostic]:
    node = job.settings.document["deepspeed_config"]
    if isinstance(node.value, dict):
        yield from _judge(node.as_json(), job, node[_TOTAL].location)
    elif node:
        yield from _judge_file(path_from(node), job, node.location)
    elif named := _config_argument(job.command):
        at = job.settings.at("command")
        try:
            path = _in_context(named, job, context)
        except OSError:  # a name that no file can have
            path = None
        if path:
            yield from _judge_file(path, job, at)
        else:
            message = f"the batch size was not checked: no `copy` step brings {named}"
            yield note("batch-size", message, at, help="name a copy in `job.deepspeed_config`")


def _config_argument(command: tuple[str, ...]) -> str | None:
    words = [part for word in command for part in word.split("=", 1)]
    for flag, value in pairwise(words):
        # `--deepspeed` names the file for Transformers, and is a bare switch elsewhere.
        if flag in _CONFIG_FLAGS or (flag == "--deepspeed" and value.endswith(".json")):
            return value
    return None


def _in_context(named: str, job: Job, context: Path) -> Path | None:
    """The file that a `copy` step puts at this path, or that a job beside the spec finds there."""
    wanted = posixpath.normpath(posixpath.join(job.workdir or "/", named))
    for step in reversed(job.stack.contents.all_steps):
        if isinstance(step.action, Copy):
            source, to = context / step.action.source, step.action.destination
            if source.is_dir():
                if wanted.startswith(to.rstrip("/") + "/"):
                    source /= posixpath.relpath(wanted, to)
            elif wanted != (to + source.name if to.endswith("/") else to):
                continue
            if source.is_file():
                return source
    in_submit_folder = not job.workdir and not posixpath.isabs(named)
    return context / named if in_submit_folder and (context / named).is_file() else None


def _judge_file(path: Path, job: Job, named_at: Location) -> Iterator[Diagnostic]:
    try:
        text = read_text(path, named_at)
        config = json.loads(text)
    except InputError as problem:
        yield from problem.diagnostics
        return
    except (ValueError, RecursionError) as problem:
        # DeepSpeed also reads Hjson, so this need not be a mistake.
        message = f"the batch size was not checked: {path} is not plain JSON ({problem})"
        fix = "give the sizes themselves in `job.deepspeed_config`"
        yield note("batch-size", message, named_at, help=fix)
        return
    at = named_at
    for number, line in enumerate(text.split("\n"), 1):
        if (column := line.find(f'"{_TOTAL}"')) >= 0:
            at = Location(str(path), number, column + 1, len(_TOTAL) + 2, line)
    yield from _judge(config if isinstance(config, dict) else {}, job, at)


def _judge(config: dict[str, Any], job: Job, at: Location) -> Iterator[Diagnostic]:
    given = {key: config[key] for key in (_TOTAL, *_FACTORS) if config.get(key) is not None}
    if not given.keys() & {_TOTAL, _FACTORS[0]}:
        message = f"DeepSpeed needs `{_TOTAL}` or `{_FACTORS[0]}`, and has neither"
        yield error("batch-size", message, at, help="add one of them")
        return
    # Transformers and Accelerate fill in `auto`.
    sizes = {key: value for key, value in given.items() if value != "auto"}
    for key, value in sizes.items():
        if type(value) not in (int, float) or not value >= 1 or value % 1:
            message = f"`{key}` must be a whole number above 0, not {json.dumps(value)[:40]}"
            yield error("batch-size", message, at, help="correct it")
            return
    shared = job.settings.model_parallel
    copies, rest = divmod(job.ranks, shared)
    if rest and job.settings.nodes:
        message = f"{job.ranks} ranks cannot be split into groups of {shared}"
        stated_at = job.settings.at("model_parallel")
        yield error("batch-size", message, stated_at, help="change it, or the nodes")
    elif _TOTAL in sizes and not rest:
        yield from _judge_total({key: int(value) for key, value in sizes.items()}, copies, job, at)


def _judge_total(
    sizes: dict[str, int], copies: int, job: Job, at: Location
) -> Iterator[Diagnostic]:
    total, factors = sizes[_TOTAL], [key for key in _FACTORS if key in sizes]
    step = copies * math.prod(sizes[key] for key in factors)
    nodes = job.settings.nodes
    # Where the spec leaves the nodes to the command line, any multiple may yet be right.
    is_fixed = len(factors) == len(_FACTORS) and bool(nodes)
    if total == step or (total % step == 0 and not is_fixed):
        return
    ranks = f"{job.ranks} ranks ({job.nodes} x {job.ranks_per_node})"
    if copies != job.ranks:
        ranks = f"{copies} copies of the model on {ranks}"
    cause = "".join(f", with `{key}` {sizes[key]}" for key in factors)
    message = f"`{_TOTAL}` {total} does not fit {ranks}{cause}"
    if total < copies and _FACTORS[0] not in sizes:
        message += ": the micro batch would be 0"
    first = max(1, total // step)
    fitting = ", ".join(str(step * times) for times in range(first, first + 3))
    fix = f"write {step}" if is_fixed else f"write a multiple of {step}, such as {fitting}"
    fix += f"; or give `{_FACTORS[0]}` without it, which fits any number of ranks"
    yield error("batch-size", message, at, job.settings.at("nodes") if nodes else None, help=fix)
