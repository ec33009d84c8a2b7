title: MVAPICH2
summary: MVAPICH2, on the stack's verbs, or on shared memory and TCP without them.
order: 72
provides: [mpi, fabric-user]
exclusive: mpi
abi: mpich
uses: [compiler, gpu-toolkit, verbs]
home: MPI_HOME
recognise: {archive: mvapich2}
files:
  name: 'libmpi\.so\.12[.\d]*'
  if: 'MVAPICH2'
  version: [{in: 'include/mpi\.h', text: 'MVAPICH2_VERSION "([\d.]+\d)'}]
selfcheck: {version: mpichversion, loads: [libmpi.so.12]}
toolkits: [cuda]
prefix: /usr/local/mvapich2
url: https://mvapich.cse.ohio-state.edu/download/mvapich/mv2/mvapich2-{version}.tar.gz
option_groups: [archive, configure, source, args]
options:
  cuda: {type: boolean, default: false, description: '`true` builds with CUDA. Programs then need the driver''s library to start.'}
  fortran: {type: boolean, description: Build the Fortran bindings too. By default if another component has Fortran.}
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/mvapich2/package.py
