import hpccm.building_blocks as upstream

from stackc import versions
from stackc.model.component import Component
from stackc.model.distro import system_of
from stackc.model.stack import Stack
from stackc.plan.blocks import (
    autogen_of,
    block_args,
    compiled,
    compilers_of,
    toolkit_for,
    upstream_keywords,
)
from stackc_recipes._from_source import PYTHON, SSH_CLIENT, prefix_variables
from stackc_recipes._parts import Block, Packages, Variable

_PARSERS = Packages(apt=["bison", "flex"], rpm=["bison", "flex"])


def block(component: Component, stack: Stack) -> Block:
    cuda, compilers = (
        toolkit_for(component, stack, "cuda", default=False),
        compilers_of(component, stack),
    )
    flags = ["--disable-mcast", "--disable-static"]
    flags += [] if "verbs" in component.wiring else ["--with-device=ch3:nemesis"]
    if not component.options.get("fortran"):
        flags.append("--disable-fortran")
    elif not compilers and versions.at_least(_gcc(stack), "10"):
        flags.append("FFLAGS=-fallow-argument-mismatch")
    args = block_args(component, compilers, cuda=bool(cuda))
    variables = prefix_variables("MPI_HOME", str(component.prefix))
    if cuda:  # Its wrappers link programs with the driver's libraries.
        variables.append(Variable("PROFILE_POSTLIB", f"-L{cuda}/lib64/stubs -lnvidia-ml -lcuda"))
    return compiled(
        upstream.mvapich2(**upstream_keywords(component, args, flags))[-1],
        component,
        variables=variables,
        build_packages=_PARSERS + PYTHON,
        runtime_packages=SSH_CLIENT,
        autogen=autogen_of(component, "./autogen.sh"),
    )


def _gcc(stack: Stack) -> str:
    own = stack.find("gcc")
    return (own and own.version) or system_of(stack.base.os, stack.catalog).get("gcc", "10")
