"""Components built from their real sources, through the generated recipes."""

import shutil

import pytest

from tests.builds.mpi import (
    ALL_REDUCE,
    BUILD_PROGRAM,
    MPIRUN,
    UNOPTIMISED,
    assert_two_ranks,
    real_stack,
)
from tests.support.engines import TOOLCHAIN, need, run
from tests.support.sources import debian_source, serve
from tests.support.specs import recipe, write_spec

pytestmark = pytest.mark.engine


@pytest.mark.slow
def test_rdma_core_takes_the_place_of_the_bases_verbs(engines, tmp_path):
    # Debian ships the bytes of upstream's release asset, so the catalog's checksum applies.
    shutil.copy(debian_source("rdma-core", "trixie"), tmp_path / "rdma-core-56.1.tar.gz")
    rdma_core = {"version": "56.1", "file": "rdma-core-56.1.tar.gz"}
    rdma_core["cmake"] = ["-DCMAKE_BUILD_TYPE=None"]
    # perftest depends on the base's verbs, and must go on working.
    base = {"image": engines.base(*TOOLCHAIN), "runtime": engines.base("perftest")}
    spec = write_spec(tmp_path, base=base, stages=2, components={"rdma_core": rdma_core})
    dockerfile = recipe(spec)
    assert "stackc_verify /stackc-input/rdma-core-56.1.tar.gz 63ce7f2b" in dockerfile
    image = engines.docker(dockerfile, tmp_path).image

    links = engines.docker_run(image, "sh", "-c", "ldd /usr/bin/ib_write_bw").stdout
    assert "/usr/local/rdma-core/lib/libibverbs.so.1" in links
    assert "not found" not in links
    look = "find / -xdev -name 'libmlx5-rdmav*' -o -name 'stackc-[bi]*' -o -name 'cc1'"
    assert engines.docker_run(image, "sh", "-c", look).stdout.split() == [
        "/usr/local/rdma-core/lib/libibverbs/libmlx5-rdmav34.so"
    ]
    engines.docker_run(image, "apt-get", "check")


@pytest.mark.slow
@pytest.mark.parametrize("format", ["docker", "singularity"])
def test_two_ranks_run_on_rdma_core_ucx_pmix_and_open_mpi(engines, web, tmp_path, format):
    components = real_stack(web, tmp_path)
    spec = write_spec(
        tmp_path,
        base=engines.base(),
        stages=2,
        components=components,
        steps=BUILD_PROGRAM,
        image=f"{engines.registry}/mpi:1",
        tests=["ompi_info | grep 'pml. ucx'", "ucx_info -b | grep 'HAVE_IB  *1'"],
    )
    # Without a fabric, UCX is only chosen when it is told that any transport will do.
    over_ucx = ["--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any"]
    command = [*MPIRUN, *over_ucx, "--mca", "pml_ucx_devices", "any", "sum"]
    if format == "singularity":
        sif = engines.apptainer(recipe(spec, format), tmp_path).image
        assert_two_ranks(engines.apptainer_run(sif, *command))
        return
    image = engines.docker(recipe(spec), tmp_path).image
    run("podman", "tag", image, f"{engines.registry}/mpi:1")
    assert_two_ranks(engines.docker_run(image, *command, options=["--network=host"]))

    need("enroot")
    engines.images.append(f"{engines.registry}/mpi:1")
    engines.push(f"{engines.registry}/mpi:1")
    (tmp_path / "import.sh").write_text(recipe(spec, "enroot"))
    run("sh", "import.sh", "--registry", cwd=tmp_path, env=engines.enroot_environment())
    assert_two_ranks(engines.enroot_run(tmp_path / "test.sqsh", *command))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "version", "suite", "launcher"),
    [
        ("openmpi", "5.0.7", "trixie", MPIRUN),
        ("mpich", "4.0.2", "bookworm", ["mpiexec", "-n", "2"]),
    ],
)
def test_two_ranks_run_on_libfabric(engines, web, tmp_path, name, version, suite, launcher):
    (tmp_path / "sum.c").write_text(ALL_REDUCE)
    libfabric = serve(web, debian_source("libfabric", "trixie"))
    few_providers = ["--enable-only", "--enable-tcp", "--enable-rxm", "--enable-sockets"]
    mpi = serve(web, debian_source(name, suite))
    components = {
        "libfabric": {"version": "2.1.0", **libfabric, "configure": UNOPTIMISED + few_providers},
        name: {"version": version, **mpi, "configure": UNOPTIMISED},
    }
    spec = write_spec(
        tmp_path, base=engines.base(), stages=2, components=components, steps=BUILD_PROGRAM
    )
    image = engines.docker(recipe(spec), tmp_path).image
    assert_two_ranks(engines.docker_run(image, *launcher, "sum", options=["--network=host"]))
    users = "find $MPI_HOME/lib -name '*.so*' -type f -exec ldd {} +"
    links = engines.docker_run(image, "sh", "-c", users).stdout
    assert "/usr/local/libfabric/lib/libfabric.so.1" in links
