from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import sources_of
from stackc_recipes._parts import Block
from stackc_recipes.nccl_tests import MPI_ON_PATH
from stackc_recipes.rccl_tests import rccl_tests


def block(component: Component, stack: Stack) -> Block:
    wiring = component.wiring
    return rccl_tests(
        source=sources_of(component),
        prefix=str(component.prefix),
        rocm=str(wiring["gpu-toolkit"]),
        rccl=wiring.get("rccl"),
        mpi=wiring.get("mpi") or (MPI_ON_PATH if "mpi" in wiring else None),
        gpu_archs=stack.gpu_archs,
    )
