from stackc.blocks.mappings import repository_arguments
from stackc.model.stack import Component, Stack
from stackc_recipes._parts import Block
from stackc_recipes.doca_ofed import doca_ofed


def block(component: Component, stack: Stack) -> Block:
    return doca_ofed(oslabel=component.options["oslabel"], **repository_arguments(component))
