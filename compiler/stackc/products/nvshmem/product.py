"""NVSHMEM."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackc import versions
from stackc.catalog import Row
from stackc.check.implied import pip_requirements
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.component import Component, Download
from stackc.model.host import ABSENT
from stackc.model.inventory import Installed, Inventory
from stackc.model.spec import Request
from stackc.products.fabrics.verbs import is_other_makers
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.nccl.copies import cuda_torch
from stackc.products.torch.builds import series_row
from stackc.sdk import sources
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import CMake
from stackc.sdk.choice import Choice, choose
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Files, Option, Recognise, limit
from stackc.sdk.product import SelfCheck
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, Checked, Outcome, rule
from stackc.sdk.signature import Weight, signature, unexplained
from stackc.sdk.wheel_rows import FromWheels, Published, all_wheels
from stackc_recipes._from_source import CXX_LIBRARY, NOTHING, PYTHON, prefix_variables
from stackc_recipes._parts import Packages, Variable
from stackc_recipes.nvshmem import nvshmem

_PROJECTS = ("nvidia-nvshmem-cu13", "nvidia-nvshmem-cu12")
_ON_FABRIC = {
    "verbs": {"NVSHMEM_IB_ENABLE_IBGDA": "1"},
    "efa": {"NVSHMEM_REMOTE_TRANSPORT": "libfabric", "NVSHMEM_LIBFABRIC_PROVIDER": "efa"},
    "slingshot": {
        "NVSHMEM_REMOTE_TRANSPORT": "libfabric",
        "NVSHMEM_LIBFABRIC_PROVIDER": "cxi",
        "NVSHMEM_DISABLE_CUDA_VMM": "1",
    },
}
# A recipe uninstalls torch's wheel, or works on its folder.
_DEALT_WITH = re.compile(r"uninstall\b.{0,200}nvidia[-_]nvshmem|nvidia/nvshmem")
_FIRST_DRIVER, _FIRST_OFED = "510.40.3", "5.0"
# From it on, the CPU can ring the adapter's doorbell without gdrdrv.
_FIRST_WITHOUT_HELP = "3.4.5"
_CODE = "nvshmem-transport"
_OF_SOURCE = ("url", "file", "cmake", *sources.SOURCE_OPTIONS)
# By role: the switch in its CMake files, and the variable that takes the prefix.
_FEATURES = {
    "gdrcopy": ("NVSHMEM_USE_GDRCOPY", "GDRCOPY_HOME"),
    "libfabric": ("NVSHMEM_LIBFABRIC_SUPPORT", "LIBFABRIC_HOME"),
    "mpi": ("NVSHMEM_MPI_SUPPORT", "MPI_HOME"),
    "nccl": ("NVSHMEM_USE_NCCL", "NCCL_HOME"),
    "pmix": ("NVSHMEM_PMIX_SUPPORT", "PMIX_HOME"),
}
_VERBS = Packages(apt=["ibverbs-providers", "libibverbs1"], rpm=["libibverbs"])
_VERBS_HEADERS = Packages(apt=["libibverbs-dev"], rpm=["rdma-core-devel"])
_LEFT_OUT = ("TESTS", "EXAMPLES", "PYTHON_LIB", "HYDRA_LAUNCHER", "TXZ_PACKAGE")


def nvshmems_in_use(case: Case) -> list[Installed]:
    """Return the image's own NVSHMEM, or else the wheel that a requirement or torch brings."""
    if own := case.image.find("nvshmem"):
        return [own]
    asked = pip_requirements(case.image, lambda r: r.project.startswith("nvidia-nvshmem"))
    if wanted := next(reversed([*asked]), None):
        at, details = wanted.requirement.location, {"whose": "pip's"}
        return [Installed("nvshmem", wanted.release or None, "system", at, details)]
    torch = cuda_torch(case)
    if not torch or not torch.version or torch.details.get("floating"):
        return []
    pinned = series_row(torch.version, case.catalog).get("nvshmem")
    details = {"whose": f"torch {torch.version}'s own", "part_of": "torch"}
    return [Installed("nvshmem", pinned, "system", torch.location, details)] if pinned else []


