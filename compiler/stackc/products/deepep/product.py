"""DeepEP."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackc import versions
from stackc.catalog import Catalog
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.component import Component, Download
from stackc.model.inventory import Installed, Inventory
from stackc.model.spec import Request
from stackc.products.jit_tools.needs import NVCC, lacking
from stackc.products.nvshmem.product import lacks_ibgda, nvshmems_in_use
from stackc.products.torch.extension import Extension
from stackc.sdk import sources
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Option, Recognise, limit
from stackc.sdk.job import Cache
from stackc.sdk.package import is_same_ref
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, rule
from stackc_recipes._parts import Packages

_CODE = "extension-version"
# Its kernels drive Mellanox's adapters themselves. AWS's patch has them call NVSHMEM.
_PATCH = Download(
    "https://raw.githubusercontent.com/awslabs/awsome-distributed-ai/6796205dbe80ae40f8d28b8043a289e7f24596ef/micro-benchmarks/expert-parallelism/deepep-benchmark/deepep_aws_efa.patch",
    sha256="8584cce789bcea1bab2d7b41e19fb43a268f30d74940f1d6b9b6f8b4efd0517e",
)
_PATCHED_RELEASE, _PATCHED_COMMIT = "1.2.1", "567632dd59810d77b3cc05553df953cc0f779799"
# As in AWS's image: each GPU gets the adapters on its own PCIe switch.
_ON_EFA = {"NVSHMEM_NETDEVS_POLICY": "EXTERNAL_SHARING_PCIE_SWITCH_NIC_EXCLUSIVE"}


@rule("deepep")
def across_nodes(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("deepep")
    if not item or not case.host or item.route == "base":
        return
    at, is_patched = (item.location, case.at("nics")), item.details.get("transport") != "ibgda"
    fix = "waive `deepep-fabric` if one node is enough"
    if not case.image.find("nvshmem") and not _may_have_wheel(case):
        cause, fix = "the image has no NVSHMEM", "install NVSHMEM first, and set NVSHMEM_DIR"
    elif case.has_fabric("slingshot"):
        cause = "nobody is known to have run it on Slingshot"
    elif case.has_fabric("efa"):
        cause = "" if is_patched else "on EFA it needs AWS's patch or fork"
        fix = "write `deepep: auto`, or `transport: libfabric` if these sources have that already"
    else:
        cause = lacks_ibgda(case) or ""
    if cause:
        message = f"{case.named(item)} may work within one node only: {cause}"
        yield warning("deepep-fabric", message, *at, help=fix)


@rule("deepep")
def compiler_at_run_time(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("deepep")
    if item and item.version and versions.at_least(item.version, "2") and NVCC in lacking(case):
        message = f"{case.named(item)} compiles its kernels when it runs, and the image has no nvcc"
        fix = case.fix("write `jit_tools: auto`", "keep the toolkit in the last stage")
        yield error("cuda-toolkit-missing", message, item.location, help=fix)


class Deepep(Extension):
    title = "DeepEP"
    summary = (
        "DeepSeek's all-to-all for mixtures of experts, across nodes through the stack's NVSHMEM."
    )
    order = 123
    depends = (
        Dep(GPU_TOOLKIT, "build"),
        Dep("nvshmem", implied=True),
        Dep("torch", implied=True),
        limit("nvshmem", "3.3.9:3.4", when=":1", details={"transport": "ibgda"}, code=_CODE,
              effect="later ones order their queue pairs otherwise and it hangs across nodes"),
        limit("nvshmem", "3.3.9:3.4", when="2:", details={"transport": "ibgda"}, code=_CODE,
              doubt="its older kernels hang on later ones"),
        limit("nvshmem", "3.7:3.8", details={"transport": "libfabric"}, code=_CODE,
              effect="AWS's patch needs 3.7, and 3.9 has moved a header that it includes"),
        limit("torch", "2.1:", when=":1", code=_CODE),
        limit("torch", "2.10:", when="2:", code=_CODE),
        limit("nccl", "2.30.4:", when="2:", code=_CODE),
    )  # fmt: skip
    toolkits = ("cuda",)
    gpu_code = True
    recognise = Recognise(archive="DeepEP", pip="deep-ep")
    project = "deep-ep"
    git = "https://github.com/deepseek-ai/DeepEP.git"
    tag = "v{version}"
    option_groups = ("source", "downloads")
    options = {
        "transport": Option(
            "By default the one for the host's fabric. `libfabric` applies AWS's patch to "
            "1.2.1, and says of other sources that they need none.",
            enum=("ibgda", "libfabric"),
        )
    }
    checkout_needs = ()
    imports = ("deep_ep",)
    caches = (Cache("EP_JIT_CACHE_DIR"),)  # From 2.0 on, it compiles its kernels when it runs.
    env = {"NVSHMEM_DIR": "{nvshmem}"}
    otherwise = "may be built for one node only"
    headers = Packages(apt=["libibverbs-dev"], rpm=["rdma-core-devel"])
    headers_from = ("verbs", "efa")
    gpus = {"9": "12.3", "10": "12.8"}
    rules = (across_nodes, compiler_at_run_time)
    sources = (
        "https://github.com/deepseek-ai/DeepEP/blob/v1.2.1/setup.py",
        "https://github.com/deepseek-ai/DeepEP/blob/dd758ca/README.md",
        "https://github.com/deepseek-ai/DeepEP/pull/696",
        "https://github.com/awslabs/awsome-distributed-ai/tree/95b939c/micro-benchmarks/expert-parallelism/deepep-benchmark",
    )

    def release_at(self, ref: str, catalog: Catalog) -> str | None:
        is_patched = is_same_ref(ref, _PATCHED_COMMIT)
        return super().release_at(ref, catalog) or (_PATCHED_RELEASE if is_patched else None)

    def copies_in_use(self, case: Case) -> Iterator[tuple[str, list[Installed]]]:
        yield "nvshmem", nvshmems_in_use(case)

    def recipe_details(self, item: Installed, image: Inventory, text: str) -> Mapping[str, str]:
        """A release has no other transport, unless the recipe patches it."""
        is_patched = re.search(r"\b(patch|git apply)\b|" + _PATCHED_COMMIT[:7], text)
        is_plain = item.version and not is_patched
        return {**item.details, "transport": "ibgda"} if is_plain else item.details

    def resolve(self, request: Request, context: Context) -> Component:
        """Take the commit, the patch and the variables that the fabric's transport needs."""
        component = super().resolve(request, context)
        fabric = context.fabrics[0].name if context.fabrics else ""
        transport, upstream = _transport(component, request, fabric, context), {}
        variables = _ON_EFA if (transport, fabric) == ("libfabric", "efa") else {}
        options = {**component.options, "transport": transport, "variables": variables}
        if transport == "libfabric" and _takes_patch(request, context):
            options["ref"] = _ref_to_patch(component, request, context)
            upstream = {"patch": _PATCH}
        downloads = sources.further_downloads(request, upstream)
        return replace(component, options=options, downloads=downloads)


