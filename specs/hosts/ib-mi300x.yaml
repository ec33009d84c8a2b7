stackc_host: 1
arch: x86_64
gpus: [MI300X]
gpus_per_node: 8
amdgpu: 6.16.13
ofed: inbox
nics: [ConnectX-7]
runtime: apptainer
job:
  scheduler: slurm
