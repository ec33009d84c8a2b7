from pathlib import Path

import click

from stackc.actions.job import write_job
from stackc.cli.options import (
    PATH,
    inputs,
    report_options,
    resource_options,
    scheduler_options,
    spec_options,
)
from stackc.cli.report import fails, report
from stackc.config.job import OF_THE_WORK, with_flags
from stackc.config.targets import load_target


class _JobCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Before `--`, a flag of the program's such as --nodes would be taken for stackc's."""
        after = len(args) - 1 - args.index("--") if "--" in args else 0
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing and len(ctx.params["words"]) > after:
            ctx.fail(f"put `--` before the job's command: -- {ctx.params['words'][0]} ...")
        return rest


@click.command("job", cls=_JobCommand)
@click.argument("path", metavar="SPEC", type=PATH)
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
@scheduler_options
@click.option(
    "--launcher",
    type=click.Choice(["mpi", "torchrun", "accelerate", "deepspeed", "ray"]),
    help="What starts the ranks. By default the one in the command, or mpi.",
)
@click.option("--nodes", metavar="N", help="The default is 1.")
@resource_options
@click.option(
    "--smoke",
    is_flag=True,
    help="In place of the command, test the fabric; by default on two nodes.",
)
@spec_options
@report_options
def command(
    path: Path,
    words: tuple[str, ...],
    scheduler: str | None,
    runtime: str | None,
    kind: str | None,
    smoke: bool,
    image: str | None,
    channel: str | None,
    **flags: str | None,
) -> None:
    """Print the batch script or Kubernetes manifest that starts the image.

    \b
    Examples:
      stackc job spec.yaml --scheduler slurm --nodes 4 -- python train.py > job.sh
      stackc job spec.yaml --kind trainjob --smoke | kubectl create -f -
      stackc job spec.yaml --kind leaderworkerset --nodes 2 -- vllm serve MODEL -tp 16
    """
    if smoke and (words or flags["launcher"]):
        raise click.UsageError("--smoke brings its own command and launcher")
    if smoke:
        flags |= {k: v for k, v in (("nodes", "2"), ("time", "10m")) if flags[k] is None}
    target = with_flags(load_target(path, inputs()), flags, words, OF_THE_WORK if smoke else ())
    text, diagnostics = write_job(
        target, scheduler, runtime, kind, smoke=smoke, image=image, channel=channel
    )
    text = None if fails(diagnostics) else text
    report(diagnostics, text or "", job=text)
    raise SystemExit(0 if text else 1)
