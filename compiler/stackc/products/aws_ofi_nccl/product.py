"""aws-ofi-nccl."""

from collections.abc import Iterator

from stackc import versions
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.inventory import Installed
from stackc.model.stack import Stack
from stackc.products.fabrics.efa.rules import instance
from stackc.products.gpus.rocm.models import rocm_of_variant
from stackc.products.nccl import PLUGIN_CHECK
from stackc.products.nccl.copies import wheel_nccl
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import Archive
from stackc.sdk.context import Context
from stackc.sdk.facts import Dep, Files, Issue, Opens, Recognise, Upstream, VersionIn, limit
from stackc.sdk.package import Wiring
from stackc.sdk.product import SelfCheck
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, rule
from stackc.sdk.scan import Found, Scan, Unused
from stackc_recipes.aws_ofi_nccl import aws_ofi_nccl

_FIRST_FOR_RCCL = "1.18"


@rule("aws_ofi_nccl")
def known_bad_plugin(case: Case) -> Iterator[Diagnostic]:
    item, stated = case.image.find("aws_ofi_nccl"), case.host_version("efa")
    row = case.catalog.release("aws_ofi_nccl", item.version or "") if item else None
    if item and row and stated and versions.within(stated, row.get("fails_on_efa", "0")):
        installer = f"EFA installer {stated} on {case.the_host}"
        message = f"{case.named(item)} fails with the driver of {installer}"
        yield error("plugin-driver", message, item.location, case.at("efa"), help="use 1.12.1")


@rule("aws_ofi_nccl")
def needed_variables(case: Case) -> Iterator[Diagnostic]:
    plugin, efa, nccl = map(case.image.find, ("aws_ofi_nccl", "efa", "nccl"))
    if not plugin or (case.host and not case.has_fabric("efa")):
        return
    wanted = []
    if _is_before(case, "aws_ofi_nccl", "1.6"):
        wanted += [("FI_PROVIDER", "efa", plugin), ("NCCL_PROTO", "simple", plugin)]
    firsts = {"aws_ofi_nccl": "1.7", "libfabric": "1.18"}
    old = [name for name, release in firsts.items() if _is_before(case, name, release)]
    if old and instance(case).get("rdma"):
        wanted.append(("FI_EFA_USE_DEVICE_RDMA", "1", case.image.find(old[0]) or plugin))
    for variable, value, item in wanted:
        if not case.setting(variable):
            message = f"with {case.described(item)}, EFA needs {variable}={value}"
            yield warning("efa-variable", message, item.location, help="set it, or update")
    loaded = next((each.version for each in (wheel_nccl(case), nccl) if each and each.version), "")
    if efa and loaded and versions.at_least(loaded, "2.19") and _is_before(case, "efa", "1.29"):
        syncs = case.value("FI_EFA_SET_CUDA_SYNC_MEMOPS")
        if syncs not in ("0", "false"):
            message = f"NCCL {loaded} meets libfabric errors with {case.named(efa)}"
            fix = "set FI_EFA_SET_CUDA_SYNC_MEMOPS=0, or use installer 1.29.1 or later"
            at = efa.location, nccl.location if nccl else None
            yield warning("efa-variable", message, *at, help=fix)


@rule("aws_ofi_nccl")
def for_rccl(case: Case) -> Iterator[Diagnostic]:
    item, base = case.image.find("aws_ofi_nccl"), case.image.base
    toolkit, torch = base.toolkit_of("rocm"), case.image.find("torch")
    if not item or not toolkit:
        return
    # A hand-written recipe may build AMD's fork, which has the older numbers.
    if _is_before(case, item.name, _FIRST_FOR_RCCL) and item.found_by == "spec":
        message = f"{case.named(item)} cannot be built with ROCm"
        fix = f"use {_FIRST_FOR_RCCL} or later"
        yield error("plugin-rocm", message, item.location, base.location, help=fix)
    wheel = torch and rocm_of_variant(torch.details.get("variant"))
    if torch and wheel and versions.compare(wheel.partition(".")[0], toolkit.version or wheel):
        message = (
            f"{case.named(item)} is built with ROCm {toolkit.version}, and may not load "
            f"beside the {wheel} that torch brings: RCCL then uses TCP"
        )
        fix = "take a torch for the base's major release of ROCm"
        yield warning("plugin-rocm", message, item.location, torch.location, help=fix)


