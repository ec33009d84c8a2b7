title: UCX
summary: The communication library under MPI on InfiniBand and RoCE.
order: 50
provides: [transport, fabric-user]
uses: [gpu-toolkit, verbs, gdrcopy, knem, xpmem]
home: UCX_HOME
recognise: {archive: ucx, files: 'libuc[pst]', packages: '(lib)?ucx0?(-dev|-devel)?'}
files:
  name: 'libucp\.so\.0[.\d]*'
  version: [{in: 'uct/api/version\.h', text: 'UCT_VERNO_STRING +"([\d.]+\d)'}, {text: '\0(1\.\d\d?\.\d)\0'}]
selfcheck:
  version: 'ucx_info -v | grep -i "^#.* version"'
  loads: [libucp.so.0]
prefix: /usr/local/ucx
url: https://github.com/openucx/ucx/releases/download/v{version}/ucx-{version}.tar.gz
upstream: {git: "https://github.com/openucx/ucx.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, configure, source, args]
options:
  cuda: {type: boolean, description: '`false` builds without CUDA although the base has it.'}
  rocm: {type: boolean, description: '`false` builds without ROCm although the base has it.'}
requires:
  - {when: "1.12:", of: mlnx_ofed, span: "5:", code: ucx-verbs}
  - {when: "1.12:", of: rdma_core, span: "28:", code: ucx-verbs}
  - {when: ":1.18", of: gcc, span: ":14", code: compiler, routes: [source]}
  - {when: "1.14:1.18", of: cuda, span: ":12", code: library-version, routes: [source], effect: later headers lack a type that it uses}
sources:
  - https://github.com/openucx/ucx/commit/693b5fa7b5
  - https://github.com/conda-forge/ucx-split-feedstock
  - https://github.com/openucx/ucx/blob/9466d104a3/README.md
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/ucx/package.py
