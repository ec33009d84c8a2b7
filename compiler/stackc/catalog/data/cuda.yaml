title: CUDA toolkits
# `driver`: the oldest driver that runs the release in full. Its branch is what counts.
# `oldest_driver`: by major release, the oldest with minor-version compatibility.
# `compat`: the older driver branches that cuda-compat-X-Y is known to serve, beside those that
# the nvidia/cuda images admit. `gcc`: the newest that nvcc takes. `torch_from`: by torch release,
# the oldest GPU that its wheel has code for, where the toolkit itself knows older ones.
oldest_driver: {"11": "450.80.02", "12": "525.60.13", "13": "580.65.06"}
sources:
  - https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html
  - https://docs.nvidia.com/deploy/cuda-compatibility/forward-compatibility.html
  - https://docs.nvidia.com/deeplearning/frameworks/paddle-paddle-release-notes/rel-24-05.html
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/cuda/package.py
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/build_systems/cuda.py
  - https://github.com/NVIDIA/nvidia-container-toolkit/tree/d34b3046/cmd/nvidia-cdi-hook/cudacompat
  - https://github.com/NVIDIA/nvidia-container-toolkit/issues/940
  - https://github.com/pytorch/pytorch/pull/147607
  - https://github.com/pytorch/pytorch/pull/158301
  - https://github.com/pytorch/pytorch/pull/175253
releases:
  - {version: "13.5", driver: "620"}
  - {version: "13.4", driver: "615"}
  - {version: "13.3", driver: "610.43.02", gcc: "15"}
  - {version: "13.2", driver: "595.45.04", gcc: "15"}
  - {version: "13.1", driver: "590.44.01", gcc: "15", compat: ["535", "550", "570", "575", "580"]}
  - {version: "13.0", driver: "580.65.06", gcc: "15"}
  - {version: "12.9", driver: "575.51.03", gcc: "14", compat: ["535", "550", "560", "565", "570"], torch_from: {":2.7": "7.5", "2.8:2.10": "7.0", "2.11:": "7.5"}}
  - {version: "12.8", driver: "570.86.10", gcc: "14", torch_from: {":2.7": "7.5", "2.8:2.10": "7.0", "2.11:": "7.5"}}
  - {version: "12.7", driver: "565", avoid: "only drivers report it; there is no such toolkit"}
  - {version: "12.6", driver: "560.28.03", gcc: "13"}
  - {version: "12.5", driver: "555.42.02", gcc: "13"}
  - {version: "12.4", driver: "550.54.14", gcc: "13", compat: ["470", "525", "535", "545"]}
  - {version: "12.3", driver: "545.23.06", gcc: "12"}
  - {version: "12.2", driver: "535.54.03", gcc: "12", compat: ["450", "470", "510", "525"]}
  - {version: "12.1", driver: "530.30.02", gcc: "12", compat: ["450", "470", "510", "515", "525"]}
  - {version: "12.0", driver: "525.60.13", gcc: "12"}
  - {version: "11.8", driver: "520.61.05", gcc: "11", compat: ["450", "470", "510", "515"]}
  - {version: "11.7", driver: "515.43.04", gcc: "11", compat: ["450", "470", "510"]}
  - {version: "11.6", driver: "510.39.01", gcc: "11"}
  - {version: "11.5", driver: "495.29.05", gcc: "11"}
  - {version: "11.4", driver: "470.42.01", gcc: "11"}
  - {version: "11.3", driver: "465.19.01", gcc: "10"}
  - {version: "11.2", driver: "460.27.04", gcc: "10"}
  - {version: "11.1", driver: "455.23.05", gcc: "10"}
  - {version: "11.0", driver: "450.51.05", gcc: "9"}
  - {version: "10.2", driver: "440.33", gcc: "8", compat: ["384", "396", "410", "418"]}
  - {version: "10.1", driver: "418.39", gcc: "8", compat: ["384", "410"]}
  - {version: "10.0", driver: "410.48", gcc: "7"}
  - {version: "9.2", driver: "396.26"}
  - {version: "9.1", driver: "387.26", gcc: "6"}
  - {version: "9.0", driver: "384.81", gcc: "6"}
  - {version: "8.0", driver: "375.26", gcc: "5"}
