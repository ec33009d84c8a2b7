"""DeepSpeed."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackc import versions
from stackc.diagnostics import Diagnostic, RefusedError, error, note, warning
from stackc.model.component import Component
from stackc.model.inventory import Installed, Inventory
from stackc.model.python import Open, PipCall
from stackc.model.spec import Request, Spec
from stackc.model.stack import Stack
from stackc.model.steps import Requirement
from stackc.products.deepspeed.job import DeepSpeedLauncher, check_batch_size
from stackc.products.deepspeed.ops import OPS, SPARSE_TRITON, OpsBuild, choose_ops
from stackc.products.jit_tools.needs import NVCC, lacking
from stackc.products.nccl.copies import cuda_torch
from stackc.products.torch.extension import from_pip, version_of_wheel
from stackc.products.torch.wheels import accelerator, against_torch
from stackc.resolve.pip_requirements import admits, requirements_of
from stackc.sdk.build import Block, Build
from stackc.sdk.choice import Choice, choose
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Option, Recognise, limit
from stackc.sdk.job import Job
from stackc.sdk.package import Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import has_own_python
from stackc.sdk.product import SelfCheck
from stackc.sdk.rule import Case, Checked, Outcome, rule
from stackc.sdk.scan import Found, Scan, read_python_package
from stackc.sdk.signature import Weight, signature
from stackc.sdk.sources import refuse_options
from stackc_recipes.deepspeed import BUILD_REQUIREMENTS, deepspeed

_PYDANTIC_2_FROM = "0.11.2"
_CODE = "deepspeed-torch"
_IMPORT_RUNS_NVCC = "0.14.1:0.19.4"
# op_builder chooses one of these by the builder's CPU. Each has the feature that it takes.
_VECTORS = {
    "x86_64": {"-D__AVX512__": "avx512bw", "-D__AVX256__": "avx2", "-D__SCALAR__": ""},
    "aarch64": {"-D__SVE__": "sve", "-D__NEON__": ""},
}


_SIGNATURES = (
    signature(
        "batch-size", Weight.FATAL, "train_batch_size is not equal",
        r"world_size ?(\d+ != \d+ \* \d+ \* \d+)",
        "DeepSpeed's train_batch_size is not micro batch x accumulation steps x ranks: {0}",
        "give only `train_micro_batch_size_per_gpu`, which fits any number of ranks",
    ),
    signature(
        "batch-size", Weight.FATAL, "Check batch related param|has to be greater than 0",
        r"AssertionError: Check batch related"
        r"|(?:Train batch size|Micro batch size per gpu|Gradient accumulation steps): -?\d+ has to",
        "DeepSpeed's train_batch_size does not fit the number of ranks",
        "give only `train_micro_batch_size_per_gpu`, which fits any number of ranks",
    ),
    signature(
        "torch-toolkit", Weight.FATAL, "torch was compiled with",
        r"Installed CUDA version ([\d.]+) .* compiled with ([\d.]+), unable to compile",
        "DeepSpeed cannot build its ops: the toolkit is CUDA {0}, and torch is for {1}",
        "take the torch variant that fits the base",
    ),
)  # fmt: skip


@rule("deepspeed")
def nvcc_at_import(case: Case) -> Iterator[Outcome]:
    item, torch = case.image.find("deepspeed"), case.image.find("torch")
    base = case.image.runtime_base or case.image.base
    if not item or not item.version or item.route == "base" or not torch:
        return
    yield Checked("deepspeed")
    is_for_cuda = item.details.get("accelerator") == "cuda" or cuda_torch(case)
    lacks_nvcc = NVCC in lacking(case)
    if is_for_cuda and lacks_nvcc and versions.within(item.version, _IMPORT_RUNS_NVCC):
        message = f"beside a GPU, importing {case.named(item)} runs nvcc, which the image lacks"
        newer = case.fix("write `deepspeed: auto`", "use a newer release")
        fix = f"{newer}, or keep the toolkit in the final image"
        yield warning("deepspeed-needs-nvcc", message, item.location, base.location, help=fix)


class Deepspeed(Package):
    title = "DeepSpeed"
    summary = "DeepSpeed, with its ops compiled during the build, which needs no GPU."
    order = 120
    provides = ("python-package",)
    depends = (
        Dep("torch"),
        limit("torch", ":1", when=":0.8.1", code=_CODE, effect="it imports torch._six"),
        limit("torch", ":2.3", when="0.7.0:0.14.0", code=_CODE,
              effect="it imports a logger that torch has renamed"),
        limit("torch", "2:", when="0.19.1:", code=_CODE),
    )  # fmt: skip
    rules = (nvcc_at_import,)
    recognise = Recognise(archive="deepspeed", pip="deepspeed")
    selfcheck = SelfCheck(version=version_of_wheel("deepspeed"))
    route = "system"
    git = "https://github.com/deepspeedai/DeepSpeed.git"
    options = {
        "ops": Option(
            "The ops to compile, by the names that `ds_report` prints, or `all`. Others are"
            " compiled at first use.",
            type=("array", "string"),
            pattern="^all$",
            error_help="write `all`, or a list such as [fused_adam, cpu_adam]",
            items=Option(type="string"),
        ),
        "ref": Option(
            "A tag, branch or commit to build in place of a release.",
            type=("string", "number"),
            pattern="^[A-Za-z0-9][A-Za-z0-9._/-]*$",
            error_help="write a tag, a branch or a commit",
        ),
        "git": Option("Another repository for `ref`.", use="common/url"),
        "patches": Option("Files in the spec's folder, to apply to `ref`.", use="common/patches"),
    }
    launchers = (DeepSpeedLauncher(),)
    signatures = _SIGNATURES
    sources = (
        "https://github.com/deepspeedai/DeepSpeed/tree/v0.19.5/op_builder",
        "https://github.com/deepspeedai/DeepSpeed/blob/v0.19.5/setup.py",
        "https://github.com/deepspeedai/DeepSpeed/pull/5346",
        "https://github.com/deepspeedai/DeepSpeed/blob/v0.7.7/op_builder/sparse_attn.py",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        given = request.options
        torch = context.resolved.get("torch")
        if not torch and context.requests["torch"].version != "none":
            raise RefusedError([])  # torch was refused, and has said why.
        if not torch:
            message, fix = "DeepSpeed needs torch", "remove `torch: none`"
            raise refuse("component-missing", message, request.location, help=fix)
        is_ngcs = torch.route == "base" and context.base.kind == "ngc"
        variant = torch.options.get("variant") or ("cuda" if is_ngcs else accelerator(context))
        kind = "cuda" if variant.startswith("cu") else variant.rstrip("0123456789.")
        options: dict[str, Any] = {"accelerator": kind}
        if given["ref"]:
            options |= {"git": given["git"].text or self.git, "ref": given["ref"].text}
            options |= {"patches": given["patches"].texts} if given["patches"] else {}
            version, reason = _version_in_git(request, context), f"from git, at {given['ref'].text}"
        else:
            refuse_options(request, ("git", "patches"), "there is no `ref`")
            choice = _choose(request, torch, context)
            version, reason = choice.version, choice.reason
        build = OpsBuild(version, kind, context)
        ops = _ops(request, build)
        options |= {"ops": tuple(ops), "switches": tuple(ops.values())}
        options["requirements"] = _requirements(build, torch, ops)
        reason += f", with {', '.join(ops)}" if 0 < len(ops) < 5 else ""
        return context.component(request, version, reason, options=options)

    def imply(self, context: Context) -> None:
        for request in context.wanted("deepspeed"):
            if request.version != "base":
                context.imply("torch", "auto", request.location)

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        if not own.installs or not own.version:
            return
        for wanted in requirements_of(context.spec.contents):
            if wanted.project == "deepspeed" and not admits(wanted, own.version, context):
                message = f"`{wanted.text}` would replace DeepSpeed {own.version} and its ops"
                fix = "remove it, or change the component"
                yield error("deepspeed-op", message, wanted.location, own.location, help=fix)

    def builder_flags(self, own: Component, arch: str, cpu: Collection[str]) -> dict[str, str]:
        chosen = next((flag for flag, needs in _VECTORS[arch].items() if needs in (*cpu, "")))
        others = (flag for flag in _VECTORS[arch] if flag != chosen)
        return dict.fromkeys(others, chosen) if own.options.get("ops") else {}

    def review(self, stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
        own = stack.own_components.get(self.name)
        ops = [op for op in own.options.get("ops", ()) if op.startswith("cpu_")] if own else []
        if own and ops and stack.arch == "x86_64" and not spec.cpu_target:
            message = f"without `cpu_target`, DeepSpeed's {', '.join(ops)} will not use AVX"
            fix = "write `cpu_target: host`, or `cpu_target: x86_64_v3`"
            yield note("cpu-portable", message, own.location, help=fix)

    def pip_call(self, build: Build) -> PipCall:
        at, is_checkout = build.component.location, "ref" in build.options
        texts = [*BUILD_REQUIREMENTS, *build.options["requirements"]]
        texts += [] if is_checkout else [f"deepspeed=={build.version}"]
        call = PipCall(self.name, [Requirement(text, at) for text in texts])
        if not is_checkout:
            return replace(call, from_source=[self.name])
        what, reason = "what a checkout of DeepSpeed depends on", "only its build can tell that"
        return replace(call, excluded=[self.name], open=[Open(what, reason, at, "take a release")])

    def block(self, build: Build) -> Block:
        options = build.options
        return deepspeed(
            version=build.component.version,
            ops=dict(zip(options["ops"], options["switches"], strict=True)),
            cuda=build.stack.base.toolkit if options["accelerator"] == "cuda" else None,
            gpu_archs=build.stack.gpu_archs,
            requirements=options["requirements"],
            carried=has_own_python(build.stack),
            pinned=pinned_install(
                build.stack, self.name, own=[self.name], as_wheel=bool(options["ops"])
            ),
            torch_is_held=build.stack.components["torch"].installs,
            **{key: options[key] for key in ("git", "ref", "patches") if key in options},
        )

    def implied(self, image: Inventory) -> Iterator[Installed]:
        return from_pip(image, self.name, self.name)

    def read_files(self, scan: Scan) -> Iterator[Found]:
        return read_python_package(self.name, self.name, scan)

    def check_job(self, job: Job, folder: Path) -> Iterator[Diagnostic]:
        return check_batch_size(job, folder)


def _version_in_git(request: Request, context: Context) -> str | None:
    ref = request.options["ref"].text
    if request.version[0].isdigit():
        return request.version
    if ref.count(".") == 2:
        return versions.normalise("deepspeed", ref)
    return context.catalog.package("deepspeed").release_at(ref, context.catalog)


def _choose(request: Request, torch: Component, context: Context) -> Choice:
    rows = context.catalog.releases("deepspeed")
    if request.version == "auto":
        of_torch = torch.version or "2"
        fitting = (r for r in rows if not against_torch(r["version"], of_torch, context))
        return Choice(next(fitting, rows[0])["version"], "the newest for this torch")
    # The catalog has only the last release of each series.
    if request.version.count(".") == 2 and versions.at_least(rows[0]["version"], request.version):
        return Choice(request.version, "as the spec asks")
    return choose(request, context)


def _ops(request: Request, build: OpsBuild) -> dict[str, str]:
    asked, context = request.options["ops"], build.context
    if asked.items and build.accelerator == "xpu":
        message = "ops for Intel GPUs cannot be built without a GPU in sight"
        raise refuse("deepspeed-op", message, asked.location, help="remove `ops`")
    if asked.items and build.accelerator == "rocm":
        message = "stackc builds no ops for ROCm"
        fix = "remove `ops`: each is compiled at its first use"
        raise refuse("deepspeed-op", message, asked.location, help=fix)
    if asked.items and build.accelerator == "cuda" and not context.base.nvcc:
        message = "DeepSpeed's ops are compiled with CUDA, and the base has no toolkit"
        fix = "use a `-devel-` image of nvidia/cuda, with `stages: 2` to keep the result small"
        at = asked.location, context.base.location
        raise refuse("cuda-toolkit-missing", message, *at, help=fix)
    if asked.text == "all" and not build.version:
        message = "`ops: all` depends on the release, which this `ref` does not tell"
        fix = "add the `version` that the ref is nearest to, or list the ops"
        raise refuse("deepspeed-op", message, asked.location, help=fix)
    ops = choose_ops(asked, build)
    # Every CPU job loads it, and a runtime stage could not compile it then.
    shared_memory = OPS["deepspeed_shm_comm"]
    if context.spec.stages == 2 and context.arch == "x86_64" and build.has(shared_memory):
        ops["deepspeed_shm_comm"] = shared_memory.switch
    return ops


def _requirements(build: OpsBuild, torch: Component, ops: Collection[str]) -> tuple[str, ...]:
    """What old releases need, and do not say."""
    version = build.version
    found = []
    if version and not versions.at_least(version, _PYDANTIC_2_FROM):
        found.append("pydantic<2")
    # Its extension builder imports pkg_resources.packaging.
    if torch.version and not versions.at_least(torch.version, "2.2"):
        found.append("setuptools<70")
    if "sparse_attn" in ops:
        found.append(f"triton=={SPARSE_TRITON}")
    return tuple(found)
