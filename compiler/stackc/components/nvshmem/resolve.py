from stackc.catalog import Row
from stackc.diagnostics import warning
from stackc.model.component import Component, Download
from stackc.model.spec import Request
from stackc.resolve import sources
from stackc.resolve.choice import choose
from stackc.resolve.context import Context, refuse


def resolve(request: Request, context: Context) -> Component:
    data, choice = context.catalog.component("nvshmem"), choose(request, context)
    cuda, at = (context.base.cuda or "").partition(".")[0], request.location
    if not cuda:
        message = "NVSHMEM's wheels are named by CUDA release, and the base's is not known"
        fix = "write `base: auto`, or add `cuda_toolkit`"
        raise refuse("cuda-toolkit-missing", message, at, context.base.location, help=fix)
    listed = (context.catalog.release("nvshmem", choice.version) or {}).get("wheels", ())
    fitting = (w for w in listed if w["cuda"] == cuda and w["platform"].endswith(context.arch))
    wheel: Row = next(fitting, {})
    if listed and not wheel:
        message = f"NVSHMEM {choice.version} has no wheel for CUDA {cuda} on {context.arch}"
        fix = "take another release, or a base with CUDA 12 or 13"
        raise refuse("library-version", message, at, context.base.location, help=fix)
    sha256 = sources.checksum(request.options["sha256"].text or wheel.get("sha256"))
    if not sha256:
        message = f"the catalog does not know NVSHMEM {choice.version}, so its wheel is not checked"
        fix = "check that it exists, and give `nvshmem` its `sha256`"
        context.diagnostics.append(warning("checksum-missing", message, at, help=fix))
    fabric = context.fabrics[0].name if context.fabrics else ""
    variables = data["on_fabric"].get(fabric, {})
    options = {"cuda": cuda, "platform": wheel.get("platform"), "variables": variables}
    options["transport"] = variables.get("NVSHMEM_REMOTE_TRANSPORT")
    prefix, archive = data["prefix"], Download(sha256=sha256)
    return Component(
        "nvshmem",
        data["title"],
        choice.version,
        "wheel",
        choice.reason,
        at,
        prefix,
        archive,
        options=options,
    )
