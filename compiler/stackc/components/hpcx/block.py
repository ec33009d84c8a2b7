from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import sources_of
from stackc_recipes._parts import Block
from stackc_recipes.hpcx import hpcx


def block(component: Component, stack: Stack) -> Block:
    return hpcx(source=sources_of(component), prefix=str(component.prefix))
