from collections.abc import Collection, Iterator
from typing import Any

from stackc import versions
from stackc.components.deepspeed.ops import Build, choose_ops
from stackc.components.torch.wheels import accelerator, against_torch
from stackc.diagnostics import Diagnostic, RefusedError, error, warning
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.choice import Choice, choose
from stackc.resolve.context import Context, refuse
from stackc.resolve.pip_requirements import admits, requirements_of
from stackc.resolve.sources import refuse_options


def resolve(request: Request, context: Context) -> Component:
    data, given = context.catalog.component("deepspeed"), request.options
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
        options |= {"git": given["git"].text or data["git"], "ref": given["ref"].text}
        options |= {"patches": given["patches"].texts} if given["patches"] else {}
        version, reason = _version_in_git(request, context), f"from git, at {given['ref'].text}"
    else:
        refuse_options(request, ("git", "patches"), "there is no `ref`")
        choice = _choose(request, torch, context)
        version, reason = choice.version, choice.reason
    if version and torch.version and (problem := against_torch(version, torch.version, context)):
        fix = "write `deepspeed: auto`"
        raise refuse("deepspeed-torch", problem, request.location, torch.location, help=fix)
    build = Build(version, kind, context)
    ops = _ops(request, build)
    if kind == "cuda":
        _check_nvcc_at_import(request, build)
    options |= {
        "ops": tuple(ops),
        "switches": tuple(ops.values()),
        "requirements": _requirements(build, torch, ops),
    }
    reason += f", with {', '.join(ops)}" if 0 < len(ops) < 5 else ""
    return Component(
        "deepspeed", data["title"], version, "system", reason, request.location, options=options
    )


def _version_in_git(request: Request, context: Context) -> str | None:
    ref = request.options["ref"].text
    if request.version[0].isdigit():
        return request.version
    if ref.count(".") == 2:
        return versions.normalise("deepspeed", ref)
    return context.catalog.release_at("deepspeed", ref)


def _choose(request: Request, torch: Component, context: Context) -> Choice:
    rows = context.catalog.releases("deepspeed")
    if request.version == "auto":
        fitting = (
            r for r in rows if not against_torch(r["version"], torch.version or "2", context)
        )
        return Choice(next(fitting, rows[0])["version"], "the newest for this torch")
    # The catalog has only the last release of each series.
    if request.version.count(".") == 2 and versions.at_least(rows[0]["version"], request.version):
        return Choice(request.version, "as the spec asks")
    return choose(request, context)


def _ops(request: Request, build: Build) -> dict[str, str]:
    asked, context = request.options["ops"], build.context
    if asked.items and build.accelerator == "xpu":
        message = "ops for Intel GPUs cannot be built without a GPU in sight"
        raise refuse("deepspeed-op", message, asked.location, help="remove `ops`")
    if asked.items and build.accelerator == "rocm":
        message, fix = (
            "stackc builds no ops for ROCm",
            "remove `ops`: each is compiled at its first use",
        )
        raise refuse("deepspeed-op", message, asked.location, help=fix)
    if asked.items and build.accelerator == "cuda" and not context.base.nvcc:
        message = "DeepSpeed's ops are compiled with CUDA, and the base has no toolkit"
        fix = "use a `-devel-` image of nvidia/cuda, with `stages: 2` to keep the result small"
        raise refuse(
            "cuda-toolkit-missing", message, asked.location, context.base.location, help=fix
        )
    if asked.text == "all" and not build.version:
        message = "`ops: all` depends on the release, which this `ref` does not tell"
        fix = "add the `version` that the ref is nearest to, or list the ops"
        raise refuse("deepspeed-op", message, asked.location, help=fix)
    ops = choose_ops(asked, build)
    # Every CPU job loads it, and a runtime stage could not compile it then.
    shared_memory = context.catalog.component("deepspeed")["ops"]["deepspeed_shm_comm"]
    if context.spec.stages == 2 and context.arch == "x86_64" and build.has(shared_memory):
        ops["deepspeed_shm_comm"] = shared_memory["switch"]
    return ops


def _check_nvcc_at_import(request: Request, build: Build) -> None:
    base, releases = (
        build.context.base,
        build.context.catalog.component("deepspeed")["import_runs_nvcc"],
    )
    loses_nvcc = build.context.spec.stages == 2 and base.runtime_image != base.image
    if build.version and versions.within(build.version, releases) and (loses_nvcc or not base.nvcc):
        message = (
            f"beside a GPU, importing DeepSpeed {build.version} runs nvcc, which the image lacks"
        )
        fix = "write `deepspeed: auto`, or keep the toolkit in the final image"
        build.context.diagnostics.append(
            warning("deepspeed-needs-nvcc", message, request.location, base.location, help=fix)
        )


def _requirements(build: Build, torch: Component, ops: Collection[str]) -> tuple[str, ...]:
    """What old releases need, and do not say."""
    version, context = build.version, build.context
    data, found = context.catalog.component("deepspeed"), []
    if version and not versions.at_least(version, data["pydantic_2_from"]):
        found.append("pydantic<2")
    # Its extension builder imports pkg_resources.packaging.
    if torch.version and not versions.at_least(torch.version, "2.2"):
        found.append("setuptools<70")
    if "sparse_attn" in ops:
        found.append(f"triton=={data['sparse_attn']['triton']}")
    return tuple(found)


def imply(context: Context) -> None:
    for request in context.wanted("deepspeed"):
        if request.version != "base":
            context.imply("torch", "auto", request.location)


def check(context: Context) -> Iterator[Diagnostic]:
    own = context.resolved["deepspeed"]
    for wanted in requirements_of(context.spec.contents) if own.installs else ():
        if (
            wanted.project == "deepspeed"
            and own.version
            and not admits(wanted, own.version, context)
        ):
            message = f"`{wanted.text}` would replace DeepSpeed {own.version} and its ops"
            fix = "remove it, or change the component"
            yield error("deepspeed-op", message, wanted.location, own.location, help=fix)
