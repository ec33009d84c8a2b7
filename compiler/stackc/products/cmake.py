"""CMake."""

from dataclasses import replace

import hpccm.building_blocks as upstream

from stackc import versions
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.sdk import sources
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import Archive
from stackc.sdk.choice import Choice, choose
from stackc.sdk.context import Context
from stackc.sdk.facts import Files, Upstream, switch
from stackc.sdk.product import SelfCheck
from stackc_recipes._from_source import NOTHING, TOOLCHAIN
from stackc_recipes._upstream import UpstreamBlock

_INSTALLER = (
    "https://github.com/Kitware/CMake/releases/download/v{version}/cmake-{version}-linux-{arch}.sh"
)
_COMPILED = ("git", "patches", "needs", "uses")
_INSTALLER_FROM = "3.20"


class Cmake(Archive):
    title = "CMake"
    summary = "CMake, compiled; or with `eula`, from Kitware's installer, which takes seconds."
    order = 4
    build_tool = True
    files = Files(r"share/cmake-(\d+\.\d+)/Modules/CMakeDetermineCCompiler\.cmake")
    selfcheck = SelfCheck(version="/usr/local/cmake/bin/cmake --version")
    url = "https://github.com/Kitware/CMake/releases/download/v{version}/cmake-{version}.tar.gz"
    upstream = Upstream(git="https://github.com/Kitware/CMake.git")
    option_groups = ("eula", "archive", "source", "args")
    hpccm_keywords = ("bootstrap_opts",)
    options = {"source": switch("`true` compiles it although `eula` is given.")}
    # The installers' checksums are those that public build recipes pin.
    sources = (
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/cmake/package.py",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        given = request.options
        own = given["url"].text or given["file"].text
        if own.endswith(".sh"):
            sources.require_licence(request, "CMake's installer")
        choice = choose(request, context)
        is_offered = versions.at_least(choice.version, _INSTALLER_FROM)
        needs_source = (
            given["source"].flag or any(given[key] for key in _COMPILED) or not is_offered
        )
        if not given["eula"].flag or needs_source or (own and not own.endswith(".sh")):
            why = "" if given["eula"].flag else "; compiled, since its installer takes `eula`"
            choice = Choice(choice.version, choice.reason + why)
            return sources.from_archive(request, choice, context)
        rows = (r for r in context.catalog.releases("cmake") if "installer_sha256" in r)
        if request.version == "auto" and (row := next(rows, None)):
            choice = Choice(row["version"], "the newest whose installer has a known checksum")
        archive = sources.installer(request, _INSTALLER, choice.version, context)
        component = sources.from_archive(request, choice, context)
        return replace(component, route="installer", archive=archive)

    def block(self, build: Build) -> Block:
        is_compiled = build.component.route == "source"
        args = build.args(source=is_compiled, eula=build.options.get("eula"))
        return UpstreamBlock(
            upstream.cmake(**build.keywords(args)),
            sources=[build.sources],
            build_packages=TOOLCHAIN if is_compiled else NOTHING,
            is_compiled=is_compiled,
        )