@rule("nvshmem")
def transport(case: Case) -> Iterator[Outcome]:
    own = case.image.find("nvshmem")
    if not own or not case.fabrics or own.route == "base":
        return
    if case.has_fabric("efa") and not case.image.find("gdrcopy") and case.base_is_known:
        message = f"on EFA, {case.named(own)} may not reach the GPUs' memory without GDRCopy"
        fix = case.fix("add `gdrcopy: auto`", "install GDRCopy's library")
        yield warning(_CODE, message, own.location, help=fix)
    elif case.fabrics[0].name == "verbs" and (cause := lacks_ibgda(case)):
        message = f"{case.named(own)} may reach other nodes only through the CPU: {cause}"
        yield note(_CODE, message, own.location, help="no change is needed for that")
    elif case.nics and case.host_version("driver"):
        yield Checked("nvshmem")


@rule("nvshmem", before_build=True)
def second_copy(case: Case) -> Iterator[Diagnostic]:
    own, torch = case.image.find("nvshmem"), case.image.find("torch")
    if not own or not own.version:
        return
    release = torch.version if torch and cuda_of_variant(torch.details.get("variant")) else None
    pinned = series_row(release, case.catalog).get("nvshmem") if release else None
    is_component = torch and torch.found_by == "spec" and "nccl" in torch.details
    is_replaced = is_component or "alone" in own.details
    for wanted in pip_requirements(case.image, lambda r: r.project.startswith("nvidia-nvshmem")):
        # pip leaves the links alone if it finds the release that it has installed.
        if wanted.release not in (own.version, pinned if is_replaced else own.version):
            message = f"`{wanted.requirement.text}` puts another NVSHMEM beside {case.named(own)}"
            at = wanted.requirement.location, own.location
            yield warning("two-nvshmems", message, *at, help="remove it, or use one release")
            return
    if not torch or not pinned or own.version == pinned:
        return
    at = own.location, torch.location
    if not is_replaced:
        message = f"torch {torch.version} brings NVSHMEM {pinned}, beside {case.named(own)}"
        fix = case.fix("make `torch` a component", "use that release, or uninstall torch's wheel")
        yield warning("two-nvshmems", message, *at, help=fix)
    elif not versions.at_least(own.version, pinned):
        message = (
            f"torch {torch.version} is linked against NVSHMEM {pinned}, "
            f"which the older {case.named(own)} cannot serve"
        )
        yield warning("two-nvshmems", message, *at, help=f"use {pinned} or later, or another torch")


_SIGNATURES = (
    signature(
        "two-nvshmems", Weight.FATAL, "does not match with NVSHMEM host library", "",
        "the program was built with one NVSHMEM and has loaded a second, such as torch's wheel",
        "keep one release: write `nvshmem: auto`, and rebuild the program",
    ),
    signature(
        "peer-memory", Weight.SUSPECT, "neither nv_peer_mem, or nvidia_peermem", "",
        "NVSHMEM found no peer memory module", "load nvidia-peermem on the host",
    ),
    signature(
        _CODE, Weight.DOUBT, "init failed for transport: IBGDA|cudaHostRegister with IoMemory", "",
        "NVSHMEM could not start IBGDA, which DeepEP needs between nodes",
        "have the driver loaded with PeerMappingOverride=1, or give the container /dev/gdrdrv",
    ),
    signature(
        _CODE, Weight.SYMPTOM, "initialize any transports|building transport map|is not accessible",
        r"Unable to initialize any transports|building transport map failed"
        r"|Peer GPU \d+ is not accessible",
        "NVSHMEM has no transport to some of the GPUs",
        "give the container the fabric's devices, and check NVSHMEM_REMOTE_TRANSPORT",
    ),
    unexplained("NVSHMEM", Weight.DOUBT, ": non-zero status: ", r":\d+: (?=non-zero status: )"),
    unexplained("NVSHMEM", Weight.DOUBT, ": NULL value ", r":\d+: NULL value"),
    # Most of its warnings do not name it.
    unexplained(
        "NVSHMEM", Weight.REMARK, "NVSHMEM WARN|WARN: ",
        r"(?:NVSHMEM WARN|\bWARN:(?=.*(?i:nvshmem|transport|ibgda|gdrcopy|\b(?:dci|dct|nic)\b)))",
    ),
)  # fmt: skip


