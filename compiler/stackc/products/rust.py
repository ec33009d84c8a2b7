"""Rust."""

from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.sdk import sources
from stackc.sdk.build import Block, Build
from stackc.sdk.choice import choose
from stackc.sdk.context import Context
from stackc.sdk.facts import Files, VersionIn
from stackc.sdk.package import Package
from stackc.sdk.product import SelfCheck
from stackc_recipes.rust import rust

_INSTALLER = "https://static.rust-lang.org/dist/rust-{version}-{arch}-unknown-linux-gnu.tar.gz"


class Rust(Package):
    title = "Rust"
    summary = "rustc and cargo, from the project's installer. A second stage does without them."
    order = 5
    route = "installer"
    build_tool = True
    definable = True
    prefix = "/usr/local/rust"
    option_groups = ("archive",)
    files = Files(
        r"lib/rustlib/manifest-rustc[\w-]*",
        version=(
            VersionIn(file=r"libLLVM-\d+-rust-[\d.]+-stable\.so", text=r"rust-([\d.]+)-stable"),
        ),
    )
    selfcheck = SelfCheck(version="rustc --version")
    # 1.95.0's checksums are those of its channel's manifest.
    sources = (
        "https://github.com/spack/spack-packages/blob/3697f1495a/repos/spack_repo/builtin/packages/rust_bootstrap/package.py",
        "https://github.com/rust-lang/rust-installer/blob/master/install-template.sh",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        choice = choose(request, context)
        archive = sources.installer(request, _INSTALLER, choice.version, context)
        return context.component(request, choice.version, choice.reason, archive=archive)

    def block(self, build: Build) -> Block:
        return rust(source=build.sources, prefix=build.prefix)
