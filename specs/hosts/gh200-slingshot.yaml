stackc_host: 1
arch: aarch64
gpus: [GH200]
gpus_per_node: 4
driver: 580.126.09
nics: [Slingshot 11]
shs: 13.1.0
runtime: enroot
job:
  scheduler: slurm
  edf: true
