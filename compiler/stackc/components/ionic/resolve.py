from stackc.fabrics.verbs.makers import resolve_provider
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.choice import (
    Choice,
    as_on_host,
    asks_for_host,
    choose,
    host_version,
    report_unknown,
)
from stackc.resolve.context import Context


def resolve(request: Request, context: Context) -> Component:
    """The repository is named exactly as the firmware, so 1.117.5 is not 1.117.5-a-77."""
    if not asks_for_host(request, context):
        return resolve_provider(request, choose(request, context), context)
    stated = host_version(request, "ionic", context)
    if not context.catalog.release("ionic", stated):
        report_unknown(request, stated, context)
    return resolve_provider(request, Choice(stated, as_on_host(context)), context)
