"""Building SIFs and their components as Slurm jobs, which need only Apptainer on the nodes.

All jobs are submitted at once, and Slurm starts each after those that it is built on. They write
into a hidden folder in the current one, and stackc judges and stores what each has made.
"""

import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from stackc.actions.images.build import SifBuild
from stackc.actions.images.component_build import ComponentBuild
from stackc.actions.images.components import Task
from stackc.actions.images.engine_run import ON_NODE, Call, EngineRun, Output, Results
from stackc.actions.images.file_makers import SifMaker
from stackc.actions.images.maker import Say
from stackc.actions.images.partitions import Partitions
from stackc.actions.images.record import Built
from stackc.actions.images.request import Batch, Key, WantedImage
from stackc.config.job import read_job_settings
from stackc.diagnostics import RefusedError, StackcError, error, warning
from stackc.formats import MARK
from stackc.system.files import link_or_copy
from stackc.system.process import lines_of
from stackc.system.queues import NoAnswerError, Slurm, State

_LONGEST_PAUSE = 15
_SECONDS_FOR_FILES = 90  # NFS may take a minute to show what a node has written.
_SECONDS_TO_END = 60
_DONE = "done"
_ON_NODE = (
    'own=$(mktemp -d "${APPTAINER_TMPDIR:-${TMPDIR:-/tmp}}/stackc-XXXXXX")',
    """trap 'chmod -R u+w "$own" || true; rm -rf "$own" || true' EXIT""",
)
_Run = TypeVar("_Run", bound=EngineRun)


@dataclass(eq=False)
class _Job:
    run: EngineRun
    call: Call
    queue: Slurm
    after: Sequence["_Job"]
    finish: Callable[[], None]  # takes what it has made
    image: Key | None  # the target whose SIF that is
    state: State = State("submitted")  # noqa: RUF009  # It is frozen.
    ended: float = 0.0
    is_settled: bool = False
    problem: StackcError | None = None


