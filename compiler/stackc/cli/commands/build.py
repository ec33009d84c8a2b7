import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

from stackc.actions.images.engine_options import EngineOptions
from stackc.actions.images.fleet import Fleet, Result
from stackc.actions.images.request import BuildRequest
from stackc.check.table import aligned
from stackc.cli.options import FORMAT, PATH, inputs, report_options, shared, spec_options
from stackc.cli.report import (
    as_text,
    fails,
    finish,
    printable,
    report,
)
from stackc.config.discover import load_all
from stackc.diagnostics import InputError, unique
from stackc.formats import FORMATS, format_named

_ENGINES = click.Choice(["docker", "podman", "buildah", "apptainer", "singularity", "enroot"])
_FORMATS = click.Choice([*FORMAT.choices, "all"], case_sensitive=False)
_OPTIONS = "stackc.engine_options"


class _WithEngineOptions(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click drops the `--` that tells specs from the engine's options."""
        ctx.meta[_OPTIONS] = len(args) - args.index("--") - 1 if "--" in args else 0
        return super().parse_args(ctx, args)


@click.command("build", cls=_WithEngineOptions)
@click.argument("words", metavar="SPEC|DIR... [-- ENGINE_OPTION...]", nargs=-1, required=True)
@click.option(
    "-f", "--format", "format_names", type=_FORMATS, multiple=True, default=["docker"],
    help="May be repeated. The default is docker.",
)  # fmt: skip
@click.option("--engine", type=_ENGINES, help="The default is the first one that works here.")
@click.option("--push", is_flag=True, help="Publish each image under its spec's `image`.")
@click.option("--force", is_flag=True, help="Refresh: run every step again, without caches.")
@click.option(
    "--cache", metavar="FOLDER|REPOSITORY", help="Share built components there."
)  # fmt: skip
@click.option(
    "-j", "--jobs", type=click.IntRange(1), default=1, metavar="N",
    help="Build up to N components and images at once.",
)  # fmt: skip
@click.option("--on", type=click.Choice(["slurm"]), help="Build as jobs of the cluster.")
@click.option("--secrets", type=PATH, metavar="FOLDER", help="Holds a file for each build secret.")
@click.option("--log", type=PATH, metavar="FILE", help="Append the engine's output to this file.")
@spec_options
@report_options
def command(words: tuple[str, ...], format_names: tuple[str, ...], **settings: Any) -> None:
    """Build each image that is not up to date, bases first, and run its tests.

    It prints one image's name or path, and a table for several. A build that fails or is
    interrupted leaves the previous image in place.

    \b
    Examples:
      stackc build spec.yaml --format singularity
      stackc build specs/ --push --cache registry.example/cache --jobs 4
      stackc build specs/ --format singularity --on slurm --cache /sw/cache
      stackc build spec.yaml --force -- --pull
    """
    count = max(1, len(words) - click.get_current_context().meta[_OPTIONS])
    paths = [Path(word) for word in words[:count]]
    asked = FORMATS if "all" in format_names else [*map(format_named, format_names)]
    formats = [each for each in FORMATS if each in asked]
    settings["digests"] = shared("json")
    request = BuildRequest(formats, options=EngineOptions(words[count:]), **settings)
    fleet = Fleet(list(load_all(paths, inputs())), request)
    if shared("strict") and fails(fleet.diagnostics):
        finish(fleet.diagnostics, images=[])
    # They would be of little use an hour later.
    early = [] if shared("json") else unique(fleet.diagnostics)
    for each in early:
        click.echo(as_text(each) + "\n", err=True)
    start = time.monotonic()

    def say(text: str) -> None:
        click.echo(f"[{_clock(time.monotonic() - start)}] {printable(text)}", err=True)

    results = fleet.build(say)
    problems = [each.problem for each in results if each.problem]
    found = [*fleet.diagnostics, *(d for problem in problems for d in problem.diagnostics)]
    is_one = len(results) == len(paths) == 1 and not paths[0].is_dir()
    if is_one and results[0].status == "up-to-date":
        say(f"{results[0].image} is up to date")
    text = _table(results) if not is_one else "" if fails(found) else f"{results[0].image}\n"
    report(found, text, early, images=list(map(_as_json, results)))
    is_invalid = any(isinstance(problem, InputError) for problem in problems)
    raise SystemExit(2 if is_invalid else 1 if fails(found) else 0)


def _clock(seconds: float) -> str:
    return "{:02}:{:02}".format(*divmod(int(seconds), 60))


def _as_json(result: Result) -> dict[str, Any]:
    return {
        "name": result.target.spec.name,
        "host": result.target.host.name if result.target.host else None,
        "format": result.format,
        "status": result.status,
        "image": result.image,
        "pushed": result.pushed,
        "digest": result.digest,
        "reference": result.reference,
        "id": result.id,
        "seconds": round(result.seconds, 1),
    }


def _table(results: list[Result]) -> str:
    rows = [("name", "host", "format", "status", "time", "image")]
    for each in map(_as_json, results):
        status = each["status"] + ", pushed" * bool(each["pushed"])
        where = each["name"], each["host"] or "", each["format"]
        rows.append((*where, status, _clock(each["seconds"]), each["image"] or ""))
    counts = Counter(result.status for result in results)
    return f"{aligned(rows)}\nImages: {', '.join(f'{n} {s}' for s, n in counts.items())}.\n"
