"""What a package's `block` is given: its component, its stack, and both in hpccm's terms."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from stackc.model.component import Component, Download, with_role
from stackc.model.stack import Stack
from stackc.sdk.hardware import all_platforms
from stackc.sdk.package import Package, Wiring
from stackc.sdk.roles import GPU_TOOLKIT
from stackc_recipes._download import Source
from stackc_recipes._from_source import SourceBlock, generic_of, prefix_variables, with_args
from stackc_recipes._parts import WORK_DIR, Packages
from stackc_recipes._parts import Block as Block

# A `$` before the brace makes it a variable of make's or CMake's.
PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z][\w-]*)\}")
FLAG_OPTIONS = ("cmake", "configure", "meson", "make")
_MPI_WRAPPERS = {"CC": "mpicc", "CXX": "mpicxx"}
_MPI_FORTRAN_WRAPPERS = {"F77": "mpif77", "F90": "mpif90", "FC": "mpif90"}


@dataclass(frozen=True)
class Build:
    """The build of one component of a stack."""

    component: Component
    stack: Stack

    @property
    def package(self) -> Package:
        return self.stack.catalog.package(self.component.name)

    @property
    def version(self) -> str:
        return str(self.component.version)

    @property
    def prefix(self) -> str:
        return str(self.component.prefix)

    @property
    def wiring(self) -> Wiring:
        """By role, the prefix of what it is built against. None where the compilers find that."""
        return self.component.wiring

    @cached_property
    def options(self) -> Mapping[str, Any]:
        """The spec's options, with the placeholders in its flags filled in."""
        given = self.component.options
        keys = given.keys() & {*FLAG_OPTIONS}
        return {**given, **{key: [self.filled(flag) for flag in given[key]] for key in keys}}

    @property
    def folder(self) -> str:
        """Where a build system unpacks the sources."""
        return f"{WORK_DIR}/{self.component.name}"

    @property
    def gpu_archs(self) -> tuple[str, ...]:
        """What to compile its kernels for. Without a toolkit, nothing."""
        archs: tuple[str, ...] = self.component.options.get("gpu_archs") or self.stack.gpu_archs
        return archs if self.stack.platform and GPU_TOOLKIT in self.wiring else ()

    @property
    def gpu_flags(self) -> list[str]:
        """`gpu_archs` as the toolkit's compiler takes them."""
        return self.stack.platform.compiler_flags(self.gpu_archs) if self.stack.platform else []

    @property
    def sources(self) -> Source:
        """Its archive or checkout, with its patches."""
        return replace(
            source_of(self.component.archive),
            git=self.options.get("git"),
            ref=self.options.get("ref"),
            submodules=self.options.get("submodules", True),
            patches=tuple(self.options.get("patches", ())),
        )

    def filled(self, text: str) -> str:
        """Fill in `{prefix}`, the prefix of a dependency, and the other placeholders."""
        platform, archs = self.stack.platform, self.gpu_archs
        values = {
            **self.wiring,
            "version": self.component.version,
            "source": self.folder,
            "prefix": self.component.prefix,
            "gpu_archs": platform.arch_list(archs) if platform else "",
            "gpu_arch": archs[0] if archs else "",
        }
        return PLACEHOLDER.sub(lambda match: values.get(match[1]) or "", text)

    def toolkit(self, platform: str) -> str | None:
        """Return the prefix of that platform's toolkit, unless the option of its name is off."""
        is_wanted = self.package.wants_toolkit(platform, self.component)
        is_there = self.stack.base.toolkit_of(platform)
        return self.wiring.get(GPU_TOOLKIT) if is_wanted and is_there else None

    def with_or_without(self, name: str) -> str:
        """Return `--with-NAME=PREFIX` for a dependency or a toolkit that is wired in."""
        if prefix := self.toolkit(name) if name in all_platforms() else self.wiring.get(name):
            return f"--with-{name}={prefix}"
        return f"--with-{name}" if name in self.wiring else f"--without-{name}"

    def compilers(self, *, mpi: bool = True) -> dict[str, str]:
        """Return CC and the like: the MPI's wrappers, or else those of the stack's compiler."""
        if mpi and "mpi" in self.wiring:
            folder = f"{self.wiring['mpi']}/bin/" if self.wiring["mpi"] else ""
            has_fortran = self.options.get("fortran")
            wrappers = _MPI_WRAPPERS | (_MPI_FORTRAN_WRAPPERS if has_fortran else {})
            return {name: folder + program for name, program in wrappers.items()}
        named, catalog = [role for role in self.wiring if role != "compiler"], self.stack.catalog
        compilers = with_role(self.stack.components, [*named, *self.wiring], catalog)
        found = (catalog.package(each.name).toolchain for each in compilers)
        return dict(next(filter(None, found), {}))

    def args(self, compilers: Mapping[str, str] = {}, **wired: Any) -> dict[str, Any]:
        return block_args(self.component, compilers, **wired)

    def keywords(
        self, args: Mapping[str, Any], flags: Sequence[str] | None = None
    ) -> dict[str, Any]:
        """Return the keywords for a block of hpccm's own. `flags` go to configure."""
        keywords: dict[str, Any] = {"version": self.component.version, "wd": WORK_DIR}
        if flags is not None:
            # As one item, since hpccm sorts them, and the spec's must come last.
            own = map(shlex.quote, self.options.get("configure", ()))
            keywords["configure_opts"] = [" ".join([*flags, *own])]
        return with_args(args, prefix=self.component.prefix, **keywords)

    def generic(self, args: Mapping[str, Any], flags: Sequence[str] | None = None) -> Any:
        """Return the generic block inside hpccm's block of its name, for `compiled`."""
        return generic_of(self.component.name, self.keywords(args, flags))

    def compiled(self, generic: Any, *, programs: bool = True, **more: Any) -> SourceBlock:
        """Return the block that runs one of hpccm's generic blocks, into the prefix."""
        name = self.component.name
        home = self.package.home or f"{name.upper().replace('-', '_')}_HOME"
        variables = prefix_variables(home, self.prefix, programs=programs)
        more = {"source": self.sources, "variables": variables, "name": name, **more}
        fortran = bool(self.options.get("fortran"))
        return SourceBlock(generic, prefix=self.prefix, fortran=fortran, **more)

    def autogen(self, command: str = "autoreconf -i") -> str | None:
        """An archive of the user's own may be a checkout, without `configure`."""
        return command if self.options.get("own_archive") else None

    def archive_arguments(self) -> dict[str, Any]:
        return {"version": self.component.version, "source": self.sources, "prefix": self.prefix}

    def autotools_arguments(self) -> dict[str, Any]:
        return self.archive_arguments() | {
            "configure": self.options.get("configure", ()),
            "autogen": self.options.get("own_archive", False),
        }

    def repository_arguments(self) -> dict[str, Any]:
        own = self.component
        return {"version": own.version, "repository": own.repository, "key": source_of(own.key)}


