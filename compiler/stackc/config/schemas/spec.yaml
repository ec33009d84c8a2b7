variables:
  type: object
  propertyNames:
    pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
    errorHelp: name a variable with letters, digits and `_`, not starting with a digit
  additionalProperties: {use: common/line}
packages:
  type: array
  items:
    type: string
    pattern: '^[A-Za-z0-9_/@][A-Za-z0-9_.+:~=*/()@-]*$'
    errorHelp: write one package an item, such as `git` or `git=1:2.39*`
command:
  type: [string, array]
  items: {use: common/text, pattern: '^[^\x00\r]*$'}
program:
  type: string
  pattern: '^(/[A-Za-z0-9._+/-]*/|/)?[A-Za-z0-9_][A-Za-z0-9._+-]*$'
  errorHelp: write a program's name, such as `gmx_mpi`, or its absolute path
output_path:
  type: string
  pattern: '^[^\x00-\x1f\x7f]+$'
document:
  title: stackc stack spec
  required: [stackc, name, base]
  keys:
    stackc:
      const: 1
      description: 'The format''s version: `stackc: 1`.'
      errorHelp: 'this stackc reads format 1: write `stackc: 1`, or upgrade stackc'
    name: {use: common/name, description: 'Names the image, its files and its output folder.'}
    extends:
      description: Specs whose keys this one inherits.
      type: [string, array]
      items: {type: string}
    host:
      use: host/profile
      description: A path to a host profile, a profile, or a list of them.
      type: [string, object, array]
      minItems: 1
      maxItems: 200
      items: {use: host/profile, type: [string, object]}
    per_host:
      description: By a host's name, keys that are merged into the spec for that host.
      type: object
    base:
      description: 'The base image, such as `nvidia/cuda:12.4.1-devel-ubuntu22.04`; `auto`; or `{spec: FILE}`.'
      type: [string, object]
      keys:
        image: {type: string, description: 'The image''s name, or `auto`.'}
        spec: {type: string, description: 'In place of all else: a spec, whose image for the same host is the base.'}
        os: {type: string, description: 'Its distribution, such as `ubuntu22.04`, `debian12`, `rocky9` or `amzn2023`.'}
        arch: {type: string, description: '`x86_64` or `aarch64`. By default the host''s, or else x86_64.'}
        cuda: {use: common/version, description: Its CUDA version.}
        nvcc: {type: boolean, description: Whether it has the CUDA compiler and headers. By default it has if `cuda` is given.}
        runtime: {type: string, description: The base of the second stage. By default nvidia/cuda's runtime image or the same image.}
        provides:
          description: Components that it already holds, with their versions.
          type: object
          additionalProperties: {use: common/version}
    lockstep: {use: common/lockstep}
    fabric:
      description: '`host` adds the libraries for the host''s adapters, and what MPI and the GPUs need on them.'
      enum: [host, none]
    components:
      description: What to install, in any order.
      type: object
      additionalProperties: false
      errorHelp: 'write `NAME: VERSION` lines, such as `openmpi: auto`'
    gpu_archs:
      description: What to compile GPU code for, such as `[sm_90, gfx942]`. By default the host's GPUs.
      type: [array, string, number]
      items: {use: common/version}
    cpu_target: {type: string, description: 'What to compile CPU code for: `host`, or archspec''s name, such as `x86_64_v3`. By default it is portable.'}
    stages: {enum: [1, 2], description: '`2` gives a runtime image without the build tools.'}
    setup: {type: array, items: {use: steps/step}, description: Steps that come before everything else.}
    packages: {use: spec/packages, description: Packages of the distribution.}
    build_packages: {use: spec/packages, description: Packages that a second stage leaves out.}
    pip: {use: steps/requirements, description: Python requirements.}
    env: {use: spec/variables, description: 'The image''s variables, in order. `$NAME` is the image''s own variable and `$$` a dollar sign.'}
    build_env: {use: spec/variables, description: 'Variables for pip and steps, absent from the image.'}
    steps: {type: array, items: {use: steps/step}, description: 'Steps that follow `env`, in order.'}
    workdir: {use: common/image_path, description: The folder in which steps and the container start.}
    labels:
      description: The image's labels, as literal text.
      type: object
      propertyNames:
        pattern: '^[A-Za-z0-9][A-Za-z0-9._/-]*$'
        errorHelp: name a label with letters, digits, `.`, `_`, `/` and `-`
      additionalProperties: {use: common/line}
    user:
      use: common/user
      description: '`user` or `user:group`, for the container. A named user is created if it is missing. `{name: app, uid: 2000, group: 0}` gives it a number.'
      type: [string, integer, object]
      required: [name, uid]
      keys:
        name: {type: string, pattern: '^(?!root$)[a-z_][a-z0-9_.-]*$', errorHelp: 'write a user''s name, in lower case'}
        uid: {type: integer, minimum: 1, maximum: 60000}
        group: {type: [string, integer], pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$', minimum: 0}
    entrypoint: {use: spec/command, description: The program that the container runs.}
    cmd: {use: spec/command, description: Its default arguments.}
    tests:
      description: Scripts that run at the end of the build, and fail it.
      type: array
      items: {use: common/text, pattern: '^[^\x00\r]+$'}
    image: {type: string, description: 'The built image''s name. `{name}`, `{host}`, `{lock}` and `{content}` are filled in.'}
    sif: {use: spec/output_path, description: 'Where the SIF goes, with the same placeholders.'}
    sqsh: {use: spec/output_path, description: 'Where the enroot image goes, with the same placeholders.'}
    selfcheck: {type: boolean, description: '`false` leaves the self-check''s script out of the image. `stackc verify` brings its own.'}
    bootstrap:
      description: What the def file starts from. `base` builds it all; `registry` and `daemon` take the built Docker image from there.
      enum: [base, registry, daemon]
    waive:
      description: Codes of rules that do not apply, each with the reason.
      type: object
      additionalProperties: {use: common/line, minLength: 1, errorHelp: 'give the reason, in one line'}
    job: {use: job/work}
    module:
      description: What `stackc module` writes.
      keys:
        commands:
          use: spec/program
          description: The programs that get a wrapper, by name or by their path in the image.
          type: [array, string]
          items: {use: spec/program}
        name: {use: common/name, description: By default the spec's.}
        version: {use: common/name, description: 'By default that of the component with the spec''s name, or else the image''s tag.'}
        description: {use: common/line, description: 'A line for `module whatis` and `module help`.'}
