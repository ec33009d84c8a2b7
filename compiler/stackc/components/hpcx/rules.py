from collections.abc import Iterator

from stackc.diagnostics import warning
from stackc.rules.case import Case, Checked, Outcome, for_any_version, in_row


@for_any_version
def fabric(case: Case) -> Iterator[Outcome]:
    own = case.image.find("hpcx")
    if not own or case.image.came_with_base(own) or case.image.is_built or not case.fabrics:
        return
    if case.fabrics[0].name == "verbs":
        yield Checked("hpcx")
    else:
        message = (
            f"HPC-X is for InfiniBand and RoCE, and {case.the_host} has {case.fabrics[0].title}"
        )
        fix = "write `openmpi: auto` in its place"
        yield warning("mpi-transport", message, own.location, case.at("nics"), help=fix)


RULES = in_row("hpcx", fabric)
