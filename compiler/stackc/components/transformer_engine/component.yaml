title: Transformer Engine
summary: NVIDIA's wheel of its kernels, with the binding compiled against the stack's torch. From `git`, all is compiled.
order: 122
route: source
builder: extension
provides: [python-package, gpu-user]
implies: [torch]
needs: [torch]
build_needs: [gpu-toolkit]
toolkits: [cuda]
recognise: {archive: TransformerEngine, pip: transformer-engine(-torch)?}
selfcheck:
  version: python3 -c "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))" transformer_engine
option_groups: [source]
extension:
  requirement: transformer-engine[pytorch]=={version}
  imports: {":": [transformer_engine.pytorch]}
  in_bases: [ngc]
  env: {NVTE_FRAMEWORK: pytorch, NVTE_PYTORCH_FORCE_BUILD: "TRUE"}
  # Its ep.cpp includes a header that came with torch 2.11.
  env_beside: [{when: "2.17:2.19", torch: ":2.10", env: {NVTE_WITH_NCCL_EP: "0"}}]
  otherwise: may be downloaded from GitHub, or built for other frameworks
  from_git: [cmake, nvidia-cudnn-frontend, "pybind11[global]"]
  archs:
    cuda: {variable: NVTE_CUDA_ARCHS, known: [70, 75, 80, 89, 90, 100, 120]}
  gpus: {"7:9": "12.1", "10:": "12.8"}
requires:
  - {when: "2:", of: cuda, span: "12.1:", code: extension-version}
  - {when: "2:", of: torch, span: "2.1:", code: extension-version}
  - {when: "2.9:", of: python, span: "3.10:", code: extension-version}
  - {when: ":2.8", of: cuda, span: ":12", code: extension-version, routes: [source, system], doubt: there is no wheel of it for CUDA 13}
  - {when: "2.20:", of: cudnn, span: "9.12:", code: extension-version, effect: it refuses an older one on import}
  # The catalog knows only the cuBLAS of CUDA 13, and the wheels for CUDA 12 do without this symbol.
  - &grouped_gemm {when: "2.13:2.16", if: {origin: release}, of: cublas, span: "13.2:", code: extension-version, effect: its wheel fails to load for lack of cublasLtGroupedMatrixLayoutInit_internal}
  - {<<: *grouped_gemm, when: "2.21:"}
  - {<<: *grouped_gemm, if: {}, routes: [system]}
  - {<<: *grouped_gemm, if: {}, routes: [system], when: "2.21:"}
  - {when: "2.17:2.19", of: torch, span: "2.11:", code: extension-version, routes: [source, system], doubt: "with an older one it compiles only under NVTE_WITH_NCCL_EP=0, without NCCL's expert parallelism"}
  - {when: "2.9", of: flash_attn, span: "2.1.1:2.8.1", code: extension-version, doubt: it leaves any other unused}
  - {when: "2.10:2.18", of: flash_attn, span: "2.1.1:2.8.3", code: extension-version, doubt: it leaves any other unused}
  - {when: "2.19:2.20", of: flash_attn, span: "2.1.1:2.8.4", code: extension-version, doubt: it leaves any other unused}
  - {when: "2.21", of: flash_attn, span: "2.1.1:2.8.5", code: extension-version, doubt: it leaves any other unused}
# The limits on flash-attn are in dot_product_attention/utils.py of each release's wheel,
# and the one on cuDNN in its common/__init__.py.
sources:
  - https://github.com/NVIDIA/TransformerEngine/issues/2504
  - https://github.com/NVIDIA/TransformerEngine/blob/v2.18/build_tools/pytorch.py
  - https://github.com/NVIDIA/TransformerEngine/blob/d0067d0da/docs/installation.rst
  - https://github.com/NVIDIA/TransformerEngine/blob/d0067d0da/transformer_engine/pytorch/setup.py
