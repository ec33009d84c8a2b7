stackc_host: 1
arch: x86_64
gpus: [MI250X]
gpus_per_node: 8  # four cards of two dies each
amdgpu: 6.12.12
nics: [Slingshot 11]
shs: 12.0.1
runtime: apptainer
job:
  scheduler: slurm
