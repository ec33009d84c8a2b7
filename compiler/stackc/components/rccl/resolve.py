from stackc import versions
from stackc.gpus.rocm.models import rccl_of
from stackc.model.base import Toolkit
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.context import Context, refuse
from stackc.resolve.provided import from_base


def toolkit_under(request: Request, context: Context) -> Toolkit:
    toolkit = context.base.toolkit_of("rocm")
    if not toolkit or not toolkit.prefix:
        message = f"`{request.name}` needs ROCm, and the base is not known to have it"
        fix = "write `base: auto`, or state this base's: `base: {image: ..., rocm: X.Y}`"
        raise refuse("rocm-missing", message, request.location, context.base.location, help=fix)
    return toolkit


def resolve(request: Request, context: Context) -> Component:
    base = context.base
    if "rccl" in base.provides:
        component = from_base(request, context, "the base's, which was built for its ROCm")
    else:
        toolkit = toolkit_under(request, context)
        version, reason = rccl_of(toolkit.version or "", context.catalog), "of the base's ROCm"
        at = request.location
        component = Component("rccl", "RCCL", version, "system", reason, at, toolkit.prefix)
    if request.version != "auto" and not versions.same(request.version, component.version or "0"):
        message = f"the base's ROCm has RCCL {component.version or 'of an unknown version'}"
        fix = "write `rccl: auto` or another base, or give it a `git`, a `ref` and `build: cmake`"
        raise refuse("not-in-base", message, request.location, base.location, help=fix)
    return component
