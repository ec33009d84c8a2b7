title: NCCL
summary: NCCL, from NVIDIA's packages or wheel or from source, in place of the base's.
order: 80
provides: [gpu-user, fabric-user]
build_needs: [gpu-toolkit]
gpu_code: true
counterparts: {rocm: rccl, xpu: null}
follows_host: exact
home: NCCL_HOME
base_prefix: /usr
# NVIDIA's folder holds every release.
unversioned: [repository]
# A version such as 2.21.5-1+cuda12.4 names this option too.
local_version: {option: cuda, pattern: 'cuda([\d.]+)'}
recognise:
  archive: nccl
  files: libnccl(?!-net|-ofi)
  packages: libnccl(2|-dev|-devel|-static)?
  pip: nvidia-nccl-cu\d+
files: {name: 'libnccl\.so\.(2\.\d+\.\d+)?2?'}
selfcheck:
  version: first_library libnccl.so.2 | sed "s/.*\.so//"
  library: libnccl.so.2
  loads: [libnccl.so.2]
toolkits: [cuda]
prefix: /usr/local/nccl
url: https://github.com/NVIDIA/nccl/archive/v{version}-1.tar.gz
upstream: {git: "https://github.com/NVIDIA/nccl.git", tags: 'v(\d+\.\d+\.\d+)-1'}
repository: https://developer.download.nvidia.com/compute/cuda/repos/{os}/{arch}
keys: {ubuntu: 3bf863cc.pub, rhel8: D42D0685.pub, rhel9: D42D0685.pub, rhel10: CDF6BA43.pub}
option_groups: [archive, repository, source, args]
hpccm_keywords: [make_variables]
options:
  method:
    description: By default the first of these that the catalog knows for the base's CUDA and the host's GPUs.
    enum: [package, wheel, source]
  cuda: {use: common/version, description: The CUDA release that the package or wheel was built for. By default the base's.}
opens:
  - {library: libgdrapi.so, of: gdrcopy}
requires:
  - {when: ":2.26", of: cuda, span: ":12", code: nccl-cuda, routes: [source]}
  - {when: "2.16:2.21", of: cuda, span: "11:", code: nccl-cuda, routes: [source], doubt: "Spack allows no older one"}
  - {when: "2.22:", of: cuda, span: "12:", code: nccl-cuda, routes: [source], doubt: "Spack allows no older one"}
  - {when: ":2.27.5", of: gcc, span: ":13", code: compiler, routes: [source], doubt: "its build was reported to fail with 14"}
  - {when: "2.28:", of: gcc, span: "5:", code: compiler, routes: [source]}
known_issues:
  - when: "2.18.1"
    capability: "9.0"
    fabric: verbs
    effect: can corrupt data with its Tree and LL128 kernels where each GPU has an adapter of its own
    fix: use NCCL 2.18.3 or later
    source: https://github.com/NVIDIA/nccl/releases/tag/v2.18.3-1
  - when: "2.25.1"
    capability: "12.0:12.1"
    several_gpus: true
    effect: asks for more shared memory than this GPU has, and its kernels fail
    fix: use NCCL 2.26.5 or later
    source: https://github.com/NVIDIA/nccl/releases/tag/v2.26.2-1
  - when: "2.26.2"
    unless_built_with: "12.8:"
    capability: "12.0:12.1"
    several_gpus: true
    effect: was built with CUDA 12.2, and faults with an illegal memory access between such GPUs
    fix: use NCCL 2.26.5 or later, which torch has from 2.8 on
    source: https://github.com/NVIDIA/nccl/issues/2418
  - when: "2.26.2:2.26.3"
    models: [GB200, GB300]
    effect: can hang in an all-to-all over multi-node NVLink with more than 80 ranks
    fix: use NCCL 2.26.5 or later
    source: https://github.com/NVIDIA/nccl/releases/tag/v2.26.5-1
  - when: "2.26"
    fabric: verbs
    rare: true
    effect: can fail to start across nodes where it fuses adapters, with "Could not find NET with id 0"
    fix: if it does, use NCCL 2.27 or later, which torch has from 2.8 on
    source: https://github.com/NVIDIA/nccl/issues/1748
  - when: "2.27.5:2.27.6"
    capability: "9.0"
    rare: true
    effect: can fail to start on this GPU, by loading kernels that only Blackwell runs
    fix: if it does, use NCCL 2.27.7 or later
    source: https://github.com/NVIDIA/nccl/releases/tag/v2.27.7-1
  - when: "2.28.9"
    arch: aarch64
    routes: [wheel, system]
    effect: can hang on Arm without a message, as NVIDIA's wheel was compiled
    fix: use NCCL 2.29.3 or later, which torch has from 2.12 on
    source: https://github.com/marin-community/marin/pull/8038
  - when: "2.29.2"
    arch: aarch64
    effect: can hang on Arm, where it was compiled with a GCC before 10
    fix: use NCCL 2.29.3 or later
    source: https://github.com/NVIDIA/nccl/releases/tag/v2.29.3-1
# `packages`: the CUDA releases for which NVIDIA's repository was seen to have a build.
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/nccl/package.py
  - https://github.com/conda-forge/nccl-feedstock
  - https://github.com/NVIDIA/nccl/tags
  - https://github.com/coreweave/nccl-tests
  - https://github.com/abyss-solutions/nvidia_container_images/tree/9257ca04
  - https://github.com/NVIDIA/hpc-container-maker/blob/37f7b95/hpccm/building_blocks/nccl.py
