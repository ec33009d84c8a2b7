stackc_host: 1
arch: x86_64
os: sles15.4
glibc: "2.31"
gpus: [Intel Data Center GPU Max 1550]
gpus_per_node: 12  # six GPUs of two tiles each
driver: none
ofed: none
nics: [Slingshot-11]
libfabric: 1.22.0
binds: [libfabric]
runtime: apptainer
job:
  scheduler: pbs
  account: YOUR_PROJECT
  queue: debug
  modules: [apptainer]
  mounts: [/flare]
  proxy: http://proxy.alcf.anl.gov:3128
  address_suffix: .hsn.cm.aurora.alcf.anl.gov
  flags:
    qsub: ["-l filesystems=home:flare", -k doe]
