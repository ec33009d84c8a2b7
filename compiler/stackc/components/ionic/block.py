from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import repository_arguments
from stackc_recipes._parts import Block
from stackc_recipes.roce import ionic


def block(component: Component, stack: Stack) -> Block:
    return ionic(code_name=component.options["code_name"], **repository_arguments(component))