def _release_of(request: Request, context: Context) -> str | None:
    package = context.catalog.package(request.name)
    return package.release_at(request.options["ref"].text, context.catalog)


def _transport(component: Component, request: Request, fabric: str, context: Context) -> str:
    """Return the one that is asked for, or else the fabric's, if the sources have that."""
    given, asked = request.options, request.options["transport"].text
    # Sources that stackc does not know may have any transport, if their author has changed them.
    is_unknown = given["git"] and not _release_of(request, context)
    is_changed = is_unknown and (given["patches"] or not _is_upstream(request, context))
    is_release = component.version == _PATCHED_RELEASE and _takes_patch(request, context)
    is_wanted = asked == "libfabric" if asked else fabric in ("efa", "slingshot")
    if is_wanted and (is_release or is_changed or (asked and given["git"])):
        return "libfabric"
    if asked != "libfabric":
        return "ibgda"
    message = f"stackc cannot build {component.title} {component.version} for {asked}"
    raise refuse("unused-option", message, request.location, help="write `auto` as its version")


def _is_upstream(request: Request, context: Context) -> bool:
    def place(url: str) -> list[str]:
        return re.split("[/:@]", url.lower().rstrip("/").removesuffix(".git"))[-3:]

    own = request.options["git"].text
    return not own or place(own) == place(context.catalog.package(request.name).git)


def _takes_patch(request: Request, context: Context) -> bool:
    """Return whether the sources are the patch's commit, or upstream's release that it is for."""
    ref = request.options["ref"].text
    if not request.options["git"] or is_same_ref(ref, _PATCHED_COMMIT):
        return True
    is_release = _release_of(request, context) == _PATCHED_RELEASE
    return is_release and _is_upstream(request, context)


def _ref_to_patch(component: Component, request: Request, context: Context) -> str:
    given = request.options["ref"]
    if given and is_same_ref(given.text, _PATCHED_COMMIT):
        return given.text
    if given:
        message = (
            f"{component.title} {component.version} is built from {_PATCHED_COMMIT[:7]} "
            f"and not from {given.text}, since the patch for libfabric applies only there"
        )
        fix = "write that commit as `ref`, or `transport: ibgda` to build this one unpatched"
        context.diagnostics.append(note("unexpected-effect", message, given.location, help=fix))
    return _PATCHED_COMMIT


def _may_have_wheel(case: Case) -> bool:
    torch = case.image.find("torch")
    return not case.base_is_known or not torch or versions.at_least(torch.version or "9", "2.9")
