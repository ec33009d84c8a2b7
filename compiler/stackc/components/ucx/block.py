from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, block_args, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.ucx import ucx


def block(component: Component, stack: Stack) -> Block:
    return ucx(
        cuda=toolkit_for(component, stack, "cuda"),
        rocm=toolkit_for(component, stack, "rocm"),
        verbs=component.wiring.get("verbs"),
        gdrcopy=component.wiring.get("gdrcopy"),
        args=block_args(
            component, knem=component.wiring.get("knem"), xpmem=component.wiring.get("xpmem")
        ),
        **autotools_arguments(component),
    )