def _row_of_wheels(release: Published) -> Row:
    wheels = all_wheels(release, _PROJECTS)
    listed = ({"cuda": w.project[-2:], "platform": w.platform, "sha256": w.sha256} for w in wheels)
    return {"wheels": [*listed]}


class Nvshmem(CMake):
    title = "NVSHMEM"
    summary = (
        "NVSHMEM from NVIDIA's wheel or from source, set to the host's fabric. It takes the place "
        "of torch's own."
    )
    order = 86
    provides = ("gpu-user", "fabric-user")
    route = "wheel"
    definable = True
    toolkits = ("cuda",)
    recognise = Recognise(
        archive="(lib)?nvshmem(_src)?",
        files="libnvshmem",
        packages=r"libnvshmem3(-dev|-devel)?-cuda-\d+|nvshmem-cuda-\d+",
    )
    files = Files(r"libnvshmem_host\.so\.(3\.\d+\.\d+)")
    selfcheck = SelfCheck(
        version=r'first_library libnvshmem_host.so.3 | sed "s/.*\.so//"',
        loads=("libnvshmem_host.so.3",),
    )
    prefix = "/usr/local/nvshmem"
    git = "https://github.com/NVIDIA/nvshmem.git"
    tag = "v{version}-0"
    gpu_code = True
    methods = {"wheel": "wheel", "source": "source"}
    options = {
        "method": Option(
            "By default `wheel`, or `source` with any other option than the wheel's `sha256`.",
            enum=("wheel", "source"),
        ),
        **CMake.options,
    }
    depends = (
        Dep(GPU_TOOLKIT, "build"),
        *(Dep(role, "build", optional=True) for role in ("cmake", "verbs", *_FEATURES)),
        limit("libfabric", "2:", when="3.9:", details={"transport": "libfabric"},
              effect="its transport does not load"),
    )  # fmt: skip
    signatures = _SIGNATURES
    rules = (transport, second_copy)
    from_wheels = FromWheels("nvshmem", _PROJECTS, _row_of_wheels)
    sources = (
        "https://github.com/NVIDIA/nvshmem/tree/v3.4.5-0",
        "https://docs.nvidia.com/nvshmem/release-notes-install-guide/",
        "https://github.com/eth-cscs/alps-extended-images/tree/2f16898/Alps-Images/NGC",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        given, fabric = request.options, context.fabrics[0].name if context.fabrics else ""
        method = given["method"].text or (
            "source" if any(given[k] for k in _OF_SOURCE) else "wheel"
        )
        own = (self._source if method == "source" else self._wheel)(request, context)
        variables = _ON_FABRIC.get(fabric, {})
        options = {"variables": variables, "transport": variables.get("NVSHMEM_REMOTE_TRANSPORT")}
        return replace(own, options={**own.options, **options})

    def _source(self, request: Request, context: Context) -> Component:
        choice, rows = choose(request, context), context.catalog.releases(self.name)
        if request.version == "auto" and (row := next((r for r in rows if "ref" in r), None)):
            choice = Choice(row["version"], "the newest whose commit is known")
        return replace(sources.from_archive(request, choice, context), route="source")

    def _wheel(self, request: Request, context: Context) -> Component:
        sources.refuse_options(request, _OF_SOURCE, "NVSHMEM comes from a wheel")
        choice = choose(request, context)
        cuda, at = (context.base.cuda or "").partition(".")[0], request.location
        if not cuda:
            message = "NVSHMEM's wheels are named by CUDA release, and the base's is not known"
            fix = "write `base: auto`, or add `cuda_toolkit`"
            raise refuse("cuda-toolkit-missing", message, at, context.base.location, help=fix)
        listed = (context.catalog.release("nvshmem", choice.version) or {}).get("wheels", ())
        fitting = (w for w in listed if w["cuda"] == cuda and w["platform"].endswith(context.arch))
        wheel: Row = next(fitting, {})
        if listed and not wheel:
            message = f"NVSHMEM {choice.version} has no wheel for CUDA {cuda} on {context.arch}"
            fix = "take another release, or a base with CUDA 12 or 13"
            raise refuse("library-version", message, at, context.base.location, help=fix)
        sha256 = sources.checksum(request.options["sha256"].text or wheel.get("sha256"))
        if not sha256:
            message = (
                f"the catalog does not know NVSHMEM {choice.version}, so its wheel is not checked"
            )
            fix = "check that it exists, and give `nvshmem` its `sha256`"
            context.diagnostics.append(warning("checksum-missing", message, at, help=fix))
        options = {"cuda": cuda, "platform": wheel.get("platform")}
        return context.component(
            request, choice.version, choice.reason, archive=Download(sha256=sha256), options=options
        )

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        needs_libfabric = own.route == "source" and own.options.get("transport") == "libfabric"
        if needs_libfabric and not own.is_inherited and "libfabric" not in own.wiring:
            message = "NVSHMEM reaches this host's fabric through libfabric, and the stack has none"
            fix = "add `fabric: host`, or `libfabric: base`"
            yield error("component-missing", message, own.location, help=fix)

    def cmake_args(self, build: Build) -> list[str]:
        """IBGDA is built on every fabric, since DeepEP links its symbols."""
        flags = [f"-DNVSHMEM_PREFIX={build.prefix}", f"-DCUDA_HOME={build.wiring[GPU_TOOLKIT]}"]
        flags += [
            *(f"-DNVSHMEM_BUILD_{part}=OFF" for part in _LEFT_OUT),
            "-DNVSHMEM_IBGDA_SUPPORT=ON",
        ]
        for role, (switch, home) in _FEATURES.items():
            flags.append(f"-D{switch}={'ON' if role in build.wiring else 'OFF'}")
            flags += [f"-D{home}={prefix}"] if (prefix := build.wiring.get(role)) else []
        return flags

    def _compiled(self, build: Build) -> Block:
        has_verbs = "verbs" in build.wiring
        variables = prefix_variables("NVSHMEM_HOME", build.prefix)
        variables += (Variable(*each) for each in build.options["variables"].items())
        return build.compiled(
            self.generic(build),
            variables=variables,
            build_packages=self.tools(build) + PYTHON + (NOTHING if has_verbs else _VERBS_HEADERS),
            runtime_packages=CXX_LIBRARY + (NOTHING if has_verbs else _VERBS),
            must_make=["lib/libnvshmem_host.so.3", "lib/libnvshmem_device.a"],
        )

    def block(self, build: Build) -> Block:
        if build.component.route == "source":
            return self._compiled(build)
        return nvshmem(
            version=build.version,
            sha256=build.component.archive.sha256 if build.component.archive else None,
            prefix=build.prefix,
            has_pip="python" in build.stack.base.provides,
            **{key: build.options[key] for key in ("cuda", "platform", "variables")},
        )

    def recipe_details(self, item: Installed, image: Inventory, text: str) -> Mapping[str, str]:
        return {**item.details, **({"alone": "yes"} if _DEALT_WITH.search(text) else {})}


def lacks_ibgda(case: Case) -> str | None:
    """Return why the GPUs cannot drive the host's adapters, as far as its profile tells."""
    own, host = case.image.find("nvshmem"), case.the_host
    if case.host and case.host.nics is not None and not case.has_fabric("verbs"):
        return f"{host} has no InfiniBand or RoCE"
    if case.nics and all(map(is_other_makers, case.nics)):
        return f"IBGDA needs NVIDIA's adapters, and {host} has {case.nics[0]}"
    for fact, first in (("driver", _FIRST_DRIVER), ("ofed", _FIRST_OFED)):
        if not versions.at_least(has := case.host_version(fact) or first, first):
            return f"IBGDA needs {fact} {first}, and {host} has {has}"
    is_old = own and own.version and not versions.at_least(own.version, _FIRST_WITHOUT_HELP)
    if is_old and case.stated("gdrcopy") == ABSENT:
        return (
            f"before NVSHMEM {_FIRST_WITHOUT_HELP}, IBGDA needs gdrdrv, which {host} lacks, "
            "or the driver's option PeerMappingOverride"
        )
    return None
