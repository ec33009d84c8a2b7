title: HDF5
summary: HDF5, which is parallel beside an MPI and has the C++ bindings without one.
order: 92
uses: [compiler, mpi]
fortran: true
recognise: {archive: hdf5}
files:
  name: 'libhdf5(?:_serial|_openmpi|_mpich)?\.so[.\d]*'
  version: [{text: 'HDF5 library version: (\d+\.\d+\.\d+)'}]
selfcheck: {version: h5dump --version}
prefix: /usr/local/hdf5
url: https://support.hdfgroup.org/releases/hdf5/v{series_}/v{version_}/downloads/hdf5-{version}.tar.gz
upstream: {git: "https://github.com/HDFGroup/hdf5.git", tags: 'hdf5_(1\.\d+\.\d+)'}
# Releases before 1.14.
old_url: https://support.hdfgroup.org/archive/support/ftp/HDF5/releases/hdf5-{series}/hdf5-{version}/src/hdf5-{version}.tar.gz
# Releases from 2.0 on, which CMake 3.26 or later builds.
new_url: https://github.com/HDFGroup/hdf5/releases/download/{version}/hdf5-{version}.tar.gz
option_groups: [archive, configure, source, args]
options:
  mpi: {type: boolean, description: '`false` builds without MPI although the stack has one.'}
  fortran: {type: boolean, description: '`false` leaves the Fortran bindings out.'}
requires:
  - {when: "2:", of: cmake, span: "3.26:", code: library-version, routes: [source]}
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/hdf5/package.py
  - https://github.com/easybuilders/easybuild-easyconfigs/tree/9ba1c109b9/easybuild/easyconfigs/h/HDF5
