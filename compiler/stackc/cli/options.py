"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from stackc.config.targets import Inputs
    from stackc.detect.recipe.recipe import BuildOptions

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(path_type=Path, readable=False)
FORMAT = click.Choice(["docker", "singularity", "apptainer", "enroot"], case_sensitive=False)


def shared(name: str) -> Any:
    """The value of one of the options below, or None if the command lacks it."""
    return click.get_current_context().meta.get(f"stackc.{name}")


def _option(name: str, text: str, *, once: bool = False, **settings: Any) -> _Decorator:
    """With `once`, a second value is refused. Left alone, click would take the last in silence."""

    def remember(ctx: click.Context, parameter: click.Parameter, value: Any) -> Any:
        if once and len(value) > 1:
            raise click.UsageError(f"{name} can be given only once", ctx)
        ctx.meta[f"stackc.{parameter.name}"] = next(iter(value), None) if once else value
        return shared(str(parameter.name))

    defaults: dict[str, Any] = {"multiple": once, "expose_value": False}
    return click.option(name, help=text, callback=remember, **(defaults | settings))


def _together(*options: _Decorator) -> _Decorator:
    return lambda command: reduce(lambda done, option: option(done), reversed(options), command)


def host_option(text: str, **settings: Any) -> _Decorator:
    return _option("--host", text, metavar="FILE", once=True, **settings)


def site_option(text: str, **settings: Any) -> _Decorator:
    return _option("--site", text, metavar="FILE", once=True, type=PATH, **settings)


def runtime_option(text: str) -> _Decorator:
    return click.option(
        "--runtime",
        type=click.Choice(["apptainer", "singularity", "enroot"]),
        callback=lambda ctx, parameter, name: "apptainer" if name == "singularity" else name,
        help=text,
    )


# For the commands that make a job.
scheduler_options = _together(
    click.option(
        "--scheduler",
        type=click.Choice(["slurm", "pbs", "kubernetes"]),
        help="By default the host's.",
    ),
    runtime_option("What runs the image under Slurm. By default the host's."),
    click.option(
        "--kind",
        type=click.Choice(
            ["mpijob", "trainjob", "pytorchjob", "jobset", "leaderworkerset"], case_sensitive=False
        ),
        help="The object for Kubernetes. By default the host's, or mpijob, or for a server "
        "leaderworkerset.",
    ),
    click.option(
        "--image", metavar="NAME|FILE", help="Start this one, such as NAME@sha256:DIGEST."
    ),
    click.option("--channel", metavar="NAME", help="Start the release that is live there now."),
)
resource_options = _together(
    click.option("--gpus-per-node", metavar="N", help="By default all that the host has."),
    click.option("--ranks-per-node", metavar="N", help="By default one for each GPU."),
    click.option("--time", metavar="LIMIT", help="Such as 01:30:00, 90m or 12h."),
    click.option("--account", metavar="NAME", help="The account or project to charge."),
    click.option("--queue", "--partition", "queue", metavar="NAME", help="The partition or queue."),
)
# For every command that reads a spec. `inputs()` gives their values.
spec_options = _together(
    _option(
        "--host", "A host profile, or one of the spec's hosts.", metavar="FILE|NAME", once=True
    ),
    _option("--set", "Replace a value of the spec.", metavar="KEY=VALUE", multiple=True),
    site_option("The site file."),
    _option("--locked", "Fail if the lock is missing or stale.", is_flag=True),
)
as_locked_option = _option(
    "--as-locked",
    "Judge the image that the lock describes: does it still run on the host as it is now?",
    is_flag=True,
)
# For a command that reads a recipe. `recipe_options()` gives their values.
build_options = _together(
    _option("--build-arg", "For a Dockerfile or a def file.", metavar="NAME=VALUE", multiple=True),
    _option(
        "--target", "The stage that is its image. By default the last.", metavar="STAGE", once=True
    ),
    _option(
        "--context",
        "Its build context. By default its folder.",
        metavar="DIR",
        once=True,
        type=PATH,
    ),
)
json_option = _option(
    "--json", "Print the result and the diagnostics as JSON on standard output.", is_flag=True
)
# For every command whose result is diagnostics. `report` follows them.
report_options = _together(
    _option("--strict", "Fail on warnings too.", is_flag=True),
    _option("--github", "Also print diagnostics as GitHub Actions annotations.", is_flag=True),
    json_option,
)


def recipe_options() -> "BuildOptions":
    from stackc.detect.recipe.recipe import BuildOptions

    return BuildOptions(shared("build_arg"), shared("target"), shared("context"))


def refuse_build_options(needs: str) -> None:
    for name in filter(shared, ("build_arg", "target", "context")):
        raise click.UsageError(f"--{name.replace('_', '-')} needs {needs}")


def inputs() -> "Inputs":
    from stackc.config.targets import Inputs

    return Inputs(
        host=shared("host"),
        site=shared("site"),
        overrides=shared("set") or (),
        lock_use="as-is" if shared("as_locked") else "require" if shared("locked") else "follow",
    )
