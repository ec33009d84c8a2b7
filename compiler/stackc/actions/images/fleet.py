"""Building many targets: bases first, only what is not up to date, and on past a failure."""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stackc import pipeline
from stackc.actions.cross_checks import shared_names
from stackc.actions.images import record as records
from stackc.actions.images.file_makers import Converter, SifMaker
from stackc.actions.images.maker import Maker, Say, Status
from stackc.actions.images.oci_maker import OciMaker
from stackc.actions.images.request import Batch, BuildRequest, Key, WantedImage, file_of
from stackc.actions.images.slurm_maker import SlurmMaker
from stackc.config.targets import Target
from stackc.diagnostics import InputError, RefusedError, StackcError, has_error
from stackc.formats import Format
from stackc.system.engines import OCI_BUILDERS, OCI_RUNNERS, SIF_ENGINES, find_engine, id_of
from stackc.system.files import digest_of_file
from stackc.system.net.http import NetError
from stackc.system.process import signals_interrupt
from stackc.system.side_by_side import SideBySide, how_many_fit

_Stopped = dict[Key, tuple[Status, StackcError | None]]


@dataclass
class Result:
    """What became of one target in one format."""

    target: Target
    format: Format
    status: Status
    image: str | None = None  # its name or path
    pushed: str | None = None
    seconds: float = 0.0
    problem: StackcError | None = None
    # With `BuildRequest.digests`.
    digest: str | None = None  # of a file, or of an OCI image's manifest in the registry
    reference: str | None = None  # its name in the registry, with the digest
    id: str | None = None  # of an OCI image, in the engine's store


class Fleet:
    """`diagnostics` are the verdicts'. `build` adds the warnings about the new images."""

    def __init__(self, targets: Sequence[Target], request: BuildRequest) -> None:
        """Raises `InputError` and `RefusedError`, for what concerns all targets."""
        bases_first = sorted(targets, key=lambda target: len(target.chain))
        verdicts = [pipeline.judge(each, request.formats, by_hand=False) for each in bases_first]
        if clashes := list(shared_names((each.target, each.stack) for each in verdicts)):
            raise RefusedError(clashes)
        request.check()
        self.request, self._verdicts = request, verdicts
        self.diagnostics = [found for each in verdicts for found in each.diagnostics]

    def build(self, say: Say) -> list[Result]:
        """Raises `InputError` if no engine can do it."""
        stopped: _Stopped = {}
        accepted: dict[Key, WantedImage] = {}
        for verdict in self._verdicts:
            key = verdict.target.key
            if not verdict.stack or has_error(verdict.diagnostics):
                stopped[key] = "refused", None
                continue
            try:
                self.request.check_target(verdict.stack, verdict.target.spec)
                accepted[key] = WantedImage(verdict.target, verdict.stack)
            except InputError as problem:
                stopped[key] = "failed", problem
        batch = Batch(self.request, [*accepted.values()])
        with batch.clean_up, signals_interrupt():
            results = self._build(batch, accepted, stopped, say)
        self.diagnostics += batch.findings
        return results

    def _build(
        self, batch: Batch, accepted: Mapping[Key, WantedImage], stopped: _Stopped, say: Say
    ) -> list[Result]:
        makers = _makers_for(batch, say) if accepted else {}
        side_by_side = batch.side_by_side = SideBySide(_places(batch, makers, say))
        targets = {verdict.target.key: verdict.target for verdict in self._verdicts}
        for key in batch.named:
            if not stopped.keys().isdisjoint(batch.needs(accepted[key])):
                stopped[key] = "skipped", None
        keys = [*(key for key in stopped if key not in batch.named), *batch.named]
        for maker in makers.values():
            maker.start([accepted[key] for key in keys if key not in stopped])
        done: dict[Key, list[Result]] = {}

        def results_of(key: Key) -> list[Result]:
            needs = batch.needs(accepted[key]) if key in accepted else []
            for under in filter(batch.named.__contains__, needs):
                results_of(under)
            with side_by_side.alone(key):
                if key not in stopped and not stopped.keys().isdisjoint(needs):
                    stopped[key] = "skipped", None
                if key not in done:
                    done[key] = [in_format(key, format) for format in self.request.formats]
            return done[key]

        def in_format(key: Key, format: Format) -> Result:
            if key in stopped:
                return Result(targets[key], format, stopped[key][0], problem=stopped[key][1])
            result = _make(makers[format], accepted[key])
            # One that was built, and not pushed or not converted, can still be built on.
            if result.status == "failed" and makers[format].has_failed(accepted[key]):
                stopped[key] = "failed", result.problem
            return result

        results = [each for found in side_by_side.each(results_of, keys) for each in found]
        has_built = any(each.status in ("built", "quick") for each in results)
        for number, each in enumerate(results if has_built else ()):
            maker, wanted = makers[each.format], accepted.get(each.target.key)
            if wanted and each.status == "up-to-date" and maker.is_overtaken(wanted):
                results[number] = _make(maker, wanted)
        return results


