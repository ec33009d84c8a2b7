"""The files of well-known bases, as far as stackc reads them. They hold no programs.

They follow vllm-project/vllm docker/Dockerfile, sgl-project/sglang docker/Dockerfile,
pytorch/pytorch Dockerfile, NVIDIA-NeMo/Megatron-Bridge docker/Dockerfile.ci, and what recipes on
rocm/pytorch show of it.
"""

from tests.support.images import LIB, UBUNTU, VERBS, blobs_of, packages

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NOBLE = UBUNTU | {"usr/lib/os-release": 'ID=ubuntu\nVERSION_ID="24.04"\n'}
_PYTHON = {"usr/bin/python3.12": "", "usr/bin/python3": "-> python3.12"}
_SYSTEM = "usr/local/lib/python3.12/dist-packages"
_VENV = "opt/venv/lib/python3.12/site-packages"
_RUNTIME = {
    "usr/local/cuda": "-> cuda-12.9",
    "usr/local/cuda-12.9/targets/x86_64-linux/lib/libcudart.so.12.9.79": "",
    f"{LIB}/libnccl.so.2.27.3": "",
    f"{LIB}/libnccl.so.2": "-> libnccl.so.2.27.3",
}
_CUDA = _RUNTIME | {"usr/local/cuda-12.9/bin/nvcc": ""}


def _wheels(folder, **versions):
    return {f"{folder}/{name}-{v}.dist-info/METADATA": "" for name, v in versions.items()}


def _torch(folder, version="2.9.1+cu129", built_for="cuda = '12.9'"):
    return _wheels(folder, torch=version) | {f"{folder}/torch/version.py": built_for}


def _nvidias(folder):
    files = ("nccl/lib/libnccl.so.2", "cuda_runtime/lib/libcudart.so.12")
    wheels = _wheels(folder, nvidia_nccl_cu12="2.27.5", nvidia_cuda_runtime_cu12="12.9.79")
    return wheels | {f"{folder}/nvidia/{file}": "" for file in files}


def _venv(settings):
    links = {"opt/venv/bin/python3": "-> /usr/bin/python3", "opt/venv/bin/python3.12": "-> python3"}
    return links | {"opt/venv/pyvenv.cfg": f"home = /usr/bin\n{settings}"}


_WITH_TORCH = _PYTHON | _torch(_SYSTEM) | _nvidias(_SYSTEM) | _wheels(_SYSTEM, pip="25.3")
_SERVER = UBUNTU | _WITH_TORCH | _CUDA | VERBS | packages(libibverbs1="39.0-1", libnccl2="2.27.3-1")
_CONDA = "opt/conda/lib/python3.11/site-packages"
_FILES = {
    "vllm/vllm-openai:v0.16.0": _SERVER | _wheels(_SYSTEM, vllm="0.16.0"),
    "lmsysorg/sglang:v0.5.9": _SERVER
    | _wheels(_SYSTEM, sglang="0.5.9")
    | {f"{LIB}/libmpi.so.40.30.2": "", f"{LIB}/libfabric.so.1.14.1": ""},
    "pytorch/pytorch:2.9.1-cuda12.9-cudnn9-runtime": UBUNTU
    | {"opt/conda/bin/python3.11": "", "opt/conda/bin/python3": "-> python3.11"}
    | _torch(_CONDA) | _nvidias(_CONDA) | _wheels(_CONDA, pip="25.3") | packages(gcc="4:11.2.0"),
    "pytorch/pytorch:2.10.0-cuda12.9-cudnn9-runtime": _NOBLE | _WITH_TORCH
    | _wheels(_SYSTEM, pip="24.0") | packages(gcc="4:13.2.0"),
    "nvidia/nemo:25.07": _NOBLE | _PYTHON | _CUDA | VERBS
    | _torch(_SYSTEM, "2.8.0a0+5228986c39.nv25.6") | _wheels(_SYSTEM, pip="25.1")
    | _venv("include-system-site-packages = true") | _wheels(_VENV, nemo_toolkit="2.4.0")
    | {
        "usr/local/cuda-12.9/compat/lib.real/libcuda.so.575.57.08": "",
        "opt/hpcx/VERSION": "HPC-X v2.23\n",
        "opt/hpcx/hpcx-init-ompi.sh": "",
        "opt/hpcx/ompi/lib/libmpi.so.40.30.8": "",
        "opt/hpcx/ucx/lib/libucp.so.0.0.0": "",
    },
    "rocm/pytorch:latest": _NOBLE | _PYTHON | _venv("") | _wheels(_VENV, pip="25.3")
    | _torch(_VENV, "2.9.1+rocm7.1.1.git351ff442", "hip = '7.1.52802'")
    | {
        "opt/rocm": "-> rocm-7.1.1",
        "opt/rocm-7.1.1/.info/version": "7.1.1",
        "opt/rocm-7.1.1/lib/libamdhip64.so.7.1.70101": "",
        "opt/rocm-7.1.1/lib/librccl.so.1.0.70101": "",
        "opt/rocm-7.1.1/include/hip/hip_runtime_api.h": "",
    },
    # A server on a runtime image, in an environment that uv has made, and so without pip.
    "own/server:1": _NOBLE | _PYTHON | _RUNTIME | _venv("") | _torch(_VENV) | _nvidias(_VENV),
}  # fmt: skip


def _variables(name):
    ngcs = ["_CUDA_COMPAT_PATH=/usr/local/cuda/compat"] * ("nemo" in name)
    return [f"PATH=/opt/venv/bin:/opt/conda/bin:/usr/local/cuda/bin:{_PATH}", *ngcs]


# For `images.registry`.
READY_MADE = {
    name: {"amd64": blobs_of(files, env=_variables(name))} for name, files in _FILES.items()
}
