models:
  type: [array, string]
  items: {use: common/line}
profile:
  keys:
    stackc_host:
      const: 1
      description: 'The format''s version: `stackc_host: 1`.'
      errorHelp: 'this stackc reads format 1: write `stackc_host: 1`, or upgrade stackc'
    name: {use: common/name, description: By default the file's stem.}
    extends: {type: string, description: 'A profile whose keys this one inherits, and whose pins it starts from.'}
    arch: {type: string, description: '`x86_64` or `aarch64`.'}
    cpu: {type: string, description: 'The CPU by archspec''s name, such as `zen4`.'}
    os: {type: string, description: 'Such as `rocky9` or `ubuntu22.04`.'}
    gpus: {use: host/models, description: 'GPU models, by short name or as their maker''s tools print them.'}
    gpus_per_node: {type: integer, minimum: 0, description: How many GPUs a node has.}
    cores_per_node: {type: integer, minimum: 1, description: How many CPU cores a node has.}
    glibc: {use: common/version, description: The host's C library. By default that of `os`.}
    driver: {use: common/version, description: The NVIDIA driver.}
    ofed: {use: common/version, description: 'As `ofed_info -s` prints it, or `inbox` for the distribution''s drivers.'}
    nics: {use: host/models, description: 'RDMA adapters, such as `ConnectX-6`.'}
    fabric_gbps: {type: integer, minimum: 1, description: 'The sum of a node''s links to the fabric, in Gb/s. `diagnose` judges bandwidth by it.'}
    efa: {use: common/version, description: The EFA installer's version.}
    instance_type: {type: string, description: 'A type of AWS, Azure, Google or Oracle, such as `p5.48xlarge`.'}
    gdrcopy: {use: common/version, description: The gdrdrv module.}
    nccl: {use: common/version, description: The NCCL that images are to have.}
    aws_ofi_nccl: {use: common/version, description: The plugin that images are to have.}
    libfabric: {use: common/version, description: The host's libfabric.}
    openmpi: {use: common/version, description: The host's Open MPI.}
    pmix: {use: common/version, description: The PMIx of the host's scheduler.}
    binds:
      description: The host's libraries that jobs load in the place of the image's, on an HPE Cray.
      type: array
      items: {enum: [libfabric, mpich]}
    runtime:
      description: What runs containers.
      enum: [docker, podman, apptainer, singularity, enroot, kubernetes]
    lockstep: {use: common/lockstep}
    job: {use: job/cluster}
    site: {type: string, description: A path to the site file.}
document:
  use: host/profile
  title: stackc host profile
  required: [stackc_host]
