from pathlib import Path

import click

from stackc.cli.options import PATH, as_locked_option, inputs, report_options, spec_options


@click.command("check")
@click.argument("paths", metavar="SPEC|DIR...", nargs=-1, required=True, type=PATH)
@spec_options
@as_locked_option
@report_options
def command(paths: tuple[Path, ...]) -> None:
    """Say whether a stack will work on its host, and is in step with it.

    \b
    Example:
      stackc check specs/ --host hosts/new-cluster.yaml
    """
    from stackc import pipeline
    from stackc.cli.report import fails, report
    from stackc.load.discover import load_all

    verdicts = [pipeline.judge(target) for target in load_all(paths, inputs())]
    diagnostics = [found for verdict in verdicts for found in verdict.diagnostics]
    report(diagnostics)
    raise SystemExit(1 if fails(diagnostics) else 0)
