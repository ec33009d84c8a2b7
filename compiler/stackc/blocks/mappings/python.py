from stackc.model.stack import Component, Stack
from stackc_recipes._parts import Block
from stackc_recipes.python import python


def block(component: Component, stack: Stack) -> Block:
    return python(prefix=str(component.prefix))
