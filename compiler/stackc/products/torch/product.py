"""PyTorch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from stackc import versions
from stackc.check.implied import pip_requirements
from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.component import Component
from stackc.model.inventory import Installed, Inventory
from stackc.model.plan import Section, Shell
from stackc.model.python import PipCall
from stackc.model.spec import Request, Spec
from stackc.model.stack import Stack
from stackc.model.steps import Index, Pip, Requirement
from stackc.products.conda.product import CondaPackage, conda_package
from stackc.products.gpus.cuda.toolkits import cuda_of_variant, toolkit
from stackc.products.jit_tools.needs import compiles_at_run_time
from stackc.products.nccl import PLUGIN_CHECK
from stackc.products.nccl.copies import cuda_torch, nccls_in_use
from stackc.products.torch import in_image, requirements
from stackc.products.torch.builds import COMPANIONS, rocm_builds, series_row
from stackc.products.torch.extension import before_compiling, try_modules, version_of_wheel
from stackc.products.torch.job import CACHES, Accelerate, Torchrun, collectives, kernel_command
from stackc.products.torch.rows import ROWS
from stackc.products.torch.rules import RULES
from stackc.products.torch.signatures import SIGNATURES
from stackc.products.torch.under_pip import same_cuda
from stackc.products.torch.wheels import Wheel, accelerator, choose_wheel, needs_newer_glibc
from stackc.resolve.pip_requirements import requirements_of
from stackc.resolve.python import removed_projects
from stackc.resolve.requests import pip_places
from stackc.sdk import sources
from stackc.sdk.build import Build
from stackc.sdk.choice import report_unknown
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Issue, LocalVersion, Option, Recognise, switch
from stackc.sdk.package import Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import has_own_python
from stackc.sdk.product import SelfCheck
from stackc.sdk.rule import Case
from stackc.sdk.signature import ENLARGE_SHM, Weight, signature
from stackc_recipes._parts import Block
from stackc_recipes._pip import BUILD_REQUIREMENTS, HELD, check_torch_is_held, hold_torch
from stackc_recipes.torch import requirements_of as requirements_of_wheels
from stackc_recipes.torch import torch

_INDEXES = "https://download.pytorch.org/whl"
_NUMPY_2_FROM = "2.3"
# Releases before it carry NCCL inside libtorch_cuda.so, in the builds of PyTorch's own index.
_SEPARATE_NCCL_FROM = "2.2"
_NOT_LINKED = ("ssh-server", "python-package", "allreduce-benchmark")
_SIGNATURES = (
    signature(
        "shared-memory", Weight.FATAL, "insufficient shared memory|out of shared memory", "",
        "/dev/shm is too small for torch's data loaders", ENLARGE_SHM,
    ),
)  # fmt: skip


class Torch(Package):
    title = "PyTorch"
    summary = (
        "The PyTorch wheel that fits the host and the base's toolkit, for CUDA, ROCm, Intel "
        "GPUs or the CPU."
    )
    order = 110
    provides = ("python-package", "gpu-user", "fabric-user")
    depends = (Dep("python-environment", optional=True),)
    # A version such as 2.5.1+cu124 names this option too.
    local_version = LocalVersion("variant", r"(cpu|xpu|cu\d{3}|rocm\d+(?:\.\d+){1,2})")
    first_import = r"torch/_C\.[\w.-]+"
    gpu_code_finding = "torch-gpu"
    recognise = Recognise(archive="pytorch", pip="torch(vision|audio)?")
    selfcheck = SelfCheck(
        scripts=(Path(__file__).with_name("selfcheck.sh"), PLUGIN_CHECK),
        version=version_of_wheel("torch"),
    )
    extension_tools = BUILD_REQUIREMENTS
    smoke_rank = 2
    route = "system"
    options = {
        "variant": Option(
            "`cpu`, `xpu`, or a build such as `cu124` or `rocm7.2`. By default the one that fits.",
            type="string",
            pattern=r"^(cpu|xpu|cu[1-9][0-9]{2}|rocm[1-9][0-9]?(\.[0-9]{1,2}){1,2})$",
            error_help="write `cpu`, `xpu`, a ROCm build such as `rocm7.2`, or `cu` and the CUDA "
            "release without its dot, such as `cu124`",
        ),
        "index": Option(
            "Another URL for the variant's index, or `default` for the one CUDA build in "
            "pip's own index.",
            type="string",
            pattern=r"""^(default|https?://[^\s'"`\\{}|<>]+)$""",
            error_help="write an http or https URL, or `default`",
        ),
        "vision": switch("Install the torchvision of this release too."),
        "audio": switch("Install the torchaudio of this release too."),
        "nccl": Option(
            "Which NCCL torch loads. By default the `wheel`'s own; `stack` is the `nccl` "
            "component.",
            enum=("wheel", "stack"),
        ),
    }
    known_issues = (
        Issue(
            when="2.9.1",
            beside={"cudnn": ":9.14"},
            rare=True,
            effect="has a slow Conv3d with a cuDNN before 9.15, and SGLang then refuses multimodal"
            " models",
            fix="install cuDNN 9.15 or later after torch",
            source="https://github.com/sgl-project/sglang/pull/14119",
        ),
    )
    file_contents = in_image.CONTENTS
    launchers = (Torchrun(), Accelerate())
    caches = CACHES
    signatures = (*_SIGNATURES, *SIGNATURES)
    rules = (*RULES, compiles_at_run_time)
    from_wheels = ROWS
    # `variants`: the CUDA builds; every release also has `cpu`. `default`: the build in pip's own
    # index, and `nccl` the NCCL that it and the other builds for its major CUDA bring. `python`:
    # the first and the last that it has wheels for. `cudnn`: the cuDNN that a build brings, by its
    # name or by its major CUDA.
    sources = (
        "https://github.com/NVIDIA/apex/blob/10417ace/setup.py",
        "https://github.com/pytorch/pytorch/issues/186591",
        "https://github.com/pytorch/pytorch/blob/main/.github/scripts/generate_binary_build_matrix.py",
        "https://github.com/NVIDIA/nccl/issues/2418",
        "https://github.com/pytorch/pytorch/pull/141565",
        "https://github.com/pytorch/test-infra/pull/6303",
        "https://github.com/replicate/cog/blob/6110c912/pkg/config/torch_compatibility.json",
        "https://github.com/pytorch/test-infra/blob/main/tools/scripts/generate_binary_build_matrix.py",
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/py_torch/package.py",
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/py_torchvision/package.py",
    )

    implied = staticmethod(in_image.implied)
    read_files = staticmethod(in_image.read)
    collectives = staticmethod(collectives)
    kernel_command = staticmethod(kernel_command)

    def resolve(self, request: Request, context: Context) -> Component:
        if in_conda := conda_package(context.requests.get("conda"), "pytorch"):
            return _from_conda(request, in_conda, context)
        base = context.base
        if "torch" in base.provides and "conda" not in context.resolved:
            if request.is_plain and request.version in ("auto", base.provides["torch"]):
                return sources.from_base(
                    request, context, "the base's, which was built for its CUDA"
                )
            message = (
                f"a wheel replaces the torch of {base.image}, which its extensions were built for"
            )
            fix = "write `torch: base`, or start from an nvidia/cuda image"
            at = request.location, base.location
            context.diagnostics.append(warning("torch-replaced", message, *at, help=fix))
        python = context.resolved.get("python")
        pythons = [python.version] if python and python.version else []
        wheel = choose_wheel(request, context, pythons)
        _report(request, wheel, context)
        index = request.options["index"].text or f"{_INDEXES}/{wheel.variant}"
        asked = {name: key for name, key in COMPANIONS.items() if request.options[key].flag}
        options = {
            "variant": wheel.variant,
            # Each release requires exactly its torch, so pip finds one that the catalog lacks.
            "companions": {name: wheel.row.get(key, "") for name, key in asked.items()},
            "limits": () if versions.at_least(wheel.version, _NUMPY_2_FROM) else ("numpy<2",),
        }
        if wheel.cuda or request.options["nccl"]:
            options["nccl"] = _nccl(request, wheel, context)
        if index == "default":
            options["index"] = index
        return Component(
            name="torch",
            title=self.title,
            version=wheel.version,
            route="system",
            reason=_reason(wheel, context),
            location=request.location,
            repository=None if index == "default" else index,
            options=options,
        )

    def imply(self, context: Context) -> None:
        """Make a component of the base's torch, so that pip keeps it for a dependency."""
        requirements.follow_lock(context)
        _add_intel_runtime(context)
        contents = context.spec.contents
        is_named = any(each.project == "torch" for each in requirements_of(contents))
        if "torch" in context.base.provides and not is_named and not context.wanted("conda"):
            for at in pip_places(contents)[:1]:
                context.imply("torch", "auto", at)

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        yield from requirements.check_needs(own, context)
        yield from requirements.check_replacements(own, context)
        yield from same_cuda(context)

    def review(self, stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
        return requirements.check_inherited(stack)

    def pip_call(self, build: Build) -> PipCall:
        stack, own, options = build.stack, build.component, build.options
        # What links to these gets the stack's copy.
        replaced = ["nvidia-nccl-.*"] * (options.get("nccl") == "stack")
        replaced += ["nvidia-nvshmem-.*"] * bool(stack.prefix("nvshmem"))
        call = PipCall("torch", replaced="|".join(replaced))
        if own.repository:
            call = replace(
                call, indexes=[Index(own.repository, "extra" if _tag(build) else "index")]
            )
        if locked := requirements.locked_torch(stack):
            lock = locked.step.lock
            given = {pin: lock.hashes[pin] for pin in locked.pins} if lock else {}
            listed = () if lock else locked.pins
            return replace(call, requirements=listed, given=given, has_own_hashes=True)
        texts = requirements_of_wheels(
            {"torch": build.version, **options["companions"]}, _tag(build)
        )
        wanted = [Requirement(text, own.location) for text in (*texts, *options["limits"])]
        return replace(call, requirements=wanted)

    def block(self, build: Build) -> Block:
        options, locked = build.options, requirements.locked_torch(build.stack)
        return torch(
            version=build.version,
            variant=options["variant"],
            index=build.component.repository,
            companions=options["companions"],
            limits=options["limits"],
            nccl=_nccl_library(build.stack) if options.get("nccl") == "stack" else None,
            nvshmem=build.stack.prefix("nvshmem"),
            tagged=bool(_tag(build)),
            pinned=pinned_install(build.stack, "torch"),
            locked=requirements.hashes_of(locked, build.stack) if locked else None,
            carried=has_own_python(build.stack),
        )

    def before_extension(self, build: Build) -> list[str]:
        return before_compiling(build)

    def try_extension(self, build: Build, modules: Sequence[str]) -> list[str]:
        return try_modules(build, modules)

    def after_components(self, stack: Stack) -> list[Section]:
        """A base's torch is linked against its MPI, UCX, NCCL and verbs."""
        own = {name for name, component in stack.components.items() if component.installs}
        is_replaced = own & {"torch", "conda", "python"}
        keeps_torch = "torch" in stack.final_base.provides and not is_replaced
        installed = ({*stack.catalog.roles_of(name)} for name in own)
        if not keeps_torch or not any(roles.isdisjoint(_NOT_LINKED) for roles in installed):
            return []
        title = "Fail if the base's torch cannot load what has replaced its libraries."
        return [Section(title, (Shell(("python3 -c 'import torch'",)),))]

    def closing(self, stack: Stack) -> Iterator[Section]:
        torch = stack.components.get("torch")
        if torch and torch.installs and stack.contents.steps:
            yield Section("Fail if a step replaced torch.", (Shell((check_torch_is_held(),)),))

    def before_pip(self, stack: Stack) -> Iterator[str]:
        """The base's torch and conda's have no block that would record them."""
        torch = stack.components.get("torch")
        if torch and not torch.installs:
            yield from hold_torch()
        # The base's own constraints would name the torch that the component replaced.
        elif torch and "torch" in (*stack.base.provides, *removed_projects(stack)):
            yield "unset PIP_CONSTRAINT"

    def pip_flags(self, stack: Stack) -> list[str]:
        return ["-c", HELD] if "torch" in stack.components else []

    def installed_from(self, pip: Pip, stack: Stack) -> list[str]:
        """Return the projects that the component has installed from this step's lock."""
        locked = requirements.locked_torch(stack)
        return [pin.project for pin in locked.pins] if locked and locked.step is pip else []

    def recipe_details(self, item: Installed, image: Inventory, text: str) -> Mapping[str, str]:
        """Work out the build that pip takes, where the recipe does not name it."""
        is_named = item.details.keys() & {"variant", "channel"}
        if item.route != "repository" or not item.version or is_named:
            return item.details
        index = item.details.get("index")
        if not index:
            default = in_image.default_variant(item.version, image)
            return {"variant": default} if default else {}
        # pip prefers the tagged build of a further index, if that has one.
        for_cuda = series_row(item.version, image.catalog).get("variants", ())
        builds = ("cpu", "xpu", *for_cuda, *rocm_builds(item.version))
        return {"variant": index} if index in builds else {}

    def copies_in_use(self, case: Case) -> Iterator[tuple[str, list[Installed]]]:
        """Yield the NCCL, the cuDNN and the cuBLAS that torch loads, whatever the base has."""
        yield "nccl", nccls_in_use(case)
        torch = cuda_torch(case)
        if not torch or not torch.version or torch.details.get("floating"):
            return
        variant = torch.details["variant"]
        cudnn = series_row(torch.version, case.catalog).get("cudnn", {})
        cublas = (toolkit(str(cuda_of_variant(variant)), case.catalog) or {}).get("cublas")
        for name, project, version in (
            ("cudnn", f"nvidia-cudnn-{variant[:4]}", cudnn.get(variant, cudnn.get(variant[:4]))),
            ("cublas", "nvidia-cublas", cublas),  # The wheel has this name from CUDA 13 on.
        ):
            details = {"whose": f"torch {torch.version}'s own", "part_of": "torch"}
            own = Installed(name, version, "system", torch.location, details)
            yield name, [_from_pip(case, name, project) or own]


def _tag(build: Build) -> str:
    """Return what ends the versions in its index. Many of the Arm wheels have nothing."""
    is_tagged = build.component.repository and build.stack.arch == "x86_64"
    return f"+{build.options['variant']}" if is_tagged else ""


def _from_conda(request: Request, package: CondaPackage, context: Context) -> Component:
    if "torch" in context.spec.components and context.spec.components["torch"].version != "auto":
        message = "conda's `pytorch` and the `torch` component would both install torch"
        fix = "keep one of them"
        raise refuse("torch-replaced", message, package.location, request.location, help=fix)
    keys = ("index", "nccl", *COMPANIONS.values())
    sources.refuse_options(request, keys, "torch is among conda's packages")
    conda = context.requests["conda"]
    toolkit = conda_package(conda, "cudatoolkit", "pytorch-cuda", "cuda-version")
    options = {}
    if toolkit and toolkit.version and "." in toolkit.version:
        options["variant"] = "cu" + versions.series(toolkit.version).replace(".", "")
    reason, at = "among conda's packages", package.location
    return Component("torch", Torch.title, package.version, "bundled", reason, at, options=options)


def _report(request: Request, wheel: Wheel, context: Context) -> None:
    if needs_newer_glibc(wheel, context):
        message = f"torch {wheel.version} needs glibc 2.28, which {context.base.os} lacks"
        fix = "use a newer base, or `torch: auto`"
        raise refuse("torch-variant", message, request.location, context.base.location, help=fix)
    if context.arch != "x86_64" and wheel.variant != "cpu":
        message = f"stackc does not know if torch's {wheel.variant} build exists for {context.arch}"
        fix = "its catalog lists the builds for x86_64; if pip finds none, name another `variant`"
        context.diagnostics.append(note("torch-variant", message, request.location, help=fix))
    if wheel.row.get("guessed"):
        report_unknown(request, wheel.version, context)
    # A site's own index may hold any build.
    elif wheel.variant not in ("cpu", "xpu") and not request.options["index"]:
        _report_unlisted_build(request, wheel, context)
    if request.options["variant"] or wheel.variant != "cpu":
        return
    if not context.host or context.host.gpus != ():
        message = "torch is the CPU build, since neither base nor host names a GPU that it serves"
        fix = "state `gpus` in the host profile, or write `variant`"
        context.diagnostics.append(note("torch-variant", message, request.location, help=fix))


def _report_unlisted_build(request: Request, wheel: Wheel, context: Context) -> None:
    """One between the release's known builds is likely to exist, and one beyond them is not."""
    builds = wheel.row.get("variants", ()) if wheel.cuda else rocm_builds(wheel.version)
    if not builds or wheel.variant in builds:
        return
    numbers = [versions.key(build) for build in builds]
    is_likely = wheel.row.get("avoid") or min(numbers) < versions.key(wheel.variant) < max(numbers)
    message = f"torch {wheel.version} is not known to have a {wheel.variant} build"
    fix = f"check that its index has it; the catalog knows {', '.join(['cpu', *builds])}"
    at = request.options["variant"].location, request.location
    report = note if is_likely else warning
    context.diagnostics.append(report("torch-variant", message, *at, help=fix))


def _reason(wheel: Wheel, context: Context) -> str:
    """It rests on the result alone, so that a lock's pins give the same comment."""
    toolkit = context.base.cuda
    if wheel.cuda and toolkit and versions.same(wheel.cuda, toolkit):
        return f"the {wheel.variant} build, for the base's CUDA"
    return f"the {wheel.variant} build"


def _nccl(request: Request, wheel: Wheel, context: Context) -> str:
    option = request.options["nccl"]
    if option.text != "stack":
        return "wheel"
    first = _SEPARATE_NCCL_FROM
    if not wheel.cuda or not versions.at_least(wheel.version, first):
        because = f"only CUDA builds from torch {first} on have NCCL as a file of its own"
        sources.refuse_options(request, ("nccl",), because)
    if "nccl" not in context.resolved and "nccl" not in context.base.provides:
        message = "`nccl: stack`, but the stack has no NCCL"
        raise refuse("component-missing", message, option.location, help="add `nccl`")
    return "stack"


def _add_intel_runtime(context: Context) -> None:
    """The wheels for Intel's GPUs bring everything else. A lock from without it stays as it is."""
    request, base = context.spec.components.get("torch"), context.base
    if not request or not base.is_known or base.is_listed or base.os.name != "ubuntu":
        return
    is_xpu = (request.options["variant"].text or accelerator(context)) == "xpu"
    is_locked_without = "torch" in context.locked and "intel_gpu" not in context.locked
    if is_xpu and request.version != "none" and context.arch == "x86_64" and not is_locked_without:
        context.imply("intel_gpu", "auto", request.location)


def _nccl_library(stack: Stack) -> str:
    prefix = stack.prefix("nccl") or "/usr"
    if prefix != "/usr":
        return f"{prefix}/lib/libnccl.so.2"
    folder = f"lib/{stack.arch}-linux-gnu" if stack.base.os.uses_apt else "lib64"
    return f"/usr/{folder}/libnccl.so.2"


def _from_pip(case: Case, name: str, project: str) -> Installed | None:
    """Return the wheel that a requirement asks for, whose release is known if it is pinned."""
    asked = list(pip_requirements(case.image, lambda r: r.project == project))
    if not (last := next((w for w in reversed(asked) if w.parsed.specifier), None)):
        return None
    details = {"whose": "pip's", "part_of": "torch"}
    return Installed(name, last.release or None, "system", last.requirement.location, details)
