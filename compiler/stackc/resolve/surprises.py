"""What a stack does that its author may not expect."""

from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.host import the_host
from stackc.model.spec import Spec
from stackc.model.stack import Stack

_CUDA_AWARE = ("ucx", "openmpi", "libfabric")


def surprises(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    for check in (_without_cuda, _library_path, _large_runtime, _still_in_base, _relaxed_policy):
        yield from check(stack, spec)


def _without_cuda(stack: Stack, _: Spec) -> Iterator[Diagnostic]:
    if stack.base.cuda and not stack.base.nvcc:
        for component in (stack.components.get(name) for name in _CUDA_AWARE):
            if component and component.route == "source" and component.options.get("cuda", True):
                message = f"{component.title} is built without CUDA, since the base has no toolkit"
                fix = "use the `-devel-` image with `stages: 2`, or write `cuda: false`"
                places = component.location, stack.base.location
                yield warning("cuda-toolkit-missing", message, *places, help=fix)


def _library_path(stack: Stack, _: Spec) -> Iterator[Diagnostic]:
    plugin = stack.components.get("aws_ofi_nccl")
    if not (stack.base.cuda or any(c.route == "source" for c in stack.components.values())):
        return
    for setting in stack.contents.env:
        if setting.name == "LD_LIBRARY_PATH" and setting.name not in setting.references:
            lost = "the base's folders and the components'"
            lost += ", the NCCL plugin's among them" if plugin else ""
            fix = "end the value with `:$LD_LIBRARY_PATH` to keep them"
            message = f"this LD_LIBRARY_PATH replaces {lost}"
            yield note("unexpected-effect", message, setting.location, help=fix)


def _large_runtime(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    if stack.stages == 2 and stack.base.nvcc and stack.base.runtime_image == stack.base.image:
        message = "the second stage starts from the same image, so it keeps that image's tools"
        fix = "name a smaller one as `base.runtime`, or use one stage"
        yield note("unexpected-effect", message, spec.document["stages"].location, help=fix)


def _still_in_base(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    for name, request in spec.components.items():
        if request.version == "none" and name in stack.base.provides:
            message = f"`{name}: none` installs nothing, and the base's own {name} stays"
            fix = "choose a base without it, if it must be absent"
            yield note("unexpected-effect", message, request.location, help=fix)


def _relaxed_policy(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    host, own = stack.host, spec.lockstep
    if not host:
        return
    for fact in sorted({*host.lockstep, *own}):
        cluster = host.lockstep.get(fact, host.lockstep.get("default"))
        if cluster == "exact" and own.get(fact, own.get("default")) == "compatible":
            message = f"the spec's `lockstep` relaxes the `exact` of {the_host(host)}"
            places = spec.document["lockstep"].location, host.location("lockstep")
            yield note(
                "unexpected-effect", message, *places, help="remove it to follow the cluster"
            )
            return
