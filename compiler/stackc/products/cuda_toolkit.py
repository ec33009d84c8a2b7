"""CUDA toolkit."""

from dataclasses import replace

from stackc import versions
from stackc.model.base import Base
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.nccl.product import from_cuda_repository
from stackc.sdk.build import Block, Build
from stackc.sdk.choice import Choice
from stackc.sdk.context import Context, refuse
from stackc.sdk.package import Package
from stackc_recipes.cuda_toolkit import cuda_toolkit


class CudaToolkit(Package):
    title = "CUDA toolkit"
    summary = (
        "CUDA from NVIDIA's repository, for a base without its compiler. `auto` is the release of "
        "the base's libraries or of its torch. A second stage gets only the libraries."
    )
    order = 0
    joins_base = True
    has_row = False
    route = "repository"
    repository = "https://developer.download.nvidia.com/compute/cuda/repos/{os}/{arch}"
    fields = 2
    option_groups = ("repository",)
    sources = ("https://gitlab.com/nvidia/container-images/cuda/-/tree/master/dist",)

    def amend_base(self, base: Base, request: Request) -> Base:
        """Let every other component, and every rule, take the toolkit for the base's."""
        asked = request.version
        own = base.cuda or cuda_of_variant(base.builds.get("torch"))
        stated = own if asked == "auto" else asked if asked[:1].isdigit() else None
        if base.nvcc or not stated:
            return base
        cuda = versions.series(stated)
        if base.cuda:
            if cuda != versions.series(base.cuda):
                return base
            base = replace(base, runtime=base.runtime or base, has_toolkits_runtime=True)
            return replace(base, nvcc=True, added_toolkit=True)
        runtime = replace(base.runtime or base, cuda=cuda, nvcc=False, runtime=None)
        return replace(base, cuda=cuda, nvcc=True, runtime=runtime, added_toolkit=True)

    def resolve(self, request: Request, context: Context) -> Component:
        base, asked, at = context.base, request.version, request.location
        if base.added_toolkit and not context.parent:
            series = versions.series(str(base.cuda))
            if not context.catalog.release("cuda", series) or asked.isdigit():
                fix = "write a release that `stackc versions cuda` lists, such as 12.8"
                message = f"the catalog does not know CUDA {series if asked == 'auto' else asked}"
                raise refuse("unknown-version", message, at, help=fix)
            choice = Choice(series, "that of the base" if asked == "auto" else "as the spec asks")
            return from_cuda_repository(request, choice, context, "base-os")
        if base.nvcc and (asked in ("auto", "base") or versions.same(asked, base.cuda or "")):
            return context.component(request, base.cuda, "the base has it", route="base")
        if base.cuda or context.parent:
            has = f"has CUDA {base.cuda}" if base.cuda else "is another spec's image"
            message = f"`{request.name}: {asked}` cannot be added to a base that {has}"
            fix = "add it to the spec at the bottom" if context.parent else "write `auto`"
            raise refuse("cuda-toolkit-missing", message, at, base.location, help=fix)
        fix = (
            "write one such as 12.8, or `base: auto` for an image with the CUDA that fits the host"
        )
        raise refuse("invalid-value", f"`{request.name}` needs a version", at, help=fix)

    def block(self, build: Build) -> Block:
        has_runtime = build.stack.base.has_toolkits_runtime
        return cuda_toolkit(**build.repository_arguments(), has_runtime=has_runtime)
