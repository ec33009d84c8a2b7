title: flash-attn
summary: FlashAttention 2, compiled for the host's GPUs against the stack's torch.
order: 121
route: source
builder: extension
provides: [python-package, gpu-user]
implies: [torch]
needs: [torch]
build_needs: [gpu-toolkit]
gpu_code: true
recognise: {archive: flash-attention, pip: flash-attn}
selfcheck:
  version: python3 -c "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))" flash_attn
option_groups: [source]
extension:
  requirement: flash-attn=={version}
  imports: {":": [flash_attn]}
  in_bases: [ngc]
  env: {FLASH_ATTENTION_FORCE_BUILD: "TRUE"}
  otherwise: may be downloaded from GitHub, in a build for another CUDA
  gigabytes: 9
  archs:
    cuda: {variable: FLASH_ATTN_CUDA_ARCHS, known: [80, 90, 100, 120]}
    rocm: {variable: GPU_ARCHS, only: [gfx90a, gfx942, gfx950]}
  # By the GPU's capability, the oldest CUDA. setup.py leaves out what the toolkit is too old for.
  gpus: {"8:9": "12.0", "10": "12.8", "12": "12.8"}
requires:
  - {when: "2.7:", of: cuda, span: "12:", code: extension-version, routes: [source], doubt: its README asks for that}
  - {when: "2.7:", of: torch, span: "2.2:", code: extension-version}
  - {when: ":2.8.3", of: torch, span: ":2.13", code: extension-version, routes: [source, system], effect: "it is compiled as C++17, and later headers refuse that"}
sources:
  - https://github.com/Dao-AILab/flash-attention/blob/v2.8.3/setup.py
  - https://github.com/Dao-AILab/flash-attention/issues/2863
