from collections.abc import Iterator

from stackc.model.plan import Section, Shell
from stackc.model.stack import Stack
from stackc_recipes.intel_gpu import remove_from_intel_mpi


def closing(stack: Stack) -> Iterator[Section]:
    """Any pip step may have brought the wheel, so this comes after them."""
    torch = stack.inventory.find("torch")
    if torch and torch.route != "base" and torch.details.get("variant") == "xpu":
        command = remove_from_intel_mpi(libfabric=stack.holds("libfabric"), mpi=stack.holds("mpi"))
        title = "torch's xpu build brings Intel MPI, whose files would hide the stack's."
        yield Section(title, (Shell((command,)),))
