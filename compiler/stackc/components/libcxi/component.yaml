title: libcxi
summary: The library under libfabric on Slingshot 11. Its version is the SHS release.
order: 30
follows_host: always
host_fact: shs
row: slingshot
recognise: {archive: shs-libcxi, files: libcxi, tag_prefix: 'release[/-]shs-'}
# Its file has one name through several releases.
files: {name: 'libcxi\.so\.1[.\d]*', unversioned: true}
selfcheck: {loads: [libcxi.so.1]}
requires:
  - {when: ":", of: libfabric, span: "1.21:", code: libfabric-cxi}
prefix: /usr/local/libcxi
url: https://github.com/HewlettPackard/shs-libcxi/archive/refs/tags/release/shs-{version}.tar.gz
headers:
  cassini: https://github.com/HewlettPackard/shs-cassini-headers/archive/refs/tags/release/shs-{version}.tar.gz
  driver: https://github.com/HewlettPackard/shs-cxi-driver/archive/refs/tags/release/shs-{version}.tar.gz
upstream: {git: "https://github.com/HewlettPackard/shs-libcxi.git", tags: 'release/shs-(\d+\.\d+\.\d+)'}
option_groups: [archive, downloads, source]
sources:
  - https://github.com/HewlettPackard/shs-libcxi/tags
  - https://github.com/eth-cscs/alps-extended-images/blob/2f16898/Alps-Images/common/install-alps-hpc-stack.sh
