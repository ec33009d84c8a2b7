from stackc.blocks.mappings import archive_arguments, repository_arguments
from stackc.model.stack import Component, Stack
from stackc_recipes._parts import Block
from stackc_recipes.nccl import nccl, nccl_packages


def block(component: Component, stack: Stack) -> Block:
    if component.route == "repository":
        return nccl_packages(cuda=component.options["cuda"], **repository_arguments(component))
    return nccl(gpu_archs=stack.gpu_archs, **archive_arguments(component))
