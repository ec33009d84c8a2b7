title: MPICH
summary: MPICH, on libfabric or UCX.
order: 71
provides: [mpi, fabric-user]
exclusive: mpi
abi: mpich
uses: [compiler, gpu-toolkit, ucx, libfabric]
home: MPI_HOME
recognise: {archive: mpich, files: libmpi, packages: '(lib)?mpich(12|-dev|-devel)?'}
files:
  name: 'libmpi(?:ch)?\.so\.12[.\d]*'
  unless: 'MVAPICH|Intel\(R\) MPI'
  version: [{symbol: MPII_Version_string}, {in: 'include/mpi\.h', text: 'MPICH_VERSION "([\d.]+\d)'}]
selfcheck: {version: mpichversion, loads: [libmpi.so.12]}
prefix: /usr/local/mpich
url: https://www.mpich.org/static/downloads/{version}/mpich-{version}.tar.gz
upstream: {git: "https://github.com/pmodels/mpich.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, configure, source, args]
options:
  cuda: {type: boolean, default: false, description: '`true` builds with CUDA. Programs then need the driver''s library to link and to start.'}
  rocm: {type: boolean, description: '`false` builds without ROCm although the base has it.'}
  fortran: {type: boolean, description: Build the Fortran bindings too. By default if another component has Fortran.}
# By CUDA, for a host whose GPUs are not known. With CUDA 13, MPICH 4 asks for GPUs that nvcc refuses, and 5.0 leaves sm_90 out.
default_archs: {"13:": [sm_80, sm_90, sm_100, sm_120]}
sources:
  - https://github.com/pmodels/mpich/tree/v5.0.1/src/mpi/datatype/typerep/yaksa/src/backend
  - https://github.com/conda-forge/mpich-feedstock
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/mpich/package.py
