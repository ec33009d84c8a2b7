# hpccm's blocks that have no folder under components/. The keys are those of a component.yaml, and:
#   keywords  what the block gets unless `args` say otherwise
#   implies   components that are added unless the spec names them
#   licence   it needs `eula: true`
#   file      the keyword that takes a local archive; with `needs_file`, the only way to one
#   unusable  why it cannot work; `doubt`, why it may not; `not_on`, distributions that it mistakes for others
#   tools     packages that it needs and does not install: `cmake`, `python` or `fortran`
#   below     the folder of its prefix that others are built against
# `auto` is the newest of `releases`, or else the block's own default. Checksums and limits are from
# https://github.com/spack/spack-packages/tree/1e8cf059e3/repos/spack_repo/builtin/packages
amgx:
  title: AmgX
  needs: [gpu-toolkit]
  toolkits: [cuda]
  uses: [cmake, mpi]
  tools: [cmake]
  gpu_code: true
arm_allinea_studio:
  title: Arm Allinea Studio
  route: installer
  order: 3
  build_tool: true
  licence: true
  file: tarball
  arch: aarch64
boost:
  title: Boost
  releases:
    - {version: "1.90.0", sha256: 49551aff3b22cbc5c5a9ed3dbc92f0e23ea50a0f7325b0d198b705e8ee3fc305}
    - {version: "1.89.0", sha256: 85a33fa22621b4f314f8e85e1a5e2a9363d22e4f4992925d4bb3bc631b5a0c7a}
    - {version: "1.88.0", sha256: 46d9d2c06637b219270877c9e16155cbd015b6dc84349af064c088e9b5b12f7b}
    - {version: "1.87.0", sha256: af57be25cb4c4f4b413ed692fe378affb4352ea50fbe294a11ef548f4d527d89}
    - {version: "1.86.0", sha256: 1bed88e40401b2cb7a1f76d4bab499e352fa4d0c5f31c0dbae64e24d34d7513b}
    - {version: "1.85.0", sha256: 7009fe1faa1697476bdc7027703a2badb84e849b7b0baad5086b087b971f8617}
catalyst:
  title: ParaView Catalyst
  uses: [cmake, mpi]
  tools: [cmake, python]
  needs: [mpi]
cgns:
  title: CGNS
  needs: [hdf5]
  uses: [compiler, mpi]
  implies: [hdf5]
  releases:
    - {version: "4.5.0", sha256: c72355219318755ba0a8646a8e56ee1c138cf909c1d738d258d2774fa4b529e9}
    - {version: "4.4.0", sha256: 3b0615d1e6b566aa8772616ba5fd9ca4eca1a600720e36eadd914be348925fe2}
    - {version: "4.1.2", sha256: 951653956f509b8a64040f1440c77f5ee0e6e2bf0a9eef1248d370f60a400050}
charm: {title: Charm++, tools: [cmake], uses: [cmake]}
intel_mpi:
  title: Intel MPI
  route: repository
  licence: true
  arch: x86_64
  provides: [mpi, fabric-user]
  exclusive: mpi
  starts_like: mpich
  # By default the block sets its variables in bash's start-up file, which a job never reads.
  keywords: {mpivars: false}
  base_prefix: /opt/intel/compilers_and_libraries/linux/mpi/intel64
  # The block's key expired in 2023: https://github.com/TACC/tacc-containers/issues/9
  key: https://apt.repos.intel.com/intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB
intel_psxe:
  title: Intel Parallel Studio XE
  route: installer
  licence: true
  arch: x86_64
  file: tarball
  needs_file: true
  keywords: {psxevars: false}
intel_psxe_runtime:
  title: Intel Parallel Studio XE runtime
  route: repository
  licence: true
  arch: x86_64
  keywords: {psxevars: false}
  # https://github.com/aws/aws-parallelcluster/pull/5772
  doubt: Intel has retired this product, and the keys of its repositories from that time expired in 2023
