# DeepSpeed with every op compiled ahead, for an InfiniBand cluster under the Kubeflow MPI operator.
stackc: 1
name: deepspeed-k8s
host: hosts/k8s-ib-a100.yaml
base: nvidia/cuda:11.7.1-devel-ubuntu20.04
image: registry.example/ml/deepspeed-k8s:0.7.7
components:
  mlnx_ofed: host
  ucx: auto
  openmpi: 4.1.4
  sshd: {port: 2222, keep_alive: 30}
  # The system's: conda's linker and compilers get in the way of the ops and of mpi4py.
  python: "3.8"
  torch: {version: 1.13.0, vision: true}
  # For a git ref, write `ref` in place of `version`.
  deepspeed: {version: 0.7.7, ops: all}
packages: [pdsh]
pip: [mpi4py==3.1.4]
workdir: /workspace
steps:
  - copy: {from: files/train_deepspeed.py, to: train.py}
  - copy: {from: files/ds_config.json, to: ds_config.json}
tests: [ds_report]
job:
  nodes: 2
  command: python3 train.py --deepspeed_config ds_config.json
