# What a component of one's own has beside the options of an archive and of a build from source.
flags:
  type: array
  items: {use: common/flag}
roles:
  type: [array, string]
  items: {type: string}
modules:
  type: array
  items: {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*$', errorHelp: 'write a module''s name, such as `apex`'}
inside:
  type: string
  pattern: '^(?!(.*/)?\.\.(/|$))[A-Za-z0-9._+][A-Za-z0-9._+/-]*$'
  errorHelp: write a path inside the sources, of letters, digits and `._+-`
name:
  pattern: '^[a-z][a-z0-9]*([_-][a-z0-9]+)*$'
  errorHelp: name a component with lower-case letters, digits, `_` and `-`
options:
  build: {enum: [cmake, autotools, meson, make, pip], description: How it is built.}
  version:
    description: Any word, such as `2025.1` or `stable_29Aug2024`. It fills in `{version}` in `url`, `file` and `ref`.
    type: [string, number]
    pattern: '^[A-Za-z0-9][A-Za-z0-9._+~-]{0,63}$'
    errorHelp: write a version of letters, digits and `._+~-`
  url: {use: catalog_rows/url, description: The URL of its archive.}
  file:
    description: An archive or a folder in the spec's folder, which is `.`.
    type: [string, number]
    pattern: '^([^\x00-\x1f\x7f"''`$\\*?\[{}]|\{version\})+$'
    errorHelp: name one file or folder in the spec's folder, without wildcards, quotes, braces, `$` or `\`
  ref:
    use: common/ref
    description: The tag, branch or commit of `git`.
    pattern: '^(?![._/+-])([A-Za-z0-9._/+-]|\{version\})+$'
  directory: {use: own/inside, description: 'Where in the sources the build starts, such as `cmake`.'}
  provides: {use: own/roles, description: 'Roles that it has for others, such as `mpi`.'}
  cmake: {use: own/flags, description: Flags for `cmake`.}
  configure: {use: own/flags, description: Flags for `configure`.}
  meson: {use: own/flags, description: Flags for `meson setup`.}
  make: {use: own/flags, description: 'Variables and targets for `make`, under `build: make`.'}
  programs:
    description: 'Files of its build or its sources to put on `PATH` too. Under `build: make`, they take the place of `make install`.'
    type: array
    items: {use: own/inside}
  config_settings: {use: steps/config_settings, description: 'Under `build: pip`, settings for the build backend.'}
  pip: {use: steps/requirements, description: 'Under `build: pip`, all that it needs of pip, to build and to run. A lock can then pin that.'}
  no_deps: {type: boolean, description: 'Under `build: pip`, leave out the dependencies that it declares, such as a pin of torch. `pip` then names those to install.'}
  gpu_archs:
    description: What to compile its GPU code for, in the place of the stack's `gpu_archs`.
    type: [array, string, number]
    items: {use: common/version}
  imports: {use: own/modules, description: 'Under `build: pip`, modules that must import, or the build fails.'}
  build_env:
    use: spec/variables
    description: Variables for its build.
  packages: {use: spec/packages, description: Packages of the distribution that it needs when it runs.}
  fortran: {type: boolean, description: '`true` gives it a Fortran compiler, and the MPI its Fortran bindings.'}
  cuda: {type: boolean, description: '`false` says that it has no GPU code, although the base has a toolkit.'}
