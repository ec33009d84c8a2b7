title: EFA installer
summary: AWS's EFA user space, with its rdma-core, libfabric, Open MPI and NCCL plugin.
order: 20
exclusive: verbs
replaceable: components.efa
follows_host: exact
kernel_module: efa
# `unless`: beside these, `auto` builds its own. `optional`: only some installers have it.
bundles:
  rdma_core: {prefix: /usr}
  libfabric: {prefix: /opt/amazon/efa}
  openmpi: {prefix: /opt/amazon/openmpi, unless: [ucx, pmix]}
  aws_ofi_nccl: {prefix: /opt/amazon/ofi-nccl, optional: true}
recognise: {archive: aws-efa-installer}
files:
  name: 'opt/amazon/efa_installed_packages'
  route: installer
  version: [{text: 'installer version: *([\d.]+)'}]
selfcheck:
  version: sed -n "s/.*installer version//p" /opt/amazon/efa_installed_packages
url: https://efa-installer.amazonaws.com/aws-efa-installer-{version}.tar.gz
route: installer
option_groups: [archive]
options:
  mpi: {enum: [openmpi4, openmpi5], description: 'Which bundled Open MPI to use. By default `openmpi4`, or `openmpi5` on a base that has Open MPI 5.'}
# The first installer that bundles the plugin, by OS and for aarch64. It has none for other systems.
plugin_from: {ubuntu: "1.38.0", amzn: "1.38.0", el9: "1.46.0", debian13: "1.46.0", debian12: "1.48.0", el10: "1.48.0"}
plugin_from_aarch64: "1.40.0"
# `from` added the system and `before` dropped it. Of a `deprecated` one, AWS says no more than that.
# Where the first release is not known, `from` is the earliest possible and `seen` the first listed.
systems:
  ubuntu18.04: {before: "1.23.0"}
  ubuntu20.04: {from: "1.10.1", before: "1.43.0", deprecated: true}
  ubuntu22.04: {from: "1.18.0"}
  ubuntu24.04: {from: "1.33.0"}
  ubuntu26.04: {from: "1.48.0", seen: "1.49.0"}
  debian10: {from: "1.23.0", before: "1.40.0", deprecated: true}
  debian11: {from: "1.24.0", before: "1.51.0"}
  debian12: {from: "1.36.0"}
  debian13: {from: "1.46.0"}
  centos7: {before: "1.34.0"}
  centos8: {before: "1.15.0"}
  rhel7: {before: "1.34.0"}
  rhel8: {from: "1.10.1"}
  rhel9: {from: "1.26.0"}
  rhel10: {from: "1.48.0"}
  rocky8: {from: "1.20.0"}
  rocky9: {from: "1.21.0"}
  amzn2: {before: "1.50.0"}
  amzn2023: {from: "1.25.0"}
known_issues:
  - when: ":1.43.2"
    on_host: true
    driver: "580:"
    effect: has a kernel module from before peer-to-peer with NVIDIA's R580, so GPUDirect RDMA may be off
    fix: install EFA 1.43.3 or later on the host
    source: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-changelog.html
# `driver`: the kernel module that the installer puts on a host.
sources:
  - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa.html
  - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-changelog.html
  - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-verify.html
