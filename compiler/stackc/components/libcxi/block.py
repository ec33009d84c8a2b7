from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import archive_arguments, source_of
from stackc_recipes._parts import Block
from stackc_recipes.libcxi import libcxi


def block(component: Component, stack: Stack) -> Block:
    cassini, driver = (source_of(component.downloads[name]) for name in ("cassini", "driver"))
    return libcxi(cassini=cassini, driver=driver, **archive_arguments(component))
