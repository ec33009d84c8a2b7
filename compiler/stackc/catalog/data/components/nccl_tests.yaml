title: nccl-tests
summary: NVIDIA's NCCL benchmarks, such as all_reduce_perf.
order: 90
prefix: /usr/local/nccl-tests
url: https://github.com/NVIDIA/nccl-tests/archive/v{version}.tar.gz
option_groups: [archive]
requires:
  - {when: ":2.16", of: cuda, span: ":12", code: compiler, routes: [source], doubt: "it compiles as C++11, and later releases use C++17 for CUDA 13"}
  - {when: "2.17:", of: gcc, span: "5:", code: compiler, routes: [source]}
sources:
  - https://github.com/NVIDIA/nccl-tests/blob/v2.17.6/src/common.mk
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/nccl_tests/package.py
releases:
  - {version: "2.17.6", sha256: 38974e70342150ede0e3fb8fd24bfe60ccbde90fa20241716ba8bb338e6b61a0}
  - {version: "2.16.3", sha256: ec373552e216c0df03414718bd588585a1719971b20a5939a2f9488c8ce767eb}
  - {version: "2.13.6", sha256: 52b472a58a4918d3221a9b8c4bd9335382643d7e241983918b64692d685cc3d1}
