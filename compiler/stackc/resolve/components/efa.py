from stackc import versions
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve.choice import choose
from stackc.resolve.context import Context, refuse
from stackc.resolve.sources import from_archive

_OPENMPI5_FROM = "1.30.0"


def resolve(request: Request, context: Context) -> Component:
    choice = choose(request, context)
    mpi = request.options["mpi"]
    if mpi.text == "openmpi5" and not versions.at_least(choice.version, _OPENMPI5_FROM):
        message = f"EFA installer {choice.version} has no Open MPI 5; {_OPENMPI5_FROM} is the first"
        fix = "remove `mpi`, or build it with `openmpi: 5.0`"
        raise refuse("not-bundled", message, mpi.location, help=fix)
    return from_archive(request, choice, context)
