"""nvcc's flags for a list of GPU architectures."""

import shlex
from collections.abc import Sequence


def gencode_variable(gpu_archs: Sequence[str]) -> dict[str, str]:
    """NVCC_GENCODE for `sm_NN` names, oldest first. The last also gets PTX, for later GPUs."""
    numbers = [arch.removeprefix("sm_") for arch in gpu_archs]
    flags = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers]
    if not flags:
        return {}
    newest = numbers[-1].rstrip("af")
    flags.append(f"-gencode=arch=compute_{newest},code=compute_{newest}")
    return {"NVCC_GENCODE": shlex.quote(" ".join(flags))}
