title: PMIx
summary: The library through which Slurm and mpirun start ranks.
order: 60
prefix: /usr/local/pmix
url: https://github.com/openpmix/openpmix/releases/download/v{version}/pmix-{version}.tar.bz2
option_groups: [archive, configure]
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/pmix/package.py
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/prrte/package.py
releases:
  - {version: "6.1.0", sha256: bb9021c8e100a376f5070ecca727f83a29b5f652dfe381793b88daa79a3b98a2, avoid: "the launcher of Open MPI 5.0 needs PMIx 5 or older"}
  - {version: "6.0.0", sha256: bfe969966d0ce82e032739cac286239bd5ad74a831d7adae013284919f125318, avoid: "the launcher of Open MPI 5.0 needs PMIx 5 or older"}
  - {version: "5.0.10", sha256: 78663f6b932589d68e24feaf7f8a948d60be68d91965f3effbacb4cd88cf9a95}
  - {version: "5.0.9", sha256: 38d0667636e35a092e61f97be2dd84481f4cf566bfca11bb73c6b3d5da993b7a}
  - {version: "5.0.8", sha256: bf5f0a341d0ec7f465627a7570f4dcda3b931bc859256428a35f6c72f13462d0}
  - {version: "5.0.7", sha256: b9e6ad482fcdcb58c9b9553ae56956b6d7df875d5605b6ecb96adaff16b2b07a}
  - {version: "4.2.9", sha256: 6b11f4fd5c9d7f8e55fc6ebdee9af04b839f44d06044e58cea38c87c168784b3}
  - {version: "4.2.2", sha256: 935b2f492e4bc409017f1425a83366aa72a7039605ea187c9fac7bb1371cd73c}
