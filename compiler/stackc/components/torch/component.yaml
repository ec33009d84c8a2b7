title: PyTorch
summary: The PyTorch wheel that fits the host and the base's toolkit, for CUDA, ROCm, Intel GPUs or the CPU.
order: 110
provides: [python-package, gpu-user, fabric-user]
launchers:
  torchrun: [torchrun, -m torch.distributed.run, -m torch.distributed.launch]
  accelerate: [accelerate launch, accelerate-launch, -m accelerate.commands.launch]
# A version such as 2.5.1+cu124 names this option too.
local_version: {option: variant, pattern: '(cpu|xpu|cu\d{3}|rocm\d+(?:\.\d+){1,2})'}
recognise: {archive: pytorch, pip: 'torch(vision|audio)?'}
selfcheck:
  version: python3 -c "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))" torch
  with: [components.nccl]
smoke: {rank: 2}
route: system
index: https://download.pytorch.org/whl/{variant}
options:
  variant:
    description: '`cpu`, `xpu`, or a build such as `cu124` or `rocm7.2`. By default the one that fits.'
    type: string
    pattern: '^(cpu|xpu|cu[1-9][0-9]{2}|rocm[1-9][0-9]?(\.[0-9]{1,2}){1,2})$'
    errorHelp: write `cpu`, `xpu`, a ROCm build such as `rocm7.2`, or `cu` and the CUDA release without its dot, such as `cu124`
  index:
    description: Another URL for the variant's index, or `default` for the one CUDA build in pip's own index.
    type: string
    pattern: '^(default|https?://[^\s''"`\\{}|<>]+)$'
    errorHelp: write an http or https URL, or `default`
  vision: {type: boolean, description: Install the torchvision of this release too.}
  audio: {type: boolean, description: Install the torchaudio of this release too.}
  nccl:
    description: Which NCCL torch loads. By default the `wheel`'s own; `stack` is the `nccl` component.
    enum: [wheel, stack]
# Those without a component, which are published without wheels, by project or repository.
other_extensions: 'apex|mamba(-ssm)?|causal[-_]conv1d|(nv[-_])?grouped[-_]gemm|deep[-_]?gemm'
# Those that want the same X.Y of CUDA in nvcc and in torch, with the switches that compile their kernels.
same_cuda_extensions: {apex: '--cuda_ext|APEX_CUDA_EXT=1'}
# The projects that torch's wheels depend on. Where a lock pins torch, they are installed with it, by their hashes.
dependencies: >-
  (nvidia|cuda|rocm|amd|intel|onemkl|oneccl|dpcpp|impi|mkl|tbb|level-zero)(-.*)?|(pytorch-)?triton(-.*)?|tcmlib|umf|pyzes|pyelftools|filelock|fsspec|jinja2|markupsafe|mpmath|networkx|numpy|pillow|setuptools|sympy|typing-extensions
xpu_from: "2.5"
# By series, from the `test` list of pytorch/test-infra on each release's branch.
rocm_builds:
  "2.5": ["6.1", "6.2"]
  "2.6": ["6.1", "6.2.4"]
  "2.7": ["6.2.4", "6.3"]
  "2.8": ["6.3", "6.4"]
  "2.9": ["6.3", "6.4"]
  "2.10": ["7.0", "7.1"]
  "2.11": ["7.1", "7.2"]
  "2.12": ["7.1", "7.2"]
  "2.13": ["7.1", "7.2"]
  "2.14": ["7.2", "7.14"]
glibc_2_28_from: {all: "2.7", cu126: "2.6", aarch64: "2.6"}
numpy_2_from: "2.3"
# Releases before it carry NCCL inside libtorch_cuda.so, in the builds of PyTorch's own index.
separate_nccl_from: "2.2"
# `variants`: the CUDA builds; every release also has `cpu`. `default`: the build in pip's own index,
# and `nccl` the NCCL that it and the other builds for its major CUDA bring. `python`: the first and the last that it has wheels for.
# `cudnn`: the cuDNN that a build brings, by its name or by its major CUDA.
known_issues:
  - when: "2.9.1"
    beside: {cudnn: ":9.14"}
    rare: true
    effect: has a slow Conv3d with a cuDNN before 9.15, and SGLang then refuses multimodal models
    fix: install cuDNN 9.15 or later after torch
    source: https://github.com/sgl-project/sglang/pull/14119
sources:
  - https://github.com/NVIDIA/apex/blob/10417ace/setup.py
  - https://github.com/pytorch/pytorch/issues/186591
  - https://github.com/pytorch/pytorch/blob/main/.github/scripts/generate_binary_build_matrix.py
  - https://github.com/NVIDIA/nccl/issues/2418
  - https://github.com/pytorch/pytorch/pull/141565
  - https://github.com/pytorch/test-infra/pull/6303
  - https://github.com/replicate/cog/blob/6110c912/pkg/config/torch_compatibility.json
  - https://github.com/pytorch/test-infra/blob/main/tools/scripts/generate_binary_build_matrix.py
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/py_torch/package.py
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/py_torchvision/package.py
