from dataclasses import replace

from stackc.model.inventory import VERBS_COMPONENTS
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve.choice import choose
from stackc.resolve.context import Context, refuse
from stackc.resolve.sources import from_archive


def resolve(request: Request, context: Context) -> Component:
    choice = choose(request, context)
    if "amzn" in choice.version and not (request.options["url"] or request.options["file"]):
        message = f"libfabric {choice.version} is AWS's build, which only the EFA installer has"
        fix = "write `libfabric: bundled`, with the `efa` release that holds it"
        raise refuse("not-bundled", message, request.location, help=fix)
    component = from_archive(request, choice, context)
    providers = []
    if any(name in context.resolved for name in VERBS_COMPONENTS):
        providers = ["efa" if "efa" in context.resolved or context.host_version("efa") else "verbs"]
    return replace(component, options={"providers": providers, **component.options})
