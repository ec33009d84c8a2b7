from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc_recipes._parts import Block
from stackc_recipes.rccl import rccl


def block(component: Component, stack: Stack) -> Block:
    return rccl()
