from stackc import versions
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, block_args, compilers_of, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.mpich import mpich


def block(component: Component, stack: Stack) -> Block:
    cuda = toolkit_for(component, stack, "cuda", default=False)
    return mpich(
        cuda=cuda,
        gpu_archs=stack.gpu_archs or (_all_of_toolkit(stack) if cuda else ()),
        rocm=toolkit_for(component, stack, "rocm"),
        ucx=component.wiring.get("ucx"),
        libfabric=component.wiring.get("libfabric"),
        fortran=component.options.get("fortran", False),
        args=block_args(component, compilers_of(component, stack)),
        **autotools_arguments(component),
    )


def _all_of_toolkit(stack: Stack) -> list[str]:
    """Return the targets for unknown GPUs, where MPICH's own list does not fit the toolkit."""
    listed = stack.catalog.component("mpich")["default_archs"]
    cuda = stack.base.cuda
    return next((own for span, own in listed.items() if cuda and versions.within(cuda, span)), [])
