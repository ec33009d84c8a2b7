"""Components that need no block of their own: the base's, and the EFA installer's."""

from stackc import catalog
from stackc.catalog.efa import bundles_plugin
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve.context import Context, refuse
from stackc.resolve.sources import refuse_options

BUNDLED_PREFIXES = {
    "rdma_core": "/usr",
    "libfabric": "/opt/amazon/efa",
    "openmpi": "/opt/amazon/openmpi",
    "aws_ofi_nccl": "/opt/amazon/ofi-nccl",
}
_IN_SYSTEM_FOLDERS = ("nccl", "mlnx_ofed", "doca_ofed", "rdma_core")


def _refuse_all_options(request: Request, because: str) -> None:
    refuse_options(request, tuple(k for k in request.options.entries if k != "version"), because)


def from_base(request: Request, context: Context, reason: str = "kept from the base") -> Component:
    name, base = request.name, context.base
    if name not in base.provides and base.kind != "other":
        message = f"`{name}: base`, but {base.image} is not known to hold it"
        fix = f"write a version or `auto`, or state it: `base: {{provides: {{{name}: VERSION}}}}`"
        raise refuse("not-in-base", message, request.location, base.location, help=fix)
    _refuse_all_options(request, "the base's own is kept")
    prefix = "/usr" if name in _IN_SYSTEM_FOLDERS else None
    if base.kind == "ngc":
        prefix = catalog.subject("ngc_images")["prefixes"].get(name, prefix)
    title = catalog.component(name)["title"]
    return Component(name, title, base.provides.get(name), "base", reason, request.location, prefix)


def bundles(name: str, context: Context) -> bool:
    """Whether the stack's EFA installer has this part for the base."""
    efa = context.resolved.get("efa")
    if not efa or not efa.version or name not in BUNDLED_PREFIXES:
        return False
    if name != "aws_ofi_nccl":
        return True
    if efa.route == "base":
        return name in context.base.provides
    return bundles_plugin(efa.version, context.base.os, context.arch)


def bundled_version(name: str, context: Context) -> str | None:
    efa = context.resolved["efa"]
    if efa.route == "base" and name in context.base.provides:
        return context.base.provides[name]
    row = context.catalog.release("efa", efa.version or "") or {}
    return row.get(efa.options.get("mpi", "openmpi4") if name == "openmpi" else name)


def from_bundle(request: Request, context: Context) -> Component:
    name, efa = request.name, context.resolved.get("efa")
    title = catalog.component(name)["title"]
    if not efa or not bundles(name, context):
        installer = f"EFA installer {efa.version} for {context.base.os}" if efa else ""
        cause = f"{installer} does not bundle {title}" if efa else "the stack has no `efa`"
        message, fix = f"`{name}: bundled`, but {cause}", "write a version or `auto`"
        raise refuse(
            "not-bundled", message, request.location, efa.location if efa else None, help=fix
        )
    _refuse_all_options(request, "the EFA installer brings it")
    prefix = BUNDLED_PREFIXES[name]
    if name == "openmpi" and efa.options.get("mpi") == "openmpi5":
        prefix += "5"
    version, reason = bundled_version(name, context), "from the EFA installer"
    return Component(name, title, version, "bundled", reason, request.location, prefix)
