from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.osu import osu


def block(component: Component, stack: Stack) -> Block:
    return osu(
        mpi=component.wiring.get("mpi"),
        cuda=toolkit_for(component, stack, "cuda", default=False),
        rocm=toolkit_for(component, stack, "rocm", default=False),
        **autotools_arguments(component),
    )
