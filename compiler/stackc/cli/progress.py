"""Progress on standard error: a line for each event, and on a terminal a counter too."""

import sys

import click

from stackc.cli.report import printable
from stackc.diagnostics import hide_credentials
from stackc.net.download import Progress

_ERASE_LINE = "\r\x1b[K"


def terminal_progress() -> Progress:
    is_terminal = sys.stderr.isatty()

    def say(text: str) -> None:
        click.echo(_ERASE_LINE * is_terminal + printable(hide_credentials(text)), err=True)

    def advance(done: int, total: int | None) -> None:
        if is_terminal:
            counter = f"  {done / 1e6:.1f}" + (f" of {total / 1e6:.1f} MB" if total else " MB")
            click.echo(_ERASE_LINE + ("" if done == total else f"{counter}\r"), err=True, nl=False)

    return Progress(say, advance)
