title: NVIDIA GPUs
# `version` is the compute capability.
sources:
  - https://developer.nvidia.com/cuda-gpus
  - https://developer.nvidia.com/cuda-legacy-gpus
releases:
  - {version: "12.1", models: ["GB10"]}
  - {version: "12.0", models: ["RTX PRO 6000", "RTX 5080", "RTX 5090"]}
  - {version: "10.3", models: ["B300", "GB300"]}
  - {version: "10.0", models: ["B200", "GB200"]}
  - {version: "9.0", models: ["H100", "H200", "GH200"]}
  - {version: "8.9", models: ["L4", "L40", "L40S", "RTX 6000 Ada", "RTX 4080", "RTX 4090"]}
  - {version: "8.6", models: ["A10", "A10G", "A40", "A16", "A2", "RTX A6000", "RTX 3090"]}
  - {version: "8.0", models: ["A100", "A30"]}
  - {version: "7.5", models: ["T4", "Quadro RTX", "RTX 2080"]}
  - {version: "7.0", models: ["V100", "V100S", "TITAN V"]}
  - {version: "6.1", models: ["P4", "P40", "GTX 1060", "GTX 1070", "GTX 1080"]}
  - {version: "6.0", models: ["P100"]}
  - {version: "5.2", models: ["M40", "M60"]}
  - {version: "3.7", models: ["K80"]}
  - {version: "3.5", models: ["K20", "K40"]}
