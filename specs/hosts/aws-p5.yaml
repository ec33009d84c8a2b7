stackc_host: 1
os: ubuntu20.04
instance_type: p5.48xlarge
driver: 535.54.03
efa: 1.26.1
nccl: 2.18.5
aws_ofi_nccl: 1.7.3-aws
runtime: enroot
job:
  scheduler: slurm
  gres: false
  mounts: [/fsx]
