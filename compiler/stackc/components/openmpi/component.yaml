title: Open MPI
summary: Open MPI 4 or 5, wired to UCX, PMIx, libfabric and CUDA.
order: 70
provides: [mpi, fabric-user]
exclusive: mpi
uses: [compiler, gpu-toolkit, ucx, pmix, libfabric, verbs, knem, xpmem, slurm_pmi2]
home: MPI_HOME
recognise:
  archive: openmpi|ompi
  files: libmpi
  packages: (lib)?openmpi\d*(-bin|-dev|-devel)?(t64)?|mpi-default-(bin|dev)
files:
  name: 'libmpi\.so\.(?:20|40|80)[.\d]*'
  version: [{symbol: ompi_version_string}]
  plugins: {ucx: 'mca_pml_ucx\.so', libfabric: 'mca_mtl_ofi\.so'}
selfcheck: {version: mpirun --version, loads: [libmpi.so.40]}
prefix: /usr/local/openmpi
url: https://www.open-mpi.org/software/ompi/v{series}/downloads/openmpi-{version}.tar.bz2
upstream: {git: "https://github.com/open-mpi/ompi.git", tags: 'v(\d+\.\d+\.\d+)'}
option_groups: [archive, configure, source, args]
options:
  cuda: {type: boolean, description: '`false` builds without CUDA although the base has it.'}
  rocm: {type: boolean, description: '`false` builds without ROCm although the base has it.'}
  fortran: {type: boolean, description: Build the Fortran bindings too. By default if another component has Fortran.}
requires:
  - {when: ":4.1.6", of: libfabric, span: ":1", code: mpi-libfabric, routes: [source]}
  - {when: "4:4.1.5", of: pmix, span: "3.2:4.2.2", code: mpi-pmix, routes: [source]}
  - {when: "4.1.6:4", of: pmix, span: "3.2:", code: mpi-pmix, routes: [source]}
  - {when: "5.0", of: pmix, span: "4.2:5", code: mpi-pmix, routes: [source]}
  - {when: "5.0", of: pmix, span: "4.2.4:", code: mpi-pmix, routes: [source], doubt: "Spack allows no older one"}
  - {when: "4.1.1:", of: ucx, span: "1.9:", code: mpi-ucx, routes: [source]}
# The major release of the PMIx that each has inside.
embedded_pmix: {"4.0:4.1": "3", "5.0.0": "4", "5.0.3:5.0": "5"}
sources:
  - https://github.com/open-mpi/ompi/blob/v4.1.8/README
  - https://github.com/open-mpi/ompi/blob/v5.0.10/VERSION
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/prrte/package.py
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/openmpi/package.py
  - https://github.com/conda-forge/openmpi-feedstock
