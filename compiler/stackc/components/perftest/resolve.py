from stackc.resolve.context import Context


def imply(context: Context) -> None:
    """It is compiled against the verbs, whose headers a base is never taken to have."""
    own = (each for role in ("verbs", "efa") for each in context.wanted(role))
    if not any(request.version != "base" for request in own):
        for request in context.wanted("perftest"):
            if request.version != "base":
                context.imply("rdma_core", "auto", request.location)
