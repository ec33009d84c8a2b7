from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import repository_arguments
from stackc_recipes._parts import Block
from stackc_recipes.cuda_toolkit import cuda_toolkit


def block(component: Component, stack: Stack) -> Block:
    return cuda_toolkit(**repository_arguments(component))
