title: aws-ofi-nccl
summary: The plugin through which NCCL and RCCL use EFA and Slingshot.
order: 85
needs: [libfabric]
build_needs: [gpu-toolkit]
follows_host: exact
recognise: {archive: 'aws-ofi-[nr]ccl', files: 'lib[nr]ccl-(net|ofi)'}
files:
  name: 'lib[nr]ccl-(?:net|net-ofi|net-aws-ofi|ofi)\.so[.\d]*'
  if: 'aws-ofi-nccl|NET/OFI'
  version: [{text: 'aws-ofi-nccl (\d+(?:\.\d+)+)'}]
selfcheck:
  # Every file is read, since the first is libtool's .la, which has no version.
  version: libraries "libnccl-net*" "" | while read -r file; do grep -ahoE "aws-ofi-nccl [0-9.]+" "$file"; done
  with: [components.nccl]
rpm_headers: hwloc-devel
prefix: /usr/local/aws-ofi-nccl
url: https://github.com/aws/aws-ofi-nccl/releases/download/v{version}/aws-ofi-nccl-{version}.tar.gz
snapshot: https://github.com/aws/aws-ofi-nccl/archive/v{version}.tar.gz
upstream: {git: "https://github.com/aws/aws-ofi-nccl.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, configure, source]
requires:
  - {when: ":1.7", of: libfabric, span: "1.11:", code: plugin-libfabric}
  - {when: "1.8:1.12", of: libfabric, span: "1.18:", code: plugin-libfabric}
  - {when: "1.13:1.18", of: libfabric, span: "1.22.0amzn4.0:", code: plugin-libfabric}
  - {when: "1.19:", of: libfabric, span: "1.22:", code: plugin-libfabric}
  - {when: "1.9.0", of: libfabric, span: "1.18.2:", code: plugin-libfabric, doubt: "its conda build does not load on an older one"}
  - {when: ":1.9", of: nccl, span: "2.4.8:", code: plugin-nccl}
  - {when: "1.10:", of: nccl, span: "2.17.1:", code: plugin-nccl}
  - {when: ":1.16", of: cuda, span: ":12", code: plugin-cuda, routes: [source]}
  - {when: ":1.16", of: cuda, span: ":12", code: plugin-cuda, routes: [bundled], doubt: "1.17.0 is the first for CUDA 13"}
  - {when: "1.19.0:1.19.1", if: {origin: release}, of: rocm, span: none, code: plugin-rocm, effect: its archive lacks nccl_ofi_rocm.h}
  - {when: "1.15:1.20", of: gcc, span: "7:", code: compiler, routes: [source]}
  - {when: "1.21:", of: gcc, span: "10:", code: compiler, routes: [source]}
# From source, later releases link the CUDA runtime in unless they are given that flag.
opens:
  - {library: libcudart.so, of: cuda, when: "1.7.1:1.7.4"}
  - {library: libcudart.so, of: cuda, when: "1.17.1:", routes: [bundled]}
  - {library: libcudart.so, of: cuda, when: "1.17.1:", flag: --enable-cudart-dynamic}
  - {library: libgdrapi.so, of: gdrcopy, when: "1.18:"}
known_issues:
  - when: "1.15:1.18"
    models: [GB200]
    effect: can give NCCL a wrong topology for this GPU inside a container
    fix: use aws-ofi-nccl 1.19.0 or later, which EFA installer 1.48.0 has
    source: https://github.com/aws/aws-ofi-nccl/releases/tag/v1.19.0
  - when: "1.17.2"
    fabric: efa
    rare: true
    effect: leaks memory, so that a long job can run out of it
    fix: use aws-ofi-nccl 1.17.3 or later
    source: https://github.com/aws/aws-ofi-nccl/releases/tag/v1.17.3
  - when: "1.18.0"
    fabric: efa
    rare: true
    effect: can hang in a large broadcast between nodes
    fix: use aws-ofi-nccl 1.20.0 or later, which EFA installer 1.49.0 has
    source: https://github.com/aws/deep-learning-containers/pull/6668
  - when: "1.19.1"
    fabric: efa
    rare: true
    effect: can give wrong results when eager sends are turned off
    fix: use aws-ofi-nccl 1.19.2 or later
    source: https://github.com/aws/aws-ofi-nccl/releases/tag/v1.19.2
  - when: "1.19"
    fabric: slingshot
    rare: true
    effect: leaks memory with the SENDRECV protocol, and with RDMA can hang or, under ROCm 7, fail to start
    fix: use aws-ofi-nccl 1.20.0 or later
    source: https://github.com/aws/aws-ofi-nccl/releases/tag/v1.20.0
sources:
  - https://github.com/aws/aws-ofi-nccl/commit/6f9e85ba
  - https://github.com/aws/aws-ofi-nccl/blob/v1.20.0/src/nccl_ofi_cuda.cpp
  - https://github.com/aws/aws-ofi-nccl/blob/v1.21.1/RELEASENOTES.md
  - https://github.com/awslabs/awsome-distributed-ai/issues/292
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/aws_ofi_nccl/package.py
  - https://github.com/aws/aws-ofi-nccl/releases
