from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.libfabric import libfabric


def block(component: Component, stack: Stack) -> Block:
    return libfabric(
        providers=component.options["providers"],
        cuda=toolkit_for(component, stack, "cuda"),
        rocm=toolkit_for(component, stack, "rocm"),
        libcxi=component.wiring.get("libcxi"),
        gdrcopy=component.wiring.get("gdrcopy"),
        **autotools_arguments(component),
    )
