title: NVSHMEM
summary: NVSHMEM from NVIDIA's wheel, set to the host's fabric. It takes the place of torch's own.
order: 86
provides: [gpu-user, fabric-user]
route: wheel
definable: true
toolkits: [cuda]
recognise: {archive: '(lib)?nvshmem(_src)?', files: libnvshmem, packages: 'libnvshmem3(-dev|-devel)?-cuda-\d+|nvshmem-cuda-\d+'}
files: {name: 'libnvshmem_host\.so\.(3\.\d+\.\d+)'}
selfcheck:
  version: first_library libnvshmem_host.so.3 | sed "s/.*\.so//"
  loads: [libnvshmem_host.so.3]
prefix: /usr/local/nvshmem
options:
  sha256: {use: common/sha256, description: The checksum of a wheel that the catalog lacks.}
on_fabric:
  verbs: {NVSHMEM_IB_ENABLE_IBGDA: "1"}
  efa: {NVSHMEM_REMOTE_TRANSPORT: libfabric, NVSHMEM_LIBFABRIC_PROVIDER: efa}
  slingshot: {NVSHMEM_REMOTE_TRANSPORT: libfabric, NVSHMEM_LIBFABRIC_PROVIDER: cxi, NVSHMEM_DISABLE_CUDA_VMM: "1"}
requires:
  - {when: "3.9:", if: {transport: libfabric}, of: libfabric, span: "2:", code: library-version, effect: its transport does not load}
sources:
  - https://github.com/NVIDIA/nvshmem/tree/v3.4.5-0
  - https://docs.nvidia.com/nvshmem/release-notes-install-guide/
  - https://github.com/eth-cscs/alps-extended-images/tree/2f16898/Alps-Images/NGC