julia: {title: Julia, route: installer}
kokkos:
  title: Kokkos
  uses: [gpu-toolkit, cmake]
  toolkits: [cuda]
  tools: [cmake]
  gpu_code: true
  requires:
    - {when: ":4.7.0", of: cuda, span: ":12", code: library-version}
  releases:
    - {version: "4.7.04", sha256: 4213b248c39e112299fa94ee08817e51126fc02996ed6e2ab56aec4cdb80ee1f, url: "https://github.com/kokkos/kokkos/releases/download/{version}/kokkos-{version}.tar.gz"}
    - {version: "4.3.01", sha256: 5998b7c732664d6b5e219ccc445cd3077f0e3968b4be480c29cd194b4f45ec70}
    - {version: "4.2.01", sha256: cbabbabba021d00923fb357d2e1b905dda3838bd03c885a6752062fe03c67964}
    - {version: "4.1.00", sha256: cf725ea34ba766fdaf29c884cfe2daacfdc6dc2d6af84042d1c78d0f16866275}
  # From https://github.com/kokkos/kokkos/blob/28848dfa8/cmake/kokkos_arch.cmake
  archs: {sm_60: PASCAL60, sm_61: PASCAL61, sm_70: VOLTA70, sm_75: TURING75, sm_80: AMPERE80, sm_86: AMPERE86, sm_89: ADA89, sm_90: HOPPER90, sm_100: BLACKWELL100, sm_120: BLACKWELL120}
libsim:
  title: VisIt Libsim
  uses: [cmake, mpi]
  tools: [cmake, python]
  doubt: its script downloads the libraries of 2018 itself, which stackc can neither check nor mirror
llvm:
  title: LLVM
  route: system
  order: 3
  build_tool: true
  toolchain: {CC: clang, CXX: clang++}
magma:
  title: MAGMA
  needs: [gpu-toolkit, openblas]
  toolkits: [cuda]
  uses: [cmake]
  implies: [openblas]
  tools: [cmake, fortran]
  gpu_code: true
  keywords: {baseurl: "https://icl.utk.edu/projectsfiles/magma/downloads"}
  requires:
    - {when: ":2.5.3", of: cuda, span: ":10", code: library-version}
    - {when: ":2.8.0", of: cuda, span: ":12.5", code: library-version}
    - {when: ":2.9.0", of: cuda, span: ":12", code: library-version}
  releases:
    - {version: "2.10.0", sha256: ea0c57fcb64ac2fd7ffe8f02d8fe18f07055c5b7fba0164f565d1e3a85148fb5}
    - {version: "2.9.0", sha256: ff77fd3726b3dfec3bfb55790b06480aa5cc384396c2db35c56fdae4a82c641c}
    - {version: "2.8.0", sha256: f4e5e75350743fe57f49b615247da2cc875e5193cc90c11b43554a7c82cc4348}
    - {version: "2.5.3", sha256: c602d269a9f9a3df28f6a4f593be819abb12ed3fa413bba1ff8183de721c5ef6}
mkl:
  title: Intel MKL
  route: repository
  licence: true
  arch: x86_64
  keywords: {mklvars: false}
  base_prefix: /opt/intel/mkl
multi_ofed:
  title: Multi-OFED
  unusable: it unpacks releases of MLNX_OFED from 3.4 on, which do not exist for today's systems, and leaves the choice among them to a script
  fix: 'write `fabric: host` and list the hosts, which gives each an image with its own release'
mvapich2_gdr:
  title: MVAPICH2-GDR
  unusable: it installs a binary for CUDA 10, MLNX_OFED 4 and the libgfortran of CentOS 7, and cannot be kept in step with a host
  fix: 'write `mvapich2: {cuda: true}`'
nsight_compute: {title: Nsight Compute, route: repository, build_tool: true}
nsight_systems: {title: Nsight Systems, route: repository, build_tool: true}
ofed:
  title: inbox OFED
  not_on: [debian, amzn]
  fix: 'write `rdma_core: auto`, or name the verbs under `packages`'
  route: system
  order: 13
  provides: [verbs]
  exclusive: verbs
  row: verbs
  base_prefix: /usr
pgi:
  title: PGI compilers
  route: installer
  order: 3
  build_tool: true
  licence: true
  file: tarball
  needs_file: true
sensei:
  title: SENSEI
  needs: [mpi]
  uses: [catalyst, cmake, libsim]
  tools: [cmake]