class AwsOfiNccl(Archive):
    title = "aws-ofi-nccl"
    summary = "The plugin through which NCCL and RCCL use EFA and Slingshot."
    order = 85
    depends = (
        Dep(GPU_TOOLKIT, "build"),
        Dep("libfabric"),
        Dep("nccl", optional=True, when=":1.5"),  # Later releases bring its headers.
        limit("libfabric", "1.11:", when=":1.7", code="plugin-libfabric"),
        limit("libfabric", "1.18:", when="1.8:1.12", code="plugin-libfabric"),
        limit("libfabric", "1.22.0amzn4.0:", when="1.13:1.18", code="plugin-libfabric"),
        limit("libfabric", "1.22:", when="1.19:", code="plugin-libfabric"),
        limit("libfabric", "1.18.2:", when="1.9.0", code="plugin-libfabric",
              doubt="its conda build does not load on an older one"),
        limit("nccl", "2.4.8:", when=":1.9", code="plugin-nccl"),
        limit("nccl", "2.17.1:", when="1.10:", code="plugin-nccl"),
        limit("cuda", ":12", when=":1.16", code="plugin-cuda", routes=("source",)),
        limit("cuda", ":12", when=":1.16", code="plugin-cuda", routes=("bundled",),
              doubt="1.17.0 is the first for CUDA 13"),
        limit("rocm", "none", when="1.19.0:1.19.1", details={"origin": "release"},
              code="plugin-rocm", effect="its archive lacks nccl_ofi_rocm.h"),
        limit("gcc", "7:", when="1.15:1.20", code="compiler", routes=("source",)),
        limit("gcc", "10:", when="1.21:", code="compiler", routes=("source",)),
    )  # fmt: skip
    follows_host = "exact"
    recognise = Recognise(archive="aws-ofi-[nr]ccl", files="lib[nr]ccl-(net|ofi)")
    files = Files(
        r"lib[nr]ccl-(?:net|net-ofi|net-aws-ofi|ofi)\.so[.\d]*",
        having="aws-ofi-nccl|NET/OFI",
        version=(VersionIn(text=r"aws-ofi-nccl (\d+(?:\.\d+)+)"),),
    )
    # Every file is read, since the first is libtool's .la, which has no version.
    selfcheck = SelfCheck(
        scripts=(PLUGIN_CHECK,),
        version='libraries "libnccl-net*" "" | while read -r file; do grep -ahoE "aws-ofi-nccl '
        '[0-9.]+" "$file"; done',
    )
    rpm_headers = "hwloc-devel"
    url = "https://github.com/aws/aws-ofi-nccl/releases/download/v{version}/aws-ofi-nccl-{version}.tar.gz"
    snapshot = "https://github.com/aws/aws-ofi-nccl/archive/v{version}.tar.gz"
    upstream = Upstream(git="https://github.com/aws/aws-ofi-nccl.git")
    option_groups = ("archive", "configure", "source")
    # From source, later releases link the CUDA runtime in unless they are given that flag.
    opens = (
        Opens("libcudart.so", "cuda", when="1.7.1:1.7.4"),
        Opens("libcudart.so", "cuda", when="1.17.1:", routes=("bundled",)),
        Opens("libcudart.so", "cuda", when="1.17.1:", flag="--enable-cudart-dynamic"),
        Opens("libgdrapi.so", "gdrcopy", when="1.18:"),
    )
    known_issues = (
        Issue(when="1.15:1.18", models=("GB200",),
              effect="can give NCCL a wrong topology for this GPU inside a container",
              fix="use aws-ofi-nccl 1.19.0 or later, which EFA installer 1.48.0 has",
              source="https://github.com/aws/aws-ofi-nccl/releases/tag/v1.19.0"),
        Issue(when="1.17.2", fabric="efa", rare=True,
              effect="leaks memory, so that a long job can run out of it",
              fix="use aws-ofi-nccl 1.17.3 or later",
              source="https://github.com/aws/aws-ofi-nccl/releases/tag/v1.17.3"),
        Issue(when="1.18.0", fabric="efa", rare=True,
              effect="can hang in a large broadcast between nodes",
              fix="use aws-ofi-nccl 1.20.0 or later, which EFA installer 1.49.0 has",
              source="https://github.com/aws/deep-learning-containers/pull/6668"),
        Issue(when="1.19.1", fabric="efa", rare=True,
              effect="can give wrong results when eager sends are turned off",
              fix="use aws-ofi-nccl 1.19.2 or later",
              source="https://github.com/aws/aws-ofi-nccl/releases/tag/v1.19.2"),
        Issue(when="1.19", fabric="slingshot", rare=True,
              effect="leaks memory with the SENDRECV protocol, and with RDMA can hang or, under "
              "ROCm 7, fail to start",
              fix="use aws-ofi-nccl 1.20.0 or later",
              source="https://github.com/aws/aws-ofi-nccl/releases/tag/v1.20.0"),
    )  # fmt: skip
    rules = (known_bad_plugin, needed_variables, for_rccl)
    sources = (
        "https://github.com/aws/aws-ofi-nccl/commit/6f9e85ba",
        "https://github.com/aws/aws-ofi-nccl/blob/v1.20.0/src/nccl_ofi_cuda.cpp",
        "https://github.com/aws/aws-ofi-nccl/blob/v1.21.1/RELEASENOTES.md",
        "https://github.com/awslabs/awsome-distributed-ai/issues/292",
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/aws_ofi_nccl/package.py",
        "https://github.com/aws/aws-ofi-nccl/releases",
    )

    def wire(self, wiring: Wiring, context: Context) -> Wiring:
        """Find a base's libfabric where the EFA installer puts it."""
        if wiring.get("libfabric") or not context.holds("efa"):
            return wiring
        return {**wiring, "libfabric": context.catalog.package("efa").bundles["libfabric"].prefix}

    def block(self, build: Build) -> Block:
        stack = build.stack
        on_slingshot = stack.holds("libcxi") or (stack.fabric and stack.fabric.name == "slingshot")
        return aws_ofi_nccl(
            libfabric=build.wiring.get("libfabric"),
            configure=build.options.get("configure", ()),
            rocm=build.toolkit("rocm"),
            aws=not on_slingshot,
            replace_hpcx="hpcx" in stack.base.provides,
            stamp=bool(stack.components[self.name].version),
            **build.archive_arguments(),
        )

    def read_files(self, scan: Scan) -> Iterator[Found]:
        plugin = scan.software.get("aws_ofi_nccl")
        # A folder tells no variables, so its LD_LIBRARY_PATH may be any.
        if not plugin or not scan.variables.keys() - {"PATH"}:
            return
        is_named = "/" in scan.variables.get("NCCL_NET_PLUGIN", "")
        if scan.place_in_search(plugin.path) is None and not is_named:
            message = f"{plugin.path} does not count, since the loader does not look there"
            fix = "put its folder on LD_LIBRARY_PATH, or into /etc/ld.so.conf.d"
            yield Unused(plugin)
            yield note("efa-plugin-missing", message, scan.location, help=fix)

    def copies_in_use(self, case: Case) -> Iterator[tuple[str, list[Installed]]]:
        """NGC's images hold the plugin whatever the fabric."""
        own = case.image.find(self.name)
        is_other_fabric = [fabric.name for fabric in case.fabrics] == ["verbs"]
        if own and case.image.came_with_base(own) and is_other_fabric:
            yield self.name, []

    def expectations(self, stack: Stack) -> Iterator[str]:
        plugin = stack.components.get("aws_ofi_nccl")
        # NGC images hold the plugin whatever the fabric.
        if plugin and (plugin.route != "base" or "efa" in stack.components):
            yield f"plugin {plugin.prefix or '/opt/amazon'}"


def _is_before(case: Case, name: str, release: str) -> bool:
    item = case.image.find(name)
    return bool(item and item.version and not versions.at_least(item.version, release))
