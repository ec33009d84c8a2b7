from typing import Any

import hpccm.building_blocks as upstream

from stackc import shell
from stackc.components.hdf5.resolve import needs_cmake
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import autogen_of, block_args, compiled, compilers_of, upstream_keywords
from stackc_recipes._from_source import CMAKE, CXX_LIBRARY, NOTHING, ZLIB_HEADERS, prefix_variables
from stackc_recipes._parts import WORK_DIR, Block, Variable


def block(component: Component, stack: Stack) -> Block:
    prefix = str(component.prefix)
    # A checkout of no known release is built like the one that `auto` takes.
    is_cmake = needs_cmake(stack.components[component.name].version or "1")
    return compiled(
        _with_cmake(component, stack) if is_cmake else _with_configure(component, stack),
        component,
        variables=[*prefix_variables("HDF5_HOME", prefix), Variable("HDF5_DIR", prefix)],
        build_packages=ZLIB_HEADERS + (CMAKE if is_cmake and not stack.holds("cmake") else NOTHING),
        runtime_packages=CXX_LIBRARY,
        autogen=None if is_cmake else autogen_of(component, "./autogen.sh"),
    )


def _with_configure(component: Component, stack: Stack) -> Any:
    # The C++ bindings do not work in parallel.
    flags = ["--enable-parallel" if "mpi" in component.wiring else "--enable-cxx"]
    flags += ["--enable-fortran"] * component.options["fortran"]
    flags += ["--disable-static", "--disable-tests"]
    args = block_args(component, compilers_of(component, stack))
    return upstream.hdf5(**upstream_keywords(component, args, flags))[-1]


def _with_cmake(component: Component, stack: Stack) -> Any:
    """hpccm's block knows only `configure`."""
    flags = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DBUILD_SHARED_LIBS=ON",
        "-DBUILD_TESTING=OFF",
        "-DHDF5_BUILD_EXAMPLES=OFF",
        "-DHDF5_ENABLE_ZLIB_SUPPORT=ON",
        "-DHDF5_ENABLE_SZIP_SUPPORT=OFF",
        "-DHDF5_ENABLE_PARALLEL=ON" if "mpi" in component.wiring else "-DHDF5_BUILD_CPP_LIB=ON",
        *["-DHDF5_BUILD_FORTRAN=ON"] * component.options["fortran"],
    ]
    compilers = [f"{name}={path}" for name, path in compilers_of(component, stack).items()]
    return upstream.generic_cmake(
        url="hdf5.tar",  # The block's own download is left out, but it wants a URL.
        directory=f"{WORK_DIR}/hdf5-{component.version}",
        prefix=component.prefix,
        wd=WORK_DIR,
        cmake_opts=[" \\\n    ".join(flags)],
        preconfigure=[shell.join(["export", *compilers])] if compilers else [],
    )
