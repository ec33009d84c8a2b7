title: HPC-X
summary: NVIDIA's build of Open MPI, UCX, UCC, SHARP and NCCL's plugin for InfiniBand.
order: 25
exclusive: mpi
route: installer
bundles:
  ucx: {optional: true}
  openmpi: {optional: true}
recognise: {archive: hpcx, ready_built: true}
files: {name: 'hpcx-init-ompi\.sh', route: installer, unversioned: true}
prefix: /opt/hpcx
url: https://content.mellanox.com/hpc/hpc-x/{folder}/hpcx-v{version}-gcc-{build}.tbz
fields: 2
option_groups: [archive]
requires:
  - {when: ":2.23", routes: [installer], of: cuda, span: "12", code: library-version}
  - {when: "2.24:", routes: [installer], of: cuda, span: "12:13", code: library-version}
# The versions of the parts are those that NGC's release notes give for the same HPC-X.
sources:
  - https://github.com/NVIDIA/hpc-container-maker/blob/37f7b95/hpccm/building_blocks/hpcx.py
  - https://github.com/Azure/azhpc-images/blob/8e9d055f/versions.json
