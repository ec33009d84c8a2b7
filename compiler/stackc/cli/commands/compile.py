from pathlib import Path

import click

from stackc.cli.options import FORMAT, PATH, inputs, report_options, shared, spec_options


@click.command("compile")
@click.argument("paths", metavar="SPEC|DIR...", nargs=-1, required=True, type=PATH)
@click.option(
    "-f", "--format", "formats", type=FORMAT, multiple=True,
    help="The default is docker, or with -o all of them.",
)  # fmt: skip
@click.option("-o", "--output", type=PATH, metavar="OUT", help="Write files under this folder.")
@click.option("--check", is_flag=True, help="With -o: write nothing, and fail on a difference.")
@spec_options
@report_options
def command(
    paths: tuple[Path, ...], formats: tuple[str, ...], output: Path | None, check: bool
) -> None:
    """Print a spec's recipe, or write the recipes of many.

    \b
    Examples:
      stackc compile spec.yaml --format singularity > spec.def
      stackc compile specs/ -o outputs --check
    """
    if output:
        _compile_tree(paths, formats, output, check)
    elif check or shared("json") or len(formats) > 1 or len(paths) > 1 or paths[0].is_dir():
        raise click.UsageError(
            "without -o OUT, compile prints one spec in one format; "
            "--check, --json, a folder, and several specs or formats need -o"
        )
    else:
        _print_recipe(paths[0], formats[0] if formats else "docker")


def _print_recipe(path: Path, format_name: str) -> None:
    from stackc import pipeline
    from stackc.cli.report import fails, print_result, report
    from stackc.formats import format_named
    from stackc.load.targets import load_target

    format = format_named(format_name)
    verdict = pipeline.judge(load_target(path, inputs()), [format])
    report(verdict.diagnostics)
    if fails(verdict.diagnostics):
        raise SystemExit(1)
    print_result(pipeline.render(verdict.accepted(), [format])[format])


def _compile_tree(paths: tuple[Path, ...], names: tuple[str, ...], out: Path, check: bool) -> None:
    from stackc import pipeline
    from stackc.cli.report import fails, print_result, report
    from stackc.diagnostics import Diagnostic, InputError, Location, error
    from stackc.formats import FORMATS, format_named
    from stackc.load.discover import load_all
    from stackc.output import tree

    formats = list(dict.fromkeys(map(format_named, names))) or FORMATS
    diagnostics: list[Diagnostic] = []
    files: dict[Path, str] = {}
    owners: dict[str, Location] = {}
    for target in load_all(paths, inputs()):
        folder, at = tree.folder_of(target, out), target.spec.document["name"].location
        if (first := owners.setdefault(str(folder).lower(), at)) is not at:
            message, fix = f"two specs would write {folder}", "give each a `name` of its own"
            raise InputError([error("duplicate-name", message, at, first, help=fix)])
        verdict = pipeline.judge(target, formats)
        diagnostics += verdict.diagnostics
        if not fails(verdict.diagnostics):
            files |= tree.files_of(target, verdict.accepted(), formats, out)
    diffs = ""
    if check:
        for drift, diff in tree.compare_tree(files):
            diagnostics.append(drift)
            diffs += diff
    written = [] if check or fails(diagnostics) else tree.write_tree(files)
    report(diagnostics)
    if not shared("json"):
        print_result(diffs + "".join(f"wrote {path}\n" for path in written))
    raise SystemExit(1 if fails(diagnostics) else 0)
