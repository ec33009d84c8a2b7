"""Running an engine for one image. Nothing replaces the previous image until the new is whole."""

import os
import shlex
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from stackc import pipeline
from stackc.actions.images.order import Order, file_of, open_log, writable
from stackc.actions.images.progress import Part, Parts, Tracker, track_deffile, track_dockerfile
from stackc.actions.images.record import Built, Record, digest
from stackc.diagnostics import RefusedError, error, hide_credentials
from stackc.formats import Format
from stackc.model.image import parse_image
from stackc.model.plan import SECRETS_DIR, Plan
from stackc.model.spec import Spec
from stackc.model.stack import Stack
from stackc.pipeline.quick import release_of
from stackc.plan.stages import plan_build, plan_on_top
from stackc.render.deffile import render_conversion, render_on_top
from stackc.render.dockerfile import build_options, dockerfile_body, render_dockerfile
from stackc.system.engines import cache_options, save_command
from stackc.system.files import write_failed
from stackc.system.process import stream

_LINES_SHOWN_ON_FAILURE = 20


@dataclass(frozen=True)
class Build:
    """One run of an engine, with its log. Each method raises `RefusedError` if the engine fails."""

    stack: Stack
    spec: Spec
    order: Order
    engine: str
    log: TextIO
    scratch: Path
    say: Callable[[str], None]  # gets the progress, and the end of the log after a failure

    def image(self, record: Record, previous: Built | None) -> None:
        """Build the OCI image, on top of `previous` if there is one."""
        stack, order = self.stack, self.order
        plan = self._on_top(previous) if previous else plan_build(stack)
        if previous:
            base = parse_image(previous.name) or stack.image
            plan = plan._replace(final=plan.final._replace(image=base))
        plan = plan._replace(labels=(*plan.labels, *record.labels.items()))
        text = render_dockerfile(stack, dockerfile_body(stack, plan))
        command = [
            self.engine,
            "build",
            *build_options(stack),
            "-f",
            self._write("Dockerfile", text),
        ]
        if self.engine != "docker":
            command += ["--format", "docker", "--layers", "--force-rm"]
        for name in () if previous else stack.contents.secrets:
            command += ["--secret", f"id={name},src={self._secrets}/{name}"]
        # Docker would replace the cache of the whole recipe with that of a few layers.
        if order.cache and not previous:
            tag = digest([stack.name, stack.host.name if stack.host else ""])
            command += cache_options(self.engine, order.cache, tag)
        parts = self._parts(previous)
        options = [*order.options]
        if previous or stack.parent:
            # A registry may hold an older image of that name than the one that was just judged.
            options = [each for each in options if not each.startswith("--pull")]
            options += ["--pull-never"] * (self.engine != "docker")
        command += [*options, str(self._context)]
        self._build(command, parts.base, track_dockerfile(text, parts))

    def sif(self, parent: Built | None, previous: Built | None) -> None:
        """Build the def file, or on top of `previous` if there is one."""
        stack = replace(self.stack, parent_sif=parent.name) if parent else self.stack
        parts, options = self._parts(previous), [*self.order.options]
        first = parts.base
        if previous:
            text = render_on_top(stack, self._on_top(previous), previous.name)
        else:
            text = pipeline.render(stack, ["singularity"])["singularity"]
        if stack.bootstrap != "base":
            at = self.spec.document["bootstrap"].location
            first = Part(f"The image {stack.image}, which --format docker builds", at)
        elif stack.contents.secrets and not previous:
            options[:0] = ["--bind", f"{self._secrets}:{SECRETS_DIR}"]
        self._build_sif(text, first, options)

    def convert(self, format: Format, holder: str) -> None:
        """Make a SIF or a sqsh of the image that the OCI engine `holder` has."""
        stack = self.stack
        if format == "enroot":
            script = self._write("enroot-import.sh", pipeline.render(stack, [format])[format])
            env = {"STACKC_ENGINE": holder, "STACKC_SQSH": str(writable(file_of(stack, format)))}
            self._build(["sh", script, "--built"], Part("Importing into enroot"), env=env)
            return
        archive = self.scratch / "image.tar"
        self._build(save_command(holder, str(stack.image), archive), Part(f"Saving {stack.image}"))
        text = render_conversion(stack, plan_build(stack), str(archive))
        self._build_sif(text, Part("Converting it to a SIF"), [])

    def pull(self) -> None:
        command = [self.engine, "pull", *build_options(self.stack)[:-2], str(self.stack.image)]
        self._build(command, Part(f"Pulling {self.stack.image}"))

    def push(self, built: str, format: Format) -> str:
        name = str(self.stack.image)
        command = [self.engine, "push", name]
        if format == "singularity":
            # Under the same tag, the SIF would replace the Docker image.
            name = f"oras://{name}-sif"
            command = [self.engine, "push", built, name]
        self.say(f"Pushing {name}")
        if self._logged(command, lambda line: None):
            message = f"{built} was built, but pushing it to {name} failed"
            fix = f"see that {self.engine} is logged in there; the log is {self.log.name}"
            raise RefusedError([error("push-failed", message, help=fix)])
        self.say(f"Pushed {name}")
        return name

    def _on_top(self, previous: Built) -> Plan:
        held = previous.record.release if previous.record else None
        return plan_on_top(self.stack, replaces=held != release_of(self.stack))

    def _parts(self, previous: Built | None) -> Parts:
        parts = Parts(self.stack, self.spec)
        if previous:
            parts.base = Part(f"Keeping what was compiled in {previous.name}")
        return parts

    def _build_sif(self, text: str, first: Part, options: Sequence[str]) -> None:
        text, track = track_deffile(text, Parts(self.stack, self.spec))
        sif = writable(file_of(self.stack, "singularity"))
        new = sif.with_name(f".{sif.name}.{os.getpid()}.stackc-tmp")
        command = [self.engine, "build", *(["--fakeroot"] if os.geteuid() else []), *options]
        command += [str(new), self._write(f"{self.stack.name}.def", text)]
        try:
            self._build(command, first, track)
            new.replace(sif)
        except OSError as problem:
            raise write_failed(sif, problem) from None
        finally:
            new.unlink(missing_ok=True)

    def _write(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)

    @property
    def _context(self) -> Path:
        return self.spec.path.parent.resolve()

    @property
    def _secrets(self) -> str:
        return str(self.order.secrets.resolve()) if self.order.secrets else ""

    def _build(
        self,
        command: list[str],
        current: Part,
        track: Tracker = lambda _: None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.say(current.title)

        def follow(line: str) -> None:
            nonlocal current
            if (part := track(line)) and part != current:
                current = part
                self.say(part.title)

        plain = {"DOCKER_BUILDKIT": "1", "BUILDKIT_PROGRESS": "plain"}
        if status := self._logged(command, follow, {**plain, **(env or {})}):
            message = f"the build failed at: {current.title} (exit status {status})"
            fix = f"the whole log is {self.log.name}"
            raise RefusedError([error("build-failed", message, current.location, help=fix)])

    def _logged(
        self,
        command: list[str],
        follow: Callable[[str], None],
        env: Mapping[str, str] | None = None,
    ) -> int:
        last: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)

        def record(line: str) -> None:
            line = hide_credentials(line)
            last.append(line)
            try:
                print(line, file=self.log, flush=True)
            except OSError as problem:
                raise write_failed(Path(self.log.name), problem) from None
            follow(line)

        record(f"$ {shlex.join(command)}")
        status = stream(command, record, cwd=self._context, env=env)
        for line in last if status else ():
            self.say(f"  | {line[:300]}")
        return status


@contextmanager
def building(
    stack: Stack, spec: Spec, order: Order, engine: str, format: Format, say: Callable[[str], None]
) -> Iterator[Build]:
    with (
        open_log(order, f"{stack.name}-{format}") as log,
        tempfile.TemporaryDirectory(prefix="stackc-build-") as scratch,
    ):
        yield Build(stack, spec, order, engine, log, Path(scratch), say)
