"""NVIDIA's GPUs, their driver and the CUDA toolkit."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from stackc import versions
from stackc.catalog import Catalog
from stackc.check.table import NOTHING, UNKNOWN, TableRow
from stackc.config.base import describe_base
from stackc.diagnostics import Diagnostic, Location, note, warning
from stackc.emit.job.kubernetes.pod import name_of, stated
from stackc.emit.selfcheck.facts import opened_libraries
from stackc.model.base import CUDA_HOME, Base, BaseRequest
from stackc.model.component import Component
from stackc.model.distro import UNKNOWN_OS
from stackc.model.image import ImageRef
from stackc.model.inventory import Inventory
from stackc.model.machine import Machine
from stackc.model.node import Node
from stackc.model.plan import Section, Shell
from stackc.model.spec import Spec
from stackc.model.stack import Stack
from stackc.model.value import Setting
from stackc.products.gpus import _verify
from stackc.products.gpus.cuda import (
    base_rules,
    binaries,
    driver_rules,
    fatbin,
    gpu_rules,
    host,
    images,
    models,
    node_labels,
    toolkits,
)
from stackc.products.gpus.cuda.compat import compat_of
from stackc.products.gpus.cuda.models import archs_for, first_model, gpus_of, identify_gpu
from stackc.products.gpus.cuda.signatures import SIGNATURES
from stackc.resolve.contradictions import contradiction, no_effect, switch_of
from stackc.sdk.build import Build
from stackc.sdk.facts import Issue
from stackc.sdk.hardware import GpuPlatform, KernelJudge, NodeTerms
from stackc.sdk.job import Job, Needs
from stackc.sdk.product import Measure, SelfCheck
from stackc.sdk.rule import Case, about
from stackc_recipes._cuda import gencode_flags, link_unversioned
from stackc_recipes._parts import Part
from stackc_recipes.cuda_toolkit import missing_headers

_ANY_IMAGE = ImageRef(None, "")
# The first NCCL that reads NCCL_NET, and the first torch that comes with it.
_NCCL_NET_FROM = {"nccl": "2.10.3", "torch": "1.10"}
_WITH_IMEX = ("GB200", "GB300")
_CHANNELS = "/dev/nvidia-caps-imex-channels"
# No job runs the entry point. Of what the script sets, only the path is wanted.
_NGC_START_UP = (
    "# NGC's start-up script turns forward compatibility on, where the driver needs it.",
    "if [ -f /etc/shinit_v2 ]; then",
    "    path=$(sh -c '. /etc/shinit_v2 >&2; printenv LD_LIBRARY_PATH' </dev/null) &&",
    '        export LD_LIBRARY_PATH="$path"',
    "fi",
)


class Cuda(GpuPlatform):
    title = "CUDA"
    is_default = True
    gpu_names = r"\b(nvidia|tesla|geforce|quadro|[rg]tx)"
    host_fact = "driver"
    has_collectives = True
    driver_packages = (
        r"(cuda-drivers|nvidia-(driver|open|headless|dkms|utils)|libnvidia-compute"
        r"|nvidia-driver-(cuda|latest-dkms))(-\d+)?(-server|-open)*|nvidia-[34]\d\d"
        r"|cuda(-runtime)?(-\d+-\d+)?"
    )
    module_packages = r"nv_peer_mem\w*|nvidia[-_]peer[-_]memory.*"
    apptainer_flag = "--nv"
    labeller = "gpu-feature-discovery"
    kubernetes_resource = "nvidia.com/gpu"
    selfcheck = SelfCheck(scripts=(Path(__file__).with_name("selfcheck.sh"),))
    probe = Path(__file__).with_name("probe.sh")
    file_names = images.NAMES
    file_contents = images.CONTENTS
    code_section = fatbin.FATBIN
    section_readers = {
        fatbin.FATBIN: fatbin.read_fatbin,
        fatbin.COMPAT_NOTE: fatbin.read_compat_note,
    }
    toolkit_libraries = binaries.TOOLKIT_LIBRARIES
    runtime_libraries = r"lib(cudart|cublas|nvrtc)\.so"
    toolkit_projects = r"nvidia-(?!nccl-|nvshmem-).*|cuda-(toolkit|bindings|pathfinder)"
    gpu_projects = r"vllm|sglang|sgl-kernel|xformers|bitsandbytes|(flashinfer|tensorrt)(-.*)?"
    host_libraries = staticmethod(binaries.host_libraries)
    smoke_variables = (Setting("NCCL_DEBUG", ("INFO",)),)
    verify_variables = _verify.VARIABLES
    frameworks = _verify.FRAMEWORKS
    signatures = SIGNATURES
    rules = (
        driver_rules.unknown_base,
        driver_rules.base_cuda,
        gpu_rules.base_toolkit,
        gpu_rules.ngc_gpus,
        base_rules.cuda_tag,
        base_rules.short_tag,
        base_rules.deleted_tag,
        base_rules.assumed_system,
        base_rules.arm_image,
        driver_rules.stale_compat,
        driver_rules.stubs,
        driver_rules.cuda_wheels,
        gpu_rules.driver_branch,
        gpu_rules.archs_exist,
        gpu_rules.archs_fit,
        base_rules.nvcc_compiler,
        base_rules.second_stage,
        binaries.driver_for_binaries,
        binaries.hidden_driver,
    )

    archs_for = staticmethod(archs_for)
    describe = staticmethod(images.describe)
    candidate_bases = staticmethod(images.candidate_bases)
    tags_with_system = staticmethod(images.tags_with_system)
    read_files = staticmethod(images.read_toolkit)
    read_host = staticmethod(host.read)
    read_module = staticmethod(host.read_module)
    host_remarks = staticmethod(host.remarks)

    def kernel_judges(self, case: Case) -> Iterator[KernelJudge]:
        return (binaries.CudaKernels(case, gpu) for gpu in models.gpus_of(case))

    def needs_of_host(self, case: Case) -> Iterator[str]:
        cudas = [*binaries.needed_cudas(case), *_cudas(case.image)]
        if cuda := max(cudas, key=versions.key, default=None):
            yield f"{driver_rules.needed_driver(case, cuda)}, for CUDA {cuda}"

    def makes(self, gpu: str, catalog: Catalog) -> bool:
        return super().makes(gpu, catalog) or bool(identify_gpu(gpu, catalog))

    def differs(self, gpu: str, model: str, catalog: Catalog) -> bool:
        ours, theirs = identify_gpu(gpu, catalog), identify_gpu(model, catalog)
        if not ours or not theirs:
            return super().differs(gpu, model, catalog)
        # nvidia-smi calls the GPU of a GB200 by either name.
        return theirs.model not in (ours.model, f"G{ours.model}")

    def cpu_of(self, gpu: str, catalog: Catalog) -> str | None:
        known = identify_gpu(gpu, catalog)
        is_arm = known and known.model in catalog.table("gpus")["with_arm_cpu"]
        return "aarch64" if is_arm else None

    def has_gpu(self, machine: Machine, issue: Issue) -> bool:
        return any(
            versions.within(gpu.capability, issue.capability or ":")
            and gpu.model in (issue.models or [gpu.model])
            for gpu in gpus_of(machine)
        )

    def is_in_base(self, base: Base) -> bool:
        is_nvidias = base.kind in ("cuda", "ngc") or base.image.registry == "nvcr.io"
        return bool(base.cuda or base.nvcc or is_nvidias)

    def is_in(self, image: Inventory) -> bool:
        in_wheel = any(item.details.get("variant", "").startswith("cu") for item in image.items)
        bases = filter(None, (image.base, image.runtime_base))
        return (
            in_wheel
            or any(driver_rules.wheels_with_cuda(image))
            or any(map(self.is_in_base, bases))
        )

    def read_arch(self, text: str) -> str | None:
        match = re.fullmatch(r"(?:sm_?)?([1-9][0-9]?)\.?([0-9][af]?)", text)
        return f"sm_{match[1]}{match[2]}" if match else None

    def arch_list(self, archs: Sequence[str]) -> str:
        return ";".join(arch.removeprefix("sm_") for arch in archs)

    def arch_variables(self, archs: Sequence[str]) -> dict[str, str]:
        # torch reads no `f` after a capability, and older releases no `a`.
        numbers = dict.fromkeys(arch.removeprefix("sm_").rstrip("af") for arch in archs)
        capabilities = ";".join(f"{number[:-1]}.{number[-1]}" for number in numbers)
        return {"CUDAARCHS": self.arch_list(archs), "TORCH_CUDA_ARCH_LIST": f"{capabilities}+PTX"}

    def compiler_flags(self, archs: Sequence[str]) -> list[str]:
        return gencode_flags(archs)

    def kernel_command(self, job: Job) -> Sequence[str]:
        compiler = ["nvcc", *self.compiler_flags(job.stack.gpu_archs)]
        return _verify.compiled_kernel("cuda", "cuda_runtime.h", compiler)

    def cmake_flags(self, archs: Sequence[str]) -> list[str]:
        return [f"-DCMAKE_CUDA_ARCHITECTURES={self.arch_list(archs)}"]

    def review(self, stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
        yield from (about("cuda", found) for found in _base_against_its_name(stack, spec))
        for name, component in stack.own_components.items():
            request = spec.components.get(name)
            options = request.options if request else Node({}, component.location)
            yield from _option_against_base(component, options, stack)
            for flag in options["configure"].items:
                yield from _flag_against_base(flag, component, stack)

    def opening(self, stack: Stack) -> Iterator[Section]:
        if stack.base.nvcc and stack.components:
            title = f"CUDA {stack.base.cuda or ''}".strip()
            title += "" if stack.base.added_toolkit else ": the base's"
            yield Section(title, (Setting("CUDA_HOME", (CUDA_HOME,)),))

    def has_runtime(self, stack: Stack) -> bool:
        torch = stack.components.get("torch")
        in_wheel = torch and torch.installs and torch.options["variant"].startswith("cu")
        in_base = toolkits.cuda_of_variant(stack.final_base.builds.get("torch"))
        return bool(stack.final_base.cuda or in_wheel or in_base)

    def before_compiling(self, build: Build) -> Iterator[Part]:
        base, package = build.stack.base, build.package
        is_whole = base.is_catalogued or base.added_toolkit
        if base.nvcc and base.cuda and base.os.uses_apt and not is_whole:
            is_open = "python-package" in package.roles or "build" in build.options
            yield missing_headers(versions.series(base.cuda), of_libraries=is_open)

    def closing(self, stack: Stack) -> list[Section]:
        """Only a toolkit has the names without a version: runtime images and wheels do not."""
        missing = [name for name, provider in opened_libraries(stack).items() if provider == "cuda"]
        if not missing or stack.final_base.nvcc:
            return []
        folder = "/usr/lib" if stack.base.os.uses_apt else "/usr/lib64"
        commands = [command for name in missing for command in link_unversioned(name, folder)]
        title = f"Provide {', '.join(missing)}, which the stack opens by that name when it runs."
        return [Section(title, (Shell(tuple(commands)),))]

    def can_judge(self, gpu: str, case: Case) -> bool:
        return identify_gpu(gpu, case.catalog) is not None

    def rows(self, case: Case) -> Iterator[TableRow]:
        base, driver = case.image.runtime_base or case.image.base, case.stated("driver") or UNKNOWN
        if case.host_version("driver"):
            driver = f"{toolkits.cuda_of_driver(driver, case.catalog) or UNKNOWN} (driver {driver})"
        may_have = base.nvcc or not (base.is_known or base.is_described)
        yield TableRow("cuda", "CUDA", driver, base.cuda or (UNKNOWN if may_have else NOTHING))

    def expectations(self, stack: Stack) -> Iterator[str]:
        if not (cuda := _newest_cuda(stack.inventory)):
            return
        yield f"cuda {cuda}"
        if stack.host and stack.host.gpus:
            yield "gpus yes"
        if stack.host and (driver := stack.host.version("driver")):
            yield f"driver {toolkits.branch(driver)}"

    def measures(self, case: Case) -> Iterator[Measure]:
        image, catalog = case.image, case.catalog
        if not (cuda := _newest_cuda(image)):
            return
        rows = (toolkits.toolkit(each, catalog) or {} for each in _cudas(image))
        floors = [row["driver"] for row in rows if "driver" in row]
        floors += [toolkits.branch(floor) for floor in floors]
        floors += catalog.table("cuda")["oldest_driver"].values()
        samples = [(f"{v}:", f"{v}.0") for v in sorted({*floors}, key=versions.key, reverse=True)]
        if compat := compat_of(case) if image.base.kind == "ngc" else None:
            older = [b for b in compat.branches if not toolkits.driver_runs(cuda, b, catalog)]
            samples[:0] = [(branch, f"{branch}.0") for branch in sorted(older)]
        own = toolkits.toolkit(cuda, catalog) or {}
        has = f"CUDA {cuda}" + (
            f", which is made for driver {own['driver']}" if "driver" in own else ""
        )
        yield Measure("driver", has, [*samples, (":", "1.0")], "cuda")
        archs = " ".join(image.gpu_archs)
        has = f"code for {archs}" if image.gpu_archs_location else f"CUDA {cuda}"
        models = [(row["version"], first_model(row)) for row in catalog.releases("gpus")]
        yield Measure("gpus", has, [each for each in models if each[1]], "arch")

    def node_terms(self, case: Case, admits: Callable[[str, str], bool]) -> NodeTerms:
        return node_labels.node_terms(case, admits)

    def default_limits(self, catalog: Catalog) -> Iterator[tuple[str, Base]]:
        majors = (row["version"].partition(".")[0] for row in catalog.releases("cuda"))
        for major in dict.fromkeys(majors):
            yield major, Base(_ANY_IMAGE, _ANY_IMAGE, Location(""), UNKNOWN_OS, cuda=f"{major}.0")

    def enroot_variables(self, job: Job) -> Iterable[tuple[str, str]]:
        if job.platform is self:
            # Without `compute`, enroot's hook brings in nvidia-smi but not CUDA's driver library.
            # The job's value wins over the image's, and NGC's images and their children ask for
            # video.
            wanted = "compute,utility" + ",video" * (job.stack.base.kind != "cuda")
            return [("NVIDIA_VISIBLE_DEVICES", "all"), ("NVIDIA_DRIVER_CAPABILITIES", wanted)]
        return [("NVIDIA_VISIBLE_DEVICES", "void")] if job.stack.base.cuda else []

    def job_needs(self, job: Job, scheduler: str, runtime: str) -> Iterator[Needs]:
        base, cuda, driver = job.stack.base, job.stack.base.cuda, job.machine.host_version("driver")
        suffices = cuda and driver and toolkits.runs_in_full(cuda, driver, job.stack.catalog)
        if base.kind != "cuda" and base.image.registry == "nvcr.io" and not suffices:
            yield Needs(container_lines=_NGC_START_UP)
        is_off = (own := job.own_variables.get("NCCL_MNNVL_ENABLE")) and own.literal == "0"
        is_rack = any(gpu.model in _WITH_IMEX for gpu in gpus_of(job.machine))
        if is_rack and job.nodes > 1 and not is_off:
            yield _imex(job, runtime)

    def installed_folders(self, job: Job) -> Iterator[tuple[str, str]]:
        base = job.stack.base
        if base.cuda:
            yield "CUDA", CUDA_HOME
        if job.holds("hpcx") and "hpcx" in base.prefixes:
            yield "HPC-X", base.prefixes["hpcx"]

    def check_guard(self, job: Job) -> Iterator[Diagnostic]:
        if old := [name for name, first in _NCCL_NET_FROM.items() if job.is_older(name, first)]:
            message = (
                "NCCL before 2.10 cannot be told to stay off sockets, "
                "so the job only tests that each node has a device before it starts"
            )
            fix = "run with NCCL_DEBUG=INFO, and give the log to `stackc diagnose`"
            yield note("tcp-fallback", message, job.location(old[-1]), help=fix)


def _base_against_its_name(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    asked, nodes, at = spec.base, spec.document["base"], spec.base.location
    if not (asked.cuda or asked.nvcc):
        return
    named = describe_base(BaseRequest(asked.image, at), stack.catalog)
    if asked.cuda and named.cuda and not versions.same(versions.series(asked.cuda), named.cuda):
        message = f"`cuda` is {asked.cuda}, but {asked.image} has CUDA {named.cuda}"
        yield contradiction(message, nodes["cuda"].location, at)
    if asked.nvcc and named.kind == "cuda" and not named.nvcc and not spec.contents.setup:
        message = f"`nvcc` is true, but {asked.image} has no CUDA compiler"
        yield contradiction(message, nodes["nvcc"].location, at)


def _option_against_base(component: Component, options: Node, stack: Stack) -> Iterator[Diagnostic]:
    base, package = stack.base, stack.catalog.package(component.name)
    option = package.options.get("cuda")
    if base.nvcc or not option or option.type != "boolean":
        return
    if component.options.get("cuda"):
        at = options["cuda"].location, component.location
        yield no_effect(f"{component.name}.cuda", "the base has no CUDA toolkit", *at)
    if base.cuda and component.route == "source" and package.wants_toolkit("cuda", component):
        message = f"{component.title} is built without CUDA, since the base has no toolkit"
        fix = "use the `-devel-` image or add `cuda_toolkit: auto`, with `stages: 2`"
        fix += "; or write `cuda: false`"
        yield warning("cuda-toolkit-missing", message, component.location, base.location, help=fix)


def _flag_against_base(flag: Node, component: Component, stack: Stack) -> Iterator[Diagnostic]:
    (name, is_on), at = switch_of(flag), (flag.location, component.location)
    if name == "cuda" and is_on and not stack.base.nvcc and not stack.contents.setup:
        yield contradiction(f"`{flag.text}` asks for CUDA, and the base has no toolkit", *at)
    elif name == "cuda" and component.options.get("cuda") is (not is_on):
        yield contradiction(f"`{flag.text}` says the opposite of `cuda`", *at)


def _cudas(image: Inventory) -> list[str]:
    """A wheel may bring a CUDA of its own, and the driver must run that too."""
    wheels = (toolkits.cuda_of_variant(item.details.get("variant")) for item in image.items)
    others = (cuda for _, cuda in driver_rules.wheels_with_cuda(image))
    bases = image.base.cuda, (image.runtime_base or image.base).cuda
    return [*filter(None, [*bases, *wheels, *others])]


def _newest_cuda(image: Inventory) -> str | None:
    return max(_cudas(image), key=versions.key, default=None)


def _imex(job: Job, runtime: str) -> Needs:
    """Return what lets the GPUs of several nodes share memory over NVLink."""
    warn = f'echo "stackc-verify $(uname -n): warning[imex]: {_CHANNELS} has no channel" >&2'
    check = [f"ls {_CHANNELS}/channel* >/dev/null 2>&1 ||", f"    {warn}"]
    if runtime == "apptainer":  # A site may give containers a minimal /dev.
        names = "APPTAINER_BIND", "SINGULARITY_BIND"
        binds = (f'{n}="${{{n}:+${n},}}{_CHANNELS}"' for n in names)
        lines = [f"if [ -d {_CHANNELS} ]; then", *(f"    export {each}" for each in binds), "fi"]
        return Needs(check_lines=check, host_lines=lines)
    if runtime == "enroot" or job.settings.kubernetes.resource_claims:
        return Needs(check_lines=check)  # Its hook mounts them, or the cluster has its own claim.
    name = f"{name_of(job)}-imex"
    domain = {
        "apiVersion": "resource.nvidia.com/v1beta1",
        "kind": "ComputeDomain",
        "metadata": stated(name=name, namespace=job.settings.kubernetes.namespace),
        "spec": {"numNodes": job.nodes, "channel": {"resourceClaimTemplate": {"name": name}}},
    }
    claim = {"name": "imex", "resourceClaimTemplateName": name}
    return Needs(check_lines=check, claims=[claim], manifests=[domain])
