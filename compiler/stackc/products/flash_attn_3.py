"""FlashAttention 3."""

from collections.abc import Iterator, Mapping

from stackc import versions
from stackc.diagnostics import Diagnostic, warning
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.products.gpus.cuda.models import capability_of
from stackc.products.torch.extension import Extension
from stackc.sdk.build import Build
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Recognise, limit
from stackc.sdk.roles import GPU_TOOLKIT

_COMMIT = "https://github.com/Dao-AILab/flash-attention/blob/0251105a"
_OWN_NVCC = ("12.3:12.7", "12.9")  # Beside these toolkits, its setup.py fetches another.


class FlashAttn3(Extension):
    name = "flash_attn_3"
    title = "FlashAttention 3"
    summary = (
        "FlashAttention for Hopper, compiled against the stack's torch. It has no releases, so "
        "`auto` is a commit."
    )
    order = 121
    depends = (
        Dep(GPU_TOOLKIT, "build"),
        Dep("torch", implied=True),
        limit("cuda", "12.3:", code="extension-version", routes=("source",)),
        limit("python", "3.10:", code="extension-version", routes=("source",)),
    )
    toolkits = ("cuda",)
    gpu_code = True
    recognise = Recognise(archive="flash-attention", folder="hopper", pip="flash-attn-3")
    project = "flash-attn-3"
    git = "https://github.com/Dao-AILab/flash-attention.git"
    tag = "{version}"  # None exists, so a release must have a `ref` in its row.
    checkout_needs = ("einops",)
    imports = ("flash_attn_interface",)
    env = {"FLASH_ATTENTION_FORCE_BUILD": "TRUE"}
    otherwise = "may be downloaded from GitHub, in a build for another CUDA"
    gigabytes = 9
    gpus = {"8:9": "12.3"}
    sources = (f"{_COMMIT}/hopper/setup.py", f"{_COMMIT}/README.md")

    def resolve(self, request: Request, context: Context) -> Component:
        own = super().resolve(request, context)
        if own.installs and own.options.get("ref") == own.version and not request.options["git"]:
            message = f"{self.title} has no tags, and the catalog no commit for {own.version}"
            fix = "write `auto`, or give `git` and `ref`"
            raise refuse("unknown-version", message, request.location, help=fix)
        return own

    def build_variables(self, build: Build) -> Mapping[str, str]:
        """It takes no list of architectures, and has a switch for Ampere's kernels."""
        archs = [capability_of(arch) for arch in build.gpu_archs if arch.startswith("sm_")]
        if archs and not any(versions.within(each, "8") for each in archs):
            return {**self.env, "FLASH_ATTENTION_DISABLE_SM80": "TRUE"}
        return self.env

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        yield from super().check(own, context)
        cuda, at = context.base.cuda, (own.location, context.base.location)
        is_built = own.installs and not own.is_inherited
        if is_built and cuda and any(versions.within(cuda, span) for span in _OWN_NVCC):
            message = (
                f"beside CUDA {versions.series(cuda)}, the build of {self.title} downloads another "
                "nvcc from NVIDIA, without a checksum or a mirror"
            )
            yield warning("checksum-missing", message, *at, help="use a base with CUDA 12.8 or 13")
