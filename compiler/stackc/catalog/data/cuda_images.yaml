title: nvidia/cuda images
# `nccl`: what the runtime and devel images hold.
sources:
  - https://github.com/abyss-solutions/nvidia_container_images/tree/9257ca04
releases:
  - {version: "13.1.0", nccl: none}
  - {version: "13.0.2", nccl: "2.28.3"}
  - {version: "12.9.1", nccl: "2.27.3"}
  - {version: "12.8.1", nccl: "2.25.1"}
  - {version: "12.6.3", nccl: "2.23.4"}
  - {version: "12.5.1", nccl: "2.22.3"}
  - {version: "12.4.1", nccl: "2.21.5"}
  - {version: "12.3.2", nccl: "2.20.3"}
  - {version: "12.2.2", nccl: "2.19.3"}
  - {version: "12.2.0", nccl: none}
  - {version: "12.1.1", nccl: "2.17.1"}
  - {version: "12.0.1"}
  - {version: "11.8.0", nccl_by_os: {ubuntu22.04: "2.15.5", ubuntu20.04: "2.16.2"}}
  - {version: "11.7.1", nccl: "2.13.4"}
