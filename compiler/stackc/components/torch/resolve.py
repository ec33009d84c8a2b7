from collections.abc import Iterator

from stackc import versions
from stackc.components.conda.packages import CondaPackage, conda_package
from stackc.components.torch.builds import COMPANIONS, rocm_builds
from stackc.components.torch.locked import check_inherited
from stackc.components.torch.requirements import check_needs, check_replacements, follow_lock
from stackc.components.torch.under_pip import same_cuda
from stackc.components.torch.wheels import Wheel, accelerator, choose_wheel, needs_newer_glibc
from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.component import Component
from stackc.model.spec import Request, Spec
from stackc.model.stack import Stack
from stackc.resolve import sources
from stackc.resolve.choice import report_unknown
from stackc.resolve.context import Context, refuse
from stackc.resolve.pip_requirements import requirements_of
from stackc.resolve.provided import from_base
from stackc.resolve.requests import pip_places


def resolve(request: Request, context: Context) -> Component:
    if in_conda := conda_package(context.requests.get("conda"), "pytorch"):
        return _from_conda(request, in_conda, context)
    base = context.base
    if "torch" in base.provides and "conda" not in context.resolved:
        is_plain = not request.options.entries.keys() - {"version"}
        if is_plain and request.version in ("auto", base.provides["torch"]):
            return from_base(request, context, "the base's, which was built for its CUDA")
        message = f"a wheel replaces the torch of {base.image}, which its extensions were built for"
        fix = "write `torch: base`, or start from an nvidia/cuda image"
        context.diagnostics.append(
            warning("torch-replaced", message, request.location, base.location, help=fix)
        )
    python = context.resolved.get("python")
    wheel = choose_wheel(request, context, [python.version] if python and python.version else [])
    _report(request, wheel, context)
    data = context.catalog.component("torch")
    index = request.options["index"].text or data["index"].replace("{variant}", wheel.variant)
    options = {
        "variant": wheel.variant,
        "companions": _companions(request, wheel),
        "limits": () if versions.at_least(wheel.version, data["numpy_2_from"]) else ("numpy<2",),
    }
    if wheel.cuda or request.options["nccl"]:
        options["nccl"] = _nccl(request, wheel, context)
    if index == "default":
        options["index"] = index
    return Component(
        name="torch",
        title=data["title"],
        version=wheel.version,
        route="system",
        reason=_reason(wheel, context),
        location=request.location,
        repository=None if index == "default" else index,
        options=options,
    )


def _from_conda(request: Request, package: CondaPackage, context: Context) -> Component:
    if "torch" in context.spec.components and context.spec.components["torch"].version != "auto":
        message = "conda's `pytorch` and the `torch` component would both install torch"
        fix = "keep one of them"
        raise refuse("torch-replaced", message, package.location, request.location, help=fix)
    keys = ("index", "nccl", *COMPANIONS.values())
    sources.refuse_options(request, keys, "torch is among conda's packages")
    toolkit = conda_package(
        context.requests["conda"], "cudatoolkit", "pytorch-cuda", "cuda-version"
    )
    options = {}
    if toolkit and toolkit.version and "." in toolkit.version:
        options["variant"] = "cu" + versions.series(toolkit.version).replace(".", "")
    title, reason = context.catalog.component("torch")["title"], "among conda's packages"
    return Component(
        "torch", title, package.version, "bundled", reason, package.location, options=options
    )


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
    elif (
        wheel.variant not in ("cpu", "xpu") and not request.options["index"]
    ):  # A site's may hold any.
        _report_unlisted_build(request, wheel, context)
    if request.options["variant"] or wheel.variant != "cpu":
        return
    if not context.host or context.host.gpus != ():
        message = "torch is the CPU build, since neither base nor host names a GPU that it serves"
        fix = "state `gpus` in the host profile, or write `variant`"
        context.diagnostics.append(note("torch-variant", message, request.location, help=fix))


def _report_unlisted_build(request: Request, wheel: Wheel, context: Context) -> None:
    """One between the release's known builds is likely to exist, and one beyond them is not."""
    builds = (
        wheel.row.get("variants", ()) if wheel.cuda else rocm_builds(wheel.version, context.catalog)
    )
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


def _companions(request: Request, wheel: Wheel) -> dict[str, str]:
    found = {}
    for name, option in COMPANIONS.items():
        if not request.options[option].flag:
            continue
        # Each release requires exactly its torch, so pip finds one that the catalog lacks.
        found[name] = wheel.row.get(option, "")
    return found


def _nccl(request: Request, wheel: Wheel, context: Context) -> str:
    option = request.options["nccl"]
    if option.text != "stack":
        return "wheel"
    first = context.catalog.component("torch")["separate_nccl_from"]
    if not wheel.cuda or not versions.at_least(wheel.version, first):
        because = f"only CUDA builds from torch {first} on have NCCL as a file of its own"
        sources.refuse_options(request, ("nccl",), because)
    if "nccl" not in context.resolved and "nccl" not in context.base.provides:
        message = "`nccl: stack`, but the stack has no NCCL"
        raise refuse("component-missing", message, option.location, help="add `nccl`")
    return "stack"


def imply(context: Context) -> None:
    """Make a component of the base's torch, which keeps pip from replacing it for a dependency."""
    follow_lock(context)
    _add_intel_runtime(context)
    contents = context.spec.contents
    is_named = any(each.project == "torch" for each in requirements_of(contents))
    if "torch" in context.base.provides and not is_named and not context.wanted("conda"):
        for at in pip_places(contents)[:1]:
            context.imply("torch", "auto", at)


def _add_intel_runtime(context: Context) -> None:
    """The wheels for Intel's GPUs bring everything else. A lock from without it stays as it is."""
    request, base = context.spec.components.get("torch"), context.base
    if not request or not base.is_known or base.is_listed or base.os.name != "ubuntu":
        return
    is_xpu = (request.options["variant"].text or accelerator(context)) == "xpu"
    is_locked_without = "torch" in context.locked and "intel_gpu" not in context.locked
    if is_xpu and request.version != "none" and context.arch == "x86_64" and not is_locked_without:
        context.imply("intel_gpu", "auto", request.location)


def check(context: Context) -> Iterator[Diagnostic]:
    yield from check_needs(context.resolved["torch"], context)
    yield from check_replacements(context.resolved["torch"], context)
    yield from same_cuda(context)


def review(stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
    return check_inherited(stack)
