"""Running an engine: its files, its log, and what it says of its progress."""

import os
import re
import shlex
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from stackc.actions.images import dates
from stackc.actions.images.engine_options import EngineOptions
from stackc.actions.images.progress import RecipePart, RecipeParts, Tracker
from stackc.actions.images.request import Batch, BuildRequest, WantedImage
from stackc.diagnostics import InputError, RefusedError, error
from stackc.emit.render.dockerfile import platform_options
from stackc.model.plan import SECRETS_DIR, Plan
from stackc.model.stack import Stack
from stackc.pipeline.materials import Materials, sources_of
from stackc.system.engines import cache_options
from stackc.system.files import digest_of_file, link_or_copy, write_errors
from stackc.system.process import stream

_LINES_SHOWN_ON_FAILURE = 20
# podman and buildah fail so if any image leaves their store meanwhile, even an unrelated one:
# https://github.com/podman-container-tools/buildah/issues/5674
_STORE_RACE = re.compile(r"Error: .*(checking if cached image exists|layer not known)")
_TRIES = 5
ON_NODE = "on-node"  # in a job's folder, a link to a temporary one of its node
Results = Mapping[str, Path]  # the archives of built components, by their names


@dataclass(frozen=True)
class Call:
    """Commands that run one after the other in the spec's folder, here or in a cluster's job."""

    commands: Sequence[Sequence[str]]
    first: RecipePart
    track: Tracker = lambda _: None
    env: Mapping[str, str] = field(default_factory=dict)


def check_sources(materials: Materials, plan: Plan) -> None:
    """Refuse a plan that names a file which the build would not get. Raises `RefusedError`."""
    absent, fix = materials.context.absent, "mend that, or take it out of the spec"
    found = [
        error("context-missing", f"`{name}` {absent[name]}", materials.places.get(name), help=fix)
        for name in sources_of(plan)
        if name in absent
    ]
    if found:
        raise RefusedError(found)


@dataclass(frozen=True)
class EngineRun:
    """One run of an engine, with its log. Each method raises `RefusedError` if the engine fails."""

    wanted: WantedImage
    batch: Batch
    request: BuildRequest
    engine: str
    log: TextIO
    scratch: Path
    say: Callable[[str], None]  # gets the progress, and the end of the log after a failure

    @property
    def stack(self) -> Stack:
        return self.wanted.stack

    @property
    def log_name(self) -> str:
        return str(self.request.log or self.log.name)

    def run(self, call: Call) -> None:
        output = Output(self, call)
        plain = {"DOCKER_BUILDKIT": "1", "BUILDKIT_PROGRESS": "plain"}
        for command in call.commands:
            for _ in range(_TRIES):
                status = self._status_of(command, output, {**plain, **call.env})
                if not (status and _STORE_RACE.match(output.last_line)):
                    break
            output.check(status)

    def _status_of(
        self, command: Sequence[str], output: "Output", env: Mapping[str, str] | None = None
    ) -> int:
        output.note(command)
        with self.batch.side_by_side.waiting():
            return stream(command, output.add, cwd=self.wanted.target.spec.path.parent, env=env)

    def _oci_command(
        self, dockerfile: str, options: EngineOptions, own_images: Iterable[str]
    ) -> list[str]:
        """`own_images` are in the engine's store, and a registry may have older ones."""
        command = [self.engine, "build", *platform_options(self.stack)]
        command += ["-f", self._write("Dockerfile", dockerfile)]
        command += dates.build_options(self.stack, self.engine, options)
        if self.engine == "docker":
            return command + self.batch.builder.contexts_for(own_images)
        command += ["--format", dates.image_format(self.stack), "--force-rm"]
        return command + ([] if options.has("--squash", "--squash-all") else ["--layers"])

    def _oci_secrets(self) -> list[str]:
        names = self.stack.contents.secrets
        return [word for n in names for word in ("--secret", f"id={n},src={self._secrets}/{n}")]

    def _layer_cache(self, tag: str, *, writes: bool) -> list[str]:
        repository = self.request.cache_repository
        return cache_options(self.engine, repository.name, tag, writes) if repository else []

    def _apptainer_command(self, options: Sequence[str], *, has_secrets: bool) -> list[str]:
        secrets = ["--bind", f"{self._secrets}:{SECRETS_DIR}"] * has_secrets
        return [self.engine, "build", *["--fakeroot"] * bool(os.geteuid()), *secrets, *options]

    def _staged(
        self, materials: Materials, plan: Plan, results: Results, *, by_full_path: bool = False
    ) -> tuple[Plan, str]:
        """Return a new folder with the files that a plan takes, and the plan that finds them."""
        # BuildKit would take an unchanged size and time, under a name that it knows, for the file.
        folder = Path(tempfile.mkdtemp(prefix="context-", dir=self.scratch))
        start = f"{folder}/" * by_full_path
        if self.request.on:  # Other jobs may still have to write them.
            names, results = {name: str(path) for name, path in results.items()}, {}
        else:  # By its name, a step that mounts it tells the engine's cache of a change.
            names = {n: f"{start}{n}-{digest_of_file(p)[-16:]}.tar.gz" for n, p in results.items()}
        plan = plan.with_results(names)
        check_sources(materials, plan)
        try:
            for source in sources_of(plan):
                materials.context.copy(source, folder)
            for name in {each.name for each in plan.components} & results.keys():
                link_or_copy(results[name], folder / names[name])
        except OSError as problem:
            message = f"{problem.filename} cannot be copied for the build: {problem.strerror}"
            fix = "see that $TMPDIR has room, and run it again"
            raise InputError([error("write-failed", message, help=fix)]) from None
        return materials.on_copies(plan, start), str(folder)

    def _parts(self) -> RecipeParts:
        return RecipeParts(self.stack, self.wanted.target.spec)

    def _write(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8", errors="surrogateescape")
        return str(self.scratch / name)

    @property
    def _secrets(self) -> str:
        return str(self.request.secrets.resolve()) if self.request.secrets else ""


class Output:
    """Takes the lines of a call into the log, and says which part of the spec is being built."""

    def __init__(self, run: EngineRun, call: Call | None = None, *, is_live: bool = True) -> None:
        self._run, self._call, self._is_live = run, call, is_live
        self._last: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)
        self._part: RecipePart | None = None
        self._reach(call.first if call else None)

    def note(self, command: Sequence[str]) -> None:
        self.add(f"$ {shlex.join(map(self._run.request.options.hide, command))}")

    def add(self, line: str) -> None:
        line = self._run.request.options.hide(line)
        self._last.append(line)
        with write_errors(Path(self._run.log_name)):
            print(line, file=self._run.log, flush=True)
        self._reach(self._call.track(line) if self._call else None)

    @property
    def last_line(self) -> str:
        return self._last[-1]

    def show_end(self) -> None:
        for line in self._last:
            self._run.say(f"  | {line[:300]}")

    def check(self, status: int | str) -> None:
        """Raise `RefusedError` for an exit status other than 0, or for the words of a failure."""
        if status and self._part:
            self.show_end()
            cause = status if isinstance(status, str) else f"exit status {status}"
            message = f"the build failed at: {self._part.title} ({cause})"
            fix = f"the whole log is {self._run.log_name}"
            raise RefusedError([error("build-failed", message, self._part.location, help=fix)])

    def _reach(self, part: RecipePart | None) -> None:
        if part and part != self._part:
            self._part = part
            if self._is_live:
                self._run.say(part.title)
