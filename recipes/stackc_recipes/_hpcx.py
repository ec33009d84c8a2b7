"""Taking the place of HPC-X's parts in an NGC image.

The rest of /opt/hpcx stays: NGC's torch loads UCX and UCC from there.
Source: awslabs/awsome-distributed-ai at 95b939c, 0.nvcr-pytorch-aws.dockerfile.
"""

# It has the same file name as aws-ofi-nccl's plugin, and NCCL loads only one.
REMOVE_NCCL_PLUGIN = "rm -rf /opt/hpcx/nccl_rdma_sharp_plugin"


def replace_openmpi(prefix: str) -> str:
    """Links keep the base's programs working, since they name HPC-X's paths."""
    return (
        "for old in /opt/hpcx/ompi /usr/local/mpi; do \\\n"
        f"    if [ -e $old ] || [ -L $old ]; then rm -rf $old && ln -s {prefix} $old || exit 1; fi;"
        " done"
    )
