from stackc.components.rccl.resolve import toolkit_under
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve import sources
from stackc.resolve.context import Context, refuse


def resolve(request: Request, context: Context) -> Component:
    toolkit_under(request, context)
    if request.version != "auto":
        message, fix = "rccl-tests has no releases", "write `auto`, or a commit as `ref`"
        raise refuse("invalid-value", message, request.location, help=fix)
    data, given = context.catalog.component(request.name), sources.own_options(request, context)
    options = {"git": data["git"], **({} if "git" in given else {"ref": data["ref"]}), **given}
    reason = f"from git, at {options.get('ref', 'HEAD')}"
    prefix, at = sources.prefix_of(request, data["prefix"], context), request.location
    return Component(
        request.name, data["title"], None, "source", reason, at, prefix, options=options
    )
