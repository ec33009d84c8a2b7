title: UCX
summary: The communication library under MPI on InfiniBand and RoCE.
order: 50
prefix: /usr/local/ucx
url: https://github.com/openucx/ucx/releases/download/v{version}/ucx-{version}.tar.gz
option_groups: [archive, configure]
options:
  cuda: {type: boolean, description: '`false` builds without CUDA although the base has it.'}
requires:
  - {when: "1.12:", of: mlnx_ofed, span: "5:", code: ucx-verbs}
  - {when: "1.12:", of: rdma_core, span: "28:", code: ucx-verbs}
  - {when: ":1.18", of: gcc, span: ":14", code: compiler, routes: [source]}
sources:
  - https://github.com/openucx/ucx/blob/9466d104a3/README.md
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/ucx/package.py
releases:
  - {version: "1.20.1", sha256: 545c419a7b5e04643cb8bff5a19b3b5071a8f8f0605f1e8efb36f8f3d7bfb9d3}
  - {version: "1.20.0", sha256: 7c8a6093cada179aa1d851b83625e3b25ed5658966e309de5118c27a038c7ef9}
  - {version: "1.19.1", sha256: dea5d821fce05b6ffe175a74e6e148386dd85791409fc71242f3d1369100fd8a}
  - {version: "1.19.0", sha256: 9af07d55281059542f20c5b411db668643543174e51ac71f53f7ac839164f285}
  - {version: "1.18.1", sha256: 8018dd75f11b5e8d6e57dcdb5b798d2c1f000982c353efde1f3170025c6c3b4c}
  - {version: "1.18.0", sha256: fa75070f5fa7442731b4ef5fc9549391e147ed3d859afeb1dad2d4513b39dc33}
  - {version: "1.17.0", sha256: 34658e282f99f89ce7a991c542e9727552734ac6ad408c52f22b4c2653b04276}
  - {version: "1.16.0", sha256: f73770d3b583c91aba5fb07557e655ead0786e057018bfe42f0ebe8716e9d28c}
  - {version: "1.15.0", sha256: 4b202087076bc1c98f9249144f0c277a8ea88ad4ca6f404f94baa9cb3aebda6d}
  - {version: "1.14.1", sha256: baa0634cafb269a3112f626eb226bcd2ca8c9fcf0fec3b8e2a3553baad5f77aa}
  - {version: "1.13.1", sha256: efc37829b68e131d2acc82a3fd4334bfd611156a756837ffeb650ab9a9dd3828}
  - {version: "1.12.1", sha256: 40b447c8e7da94a253f2828001b2d76021eb4ad39647107d433d62d61e18ae8e}
  - {version: "1.11.2", sha256: deebf86a5344fc2bd9e55449f88c650c4514928592807c9bc6fe4190e516c6df}
  - {version: "1.10.1", sha256: ae9a108af6842ca135e7ec9b6131469adf9f1e50f899349fafcc69a215368bc9}
