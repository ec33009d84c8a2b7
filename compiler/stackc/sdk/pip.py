"""How pip is called in a stack, once its components are in."""

from collections.abc import Mapping

from stackc.model.component import with_role
from stackc.model.stack import Stack

PIP_WORDS = ("python3", "-m", "pip", "install", "--no-cache-dir")


def has_own_python(stack: Stack) -> bool:
    """Whether pip installs into a folder that a second stage takes from the first."""
    environments = with_role(stack.own_components, ["python-environment"], stack.catalog)
    return any(component.installs for component in environments)


def pip_command(stack: Stack, *, mpi: bool = True) -> tuple[list[str], list[str]]:
    """Return the commands that come before pip, and its first words, once the components are in."""
    first = [command for each in stack.products for command in each.before_pip(stack)]
    first += _choose_mpi(stack) if mpi else []
    words = [*PIP_WORDS, *(flag for each in stack.products for flag in each.pip_flags(stack))]
    # Its wheels are built against another MPI.
    return first, words + (["--no-binary", "mpi4py"] if mpi and stack.holds("mpi") else [])


def config_flags(settings: Mapping[str, str | list[str]]) -> list[str]:
    lists = {key: [own] if isinstance(own, str) else own for key, own in settings.items()}
    return [f"--config-settings={key}={value}" for key, own in lists.items() for value in own]


def _choose_mpi(stack: Stack) -> list[str]:
    """A Python environment, which comes first in PATH, may have an `mpicc` too."""
    prefix = stack.prefix("mpi")
    return [f'export MPICC="${{MPICC:-{prefix}/bin/mpicc}}"'] if prefix else []
