"""An MPI stack from real sources, and a program for it."""

from tests.support.sources import debian_source, serve

ALL_REDUCE = r"""
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank, size, one, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    one = rank + 20;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d: sum %d\n", rank, size, sum);
    return MPI_Finalize();
}
"""
BUILD_PROGRAM = [
    {"copy": {"from": "sum.c", "to": "/opt/src/"}, "stage": "build"},
    {"run": "mpicc -o /usr/local/bin/sum /opt/src/sum.c", "keep": "/usr/local/bin/sum"},
]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2"]
# The tests are about the recipes, and optimising takes most of the compiler's time.
UNOPTIMISED = ["CFLAGS=-O0"]


def assert_two_ranks(done):
    assert "rank 0 of 2: sum 41" in done.stdout
    assert "rank 1 of 2: sum 41" in done.stdout


def real_stack(web, context):
    """The components. The program's source goes into the build context."""
    (context / "sum.c").write_text(ALL_REDUCE)
    sources = {
        "rdma_core": ("56.1", "rdma-core", "trixie", {"cmake": ["-DCMAKE_BUILD_TYPE=None"]}),
        "ucx": ("1.13.1", "ucx", "bookworm", {"configure": ["--enable-compiler-opt=1"]}),
        "pmix": ("4.2.2", "pmix", "bookworm", {"configure": UNOPTIMISED}),
        "openmpi": ("4.1.4", "openmpi", "bookworm", {"configure": UNOPTIMISED}),
    }
    return {
        name: {"version": version, **serve(web, debian_source(package, suite)), **options}
        for name, (version, package, suite, options) in sources.items()
    }
