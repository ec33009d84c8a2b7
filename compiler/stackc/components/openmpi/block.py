from stackc import versions
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autotools_arguments, block_args, compilers_of, toolkit_for
from stackc_recipes._parts import Block
from stackc_recipes.openmpi import openmpi


def block(component: Component, stack: Stack) -> Block:
    wiring = component.wiring
    args = block_args(
        component,
        compilers_of(component, stack),
        with_knem=wiring.get("knem"),
        with_xpmem=wiring.get("xpmem"),
        # Open MPI 5 speaks only PMIx.
        pmi=None if versions.at_least(str(component.version), "5") else wiring.get("slurm_pmi2"),
    )
    return openmpi(
        args=args,
        cuda=toolkit_for(component, stack, "cuda"),
        rocm=toolkit_for(component, stack, "rocm"),
        ucx=component.wiring.get("ucx") or "ucx" in component.wiring,
        pmix=component.wiring.get("pmix"),
        libfabric=component.wiring.get("libfabric"),
        verbs=component.wiring.get("verbs"),
        fortran=component.options.get("fortran", False),
        replace_hpcx="hpcx" in stack.base.provides,
        **autotools_arguments(component),
    )
