"""NVIDIA's GPUs, their driver and the CUDA toolkit."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from stackc import versions
from stackc.catalog import Catalog, Row
from stackc.gpus.cuda.images import describe_image
from stackc.gpus.cuda.models import all_gpus_are_known, arch_of, best_target, gpus_of, identify_gpu
from stackc.model.base import Base, BaseRequest
from stackc.model.hardware import GpuPlatform
from stackc.model.machine import Machine

if TYPE_CHECKING:
    from stackc.model.inventory import Inventory


class Cuda(GpuPlatform):
    name = "cuda"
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
    kubernetes_resource = "nvidia.com/gpu"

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
        is_arm = known and known.model in catalog.subject("gpus")["with_arm_cpu"]
        return "aarch64" if is_arm else None

    def has_gpu(self, machine: Machine, wanted: Row) -> bool:
        return any(
            versions.within(gpu.capability, wanted.get("capability", ":"))
            and gpu.model in wanted.get("models", [gpu.model])
            for gpu in gpus_of(machine)
        )

    def describe(self, base: Base, asked: BaseRequest, catalog: Catalog, arch: str | None) -> Base:
        return describe_image(base, asked, catalog, arch)

    def is_in_base(self, base: Base) -> bool:
        is_nvidias = base.kind in ("cuda", "ngc") or base.image.registry == "nvcr.io"
        return bool(base.cuda or base.nvcc or is_nvidias)

    def is_in(self, image: "Inventory") -> bool:
        in_wheel = any(item.details.get("variant", "").startswith("cu") for item in image.items)
        bases = filter(None, (image.base, image.runtime_base))
        return in_wheel or any(map(self.is_in_base, bases))

    def read_arch(self, text: str) -> str | None:
        match = re.fullmatch(r"(?:sm_?)?([1-9][0-9]?)\.?([0-9][af]?)", text)
        return f"sm_{match[1]}{match[2]}" if match else None

    def archs_for(self, machine: Machine, base: Base) -> tuple[str, ...]:
        # With an unknown GPU, each component's own broad default is the safer choice.
        gpus = gpus_of(machine) if all_gpus_are_known(machine) else ()
        # A toolkit that is older than the GPU may still know an architecture that it runs.
        cuda = base.cuda if base.nvcc else None
        rows = [best_target(gpu.capability, cuda, machine.catalog) or gpu.row for gpu in gpus]
        return tuple(sorted({arch_of(row) for row in rows}, key=versions.key))

    def arch_list(self, archs: Sequence[str]) -> str:
        return ";".join(arch.removeprefix("sm_") for arch in archs)

    def arch_variables(self, archs: Sequence[str]) -> dict[str, str]:
        # torch reads no `f` after a capability, and older releases no `a`.
        numbers = dict.fromkeys(arch.removeprefix("sm_").rstrip("af") for arch in archs)
        capabilities = ";".join(f"{number[:-1]}.{number[-1]}" for number in numbers)
        return {"CUDAARCHS": self.arch_list(archs), "TORCH_CUDA_ARCH_LIST": f"{capabilities}+PTX"}

    def cmake_flags(self, archs: Sequence[str]) -> list[str]:
        return [f"-DCMAKE_CUDA_ARCHITECTURES={self.arch_list(archs)}"]


PLATFORM = Cuda()
