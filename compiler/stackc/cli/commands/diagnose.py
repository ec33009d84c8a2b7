from typing import BinaryIO

import click

from stackc.cli.options import report_options, shared


@click.command("diagnose")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=click.File("rb", lazy=True))
@click.option("--allow-tcp", is_flag=True, help="The cluster has no fabric: sockets are no fault.")
@report_options
def command(logs: tuple[BinaryIO, ...], allow_tcp: bool) -> None:
    """Say from a job's log which transport each node used, and what went wrong.

    Several files count as one job's. NCCL names its transport only under NCCL_DEBUG=INFO.

    \b
    Example:
      stackc diagnose slurm-4711.out
    """
    from stackc.cli.report import fails, print_result, report
    from stackc.diagnose.verdict import Diagnosis

    diagnosis = Diagnosis()
    for log in logs:
        with log:
            diagnosis.read(log, "<stdin>" if log.name == "-" else log.name)
    found = list(diagnosis.diagnostics(allow_tcp=allow_tcp))
    report(found, transports=diagnosis.transports.by_node)
    if not shared("json"):
        verdict = "" if fails(found) else "No failure that stackc knows shows in the log.\n"
        print_result(diagnosis.transports.table() + verdict)
    raise SystemExit(1 if fails(found) else 0)
