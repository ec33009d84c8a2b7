import hpccm.building_blocks as upstream

from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import block_args, compiled, compilers_of, source_of, upstream_keywords
from stackc_recipes._from_source import CXX_LIBRARY, ZLIB_HEADERS
from stackc_recipes._parts import Block, Packages

_HEADERS = ZLIB_HEADERS + Packages(
    apt=["libcurl4-openssl-dev", "libxml2-dev", "m4"], rpm=["libcurl-devel", "libxml2-devel", "m4"]
)
# Patterns, because the names differ between releases: Ubuntu 26.04 has libxml2-16.
_LIBRARIES = Packages(apt=["^libcurl4(t64)?$", "^libxml2(-[0-9]+)?$"], rpm=["libxml2"])


def block(component: Component, stack: Stack) -> Block:
    bindings = component.downloads
    versions = {f"version_{name}": component.options[f"version_{name}"] for name in bindings}
    wanted = {name: name in bindings for name in ("cxx", "fortran")}
    args = block_args(component, compilers_of(component, stack), **wanted, **versions)
    flags = ["--disable-static", *["--enable-pnetcdf"] * ("pnetcdf" in component.wiring)]
    # The C++ bindings call nc_set_log_level, which releases from 4.9.3 on have only with this.
    flags += ["--enable-logging"] * wanted["cxx"]
    _comment, _packages, library, *others = upstream.netcdf(
        **upstream_keywords(component, args, flags)
    )
    first = compiled(
        library,
        component,
        build_packages=_HEADERS,
        runtime_packages=_LIBRARIES + CXX_LIBRARY,
        autogen="autoreconf -i",
    )
    # They go into the same prefix, and find the C library through its variables.
    later = [
        compiled(
            generic,
            component,
            source=source_of(bindings[name]),
            variables=(),
            autogen="autoreconf -i",
        )
        for name, generic in zip(filter(wanted.get, wanted), others, strict=True)
    ]
    return Block(
        [part for each in (first, *later) for part in each.build_parts], first.runtime_parts
    )
