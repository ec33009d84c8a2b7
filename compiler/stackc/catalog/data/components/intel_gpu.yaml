title: Intel GPU runtime
summary: Level Zero and OpenCL for Intel's data center GPUs, from one of Intel's LTS series.
order: 5
fields: 1
repository: https://repositories.intel.com/gpu/ubuntu
key: https://repositories.intel.com/gpu/intel-graphics.key
option_groups: [repository]
sources:
  - https://dgpu-docs.intel.com/installation-guides/max-and-flex/installation.html
  - https://github.com/pytorch/pytorch/blob/00a1fa2090/.ci/docker/common/install_xpu.sh
releases:
  - {version: "2523", os: [ubuntu22.04, ubuntu24.04], debs: [intel-opencl-icd, libze-intel-gpu1, libze1]}
  - {version: "2350", os: [ubuntu22.04], debs: [intel-level-zero-gpu, intel-opencl-icd, level-zero]}
