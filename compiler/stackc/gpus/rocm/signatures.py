"""Failures of HIP, and RCCL's own warnings."""

from stackc.inspect.log.signatures.signature import Weight, remark, signature

SIGNATURES = (
    signature(
        "rocm-ipc", Weight.FATAL, "hipIpcGetMemHandle|hipIpcOpenMemHandle|invalid device pointer",
        r"hipIpc(?:Get|Open)MemHandle failed|(?:HIP|Cuda) failure 'invalid device pointer'",
        "the GPUs of a node cannot share memory: ROCm's way of IPC is not the kernel driver's",
        "set HSA_ENABLE_IPC_MODE_LEGACY=0, or 1 with an old driver",
    ),
    signature(
        "gpu-arch", Weight.FATAL, "hipErrorNoBinaryForGpu|HIP error: invalid device function", "",
        "the program holds no code for this GPU", "add the GPU's gfx target to `gpu_archs`",
    ),
    signature(
        "device-missing", Weight.FATAL, "no ROCm-capable device|No HIP GPUs are av|open /dev/kfd",
        r"no ROCm-capable device|No HIP GPUs are available|Unable to open /dev/kfd",
        "ROCm finds no GPU in the container",
        "give it /dev/kfd and /dev/dri, and a user in the group that owns them",
    ),
    remark(
        'Missing "iommu=pt"|NUMA auto balancing enabled|Missing "HSA_FORCE_FINE_GRAIN_PCIE', "",
        "RCCL advises another setting of the node's, with which it is steadier or faster",
    ),
)  # fmt: skip
