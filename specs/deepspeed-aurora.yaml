# DeepSpeed on Aurora's Intel GPUs, under PBS. `--launcher deepspeed` gives the same job with a hostfile.
#
# Untested on Aurora. ALCF's only container example uses TCP, on one node. This job binds the host's
# libfabric for Slingshot, as ALCF describes for Polaris.
stackc: 1
name: deepspeed-aurora
host: hosts/aurora.yaml
base: ubuntu:24.04
fabric: host
components:
  intel_gpu: auto
  torch: 2.10.0
  deepspeed: 0.18.5
env:
  ZE_FLAT_DEVICE_HIERARCHY: FLAT
  ONEAPI_DEVICE_SELECTOR: level_zero:gpu
  CCL_ATL_TRANSPORT: ofi
  CCL_ZE_IPC_EXCHANGE: sockets
workdir: /workspace
steps:
  - copy: {from: files/train_deepspeed.py, to: train.py}
  - copy: {from: files/ds_config.json, to: ds_config.json}
job:
  nodes: 2
  time: 1h
  command: python3 train.py --deepspeed_config ds_config.json
