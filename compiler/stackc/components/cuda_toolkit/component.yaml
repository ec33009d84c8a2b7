title: CUDA toolkit
summary: CUDA from NVIDIA's repository, for a base without it. A second stage gets only the libraries.
order: 0
row: none
route: repository
repository: https://developer.download.nvidia.com/compute/cuda/repos/{os}/{arch}
fields: 2
option_groups: [repository]
sources:
  - https://gitlab.com/nvidia/container-images/cuda/-/tree/master/dist
