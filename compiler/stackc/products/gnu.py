"""GCC."""

import shlex

import hpccm.building_blocks as upstream

from stackc.diagnostics import note
from stackc.model.component import Component
from stackc.model.distro import system_name, system_of
from stackc.model.spec import Request
from stackc.sdk import sources
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import HpccmWrapper
from stackc.sdk.choice import has_own_source
from stackc.sdk.context import Context
from stackc.sdk.facts import Files, Upstream, switch
from stackc.sdk.product import SelfCheck
from stackc_recipes._from_source import NOTHING, TOOLCHAIN, with_args
from stackc_recipes._parts import WORK_DIR, Packages, Part, Run, SearchPath
from stackc_recipes._system import register_libraries
from stackc_recipes._upstream import UpstreamBlock

# The major versions that a distribution is known to package beside its default.
_PACKAGED = {
    "ubuntu22.04": ("9", "10", "12"),
    "ubuntu24.04": ("12", "14"),
    "debian12": ("11",),
    "el9": ("12", "13", "14"),
}
# In place of GCC's script, which would download them unseen.
_ARITHMETIC = Packages(
    apt=["flex", "libgmp-dev", "libmpc-dev", "libmpfr-dev"],
    rpm=["flex", "gmp-devel", "libmpc-devel", "mpfr-devel"],
)


class Gnu(HpccmWrapper):
    title = "GCC"
    summary = (
        "The GNU compilers. A major version is the distribution's, and a full one is compiled."
    )
    order = 1
    provides = ("compiler", "gcc")
    build_tool = True
    fortran = True
    files = Files(r"gcc/[\w-]+/(\d[.\d]*)/cc1")
    selfcheck = SelfCheck(version="/usr/local/gnu/bin/gcc -dumpfullversion -dumpversion")
    url = "https://ftpmirror.gnu.org/gcc/gcc-{version}/gcc-{version}.tar.xz"
    upstream = Upstream(
        git="https://github.com/gcc-mirror/gcc.git", tags=r"releases/gcc-(\d+\.\d+\.\d+)"
    )
    hpccm_keywords = ("cc", "cxx", "extra_repository")
    options = {
        "fortran": switch("`false` leaves gfortran out."),
        "source": switch("`true` compiles the newest release of a major version too."),
    }
    sources = (
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/gcc/package.py",
        "https://github.com/actions/runner-images/tree/main/images/ubuntu",
        "https://docs.redhat.com/en/documentation/red_hat_enterprise_linux/9/html/developing_c_and_cpp_applications_in_rhel_9/assembly_additional-toolsets-for-development-rhel-9_developing-applications",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        os = context.base.os
        is_major = request.version == "auto" or request.version.isdigit()
        if request.options["source"].flag or has_own_source(request) or not is_major:
            return super().resolve(request, context)
        idle = ("sha256", "configure", "ref", "submodules", "patches", "prefix", "needs", "uses")
        sources.refuse_options(request, idle, "GCC is the distribution's")
        default = system_of(os, context.catalog).get("gcc")
        version = default if request.version == "auto" else request.version
        options = sources.own_options(request, context) | {"is_default": version == default}
        is_listed = version in (default, *_PACKAGED.get(system_name(os), ()))
        if not is_listed and not request.options["args"]["extra_repository"].flag:
            message = f"{os} is not known to package GCC {version}"
            row = context.catalog.newest("gnu", str(version)) or {"version": f"{version}.1.0"}
            fix = f"if it does not, write `gnu: {row['version']}`, which compiles it"
            context.diagnostics.append(note("unknown-version", message, request.location, help=fix))
        reason = "the distribution's"
        return context.component(request, version, reason, route="system", options=options)

    def block(self, build: Build) -> Block:
        options, prefix = build.options, build.prefix
        fortran, is_compiled = options.get("fortran", True), build.component.route == "source"
        keywords = with_args(
            build.args(),
            version=None if options.get("is_default") else build.component.version,
            fortran=fortran,
            source=is_compiled,
            prefix=prefix,
            wd=WORK_DIR,
            # As one item, since hpccm sorts them.
            configure_opts=[shlex.join(["--disable-multilib", *options.get("configure", ())])],
        )
        own = UpstreamBlock(
            upstream.gnu(**keywords),
            sources=[build.sources] if is_compiled else [],
            build_packages=TOOLCHAIN + (_ARITHMETIC if is_compiled else NOTHING),
            # A later install of the distribution's own gcc would undo the alternatives.
            without=["download_prerequisites", "update-alternatives"],
            is_compiled=is_compiled,
        )
        names = {"gcc": ["gcc", "cc"], "g++": ["g++", "c++"], "gfortran": ["gfortran"] * fortran}
        links = [f"mkdir -p {prefix}/bin"]
        for program, aliases in names.items():
            path = _path_of(program, build)
            wanted = (f"{prefix}/bin/{alias}" for alias in aliases)
            links += (f"ln -sf {path} {link}" for link in wanted if link != path)
        if is_compiled:  # Its libstdc++ must come before the system's, also in a login.
            register: list[Part] = [Run([register_libraries("gnu", [f"{prefix}/lib64"])])]
            return Block([*own.build_parts, Run(links), *register], [*own.runtime_parts, *register])
        parts = [*own.build_parts, Run(links), SearchPath("PATH", [f"{prefix}/bin"])]
        return Block(parts, own.runtime_parts)


def _path_of(program: str, build: Build) -> str:
    os, version = build.stack.base.os, build.component.version
    if build.component.route == "source":
        return f"{build.component.prefix}/bin/{program}"
    if build.options["is_default"]:
        return f"/usr/bin/{program}"
    toolset = "devtoolset" if os.major == 7 else "gcc-toolset"
    in_toolset = f"/opt/rh/{toolset}-{version}/root/usr/bin/{program}"
    return f"/usr/bin/{program}-{version}" if os.uses_apt else in_toolset
