title: OSU Micro-Benchmarks
summary: Ohio State's MPI benchmarks, such as osu_latency and osu_allreduce.
provides: [allreduce-benchmark]
needs: [mpi]
uses: [gpu-toolkit]
recognise: {archive: osu-micro-benchmarks, files: osu_}
files: {name: 'pt2pt/osu_latency', version: [{text: 'Latency Test v([\d.]+\d)'}]}
selfcheck:
  version: grep -aoE "Latency Test v[0-9.]+" "$prefix"/libexec/osu-micro-benchmarks/mpi/pt2pt/osu_latency
# The check of its default type, MPI_CHAR, fails on a healthy Open MPI 4.1.
smoke: {rank: 3, command: osu_allreduce -c -T mpi_int}
prefix: /usr/local/osu
url: https://mvapich.cse.ohio-state.edu/download/mvapich/osu-micro-benchmarks-{version}.tar.gz
fields: 2
option_groups: [archive, configure, source]
options:
  cuda: {type: boolean, default: false, description: '`true` builds with CUDA. The programs then need the driver''s library to start.'}
  rocm: {type: boolean, default: false, description: '`true` builds with ROCm.'}
sources:
  - https://github.com/spack/spack-packages/blob/00caeea401/repos/spack_repo/builtin/packages/osu_micro_benchmarks/package.py
