title: Instance types
# `version` is the type, in lower case. Without `cloud`, it is EC2's.
# `supplies`: what jobs load from the host. `job`, `batch` and `pod`: what every job, a Slurm or PBS
# job, and a Kubernetes job need. Their `profiles` are scripts that set NCCL's variables.
# `efa`: how many EFA devices it has. `rdma`: whether they can do RDMA read.
# `gbps`: the sum of its links to the fabric.
# `needs`: the oldest releases that AWS names for it. `advised`: what only some of its guides ask.
# Without `arch`, it is x86_64.
sources:
  - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa.html
  - https://docs.aws.amazon.com/ec2/latest/instancetypes/ac.html
  - https://docs.aws.amazon.com/dlami/latest/devguide/p6-support-dlami.html
  - https://github.com/aws/karpenter-provider-aws/blob/1d92708/website/content/en/preview/reference/instance-types.md
  - https://github.com/aws/karpenter-provider-aws/blob/1d92708/pkg/providers/instancetype/zz_generated.bandwidth.go
  - https://github.com/Azure/azurehpc-health-checks/tree/0e0a1ac/conf
  - https://github.com/aws/aws-ofi-nccl/blob/v1.21.1/doc/efa-env-var.md
  - https://github.com/aws/aws-ofi-nccl/blob/v1.21.1/RELEASENOTES.md
  - https://github.com/Azure/azhpc-images/tree/8e9d055f/components/customizations
  - https://github.com/GoogleCloudPlatform/container-engine-accelerators/tree/992db812/gpudirect-rdma
  - https://github.com/GoogleCloudPlatform/container-engine-accelerators/tree/992db812/gpudirect-tcpxo
  - https://github.com/GoogleCloudPlatform/cluster-toolkit/tree/104708037/examples/machine-learning
  - https://github.com/oracle-quickstart/oci-hpc-oke/blob/61d210a/docs/recommended-nccl-rccl-parameters-by-shape.md
