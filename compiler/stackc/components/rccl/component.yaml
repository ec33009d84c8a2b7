title: RCCL
summary: AMD's NCCL, of the base's ROCm. It is the base's own, or else AMD's package.
order: 81
provides: [gpu-user, fabric-user]
platform: rocm
base_prefix: /opt/rocm
route: system
definable: true
recognise: {archive: rccl, files: librccl(?!-net), packages: 'rccl(-dev|-devel)?|librccl(1|-dev)'}
files: {name: 'librccl\.so\.1[.\d]*', unversioned: true}
selfcheck: {loads: [librccl.so.1], with: [components.nccl]}
sources:
  - https://github.com/ROCm/ROCm-docker/tree/c0dbf1d/dev
