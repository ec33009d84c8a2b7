stackc_host: 1
arch: x86_64
os: centos7
gpus: [V100]
gpus_per_node: 4
driver: 418.87.00
ofed: MLNX_OFED_LINUX-4.5-1.0.1.0
nics: [ConnectX-3]
runtime: singularity
job:
  scheduler: slurm
  queue: gpu
