import os
import re
from pathlib import Path

import click

from stackc.actions.init import first_spec, from_image, from_recipe, lock_draft
from stackc.cli.options import (
    PATH,
    build_options,
    host_option,
    recipe_options,
    refuse_build_options,
    shared,
    site_option,
)
from stackc.cli.report import (
    print_result,
    report,
    terminal_progress,
)
from stackc.config.targets import Inputs
from stackc.detect.image import is_image
from stackc.diagnostics import InputError, error
from stackc.system.files import write_atomically


@click.command("init")
@host_option("The profile of the host to fit.", type=PATH)
@site_option("The site file.", expose_value=True)
@click.option("--name", help="The stack's name. By default the output file's stem, or `stack`.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write to this new file.")
@click.option(
    "--from",
    "source",
    metavar="FILE|IMAGE",
    help="Draft it from a Dockerfile, a def file or a built image.",
)
@build_options
def command(site: Path | None, name: str | None, output: Path | None, source: str | None) -> None:
    """Print a first spec, with a base image and components that fit the host.

    \b
    Examples:
      stackc init --host hosts/ib-h100.yaml -o trainer.yaml
      stackc init --from Dockerfile -o trainer.yaml
      stackc init --from docker://vllm/vllm-openai:v0.11.0 --host hosts/p5.yaml
    """
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", output.stem if output else "")[:63].strip("._-")
    if name is not None and not re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", name, re.A):
        raise click.BadParameter("use up to 63 letters, digits, `.`, `_`, `-`", param_hint="--name")
    name, host = name or stem, shared("host")
    inputs = Inputs(host=str(host) if host else None, site=site)
    as_written = inputs.host
    if host and output:  # A spec names its host from its own folder.
        as_written = os.path.relpath(host.resolve(), output.parent.resolve())
    folder = output.parent if output else Path()
    if not source or is_image(source):
        refuse_build_options("--from, with a Dockerfile or a def file")
    if output and os.path.lexists(output):
        fix = "name a file that does not exist yet"
        raise InputError([error("write-failed", f"{output} exists already", help=fix)])
    pin = None
    if not source:
        text, diagnostics = first_spec(name or "stack", inputs, as_written)
    elif is_image(source):
        text, diagnostics, pin = from_image(source, inputs, name, output, terminal_progress())
    else:
        text, diagnostics = from_recipe(Path(source), inputs, recipe_options(), name, folder)
    if output:
        write_atomically(output, text)
        if pin:
            lock_draft(output, pin, inputs)
    else:
        print_result(text)
    report(diagnostics)
