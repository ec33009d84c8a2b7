title: nccl-tests
summary: NVIDIA's NCCL benchmarks, such as all_reduce_perf.
order: 90
provides: [allreduce-benchmark]
needs: [nccl]
build_needs: [gpu-toolkit]
uses: [mpi]
gpu_code: true
counterparts: {rocm: rccl_tests, xpu: null}
recognise: {archive: nccl-tests, files: _perf$}
smoke: {rank: 1, platform: cuda, command: all_reduce_perf -b 8 -e 1G -f 2 -g 1 -c 1}
files: {name: 'all_reduce_perf(?:_mpi)?', unless: 'librccl\.so'}
toolkits: [cuda]
prefix: /usr/local/nccl-tests
url: https://github.com/NVIDIA/nccl-tests/archive/v{version}.tar.gz
upstream: {git: "https://github.com/NVIDIA/nccl-tests.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, source]
requires:
  - {when: ":2.16", of: cuda, span: ":12", code: compiler, routes: [source], doubt: "it compiles as C++11, and later releases use C++17 for CUDA 13"}
  - {when: "2.17:", of: gcc, span: "5:", code: compiler, routes: [source]}
sources:
  - https://github.com/NVIDIA/nccl-tests/blob/v2.17.6/src/common.mk
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/nccl_tests/package.py
