from stackc.fabrics.verbs.makers import resolve_provider
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.choice import Choice, asks_for_host, choose, host_version
from stackc.resolve.context import Context


def resolve(request: Request, context: Context) -> Component:
    """The library's number differs from the module's in its last fields."""
    stated = host_version(request, "bnxt_re", context) if asks_for_host(request, context) else ""
    near = stated and context.catalog.newest("bnxt_re", stated.partition(".")[0])
    choice = (
        Choice(near["version"], f"the nearest to {stated}") if near else choose(request, context)
    )
    return resolve_provider(request, choice, context)
