"""From a target to the text that starts its job."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stackc import pipeline
from stackc.check.waivers import waive
from stackc.config.job import read_job_settings
from stackc.config.targets import Target
from stackc.diagnostics import Diagnostic, InputError, error, has_error, note, unique
from stackc.emit.job.fit import check_fit
from stackc.emit.job.ignored import check_ignored
from stackc.emit.job.make import kind_of, make_job, with_needs
from stackc.emit.job.schedulers import SCHEDULERS
from stackc.emit.job.smoke import as_smoke_test
from stackc.formats import format_run_by
from stackc.model.image import parse_image
from stackc.model.stack import Stack
from stackc.sdk.job import SERVER_KIND, Job


@dataclass(frozen=True)
class Prepared:
    job: Job
    scheduler: str
    runtime: str


def write_job(
    target: Target,
    scheduler: str | None,
    runtime: str | None,
    kind: str | None,
    *,
    smoke: bool,
    image: str | None = None,
    channel: str | None = None,
) -> tuple[str | None, tuple[Diagnostic, ...]]:
    """The text is None after an error. Raises `InputError`."""
    as_test = as_smoke_test if smoke else None
    ready, found = prepare_job(target, scheduler, runtime, kind, as_test, image, channel)
    return SCHEDULERS[ready.scheduler].write(ready.job, ready.runtime) if ready else None, found


def prepare_job(
    target: Target,
    scheduler: str | None,
    runtime: str | None,
    kind: str | None,
    as_test: Callable[[Job], tuple[Job, list[Diagnostic]]] | None,
    image: str | None,
    channel: str | None,
) -> tuple[Prepared | None, tuple[Diagnostic, ...]]:
    """Return the job, unless it has an error. `as_test` gives it a command of stackc's own."""
    if image and channel:
        message = "--image and --channel both name the image"
        raise InputError([error("usage", message, help="leave out one of the two")])
    if kind and scheduler not in (None, "kubernetes"):
        message = f"--kind is for Kubernetes, not for {scheduler}"
        raise InputError([error("usage", message, help="leave out one of the two")])
    scheduler = "kubernetes" if kind else scheduler or _scheduler_of(target)
    writer = SCHEDULERS[scheduler]
    runtime, diagnostics = _runtime(target, scheduler, runtime)
    verdict = pipeline.judge(target, [format_run_by(runtime)])
    if verdict.stack is None:
        return None, verdict.diagnostics
    settings = read_job_settings(target.spec, target.host)
    kind = (kind or kind_of(verdict.stack, settings)) if scheduler == "kubernetes" else ""
    if as_test and kind == SERVER_KIND:
        message = "a test must end, and a LeaderWorkerSet would start it again and again"
        raise InputError([error("usage", message, help="give `--kind jobset`, or another kind")])
    if channel:
        from stackc.actions.publish.live import live_image

        image = live_image(target, verdict.stack, channel, format_run_by(runtime), diagnostics)
    stack = verdict.stack if image is None else _with_image(verdict.stack, image, runtime)
    job = make_job(stack, settings, kind)
    if as_test:
        job, found_for_test = as_test(job)
        diagnostics += found_for_test
    job, found_for_needs = with_needs(job, scheduler, runtime)
    diagnostics += found_for_needs
    if not job.command:
        fix = "give it after `--` or in the spec's `job.command`, or use --smoke"
        raise InputError([error("usage", "the job has no command", help=fix)])
    diagnostics += [*check_fit(job, scheduler, writer.starter), *writer.check(job)]
    diagnostics += check_ignored(job, scheduler, runtime)
    waivers = target.spec.document["waive"].entries
    # The verdict takes a waiver for idle that only the scheduler's checks need.
    used = {(waivers[d.code].key_location,) for d in diagnostics if d.code in waivers}
    earlier = (d for d in verdict.diagnostics if d.code != "waiver" or d.locations not in used)
    found = unique([*earlier, *waive(diagnostics, target.spec.waive)])
    return None if has_error(found) else Prepared(job, scheduler, runtime), found


def _with_image(stack: Stack, image: str, runtime: str) -> Stack:
    """Put another image in the place of the spec's. Raises `InputError`."""
    scheme, _, rest = image.rpartition("://")
    name = parse_image(rest)
    is_file = image.isprintable() and rest and not scheme and "@sha256:" not in rest
    if runtime == "kubernetes":
        if name and scheme in ("", "docker"):
            return replace(stack, image=name)
    elif is_file:
        return replace(stack, sif=image, sqsh=image)
    elif runtime == "apptainer" and name and scheme in ("", "docker", "oras"):
        # Apptainer takes a tag or a digest, and not both.
        name = replace(name, tag=None) if name.digest else name
        return replace(stack, sif=f"{scheme or 'docker'}://{name}")
    fixes = {
        "kubernetes": "name an image in a registry, as REGISTRY/NAME@sha256:DIGEST",
        "apptainer": "name a SIF, or oras://NAME@sha256:DIGEST, or docker://NAME@sha256:DIGEST",
        "enroot": "name a sqsh; a channel needs a `folder` for one",
    }
    raise InputError([error("usage", f"{runtime} cannot start `{image}`", help=fixes[runtime])])


def _scheduler_of(target: Target) -> str:
    host = target.host
    if host and host.document["job"]["scheduler"]:
        return host.document["job"]["scheduler"].text
    if host and host.runtime in ("kubernetes", "enroot"):
        return "kubernetes" if host.runtime == "kubernetes" else "slurm"
    fix = "give --scheduler slurm, pbs or kubernetes, or state `job.scheduler` in the host profile"
    raise InputError([error("usage", "the scheduler is not known", help=fix)])


def _runtime(target: Target, scheduler: str, asked: str | None) -> tuple[str, list[Diagnostic]]:
    possible = SCHEDULERS[scheduler].runtimes
    if asked and asked not in possible:
        message = f"stackc writes no {scheduler} job for {asked}"
        raise InputError([error("usage", message, help="leave out --runtime")])
    host = target.host
    chosen = asked or (host.runtime if host else None)
    if scheduler == "kubernetes":
        return scheduler, []
    if chosen and chosen in possible:
        return chosen, []
    cause = f"the host's runtime is {chosen}" if chosen else "the host's runtime is not known"
    fix = "choose with --runtime, or with `runtime` in the host profile"
    return "apptainer", [note("job-launcher", f"the job uses Apptainer; {cause}", help=fix)]
