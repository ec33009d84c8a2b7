title: Intel GPU runtime
summary: Level Zero and OpenCL for Intel's data center GPUs, from one of Intel's LTS series.
order: 5
provides: [gpu-user]
platform: xpu
row: none
recognise: {packages: 'intel-level-zero-gpu|libze-intel-gpu1|intel-opencl(-icd)?', repository: '/lts/(\d{4})\b'}
fields: 1
files: {name: 'libze_intel_gpu\.so\.1[.\d]*', unversioned: true}
repository: https://repositories.intel.com/gpu/ubuntu
key: https://repositories.intel.com/gpu/intel-graphics.key
option_groups: [repository]
sources:
  - https://github.com/uxlfoundation/oneCCL/tree/b382bf7607/src/common/api_wrapper
  - https://dgpu-docs.intel.com/installation-guides/max-and-flex/installation.html
  - https://github.com/pytorch/pytorch/blob/00a1fa2090/.ci/docker/common/install_xpu.sh
