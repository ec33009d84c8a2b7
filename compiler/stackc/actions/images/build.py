"""Running an engine for one image. Nothing replaces the previous image until the new is whole."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from stackc import pipeline
from stackc.actions.images import dates, progress
from stackc.actions.images.engine_options import EngineOptions
from stackc.actions.images.engine_run import Call, EngineRun, Output, Results
from stackc.actions.images.judge import judge_new_image
from stackc.actions.images.progress import RecipePart, RecipeParts
from stackc.actions.images.record import Built, Record, with_record
from stackc.actions.images.request import file_of, writable
from stackc.diagnostics import RefusedError, error, has_error, warning
from stackc.emit.plan.functions import dropping_index_once
from stackc.emit.plan.stages import plan_build, plan_on_top
from stackc.emit.render.deffile import render_conversion, render_deffile, render_on_top
from stackc.emit.render.dockerfile import dockerfile_body, label_instruction, platform_options
from stackc.formats import Format
from stackc.model.image import ImageRef, parse_image
from stackc.model.plan import Plan
from stackc.pipeline.materials import Materials, release_of
from stackc.system.engines import id_of, save_command, succeeds
from stackc.system.files import in_place_of, write_errors


def _to_run(plan: Plan, is_judged: bool) -> Plan:
    return plan.without_link_check() if is_judged else plan


def _other_tag(image: ImageRef, suffix: str) -> str:
    return str(replace(image, tag=f"{(image.tag or 'latest')[:100]}-{suffix}"))


@dataclass(frozen=True)
class SifBuild:
    """The def file's build, or that of its late sections on top of `previous`."""

    materials: Materials
    new: Built  # with the record that it gets
    parent: Built | None = None
    previous: Built | None = None
    results: Results | None = None  # Without them, it compiles its components itself.


