stackc_host: 1
arch: x86_64
os: ubuntu20.04
gpus: [A30]
gpus_per_node: 1
driver: 515.65.01
ofed: none
nics: none
runtime: kubernetes
job:
  kubernetes:
    namespace: training
    pull_secrets: [ngc-secret]