class SlurmMaker(SifMaker):
    def __init__(self, batch: Batch, engine: str, say: Say) -> None:
        super().__init__(batch, engine, say)
        self._partitions = Partitions()
        self._jobs: dict[Path, _Job] = {}  # by the file that each writes
        self._promised: dict[Key, Built] = {}

    def start(self, targets: Sequence[WantedImage]) -> None:
        try:
            for wanted in targets:
                with suppress(StackcError):  # It is raised again when the target is made.
                    self.ensure(wanted)
            self._follow()
        finally:
            self._cancel([job for job in self._jobs.values() if not job.state.is_over])

    def compile(self, task: Task) -> None:
        build = self._kept(self._running(ComponentBuild, task.wanted, task.name))
        call = build.by_def_file(task.materials, task.plan, task.results, task.parent, task.into)
        self._submit(build, call, task.name, task.into, task.results, task.parent, task.finish)

    def _local(self, wanted: WantedImage) -> Built | None:
        return self._promised.get(wanted.key) or super()._local(wanted)

    def _write(self, wanted: WantedImage, sif: SifBuild) -> Built:
        """Return the SIF as it will be, for the jobs of its children to start from."""
        build = self._kept(self._run(wanted))
        path = build.scratch / "image.sif"

        def finish() -> None:
            build.judge_sif(sif, path)
            with build.new_sif() as new:
                link_or_copy(path, new)
            if isinstance(done := self._done[wanted.key], tuple):
                self._done[wanted.key] = done[0], self._written(wanted, sif.new)

        call = build.sif_call(sif, path)
        self._submit(build, call, "", path, sif.results or {}, sif.parent, finish)
        self._promised[wanted.key] = replace(sif.new, name=str(path))
        return self._promised[wanted.key]

    def _kept(self, run: AbstractContextManager[_Run]) -> _Run:
        """A job's folder stays until the end, as later jobs read from it."""
        return self.batch.clean_up.enter_context(run)

    def _submit(
        self,
        run: EngineRun,
        call: Call,
        component: str,
        product: Path,
        results: Results,
        parent: Built | None,
        finish: Callable[[], None],
    ) -> None:
        needed = [*results.values(), *([Path(parent.name)] if parent else [])]
        after = [self._jobs[path] for path in needed if path in self._jobs]
        name = "-".join(filter(None, ["stackc", run.stack.name, component]))
        directives = [f"--job-name={name}", *self._partitions.directives_for(run.wanted)]
        queue = Slurm(_script(run, call, directives), run.scratch / "output")
        try:
            # As a directive, it would give way to $SBATCH_PARTITION.
            place = [each for each in directives[:2] if each.startswith("--partition=")]
            queue.submit([each.queue for each in after], place)
        except NoAnswerError as problem:
            message = f"Slurm has refused the job {name}: {problem}"
            fix = "give the options that it wants under `job.flags.build`, in the host's profile"
            raise RefusedError([error("build-failed", message, help=fix)]) from None
        image = None if component else run.wanted.key
        self._jobs[product] = _Job(run, call, queue, after, finish, image)
        waits = f", after {', '.join(each.queue.id for each in after)}" * bool(after)
        run.say(f"Submitted job {queue.id}{waits}; it writes to {queue.log}")

    def _follow(self) -> None:
        start = time.monotonic()
        while waiting := [job for job in self._jobs.values() if not job.is_settled]:
            self._ask([job for job in waiting if not job.state.is_over])
            for job in waiting:
                self._settle(job)
            if not all(job.is_settled for job in waiting):
                time.sleep(min(0.5 + (time.monotonic() - start) / 30, _LONGEST_PAUSE))

    def _ask(self, jobs: Sequence[_Job]) -> None:
        with suppress(NoAnswerError):  # A busy controller answers again later.
            for job, state in zip(jobs, Slurm.states([job.queue for job in jobs]), strict=True):
                if state != job.state:
                    job.run.say(f"job {job.queue.id}: {state.text}")
                job.state, job.ended = state, time.monotonic()

    def _settle(self, job: _Job) -> None:
        """Take a job's result or its failure, once those that it is built on are settled."""
        if cause := next((each.problem for each in job.after if each.problem), None):
            self._cancel([job] * (not job.state.is_over))
            job.problem = cause
        elif job.state.is_over and all(each.is_settled for each in job.after):
            is_done = _DONE in (path.name for path in job.run.scratch.iterdir())
            may_come = time.monotonic() < job.ended + _SECONDS_FOR_FILES
            if not is_done and not job.state.has_failed and may_come:
                return
            try:
                _logged(job).check(0 if is_done else f"job {job.queue.id}: {job.state.text}")
                job.finish()
            except StackcError as problem:
                job.problem = problem
        else:
            return
        job.is_settled = True
        if job.image:
            del self._promised[job.image]
            self.head_starts[job.image] = time.time() - self._start
            self._done |= {job.image: job.problem} if job.problem else {}

    def _cancel(self, jobs: Sequence[_Job]) -> None:
        """Wait for their end too, since their folder is about to go."""
        for job in jobs:
            try:
                job.queue.cancel()
            except NoAnswerError as problem:
                message = f"job {job.queue.id} could not be cancelled: {problem}"
                self.say(message)
                self.batch.findings.append(warning("build-failed", message, help="run scancel"))
        deadline = time.monotonic() + _SECONDS_TO_END
        while (
            running := [job for job in jobs if not job.state.is_over]
        ) and time.monotonic() < deadline:
            time.sleep(0.5)
            self._ask(running)


def _script(run: EngineRun, call: Call, directives: Sequence[str]) -> str:
    arch, folder = run.stack.arch, run.wanted.target.spec.path.parent.absolute()
    complaint = f'echo "This build is for {arch}, and $(uname -n) is $(uname -m)." >&2'
    modules = read_job_settings(run.wanted.target.spec, run.stack.host).modules
    # Only a login shell is sure to have `module`.
    lines = ["#!/bin/bash -l" if modules else "#!/bin/bash", f"# {MARK}."]
    lines += (f"#SBATCH {each}" for each in ("--nodes=1", "--ntasks=1", *directives))
    lines += (f"module load {shlex.quote(module)} || exit 1" for module in modules)
    lines += ["set -e", f'[ "$(uname -m)" = {arch} ] || {{ {complaint}; exit 1; }}']
    lines += [*_ON_NODE, f'ln -s "$own" {shlex.quote(str(run.scratch / ON_NODE))}']
    lines += [f"cd {shlex.quote(str(folder))}"]
    lines += (f"export {name}={shlex.quote(value)}" for name, value in call.env.items())
    lines += map(shlex.join, call.commands)
    return "\n".join([*lines, f": > {shlex.quote(str(run.scratch / _DONE))}"]) + "\n"


def _logged(job: _Job) -> Output:
    output = Output(job.run, job.call, is_live=False)
    for command in job.call.commands:
        output.note(command)
    with suppress(OSError), job.queue.log.open("rb") as file:
        for line in lines_of(file):
            output.add(line)
    return output