def _places(batch: Batch, makers: Mapping[Format, Maker], say: Say) -> int:
    """Return how many engines may run at once."""
    asked = batch.request.jobs
    if asked == 1 or not makers:
        return 1
    has_docker = any(each.engine == "docker" for each in makers.values())
    is_elsewhere = has_docker and batch.builder.driver in ("remote", "kubernetes", "cloud")
    if not is_elsewhere and (fitting := how_many_fit()) < asked:
        say(f"Building {fitting} at a time: this machine's cores and memory serve no more")
        return fitting
    return asked


def _make(maker: Maker, wanted: WantedImage) -> Result:
    stack, format, start = wanted.stack, maker.format, time.monotonic()
    name = str(stack.image if format == "docker" else file_of(stack, format))
    result = Result(wanted.target, format, "failed")
    try:
        status = maker.make(wanted)
        result.image = name
        result.pushed = maker.push(wanted) if maker.request.push else None
        result.status = status
        if maker.request.digests:
            _add_digests(result, maker, wanted)
    except StackcError as problem:
        result.problem = problem
    result.seconds = time.monotonic() - start + maker.head_starts.get(wanted.key, 0)
    return result


def _add_digests(result: Result, maker: Maker, wanted: WantedImage) -> None:
    """What cannot be found out stays None, and is no reason to fail a build."""
    stack, format = wanted.stack, maker.format
    if format != "docker":
        with suppress(InputError):
            result.digest = digest_of_file(file_of(stack, format))
    elif found := id_of(maker.engine, str(stack.image)):
        is_current = maker.is_current(records.in_engine(maker.engine, str(stack.image)), wanted)
        result.id = f"sha256:{found.removeprefix('sha256:')}" if is_current else None
    if maker.request.push:
        name = records.sif_name(stack) if format == "singularity" else stack.image
        with suppress(NetError):
            digest = records.repository_of(name, stack).digest()
            result.reference = f"{name.name}@{digest}"
            result.digest = digest if format == "docker" else result.digest


def _makers_for(batch: Batch, say: Say) -> dict[Format, Maker]:
    """Raises `InputError`."""
    request = batch.request
    formats, asked = request.formats, request.engine
    if "enroot" in formats:
        find_engine(["enroot"], None, "import an enroot image")
    converter = ""
    if "singularity" in formats:
        own = asked if asked in SIF_ENGINES or asked == "enroot" else None
        converter = find_engine(SIF_ENGINES, own, "build a def file")
    if request.on:
        return {"singularity": SlurmMaker(batch, converter, say)}
    # A registry keeps an OCI engine's layers too.
    has_layers = request.cache_repository and not asked and any(map(shutil.which, OCI_BUILDERS))
    if [*formats] == ["singularity"] and asked not in OCI_BUILDERS and not has_layers:
        # A podman that is merely installed often cannot build on a cluster.
        asked = None if asked or request.options else _engine_with_images(batch)
        if not asked:
            return {"singularity": SifMaker(batch, converter, say)}
    if "enroot" in formats:
        engine = find_engine(OCI_RUNNERS, None if asked == "enroot" else asked, "build for enroot")
    else:
        is_converter = converter and asked in SIF_ENGINES
        engine = find_engine(OCI_BUILDERS, None if is_converter else asked, "build a Dockerfile")
    images = OciMaker(batch, engine, say)
    engines: dict[Format, str] = {"singularity": converter, "enroot": "enroot"}
    files = {f: Converter(images, f, engines[f], say) for f in formats if f in engines}
    return {"docker": images, **files}


def _engine_with_images(batch: Batch) -> str | None:
    """Return an OCI engine with which stackc has built one of these images, or a base of one."""
    names = dict.fromkeys(str(s.image) for each in batch.named.values() for s in each.stack.chain)
    for engine in filter(shutil.which, OCI_BUILDERS):
        if any((built := records.in_engine(engine, name)) and built.record for name in names):
            return engine
    return None
