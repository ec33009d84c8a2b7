from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, block_args, compilers_of, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.mpich import mpich


def block(component: Component, stack: Stack) -> Block:
    return mpich(
        cuda=toolkit_for(component, stack, "cuda", default=False),
        rocm=toolkit_for(component, stack, "rocm"),
        ucx=component.wiring.get("ucx"),
        libfabric=component.wiring.get("libfabric"),
        fortran=component.options.get("fortran", False),
        args=block_args(component, compilers_of(component, stack)),
        **autotools_arguments(component),
    )
