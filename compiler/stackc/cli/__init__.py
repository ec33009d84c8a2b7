"""The `stackc` command. Each module in `commands/` defines one `command`, named after it, and
imports the compiler only when it runs."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from stackc.cli import commands


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from stackc.cli.report import report
        from stackc.diagnostics import InputError, StackcError

        try:
            return super().invoke(ctx)
        except StackcError as problem:
            report(problem.diagnostics)
            ctx.exit(2 if isinstance(problem, InputError) else 1)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except BrokenPipeError:
            # Python would complain again when it flushes the stream on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stackc", prog_name="stackc")
def main() -> None:
    """Compile one stack spec into container recipes that are in step with the host.

    \b
    Example:
      stackc compile spec.yaml --format singularity > spec.def

    Exit status: 0 fine, 1 the stack is refused or has drifted, 2 the input is invalid.
    """
