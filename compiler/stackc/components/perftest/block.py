from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import sources_of, toolkit_for
from stackc_recipes._cuda import gencode_variable
from stackc_recipes._parts import Block
from stackc_recipes.perftest import perftest


def block(component: Component, stack: Stack) -> Block:
    cuda = toolkit_for(component, stack, "cuda")
    return perftest(
        source=sources_of(component),
        prefix=str(component.prefix),
        cuda=cuda,
        rocm=toolkit_for(component, stack, "rocm"),
        nvcc_flags=gencode_variable(stack.gpu_archs if cuda else ()).get("NVCC_GENCODE", ""),
        configure=component.options.get("configure", ()),
    )