releases:
  - {version: p3dn.24xlarge, gbps: 100, gpu: V100, gpus: 8, efa: 1, rdma: false}
  - {version: p4d.24xlarge, gbps: 400, gpu: A100, gpus: 8, efa: 4, rdma: true, needs: {aws_ofi_nccl: "1.1.1"}, advised: {nccl: "2.15.1", aws_ofi_nccl: "1.6.0", driver: "450.80.02", cuda: "11.4"}}
  - {version: p4de.24xlarge, gbps: 400, gpu: A100, gpus: 8, efa: 4, rdma: true, needs: {aws_ofi_nccl: "1.3.0"}, advised: {nccl: "2.15.1", aws_ofi_nccl: "1.6.0", driver: "450.80.02", cuda: "11.4"}}
  - {version: p5.4xlarge, gbps: 100, gpu: H100, gpus: 1, efa: 1, rdma: true, needs: {efa: "1.26.1", nccl: "2.18.5", aws_ofi_nccl: "1.16.2"}}
  - {version: p5.48xlarge, gbps: 3200, gpu: H100, gpus: 8, efa: 32, rdma: true, needs: {efa: "1.26.1", nccl: "2.18.5", aws_ofi_nccl: "1.7.3", driver: "535.54.03", cuda: "11.8"}, advised: {cuda: "12.0"}}
  - {version: p5e.48xlarge, gbps: 3200, gpu: H200, gpus: 8, efa: 32, rdma: true, needs: {efa: "1.26.1", nccl: "2.18.5", aws_ofi_nccl: "1.11.0"}}
  - {version: p5en.48xlarge, gbps: 3200, gpu: H200, gpus: 8, efa: 16, rdma: true, needs: {efa: "1.37.0", nccl: "2.18.5", aws_ofi_nccl: "1.13.0"}}
  - {version: p6-b200.48xlarge, gbps: 3200, gpu: B200, gpus: 8, efa: 8, rdma: true, needs: {efa: "1.41.0", aws_ofi_nccl: "1.15.0", driver: "570", cuda: "12.8"}}
  - {version: p6-b300.48xlarge, gbps: 6400, gpu: B300, gpus: 8, efa: 16, rdma: true, needs: {efa: "1.44.0", aws_ofi_nccl: "1.17.1", driver: "580", cuda: "13.0"}}
  - {version: p6e-gb200.36xlarge, arch: aarch64, gpu: GB200, gpus: 4, rdma: true, needs: {efa: "1.42.0", aws_ofi_nccl: "1.15.0", driver: "570", cuda: "12.8"}}
  - {version: g4dn.8xlarge, gpu: T4, gpus: 1, efa: 1, rdma: false}
  - {version: g4dn.12xlarge, gpu: T4, gpus: 4, efa: 1, rdma: false}
  - {version: g4dn.16xlarge, gpu: T4, gpus: 1, efa: 1, rdma: false}
  - {version: g4dn.metal, gpu: T4, gpus: 8, efa: 1, rdma: false}
  - {version: g5.8xlarge, gpu: A10G, gpus: 1, efa: 1, rdma: false}
  - {version: g5.12xlarge, gpu: A10G, gpus: 4, efa: 1, rdma: false}
  - {version: g5.16xlarge, gpu: A10G, gpus: 1, efa: 1, rdma: false}
  - {version: g5.24xlarge, gpu: A10G, gpus: 4, efa: 1, rdma: false}
  - {version: g5.48xlarge, gpu: A10G, gpus: 8, efa: 1, rdma: false, advised: {aws_ofi_nccl: "1.7.3"}}
  - {version: g6.8xlarge, gpu: L4, gpus: 1, efa: 1, rdma: true}
  - {version: g6.12xlarge, gpu: L4, gpus: 4, efa: 1, rdma: true}
  - {version: g6.16xlarge, gpu: L4, gpus: 1, efa: 1, rdma: true}
  - {version: g6.24xlarge, gpu: L4, gpus: 4, efa: 1, rdma: true}
  - {version: g6.48xlarge, gpu: L4, gpus: 8, efa: 1, rdma: true}
  - {version: gr6.8xlarge, gpu: L4, gpus: 1, efa: 1}
  - {version: g6e.8xlarge, gpu: L40S, gpus: 1, efa: 1, rdma: true}
  - {version: g6e.12xlarge, gpu: L40S, gpus: 4, efa: 1, rdma: true}
  - {version: g6e.16xlarge, gpu: L40S, gpus: 1, efa: 1, rdma: true}
  - {version: g6e.24xlarge, gpu: L40S, gpus: 4, efa: 2, rdma: true}
  - {version: g6e.48xlarge, gpu: L40S, gpus: 8, efa: 4, rdma: true}
  - {version: g7.8xlarge, gpu: RTX PRO 4500, gpus: 1, efa: 1, rdma: true}
  - {version: g7.12xlarge, gpu: RTX PRO 4500, gpus: 2, efa: 1, rdma: true}
  - {version: g7.24xlarge, gpu: RTX PRO 4500, gpus: 4, efa: 1, rdma: true}
  - {version: g7.48xlarge, gpu: RTX PRO 4500, gpus: 8, efa: 2, rdma: true}
  - {version: g7e.8xlarge, gpu: RTX PRO 6000, gpus: 1, efa: 1, rdma: true, needs: {aws_ofi_nccl: "1.17.2"}}
  - {version: g7e.12xlarge, gpu: RTX PRO 6000, gpus: 2, efa: 1, rdma: true, needs: {aws_ofi_nccl: "1.17.2"}}
  - {version: g7e.24xlarge, gpu: RTX PRO 6000, gpus: 4, efa: 2, rdma: true, needs: {aws_ofi_nccl: "1.17.2"}}
  - {version: g7e.48xlarge, gpu: RTX PRO 6000, gpus: 8, efa: 4, rdma: true, needs: {aws_ofi_nccl: "1.17.2"}}
  - &ndv4
    version: standard_nd96asr_v4
    gbps: 1600
    cloud: azure
    gpu: A100
    gpus: 8
    nics: [InfiniBand]
    job: {env: {NCCL_IB_PCI_RELAXED_ORDERING: "1", NCCL_IGNORE_CPU_AFFINITY: "1"}}
    batch:
      env: {NCCL_TOPO_FILE: /opt/microsoft/ndv4-topo.xml}
      mounts: ["/opt/microsoft:/opt/microsoft:ro"]
    pod: {lacks: "the topology file ndv4-topo.xml of Azure's HPC images, named in NCCL_TOPO_FILE"}
  - {<<: *ndv4, version: standard_nd96amsr_a100_v4, gpu: A100}
  - &ndv5
    version: standard_nd96isr_h100_v5
    gbps: 3200
    cloud: azure
    gpu: H100
    gpus: 8
    nics: [InfiniBand]
    job: {env: {NCCL_IB_PCI_RELAXED_ORDERING: "1", NCCL_IGNORE_CPU_AFFINITY: "1"}}
    batch:
      env: {NCCL_TOPO_FILE: /opt/microsoft/ndv5-topo.xml}
      mounts: ["/opt/microsoft:/opt/microsoft:ro"]
    pod: {lacks: "the topology file ndv5-topo.xml of Azure's HPC images, named in NCCL_TOPO_FILE"}
  - {<<: *ndv5, version: standard_nd96isr_h200_v5, gpu: H200}
  - {version: standard_nd96isr_mi300x_v5, gbps: 3200, cloud: azure, gpu: MI300X, gpus: 8, nics: [InfiniBand]}
  - {version: standard_nd128isr_ndr_gb200_v6, cloud: azure, gpu: GB200, gpus: 4, nics: [InfiniBand], arch: aarch64}
  - version: a3-megagpu-8g
    cloud: google
    gpu: H100
    gpus: 8
    nics: []
    supplies: [nccl]
    job: {env: {NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: /dev/aperture_devices}, mounts: [/dev/aperture_devices]}
    batch:
      env:
        LD_LIBRARY_PATH: /var/lib/tcpxo/lib64:$LD_LIBRARY_PATH
        NCCL_LIB_DIR: /var/lib/tcpxo/lib64
        NCCL_FASTRAK_CTRL_DEV: enp0s12
        NCCL_FASTRAK_IFNAME: enp6s0,enp7s0,enp13s0,enp14s0,enp134s0,enp135s0,enp141s0,enp142s0
        NCCL_SOCKET_IFNAME: enp0s12
      mounts: [/var/lib/tcpxo/lib64]
      profiles: [/var/lib/tcpxo/lib64/nccl-env-profile.sh]
    pod:
      env: {LD_LIBRARY_PATH: "/usr/local/nvidia/lib64:$LD_LIBRARY_PATH", NCCL_LIB_DIR: /usr/local/nvidia/lib64}
      mounts: ["/home/kubernetes/bin/nvidia/lib64:/usr/local/nvidia/lib64"]
      profiles: [/usr/local/nvidia/lib64/nccl-env-profile.sh]
      annotations:
        networking.gke.io/default-interface: eth0
        networking.gke.io/interfaces: '[{"interfaceName":"eth0","network":"default"},{"interfaceName":"eth1","network":"vpc1"},{"interfaceName":"eth2","network":"vpc2"},{"interfaceName":"eth3","network":"vpc3"},{"interfaceName":"eth4","network":"vpc4"},{"interfaceName":"eth5","network":"vpc5"},{"interfaceName":"eth6","network":"vpc6"},{"interfaceName":"eth7","network":"vpc7"},{"interfaceName":"eth8","network":"vpc8"}]'
      lacks: Google's tcpxo-daemon beside each worker, in the release that goes with the host's plugin
  - &gib
    version: a3-ultragpu-8g
    cloud: google
    gpu: H200
    gpus: 8
    nics: [RoCE]
    supplies: [nccl]
    job: {env: {NCCL_NET: gIB}, profiles: [/usr/local/gib/scripts/set_nccl_env.sh]}
    batch: {env: {LD_LIBRARY_PATH: "/usr/local/gib/lib64:$LD_LIBRARY_PATH"}, mounts: [/usr/local/gib]}
    pod: &gib_pod
      env: {LD_LIBRARY_PATH: "/usr/local/nvidia/lib64:$LD_LIBRARY_PATH"}
      mounts: ["/home/kubernetes/bin/nvidia:/usr/local/nvidia", "/home/kubernetes/bin/gib:/usr/local/gib"]
      annotations:
        networking.gke.io/default-interface: eth0
        networking.gke.io/interfaces: '[{"interfaceName":"eth0","network":"default"},{"interfaceName":"eth2","network":"rdma-0"},{"interfaceName":"eth3","network":"rdma-1"},{"interfaceName":"eth4","network":"rdma-2"},{"interfaceName":"eth5","network":"rdma-3"},{"interfaceName":"eth6","network":"rdma-4"},{"interfaceName":"eth7","network":"rdma-5"},{"interfaceName":"eth8","network":"rdma-6"},{"interfaceName":"eth9","network":"rdma-7"}]'
  - {<<: *gib, version: a4-highgpu-8g, gpu: B200}
  - <<: *gib
    version: a4x-highgpu-4g
    arch: aarch64
    gpu: GB200
    gpus: 4
    pod:
      <<: *gib_pod
      annotations:
        networking.gke.io/default-interface: eth0
        networking.gke.io/interfaces: '[{"interfaceName":"eth0","network":"default"},{"interfaceName":"eth2","network":"rdma-0"},{"interfaceName":"eth3","network":"rdma-1"},{"interfaceName":"eth4","network":"rdma-2"},{"interfaceName":"eth5","network":"rdma-3"}]'
  # Its nodes have no gIB to mount: Google's example has it in the image.
  - version: a4x-maxgpu-4g-metal
    cloud: google
    arch: aarch64
    gpu: GB300
    gpus: 4
    nics: [RoCE]
    pod:
      env: {LD_LIBRARY_PATH: "/usr/local/nvidia/lib64:$LD_LIBRARY_PATH"}
      mounts: ["/home/kubernetes/bin/nvidia:/usr/local/nvidia"]
      lacks: Google's gIB plugin in the image, and a claim of eight devices of the class mrdma.google.com
  # Of Oracle's advice, the variables that say how the fabric is reached. The list of adapters is for
  # the host's network: with virtual functions, set NCCL_IB_HCA to mlx5.
  - version: bm.gpu4.8
    cloud: oracle
    gpu: A100
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "4", NCCL_IB_HCA: "=mlx5_0,mlx5_2,mlx5_6,mlx5_8,mlx5_10,mlx5_12,mlx5_14,mlx5_16,mlx5_1,mlx5_3,mlx5_7,mlx5_9,mlx5_11,mlx5_13,mlx5_15,mlx5_17"}}
  - version: bm.gpu.a100-v2.8
    cloud: oracle
    gpu: A100
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "4", NCCL_IB_HCA: "=mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_14,mlx5_15,mlx5_16,mlx5_17,mlx5_9,mlx5_10,mlx5_11,mlx5_12"}}
  - version: bm.gpu.h100.8
    cloud: oracle
    gpu: H100
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_12,mlx5_13,mlx5_14,mlx5_15,mlx5_16,mlx5_17"}}
  - version: bm.gpu.h200.8
    cloud: oracle
    gpu: H200
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_HCA: "=mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11"}}
  - version: bm.gpu.b4.8
    cloud: oracle
    gpu: A100
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "4", NCCL_IB_HCA: "=mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_14,mlx5_15,mlx5_16,mlx5_17,mlx5_9,mlx5_10,mlx5_11,mlx5_12"}}
  - version: bm.gpu.b200.8
    cloud: oracle
    gpu: B200
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_HCA: "=mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11"}}
  - version: bm.gpu.b300.8
    cloud: oracle
    gpu: B300
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_11,mlx5_12,mlx5_13,mlx5_14,mlx5_16,mlx5_17,mlx5_18,mlx5_19,mlx5_20,mlx5_21"}}
  - version: bm.gpu.gb200.4
    cloud: oracle
    arch: aarch64
    gpu: GB200
    gpus: 4
    nics: [mlx5]
    job: {env: {NCCL_IB_HCA: "mlx5_0,mlx5_1,mlx5_3,mlx5_4"}}
  - version: bm.gpu.gb200-v2.4
    cloud: oracle
    arch: aarch64
    gpu: GB200
    gpus: 4
    nics: [mlx5]
    job: {env: {NCCL_IB_HCA: "mlx5_0,mlx5_1,mlx5_3,mlx5_4"}}
  - version: bm.gpu.gb200-v3.4
    cloud: oracle
    arch: aarch64
    gpu: GB200
    gpus: 4
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "1", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_5,mlx5_6,mlx5_7,mlx5_8"}}
  - version: bm.gpu.gb300.4
    cloud: oracle
    arch: aarch64
    gpu: GB300
    gpus: 4
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "4", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_5,mlx5_6,mlx5_7,mlx5_8"}}
  - version: bm.gpu.rtxpro.8
    cloud: oracle
    gpu: RTX PRO 6000
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "1", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_6,mlx5_7,mlx5_8,mlx5_9"}}
  - version: bm.gpu.mi300x.8
    cloud: oracle
    gpu: MI300X
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_TIMEOUT: "22", NCCL_IB_SPLIT_DATA_ON_QPS: "0", NCCL_IB_QPS_PER_CONNECTION: "1", NCCL_IB_HCA: "=mlx5_0,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_7,mlx5_8,mlx5_9"}}
  - version: bm.gpu.mi355x.8
    cloud: oracle
    gpu: MI355X
    gpus: 8
    nics: [ionic]
    job: {env: {NCCL_IB_GID_INDEX: "1", NCCL_IB_TC: "41", NCCL_IB_QPS_PER_CONNECTION: "2", NCCL_IB_HCA: "=ionic_0,ionic_2,ionic_3,ionic_4,ionic_5,ionic_7,ionic_8,ionic_9"}}
  - version: bm.gpu.mi355x-v1.8
    cloud: oracle
    gpu: MI355X
    gpus: 8
    nics: [mlx5]
    job: {env: {NCCL_IB_GID_INDEX: "3", NCCL_IB_TC: "41", NCCL_IB_SL: "0", NCCL_IB_QPS_PER_CONNECTION: "1", NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7"}}
