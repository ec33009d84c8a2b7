title: DeepSpeed
summary: DeepSpeed, with its ops compiled during the build, which needs no GPU.
order: 120
provides: [python-package]
needs: [torch]
launchers: {deepspeed: [deepspeed, -m deepspeed.launcher.runner]}
# Its configuration is checked wherever a spec has a `job`, since pip may bring DeepSpeed too.
job_config: true
recognise: {archive: deepspeed}
selfcheck:
  version: python3 -c "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))" deepspeed
route: system
git: https://github.com/deepspeedai/DeepSpeed.git
options:
  ops:
    description: The ops to compile, by the names that `ds_report` prints, or `all`. Others are compiled at first use.
    type: [array, string]
    pattern: '^all$'
    errorHelp: 'write `all`, or a list such as [fused_adam, cpu_adam]'
    items: {type: string}
  ref:
    description: A tag, branch or commit to build in place of a release.
    type: [string, number]
    pattern: '^[A-Za-z0-9][A-Za-z0-9._/-]*$'
    errorHelp: write a tag, a branch or a commit
  git: {use: common/url, description: Another repository for `ref`.}
  patches: {use: common/patches, description: 'Files in the spec''s folder, to apply to `ref`.'}
pydantic_2_from: "0.11.2"
# Ranges are FIRST:LAST.
import_runs_nvcc: "0.14.1:0.19.4"
torch_limits:
  - {releases: ":0.8.1", fails: "2:", because: it imports torch._six}
  - {releases: "0.7.0:0.14.0", fails: "2.4:", because: it imports a logger that torch has renamed}
  - {releases: "0.19.1:", fails: ":1", because: it requires torch 2}
ops_known_to: "0.19.5"
# `switch` follows DS_BUILD_. `cuda` and `cpu`: the first release with the op for that kind of torch.
# `needs`: what stackc does not install, which keeps the op out of `all`.
ops:
  async_io: {switch: AIO, cuda: "0.5.0", cpu: "0.15.3"}
  cpu_adagrad: {switch: CPU_ADAGRAD, cuda: "0.5.5", host_side: true}
  cpu_adam: {switch: CPU_ADAM, cuda: "0.5.0", cpu: "0.10.1"}
  cpu_lion: {switch: CPU_LION, cuda: "0.11.0", host_side: true}
  cutlass_ops: {switch: CUTLASS_OPS, cuda: "0.12.0", needs: deepspeed-kernels}
  dc: {switch: DEEP_COMPILE, cuda: "0.16.6", needs: NCCL's headers}
  deepspeed_ccl_comm: {switch: CCL_COMM, cpu: "0.9.3", needs: oneCCL}
  deepspeed_shm_comm: {switch: SHM_COMM, cpu: "0.14.2"}
  evoformer_attn: {switch: EVOFORMER_ATTN, cuda: "0.11.0", needs: CUTLASS}
  fp_quantizer: {switch: FP_QUANTIZER, cuda: "0.14.1", needs: a release of triton that it knows}
  fused_adam: {switch: FUSED_ADAM, cuda: "0.5.0", cpu: "0.10.1"}
  fused_lamb: {switch: FUSED_LAMB, cuda: "0.5.0"}
  fused_lion: {switch: FUSED_LION, cuda: "0.11.0"}
  gds: {switch: GDS, cuda: "0.15.0", needs: cuFile}
  inference_core_ops: {switch: INFERENCE_CORE_OPS, cuda: "0.12.0"}
  pin_memory: {switch: PIN_MEMORY, cuda: "0.19.5", host_side: true}
  quantizer: {switch: QUANTIZER, cuda: "0.5.0"}
  ragged_device_ops: {switch: RAGGED_DEVICE_OPS, cuda: "0.12.0", needs: deepspeed-kernels}
  ragged_ops: {switch: RAGGED_OPS, cuda: "0.12.0"}
  random_ltd: {switch: RANDOM_LTD, cuda: "0.8.0"}
  sparse_attn: {switch: SPARSE_ATTN, cuda: "0.5.0"}
  spatial_inference: {switch: SPATIAL_INFERENCE, cuda: "0.7.5"}
  stochastic_transformer: {switch: STOCHASTIC_TRANSFORMER, cuda: "0.5.0"}
  transformer: {switch: TRANSFORMER, cuda: "0.5.0"}
  transformer_inference: {switch: TRANSFORMER_INFERENCE, cuda: "0.5.0"}
  utils: {switch: UTILS, cuda: "0.5.0", absent: ["0.9.5", "0.17.0"]}
# sparse_attn takes only this triton, whose wheels are for x86_64 and end with this Python.
sparse_attn: {triton: "1.0.0", last_python: "3.9"}
sources:
  - https://github.com/deepspeedai/DeepSpeed/tree/v0.19.5/op_builder
  - https://github.com/deepspeedai/DeepSpeed/blob/v0.19.5/setup.py
  - https://github.com/deepspeedai/DeepSpeed/pull/5346
  - https://github.com/deepspeedai/DeepSpeed/blob/v0.7.7/op_builder/sparse_attn.py
