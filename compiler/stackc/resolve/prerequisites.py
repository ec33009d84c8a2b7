"""Stacks whose recipe could not be built, whatever the host."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.inventory import VERBS_COMPONENTS
from stackc.model.stack import Stack
from stackc.model.steps import Script
from stackc.resolve.pip_checks import check_pip
from stackc.resolve.private_keys import check_private_keys

_COMPILED_WITH_CUDA = ("nccl", "nccl_tests", "aws_ofi_nccl")
_BUILD_TOOL = re.compile(
    r"(?:^|&&|;)\s*(make|cmake|cc|gcc|g\+\+|nvcc|mpicc|mpicxx|mpif90|mpifort)\s", re.MULTILINE
)


def check_prerequisites(stack: Stack) -> Iterator[Diagnostic]:
    yield from _conflicts(stack)
    yield from _needs(stack)
    yield from check_pip(stack)
    yield from check_private_keys(stack)
    if stack.stages == 2:
        yield from _tools_in_runtime_stage(stack)


def _conflicts(stack: Stack) -> Iterator[Diagnostic]:
    own = {name: c for name, c in stack.components.items() if c.route != "bundled"}
    for kind, names in (("verbs", (*VERBS_COMPONENTS, "efa")), ("mpi", ("openmpi", "mpich"))):
        present = [own[name] for name in names if name in own]
        if len(present) > 1 and any(component.installs for component in present):
            first, second = present[:2]
            message = f"{first.title} and {second.title} would replace each other's libraries"
            fix = "keep one; for several kinds of host, write `fabric: host`"
            fix = fix if kind == "verbs" else "keep one"
            yield error(f"two-{kind}-stacks", message, second.location, first.location, help=fix)


def _needs(stack: Stack) -> Iterator[Diagnostic]:
    base = stack.base
    for name in _COMPILED_WITH_CUDA:
        component = stack.components.get(name)
        if component and component.route == "source" and not base.nvcc:
            message = f"{component.title} is compiled with CUDA, and the base has no toolkit"
            fix = (
                "use the `-devel-` image, with `stages: 2` to keep the result small"
                if base.kind == "cuda"
                else "use a CUDA base, or state this one's: `base: {image: ..., cuda: X.Y}`"
            )
            yield error(
                "cuda-toolkit-missing", message, component.location, base.location, help=fix
            )
    plugin = stack.components.get("aws_ofi_nccl")
    has_libfabric = {"libfabric", "efa"} & {*stack.components, *base.provides}
    if plugin and plugin.route == "source" and not has_libfabric:
        message, fix = "aws-ofi-nccl needs libfabric", "add `efa: host`, or `libfabric: auto`"
        yield error("component-missing", message, plugin.location, help=fix)
    tests = stack.components.get("nccl_tests")
    if tests and tests.installs and "nccl" not in {*stack.components, *base.provides}:
        yield error("component-missing", "nccl-tests need NCCL", tests.location, help="add `nccl`")


def _tools_in_runtime_stage(stack: Stack) -> Iterator[Diagnostic]:
    installed = set(stack.contents.packages)
    for step in stack.contents.steps:
        if step.in_build_stage or not isinstance(step.action, Script):
            continue
        tool = _BUILD_TOOL.search(step.action.text + "\n")
        if tool and not installed & {tool[1], "gcc", "build-essential"}:
            message = f"this step runs `{tool[1]}` in the runtime stage, which has no build tools"
            fix = "give it `keep: [WHAT IT MAKES]`, and the steps that it needs `stage: build`"
            yield warning("build-tool-at-runtime", message, step.location, help=fix)
