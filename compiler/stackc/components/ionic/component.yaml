title: Pensando's provider
summary: The distribution's verbs, with AMD's own provider for its Pollara adapters. Its version is their firmware's.
order: 14
provides: [verbs]
exclusive: verbs
row: verbs
follows_host: always
adapters: ionic|pensando|pollara|ainic
recognise: {packages: 'libionic(1|-dev)', repository: '/amdainic/pensando/\w+/([^/\s]+)'}
# The file of rdma-core's own provider has more fields, and no dash.
files: {name: 'libionic\.so\.1(?:[.\d]*-\d+(?:\.g\w+)?|\.1\.\d+)', unversioned: true}
route: repository
repository: https://repo.radeon.com/amdainic/pensando/ubuntu/{version}
key: https://repo.radeon.com/rocm/rocm.gpg.key
option_groups: [repository]
# Each release is a folder of the repository that public recipes name. Not every one is public.
sources:
  - https://github.com/ROCm/mori/tree/624002c8
