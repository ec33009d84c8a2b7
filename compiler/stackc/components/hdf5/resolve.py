from stackc import versions
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve import sources
from stackc.resolve.choice import choose
from stackc.resolve.context import Context, refuse


def resolve(request: Request, context: Context) -> Component:
    choice = choose(request, context)
    if versions.at_least(choice.version, "2") and request.version != "auto":
        message = f"HDF5 {choice.version} has no `configure`, which hpccm's block runs"
        fix = "write a 1.x release, or define it with `build: cmake` and `url`"
        raise refuse("block-unusable", message, request.location, help=fix)
    component = sources.from_archive(request, choice, context)
    row = context.catalog.release("hdf5", choice.version) or {}
    if not component.archive or versions.at_least(choice.version, "1.14") or "url" in row:
        return component
    url = sources.fill(context.catalog.component("hdf5")["old_url"], choice.version)
    return component._replace(archive=sources.download(request.options, url, row.get("sha256")))
