title: rdma-core
summary: The upstream verbs libraries and providers, from source.
order: 12
prefix: /usr/local/rdma-core
url: https://github.com/linux-rdma/rdma-core/releases/download/v{version}/rdma-core-{version}.tar.gz
fields: 2
option_groups: [archive]
options:
  cmake: {use: common/build_flags, description: More flags for `cmake`.}
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/rdma_core/package.py
  - https://github.com/conda-forge/rdma-core-feedstock
releases:
  - {version: "60.1", sha256: 3c83b75d952e96461338ed6320360580660ff897c62c773bc52c36c481ed8304}
  - {version: "59.1", sha256: 4491a89a721f016fac54bbfdead68cef60f1f18f5711a6844a9e2c804cd4cad6}
  - {version: "59.0", sha256: e2c169b13b318cdc3b5ff957cd8b6dcc8bdf96dd9c5d42324129c163bb057ce5}
  - {version: "58.1", sha256: b3be2cfa89fa0a0f0af8bf25efb9ba53fc0823f05a8d4262434a93823e6a8d91}
  - {version: "58.0", sha256: 88d67897b793f42d2004eec2629ab8464e425e058f22afabd29faac0a2f54ce4}
  - {version: "57.1", sha256: 34ae4e915c8869f42e12896fbf033f9e8d3e7eaa30436c0d011b34ca919f2fbd}
  - {version: "57.0", sha256: 5f94c463c931e4a9273f366ca7cb446b54d8bd4732288ade04679886be06862d}
  - {version: "56.1", sha256: 63ce7f2baa7242c2dbc76375dac957c420187dd27f8c5e148efc07971ee522a8}
  - {version: "56.0", sha256: f09c73f89e0bdcd6b794ebd888021755835eba0c1e1e6b8c66a68d2f8952c468, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
  - {version: "55.0", sha256: a02d128974055ffa92577e4d3889213ac180a79f05b077aeb884bafb6b46e957, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
  - {version: "54.0", sha256: 2c842d80964e6c24994cef33508f26bcb06042b70643115a9d28619dc2b96f42, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
  - {version: "53.0", sha256: 06436548dadb67e8becdb524451444bf4a50d123b1777f98293d79cfc79ec341, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
  - {version: "52.0", sha256: 05e111f560b7c5bef1a208880a3d94eb2e7f1ad484bf916a81780d2fde5d3dcc, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
  - {version: "50.0", sha256: ecb866caaec7ce13f40074c769860f9c36c3a37a70913c5218217e3293d7cb11, url: "https://github.com/linux-rdma/rdma-core/archive/v{version}.tar.gz"}
