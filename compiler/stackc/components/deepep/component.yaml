title: DeepEP
summary: DeepSeek's all-to-all for mixtures of experts, across nodes through the stack's NVSHMEM.
order: 123
route: source
builder: extension
provides: [python-package, gpu-user]
implies: [nvshmem, torch]
needs: [nvshmem, torch]
build_needs: [gpu-toolkit]
toolkits: [cuda]
gpu_code: true
recognise: {archive: DeepEP, pip: deep-ep}
selfcheck:
  version: python3 -c "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))" deep_ep
git: https://github.com/deepseek-ai/DeepEP.git
tag: v{version}
option_groups: [source, downloads]
options:
  transport: {enum: [ibgda, libfabric], description: 'By default the one for the host''s fabric. `libfabric` applies AWS''s patch to 1.2.1, and says of other sources that they need none.'}
extension:
  imports: {":": [deep_ep]}
  env: {NVSHMEM_DIR: "{nvshmem}"}
  otherwise: may be built for one node only
  headers: {unless: [verbs, efa], apt: [libibverbs-dev], rpm: [rdma-core-devel]}
  gpus: {"9": "12.3", "10": "12.8"}
  # Its kernels drive Mellanox's adapters themselves. AWS's patch has them call NVSHMEM.
  transports:
    - name: libfabric
      version: "1.2.1"
      fabrics: [efa, slingshot]
      ref: 567632dd59810d77b3cc05553df953cc0f779799
      url: https://raw.githubusercontent.com/awslabs/awsome-distributed-ai/6796205dbe80ae40f8d28b8043a289e7f24596ef/micro-benchmarks/expert-parallelism/deepep-benchmark/deepep_aws_efa.patch
      sha256: 8584cce789bcea1bab2d7b41e19fb43a268f30d74940f1d6b9b6f8b4efd0517e
      # As in AWS's image: each GPU gets the adapters on its own PCIe switch.
      on_fabric: {efa: {NVSHMEM_NETDEVS_POLICY: EXTERNAL_SHARING_PCIE_SWITCH_NIC_EXCLUSIVE}}
    - name: ibgda
requires:
  - {when: ":1", if: {transport: ibgda}, of: nvshmem, span: "3.3.9:3.4", code: extension-version, effect: later ones order their queue pairs otherwise and it hangs across nodes}
  - {when: "2:", if: {transport: ibgda}, of: nvshmem, span: "3.3.9:3.4", code: extension-version, doubt: its older kernels hang on later ones}
  - {when: ":", if: {transport: libfabric}, of: nvshmem, span: "3.7:3.8", code: extension-version, effect: "AWS's patch needs 3.7, and 3.9 has moved a header that it includes"}
  - {when: ":1", of: torch, span: "2.1:", code: extension-version}
  - {when: "2:", of: torch, span: "2.10:", code: extension-version}
  - {when: "2:", of: nccl, span: "2.30.4:", code: extension-version}
sources:
  - https://github.com/deepseek-ai/DeepEP/blob/v1.2.1/setup.py
  - https://github.com/deepseek-ai/DeepEP/blob/dd758ca/README.md
  - https://github.com/deepseek-ai/DeepEP/pull/696
  - https://github.com/awslabs/awsome-distributed-ai/tree/95b939c/micro-benchmarks/expert-parallelism/deepep-benchmark
