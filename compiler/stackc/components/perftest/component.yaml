title: perftest
summary: The RDMA benchmarks, such as ib_write_bw, with buffers on the GPUs. Both ends of a test need one release.
order: 89
uses: [gpu-toolkit, verbs]
recognise: {archive: perftest}
files: {name: ib_write_bw, unversioned: true}
prefix: /usr/local/perftest
git: https://github.com/linux-rdma/perftest.git
tag: "{version}"
option_groups: [archive, configure, source]
sources:
  - https://github.com/linux-rdma/perftest/blob/26.04.17/configure.ac
