import hpccm.building_blocks as upstream

from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.plan.blocks import block_args, sources_of, upstream_keywords
from stackc_recipes._parts import Block
from stackc_recipes._upstream import UpstreamBlock


def block(component: Component, stack: Stack) -> Block:
    args = block_args(component, tarball=True, mpi=False, redist=["compilers/lib/*"])
    # The SDK's own NCCL, NVSHMEM and CUDA would come before those that the rules have judged.
    hidden = ["comm_libs/nccl", "comm_libs/nvshmem"]
    hidden += ["/cuda/", "math_libs"] if stack.base.nvcc else []
    own = upstream.nvhpc(eula=component.options["eula"], **upstream_keywords(component, args))
    return UpstreamBlock(own, sources=[sources_of(component)], without=hidden)
