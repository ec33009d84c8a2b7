from stackc.blocks.mappings import autotools_arguments
from stackc.model.stack import Component, Stack
from stackc_recipes._parts import Block
from stackc_recipes.pmix import pmix


def block(component: Component, stack: Stack) -> Block:
    return pmix(**autotools_arguments(component))
