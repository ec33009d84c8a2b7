title: Linux distributions
# `version` is the system; `el` stands for RHEL and its rebuilds. `gcc` is the default compiler.
sources:
  - https://gitlab.com/gitlab-org/omnibus-gitlab/-/merge_requests/9405
  - https://github.com/mayeut/pep600_compliance
  - https://docs.nvidia.com/cuda/cuda-installation-guide-linux/
  - https://github.com/aws/aws-ofi-nccl/issues/241
# What `base: auto` tries on a host without a GPU platform that has images of its own.
images: ["ubuntu:24.04", "ubuntu:22.04", "ubuntu:20.04", "ubuntu:18.04", "rockylinux:9", "debian:12"]
releases:
  - {version: ubuntu26.04, glibc: "2.43", gcc: "15"}
  - {version: ubuntu24.04, glibc: "2.39", gcc: "13"}
  - {version: ubuntu22.04, glibc: "2.35", gcc: "11", libfabric: "1.11.0"}
  - {version: ubuntu20.04, glibc: "2.31", gcc: "9"}
  - {version: ubuntu18.04, glibc: "2.27", gcc: "7"}
  - {version: ubuntu16.04, glibc: "2.23", gcc: "5"}
  - {version: debian13, glibc: "2.41", gcc: "14"}
  - {version: debian12, glibc: "2.36", gcc: "12", libfabric: "1.17.0"}
  - {version: debian11, glibc: "2.31", gcc: "10"}
  - {version: debian10, glibc: "2.28", gcc: "8"}
  - {version: el10, glibc: "2.39", gcc: "14"}
  - {version: el9, glibc: "2.34", gcc: "11"}
  - {version: el8, glibc: "2.28", gcc: "8"}
  - {version: el7, glibc: "2.17", gcc: "4"}
  - {version: amzn2023, glibc: "2.34", gcc: "11"}
