title: Broadcom's provider
summary: The distribution's verbs, with Broadcom's own provider for its kernel module `bnxt_re`.
order: 13
provides: [verbs]
exclusive: verbs
row: verbs
follows_host: always
adapters: bnxt|broadcom|bcm57|thor
recognise: {archive: libbnxt_re, packages: bnxt-rocelib}
files: {name: 'libbnxt_re-(\d+(?:\.\d+){3})\.so'}
route: repository
repository: https://packages.broadcom.com/artifactory/ethernet-nic-debian-public
key: https://packages.broadcom.com/artifactory/api/security/keypair/PackagesKey/public
fields: 4
option_groups: [repository]
sources:
  - https://github.com/ROCm/mori/tree/624002c8
