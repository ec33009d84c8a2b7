"""What a build needs for CUDA, beside its components."""

from collections.abc import Iterator

from stackc.model.base import CUDA_HOME
from stackc.model.plan import Section, Shell
from stackc.model.stack import Stack
from stackc.model.value import Setting
from stackc.selfcheck.opened import opened_libraries
from stackc_recipes._cuda import link_unversioned


def opening(stack: Stack) -> Iterator[Section]:
    if stack.base.nvcc and stack.components:
        title = f"CUDA {stack.base.cuda or ''}".strip()
        title += "" if stack.base.added_toolkit else ": the base's"
        yield Section(title, (Setting("CUDA_HOME", (CUDA_HOME,)),))


def has_runtime(stack: Stack) -> bool:
    torch = stack.components.get("torch")
    in_wheel = torch and torch.installs and torch.options["variant"].startswith("cu")
    return bool(stack.final_base.cuda or in_wheel)


def closing(stack: Stack) -> list[Section]:
    """Only a toolkit has the names without a version: runtime images and wheels do not."""
    missing = [name for name, provider in opened_libraries(stack).items() if provider == "cuda"]
    if not missing or stack.final_base.nvcc:
        return []
    folder = "/usr/lib" if stack.base.os.uses_apt else "/usr/lib64"
    commands = [command for name in missing for command in link_unversioned(name, folder)]
    title = f"Provide {', '.join(missing)}, which the stack opens by that name when it runs."
    return [Section(title, (Shell(tuple(commands)),))]