def block_of(component: Component, stack: Stack) -> Block:
    if not component.version and "git" in component.options:
        # Blocks choose their flags by version, and a branch is most like the newest release.
        rows = stack.catalog.releases(component.name)
        component = replace(component, version=rows[0]["version"] if rows else None)
    build, platform = Build(component, stack), stack.platform
    block = build.package.block(build)
    first = [*platform.before_compiling(build)] if platform and GPU_TOOLKIT in build.wiring else []
    if names := component.options.get("build_packages"):
        first.append(Packages.named(*names))
    if not first:
        return block
    # A Python package may be compiled again in the second stage.
    parts, is_again = (*first, *block.build_parts), block.runtime_parts == block.build_parts
    return Block(parts, parts if is_again else block.runtime_parts, block.handover_parts)


def source_of(download: Download | None) -> Source:
    return Source(download.url, download.file, download.sha256) if download else Source()


def block_args(
    component: Component, compilers: Mapping[str, str] = {}, **wired: Any
) -> dict[str, Any]:
    """Return keywords for hpccm's block: those of the wiring, and over them the spec's `args`."""
    args = {key: value for key, value in wired.items() if value is not None}
    args |= component.options.get("args", {})
    toolchain = {**compilers, **args.get("toolchain", {})}
    return args | {"toolchain": toolchain} if toolchain else args
