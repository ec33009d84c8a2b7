title: DOCA-OFED
summary: NVIDIA's verbs user space from 2025 on. The version is DOCA's.
order: 11
provides: [verbs]
exclusive: verbs
replaceable: fabrics.verbs
host_fact: ofed
follows_host: always
row: verbs
base_prefix: /usr
recognise: {packages: doca-(ofed|ofed-userspace|all|networking|roce)}
repository: https://linux.mellanox.com/public/repo/doca/{version}/{os}/{arch}
key: https://linux.mellanox.com/public/repo/doca/GPG-KEY-Mellanox.pub
# Since 2026 most repositories are signed by a new key, and some still by the old. Both are trusted.
new_keys:
  apt: https://linux.mellanox.com/public/repo/doca/public_keys/nvidia-doca-debian-gpg-public-key.gpg
  rpm: https://linux.mellanox.com/public/repo/doca/public_keys/nvidia-doca-rpm-gpg-public-key.asc
option_groups: [repository, args]
hpccm_keywords: []
options:
  new_key_sha256: {use: common/sha256, description: 'The checksum of NVIDIA''s key of 2026, which is trusted beside the old one unless `key` names another.'}
  oslabel: {type: string, pattern: '^[a-z]+[0-9][a-z0-9.]*$', description: 'NVIDIA''s name for the base''s OS, such as `rhel9.4`, where the base does not tell.'}
# By system, the releases that came out before it.
unseen_for: {ubuntu26.04: ":3.3"}
# `ofed`: what `ofed_info` reports for the release.
sources:
  - https://github.com/Azure/AgentBaker/pull/9394
  - https://github.com/Mellanox/bfb-build/pull/81
  - https://github.com/NVIDIA/hpc-container-maker/blob/37f7b95/hpccm/building_blocks/doca_ofed.py
  - https://github.com/Azure/azhpc-images/tree/8e9d055f
  - https://github.com/Mellanox/network-operator
  - https://github.com/Mellanox/doca-driver-build
