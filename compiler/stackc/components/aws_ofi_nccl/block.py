from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import archive_arguments, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.aws_ofi_nccl import aws_ofi_nccl


def block(component: Component, stack: Stack) -> Block:
    return aws_ofi_nccl(
        libfabric=component.wiring.get("libfabric"),
        configure=component.options.get("configure", ()),
        rocm=toolkit_for(component, stack, "rocm"),
        aws=not stack.holds("libcxi") and not (stack.fabric and stack.fabric.name == "slingshot"),
        replace_hpcx="hpcx" in stack.base.provides,
        stamp=bool(stack.components[component.name].version),
        **archive_arguments(component),
    )
