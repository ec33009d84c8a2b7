title: rccl-tests
summary: AMD's RCCL benchmarks, such as all_reduce_perf. They have no releases, so `auto` is a commit.
order: 91
provides: [allreduce-benchmark]
platform: rocm
implies: [rccl]
needs: [rccl]
uses: [gpu-toolkit, mpi]
gpu_code: true
recognise: {archive: rccl-tests}
smoke: {rank: 1, platform: rocm, command: all_reduce_perf -b 8 -e 1G -f 2 -g 1 -c 1}
files: {name: all_reduce_perf, if: 'librccl\.so'}
prefix: /usr/local/rccl-tests
git: https://github.com/ROCm/rccl-tests.git
# The last before the project moved into ROCm/rocm-systems. Public recipes build it on ROCm 6.2 to 7.2.
ref: 40b1b17901370a7880d4a56854b5361c89f8d324
option_groups: [source]
sources:
  - https://github.com/ROCm/rccl-tests/blob/40b1b17901370a7880d4a56854b5361c89f8d324/README.md
