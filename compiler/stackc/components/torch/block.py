from collections.abc import Iterator

from stackc.components.torch.locked import hashes_of, locked_torch
from stackc.model.component import Component
from stackc.model.plan import Section, Shell
from stackc.model.stack import Stack
from stackc.model.steps import Pip
from stackc.plan.pip import has_own_python
from stackc_recipes._parts import Block
from stackc_recipes._pip import HELD, check_torch_is_held, hold_torch
from stackc_recipes.torch import torch

_NOT_LINKED = ("ssh-server", "python-package", "allreduce-benchmark")


def block(component: Component, stack: Stack) -> Block:
    options, locked = component.options, locked_torch(stack)
    return torch(
        version=str(component.version),
        variant=options["variant"],
        index=component.repository,
        companions=options["companions"],
        limits=options["limits"],
        nccl=_nccl_library(stack) if options.get("nccl") == "stack" else None,
        nvshmem=stack.prefix("nvshmem"),
        # Many of the Arm wheels have no tag.
        tagged=stack.arch == "x86_64",
        locked=hashes_of(locked, stack) if locked else None,
        carried=has_own_python(stack),
    )


def _nccl_library(stack: Stack) -> str:
    prefix = stack.prefix("nccl") or "/usr"
    if prefix != "/usr":
        return f"{prefix}/lib/libnccl.so.2"
    folder = f"lib/{stack.arch}-linux-gnu" if stack.base.os.uses_apt else "lib64"
    return f"/usr/{folder}/libnccl.so.2"


def after_components(stack: Stack) -> list[Section]:
    """A base's torch is linked against its MPI, UCX, NCCL and verbs."""
    own = {name for name, component in stack.components.items() if component.installs}
    keeps_torch = "torch" in stack.final_base.provides and not own & {"torch", "conda", "python"}
    installed = ({*stack.catalog.roles_of(name)} for name in own)
    if not keeps_torch or not any(roles.isdisjoint(_NOT_LINKED) for roles in installed):
        return []
    title = "Fail if the base's torch cannot load what has replaced its libraries."
    return [Section(title, (Shell(("python3 -c 'import torch'",)),))]


def closing(stack: Stack) -> Iterator[Section]:
    torch = stack.components.get("torch")
    if torch and torch.installs and stack.contents.steps:
        yield Section("Fail if a step replaced torch.", (Shell((check_torch_is_held(),)),))


def before_pip(stack: Stack) -> Iterator[str]:
    """The base's torch and conda's have no block that would record them."""
    torch = stack.components.get("torch")
    if torch and not torch.installs:
        yield from hold_torch()
    # The base's own constraints would name the torch that the component replaced.
    elif torch and "torch" in stack.base.provides:
        yield "unset PIP_CONSTRAINT"


def pip_flags(stack: Stack) -> list[str]:
    return ["-c", HELD] if "torch" in stack.components else []


def installed_from(pip: Pip, stack: Stack) -> list[str]:
    """Return the projects that the component has installed from this step's lock."""
    locked = locked_torch(stack)
    return [pin.project for pin in locked.pins] if locked and locked.step is pip else []
