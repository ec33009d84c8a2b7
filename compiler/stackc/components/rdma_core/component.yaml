title: rdma-core
summary: The upstream verbs libraries and providers, from source.
order: 12
provides: [verbs]
exclusive: verbs
replaceable: fabrics.verbs
host_fact: ofed
row: verbs
base_prefix: /usr
recognise:
  archive: rdma-core
  files: libibverbs
  packages: rdma-core(-devel)?|(lib)?ibverbs(1|-dev|-devel|-utils|-providers)?(t64)?|librdmacm(1|-dev|-devel|-utils)?(t64)?|libmlx[45](-1|-dev)?
files: {name: 'libibverbs\.so\.1\.(?:\d+\.(\d+\.\d+)|[.\d]+)'}
selfcheck:
  version: echo "$verbs" | sed -nE "s/.*\.so\.1\.[0-9]+\.([0-9]+\.[0-9]+)$/\1/p"
prefix: /usr/local/rdma-core
url: https://github.com/linux-rdma/rdma-core/releases/download/v{version}/rdma-core-{version}.tar.gz
snapshot: https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz
upstream: {git: "https://github.com/linux-rdma/rdma-core.git", tags: 'v(\d+\.\d+)', rolling: true}
fields: 2
option_groups: [archive, source, args]
options:
  cmake: {use: common/build_flags, description: More flags for `cmake`.}
sources:
  - https://github.com/linux-rdma/rdma-core/tags
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/rdma_core/package.py
  - https://github.com/conda-forge/rdma-core-feedstock
