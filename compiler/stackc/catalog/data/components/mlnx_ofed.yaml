title: MLNX_OFED
summary: NVIDIA's verbs user space, up to release 24.10.
order: 10
url: https://content.mellanox.com/ofed/MLNX_OFED-{version}/MLNX_OFED_LINUX-{version}-{os}-{arch}.tgz
repository: https://linux.mellanox.com/public/repo/mlnx_ofed/{version}/{os}
key: https://www.mellanox.com/downloads/ofed/RPM-GPG-KEY-Mellanox
last_series: "24.10"
option_groups: [archive, repository]
options:
  method:
    description: By default `repository`, or `tarball` when `url`, `file` or `sha256` is given.
    enum: [repository, tarball]
  oslabel: {type: string, pattern: '^[a-z]+[0-9][a-z0-9.]*$', description: 'NVIDIA''s name for the base''s OS, such as `rhel9.4`, where the base does not tell.'}
# Series for which no package of a system was seen, nor is likely. That is no proof.
unseen_for: {ubuntu20.04: ":4.7", ubuntu22.04: ":5.5", ubuntu24.04: ":24.01", ubuntu26.04: ":24.10", rhel9: ":5.3", rhel10: ":24.10"}
# Series that NVIDIA's table of systems shows to have none.
none_for: {rhel8: ":4.5", rhel9: ":4.5", rhel10: ":4.5"}
# `os`: the systems for which the release was seen. It has others too.
sources:
  - https://github.com/NVIDIA/hpc-container-maker/blob/37f7b95/hpccm/building_blocks/mlnx_ofed.py
  - https://github.com/openucx/ucx/tree/9466d104a3/buildlib/dockers
  - https://github.com/Azure/azhpc-images/tree/8e9d055f
  - https://docs.nvidia.com/networking/display/mlnxofedv451010/supported+platforms+and+operating+systems
  - https://docs.nvidia.com/networking/display/MLNXOFEDv24101140lts/Changes+and+New+Features
  - https://docs.nvidia.com/networking/display/NVIDIAMLNXOFEDDocumentationv24101140105LTS
releases:
  - {version: "24.10-4.1.4.0", os: [ubuntu24.04]}
  - {version: "24.10-3.2.5.0", os: [ubuntu24.04, rhel8.9, rhel9.6]}
  - {version: "24.10-1.1.4.0", os: [ubuntu24.04, rhel9.5]}
  - {version: "24.07-0.6.1.0", os: [ubuntu24.04]}
  - {version: "24.04-0.6.6.0", os: [ubuntu24.04, debian11.3]}
  - {version: "23.10-3.2.1.1", os: [rhel8.10, rhel9.4]}
  - {version: "23.07-0.5.1.2", os: [ubuntu22.04]}
  - {version: "5.8-7.0.6.1", os: [ubuntu22.04]}
  - {version: "5.8-3.0.7.0"}
  - {version: "5.7-1.0.2.0"}
  - {version: "5.6-2.0.9.0"}
  - {version: "5.4-3.6.8.1", os: [ubuntu18.04, ubuntu20.04, ubuntu22.04, rhel8.2]}
  - {version: "5.4-1.0.3.0", os: [ubuntu18.04, ubuntu20.04, rhel7.9, rhel8.3]}
  - {version: "5.3-1.0.0.1", os: [ubuntu20.04]}
  - {version: "5.2-2.2.3.0", os: [ubuntu18.04, ubuntu20.04, rhel7.9, rhel8.3]}
  - {version: "5.1-2.6.2.0", os: [ubuntu18.04, ubuntu20.04]}
  - {version: "5.0-1.0.0.0", os: [ubuntu18.04, ubuntu20.04, rhel7.7, rhel8.0, rhel8.1]}
  - {version: "4.9-7.1.0.0", os: [ubuntu18.04, ubuntu20.04]}
  - {version: "4.9-0.1.7.0", os: [ubuntu18.04]}
  - {version: "4.7-3.2.9.0", os: [ubuntu18.04]}
  - {version: "4.7-1.0.0.1", os: [ubuntu18.04, rhel7.6, rhel7.7]}
  - {version: "4.6-1.0.1.1", os: [ubuntu18.04]}
  - {version: "4.5-1.0.1.0", os: [ubuntu16.04, ubuntu18.04, rhel7.2, rhel7.3, rhel7.4, rhel7.5, rhel7.6]}