class ImageBuild(EngineRun):
    def announce(self) -> None:
        self.say(f"Building {self.wanted.title} with {self.engine}; the log is {self.log_name}")

    def image(
        self, materials: Materials, record: Record, previous: Built | None, results: Results
    ) -> None:
        """Build the OCI image, on top of `previous` if there is one."""
        stack, request = self.stack, self.request
        # With these, the engine itself gives the image away, and may keep no copy.
        is_judged = not request.options.has("--push", "--output", "-o")
        name = (
            _other_tag(stack.image, f"unchecked-{uuid.uuid4().hex[:8]}")
            if is_judged
            else str(stack.image)
        )
        if previous:
            plan, base = self._on_top(previous), parse_image(previous.name) or stack.image
            plan = materials.with_cache_keys(replace(plan, final=replace(plan.final, image=base)))
        else:
            plan = materials.with_cache_keys(_to_run(materials.plan, is_judged), record.cache_key)
        plan, context = self._staged(materials, plan, results)
        text = dockerfile_body(stack, replace(plan, labels=(*plan.labels, *record.labels.items())))
        # A registry may hold an older image of that name than the one that was just judged.
        is_on_own = bool(previous or stack.parent)
        own = [previous.name] if previous else self.batch.own_images(self.wanted)
        command = self._image_command(text, name, own, is_on_own=is_on_own)
        # Docker would replace the cache of the whole recipe with that of a few layers.
        if not previous:
            has_secret = any(each.contents.secrets for each in stack.chain)
            writes = not has_secret and not request.options.may_pass_secret
            command += [
                *self._oci_secrets(),
                *self._layer_cache(self.wanted.cache_tag, writes=writes),
            ]
        options = request.options.without("--pull") if is_on_own else request.options
        parts = self._parts_on(previous)
        command += [*options.without("--ignorefile").words, context]
        self.run(
            Call([command], parts.base, progress.track_dockerfile(text, parts), self._variables)
        )
        if is_judged and id_of(self.engine, name):
            self._name_if_sound(name, materials.plan)
        elif is_judged:
            message = (
                f"{self.engine} has built {stack.image}, and keeps no copy to check and to name"
            )
            fix = "with a builder that keeps its images to itself, pass `-- --load`"
            self.batch.findings.append(warning("not-checked", message, help=fix))

    def _name_if_sound(self, built: str, plan: Plan) -> None:
        """One that fails keeps a name too, since its layers would go with the last."""
        scheme = "docker-daemon" if self.engine == "docker" else self.engine
        name = refused = _other_tag(self.stack.image, "refused")
        try:
            self._judge(f"{scheme}://{built}", plan, f"; the image is {scheme}://{refused}")
            name = str(self.stack.image)
        finally:
            if succeeds(self.engine, "tag", built, name):
                succeeds(self.engine, "rmi", built, *[refused] * (name != refused))
            elif name != refused:
                raise RefusedError([error("build-failed", f"{self.engine} cannot tag {built}")])

    def _judge(self, image: str, plan: Plan, whereabouts: str = "") -> None:
        self.say("Checking its binaries")
        found = judge_new_image(image, self.wanted, plan.checked_folders)
        if has_error(found):
            raise RefusedError([replace(each, help=f"{each.help}{whereabouts}") for each in found])
        self.batch.findings.extend(found)

    def relabel(self, record: Record) -> None:
        """Give the image that was just built another record."""
        text = f"FROM {self.stack.image}\n{label_instruction(record.labels.items())}\n"
        name = str(self.stack.image)
        command = self._image_command(text, name, [name], is_on_own=True)
        builder = self.request.options.value("--builder")
        command += [
            *(["--builder", builder] if builder else []),
            tempfile.mkdtemp(dir=self.scratch),
        ]
        self.run(
            Call([command], RecipePart("Noting the images that were pulled"), env=self._variables)
        )

    def sif(self, sif: SifBuild) -> None:
        with self.new_sif() as path:
            self.run(self.sif_call(sif, path))
            self.judge_sif(sif, path)

    def sif_call(self, sif: SifBuild, path: Path) -> Call:
        materials, previous, parent = sif.materials, sif.previous, sif.parent
        stack = replace(self.stack, parent_sif=parent.name) if parent else self.stack
        first, has_secrets = self._parts_on(previous).base, False
        if previous:
            plan = self._staged(materials, self._on_top(previous), {}, by_full_path=True)[0]
            text = render_on_top(stack, plan, previous.name)
        elif stack.bootstrap != "base":
            text = render_deffile(stack, materials.plan)
            at = self.wanted.target.spec.document["bootstrap"].location
            first = RecipePart(f"The image {stack.image}, which --format docker builds", at)
        else:
            plan = plan_build(stack, is_whole=True) if sif.results is None else materials.plan
            plan = dropping_index_once(_to_run(plan, bool(shutil.which("unsquashfs"))))
            plan = self._staged(materials, plan, sif.results or {}, by_full_path=True)[0]
            text, has_secrets = render_deffile(stack, plan), bool(stack.contents.secrets)
        options = self.request.options.words
        return self._sif_call(text, sif.new, first, options, path, has_secrets=has_secrets)

    def judge_sif(self, sif: SifBuild, path: Path) -> None:
        if shutil.which("unsquashfs"):
            self._judge(str(path), sif.materials.plan)
        else:
            self.say("Its binaries will not be checked, since unsquashfs is not installed")

    def convert(self, format: Format, holder: str, image: Built) -> None:
        """Make a SIF or a sqsh of the image that the OCI engine `holder` has."""
        stack = self.stack
        if format == "enroot":
            script = self._write("enroot-import.sh", pipeline.render(stack, [format])[format])
            env = {"STACKC_ENGINE": holder, "STACKC_SQSH": str(writable(file_of(stack, format)))}
            self.run(
                Call([["sh", script, "--built"]], RecipePart("Importing into enroot"), env=env)
            )
            return
        archive = self.scratch / "image.tar"
        saving = RecipePart(f"Saving {stack.image}")
        self.run(Call([save_command(holder, str(stack.image), archive)], saving))
        text = render_conversion(stack, plan_build(stack), str(archive))
        with self.new_sif() as path:
            self.run(self._sif_call(text, image, RecipePart("Converting it to a SIF"), [], path))

    def pull(self, name: str, file: Path | None = None) -> None:
        self.run(Call([self._pull_command(name, file)], RecipePart(f"Pulling {name}")))

    def try_pull(self, name: str, file: Path | None = None) -> bool:
        return not self._status_of(self._pull_command(name, file), Output(self))

    def pull_sif(self, name: str) -> None:
        with self.new_sif() as new:
            self.pull(name, new)

    def push(self, name: str, file: str | None = None) -> str:
        self.say(f"Pushing {name}")
        words = [file] if file else dates.push_options(self.stack, self.engine)
        if self._status_of([self.engine, "push", *words, name], output := Output(self)):
            output.show_end()
            message = f"{file or self.stack.image} was built, but pushing it to {name} failed"
            fix = f"see that {self.engine} is logged in there; the log is {self.log_name}"
            raise RefusedError([error("push-failed", message, help=fix)])
        self.say(f"Pushed {name}")
        return name

    def _pull_command(self, name: str, file: Path | None) -> list[str]:
        if file:
            return [self.engine, "pull", str(file), name]
        # A login among the options is for the registries that the build reads, and no other.
        access = self.request.options.for_pulling if name != str(self.stack.image) else []
        return [self.engine, "pull", *platform_options(self.stack), *access, name]

    def _image_command(
        self, dockerfile: str, name: str, own_images: Sequence[str], *, is_on_own: bool
    ) -> list[str]:
        options = self.request.options
        command = [*self._oci_command(dockerfile, options, own_images), "-t", name]
        if self.engine != "docker":
            return command + ["--pull-never"] * is_on_own
        # Such a builder keeps its images to itself, unless it is told otherwise.
        is_told = options.has("--load", "--push", "--output", "-o")
        return command + ["--load"] * (not is_told and self.batch.builder.is_apart)

    @property
    def _variables(self) -> dict[str, str]:
        return dates.image_variables(self.stack, self.engine, self.request.options)

    def _on_top(self, previous: Built) -> Plan:
        held = previous.record.release if previous.record else None
        return plan_on_top(self.stack, replaces=held != release_of(self.stack))

    def _parts_on(self, previous: Built | None) -> RecipeParts:
        parts = self._parts()
        if previous:
            parts.base = RecipePart(f"Keeping what was compiled in {previous.name}")
        return parts

    def _sif_call(
        self,
        text: str,
        new: Built,
        first: RecipePart,
        options: Sequence[str],
        path: Path,
        *,
        has_secrets: bool = False,
    ) -> Call:
        text, track = progress.track_deffile(text, self._parts())
        text = with_record(text, new.record or Record(), new.layers)
        command = self._apptainer_command(options, has_secrets=has_secrets)
        command += [str(path), self._write(f"{self.stack.name}.def", text)]
        return Call(
            [command], first, track, dates.sif_variables(self.stack, EngineOptions(options))
        )

    @contextmanager
    def new_sif(self) -> Iterator[Path]:
        """Give a path that takes the place of the target's SIF if the block ends well."""
        sif = writable(file_of(self.stack, "singularity"))
        with write_errors(sif), in_place_of(sif) as new:
            yield new
