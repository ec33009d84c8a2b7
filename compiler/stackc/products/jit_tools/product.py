"""What a second stage keeps for the packages that compile at their first use."""

from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.products.jit_tools.needs import NVCC, compiles_at_run_time, needs_of
from stackc.sdk.build import Block, Build
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep
from stackc.sdk.package import Package
from stackc.sdk.signature import Weight, signature
from stackc_recipes._from_source import NOTHING
from stackc_recipes.jit_tools import jit_tools
from stackc_recipes.python import headers_of

_CODE = "jit-tools-missing"
_FIX = "keep the compilers in the final image, as `jit_tools: auto` does"
_SIGNATURES = (
    signature(
        _CODE, Weight.FATAL, "Failed to find C compiler", "",
        "Triton compiles a helper at its first use, and found no C compiler", _FIX,
    ),
    signature(
        _CODE, Weight.FATAL, "Could not find nvcc and default", "",
        "FlashInfer compiles its kernels at their first use, and found no nvcc", _FIX,
    ),
)  # fmt: skip


class JitTools(Package):
    title = "Run-time compilers"
    summary = (
        "What Triton, FlashInfer, DeepGEMM and DeepSpeed compile with when they run. Two stages "
        "imply it, and keep only what the stack's packages need."
    )
    order = 140
    depends = (Dep("python-environment", optional=True),)
    route = "system"
    has_row = False
    definable = True
    rules = (compiles_at_run_time,)
    signatures = _SIGNATURES
    # Also triton/runtime/build.py in Triton 3.6.0's wheel, and flashinfer/jit/cpp_ext.py in
    # FlashInfer 0.6.8's.
    sources = ("https://github.com/deepspeedai/DeepSpeed/blob/v0.19.5/op_builder/builder.py",)

    def resolve(self, request: Request, context: Context) -> Component:
        if request.version != "auto":
            message = f"`{self.name}` has no version: it is the base's compilers"
            raise refuse("invalid-value", message, request.location, help="write `auto` or `none`")
        options = {"toolkit": "cuda"} if context.base.nvcc else {}
        reason = "for the packages that compile at their first use"
        return context.component(request, None, reason, options=options)

    def block(self, build: Build) -> Block:
        """Which packages there are may show only in the lock, and so is not asked earlier."""
        stack, python = build.stack, build.stack.components.get("python")
        tools = {tool for need in needs_of(stack.inventory) for tool in need.tools}
        if not tools:
            return Block([], [])
        headers = NOTHING  # conda-forge's Python has its own.
        if python and python.route == "system":
            headers = headers_of(python.version, python.options.get("rpm"))
        loses_toolkit = stack.base.nvcc and not stack.final_base.nvcc
        cuda = stack.base.toolkit if loses_toolkit else None
        return jit_tools(headers=headers, cuda=cuda, nvcc=NVCC in tools)
