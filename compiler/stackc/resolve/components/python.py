from stackc import catalog
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve.context import Context, refuse
from stackc.resolve.provided import from_base


def resolve(request: Request, context: Context) -> Component:
    if request.version != "auto":
        message = "`python` is the base's or the distribution's, so it takes no version"
        raise refuse("python-version", message, request.location, help="write `python: auto`")
    # The base's programs would not see packages in a virtual environment.
    if "python" in context.base.provides:
        return from_base(request, context)
    data = catalog.component("python")
    reason = "the distribution's, in a virtual environment"
    return Component(
        "python", data["title"], None, "system", reason, request.location, data["prefix"]
    )
