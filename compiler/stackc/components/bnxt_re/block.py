from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import repository_arguments
from stackc_recipes._parts import Block
from stackc_recipes.roce import bnxt_re


def block(component: Component, stack: Stack) -> Block:
    return bnxt_re(**repository_arguments(component))
