title: MLNX_OFED
summary: NVIDIA's verbs user space, up to release 24.10.
order: 10
provides: [verbs]
exclusive: verbs
replaceable: fabrics.verbs
host_fact: ofed
follows_host: always
row: verbs
base_prefix: /usr
recognise: {archive: mlnx_ofed_linux, packages: 'mlnx-ofed-(all|basic|hpc)(-user-only)?'}
selfcheck: {version: ofed_info -s || ofed_of_packages}
url: https://content.mellanox.com/ofed/MLNX_OFED-{version}/MLNX_OFED_LINUX-{version}-{os}-{arch}.tgz
repository: https://linux.mellanox.com/public/repo/mlnx_ofed/{version}/{os}
key: https://www.mellanox.com/downloads/ofed/RPM-GPG-KEY-Mellanox
last_series: "24.10"
option_groups: [archive, repository, args]
hpccm_keywords: []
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
