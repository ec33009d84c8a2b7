title: libfabric
summary: The fabric library, from source or from the EFA installer.
order: 40
provides: [transport, fabric-user]
uses: [gpu-toolkit, gdrcopy, libcxi]
recognise: {archive: libfabric, files: libfabric, packages: 'libfabric(1|-dev|-devel|-bin)?'}
files:
  name: 'libfabric\.so\.1[.\d]*'
  version: [{in: 'pkgconfig/libfabric\.pc', text: 'Version: *([\d.]+\d)'}, {text: '\0([12]\.\d+\.\d+)(?:[a-z][\w.]*)?\0'}]
  plugins: {libcxi: 'libcxi-fi\.so'}
selfcheck:
  version: 'fi_info --version | grep ^libfabric:'
  loads: [libfabric.so.1]
prefix: /usr/local/libfabric
url: https://github.com/ofiwg/libfabric/releases/download/v{version}/libfabric-{version}.tar.bz2
upstream: {git: "https://github.com/ofiwg/libfabric.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, configure, source]
options:
  cuda: {type: boolean, description: '`false` builds without CUDA although the base has it.'}
  rocm: {type: boolean, description: '`false` builds without ROCm although the base has it.'}
  providers:
    description: Providers without which the build fails. By default `efa` on an EFA host, `verbs` beside a verbs component, and `cxi` beside `libcxi`.
    type: array
    items: {type: string, pattern: '^[a-z0-9_]+$', errorHelp: 'write a provider''s name, such as `verbs`'}
requires:
  - {when: "2.5.0", of: libcxi, span: "14:", code: libfabric-cxi, routes: [source]}
opens:
  - {library: libcudart.so, of: cuda, routes: [source, bundled]}
  - {library: libgdrapi.so, of: gdrcopy}
known_issues:
  - when: "2.4.0amzn1.0"
    models: [GB200]
    fabric: efa
    effect: cannot register the memory of this GPU for programs that pass it no dma-buf, such as NIXL
    fix: use libfabric 2.5.1 or later, which EFA installer 1.50.0 has
    source: https://github.com/ai-dynamo/dynamo/pull/9727
  - when: "2.3.1amzn2.0"
    fabric: efa
    rare: true
    effect: cuts the data of a completion to two bytes
    fix: use EFA installer 1.45.1 or later
    source: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-changelog.html
sources:
  - https://github.com/ofiwg/libfabric/blob/v2.1.0/src/hmem_cuda.c
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/libfabric/package.py
  - https://github.com/conda-forge/libfabric-feedstock
