# MPI and NCCL for AWS's EFA. The installer brings libfabric, Open MPI and the NCCL plugin.
stackc: 1
name: efa
host: hosts/aws-p5en.yaml
base: nvidia/cuda:13.0.2-devel-ubuntu24.04
fabric: host
components:
  gdrcopy: host
  nccl: 2.29.7
  nccl_tests: auto
env:
  NCCL_DEBUG: WARN
