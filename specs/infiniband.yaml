# MPI and NCCL for an InfiniBand cluster, as a small runtime image.
stackc: 1
name: infiniband
host: hosts/ib-h100.yaml
base: nvidia/cuda:13.0.2-devel-ubuntu24.04
stages: 2
components:
  doca_ofed: host
  gdrcopy: host
  ucx: 1.20.1
  pmix: 5.0.10
  openmpi: 5.0.10
  nccl: 2.28.9
  nccl_tests: auto
env:
  NCCL_DEBUG: WARN
tests:
  - ompi_info | grep 'pml. ucx'
