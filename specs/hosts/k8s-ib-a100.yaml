stackc_host: 1
arch: x86_64
os: ubuntu20.04
gpus: [A100]
gpus_per_node: 8
driver: 515.65.01
ofed: 5.7-1.0.2.0
nics: [ConnectX-6]
runtime: kubernetes
job:
  kubernetes:
    namespace: training
    rdma_resource: rdma/hca_shared_devices_a
