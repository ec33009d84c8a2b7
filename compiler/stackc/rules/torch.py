"""A torch wheel brings its own CUDA runtime and NCCL, so those are what is judged."""

from collections.abc import Iterator
from dataclasses import replace

from stackc import versions
from stackc.catalog.cuda import driver_runs
from stackc.catalog.torch import cuda_of_variant, series_row, wheel_runs_on
from stackc.diagnostics import Diagnostic, Location, error, note, warning
from stackc.model.inventory import Item
from stackc.rules._case import Case, held
from stackc.rules._compat import may_stand_in
from stackc.rules._implied import pip_requirements
from stackc.rules.driver import has_driver, needed_driver
from stackc.rules.gpu import the_gpu

SUBJECT = "torch"

# Published without wheels, so pip compiles them against torch.
_CUDA_EXTENSIONS = ("flash-attn", "mamba-ssm", "causal-conv1d")


def _wheel(item: Item) -> str:
    variant = item.details.get("variant")
    return " ".join(filter(None, ["torch", item.version, variant and f"({variant})"]))


def wheel_nccl(case: Case) -> str | None:
    """The NCCL that torch loads in place of the image's, where it has one and that is known."""
    item = case.image.find("torch")
    if not item or not item.version or item.route != "system":
        return None
    row, variant = series_row(item.version, case.catalog), item.details.get("variant")
    if item.details.get("nccl") == "stack" or item.details.get("floating"):
        return None
    # The figure is the default wheel's, which those for the same major CUDA share.
    default = row.get("default", "")
    is_alike = variant == default or (
        variant and variant[:4] == default[:4] and versions.compare(item.version, "2.5") <= 0
    )
    return row.get("nccl") if is_alike else None


def nccls_in_use(case: Case) -> list[tuple[str | None, str, Location]]:
    """Each one's version, description and place. The base's lies idle beside a wheel's own."""
    own, torch = case.image.find("nccl"), case.image.find("torch")
    found: list[tuple[str | None, str, Location]] = []
    if torch and (brought := wheel_nccl(case)):
        found.append(
            (brought, f"torch {torch.version} loads its own NCCL {brought}", torch.location)
        )
    details = torch.details if torch and torch.route == "system" else {}
    has_its_own = cuda_of_variant(details.get("variant")) and details.get("nccl") != "stack"
    if own and not (has_its_own and own.route == "base" and not case.image.find("nccl_tests")):
        return [(own.version, f"the image has {held(own)}", own.location), *found]
    return found


def wheel(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("torch")
    if not item or item.route == "base":
        return
    cuda, variant = cuda_of_variant(item.details.get("variant")), item.details.get("variant")
    problems = list(_python(case, item))
    if cuda:
        problems += [*_host(case, item, cuda), *_toolkit(case, item, cuda)]
    elif variant in ("cpu", "xpu") and case.gpus:
        message = f"{_wheel(item)} cannot use {the_gpu(case, case.gpus[0])}"
        fix = "take a CUDA build, such as `cu128`"
        problems.append(warning("gpu-vendor", message, item.location, case.at("gpus"), help=fix))
    elif not variant and not case.lacks_nvidia:
        message = f"{_wheel(item)} was not checked: the CUDA that it is built for is not known"
        fix = "name the build, as in `torch==2.5.1+cu124`"
        problems.append(note("fact-unknown", message, item.location, help=fix))
    if not item.details.get("floating"):
        yield from problems
        return
    # What pip takes depends on the other requirements too, so nothing is sure.
    for found in problems:
        severity = "warning" if found.severity == "error" else found.severity
        message = f"torch is not pinned, and pip may take {item.version}: {found.message}"
        fix = case.fix("add `torch: auto` under `components`", "pin a release that fits")
        yield replace(found, severity=severity, message=message, help=fix)


def _python(case: Case, item: Item) -> Iterator[Diagnostic]:
    python = case.image.find("python")
    if not python or not python.version or not item.version or item.route != "system":
        return
    span = ":".join(series_row(item.version, case.catalog).get("python", ("", "")))
    if not versions.within(python.version, span):
        wanted = f"Python {versions.in_words(span)}"
        message = f"torch {item.version} has wheels for {wanted}, but the image has {held(python)}"
        fix = f"use {wanted}, or another release of torch"
        yield error("torch-python", message, item.location, python.location, help=fix)


def _host(case: Case, item: Item, cuda: str) -> Iterator[Diagnostic]:
    driver = case.host_version("driver")
    fix = case.fix("write `torch: auto`, which takes a build that fits", "take another build")
    if case.lacks_nvidia and case.gpu_names:
        message = f"{_wheel(item)} cannot use the {case.gpu_names[0]} of {case.the_host}"
        yield warning("gpu-vendor", message, item.location, case.at("gpus"), help=fix)
    elif not driver and case.host and not case.lacks_nvidia and not case.image.base.cuda:
        yield case.unstated(_wheel(item), "driver", item.location)
    elif driver and not driver_runs(cuda, driver, case.catalog) and not may_stand_in(case, cuda):
        message = (
            f"{_wheel(item)} brings CUDA {cuda}, which needs {needed_driver(case, cuda)}, "
            f"but {has_driver(case, driver)}"
        )
        yield error("driver-too-old", message, item.location, case.at("driver"), help=fix)
    for gpu in case.gpus:
        if not wheel_runs_on(item.version, cuda, gpu.capability, case.catalog):
            message = f"{_wheel(item)} has no code for {the_gpu(case, gpu)}"
            at = case.at("gpus", "instance_type")
            yield error("torch-gpu", message, item.location, at, help=fix)


def _toolkit(case: Case, item: Item, cuda: str) -> Iterator[Diagnostic]:
    base, deepspeed = case.image.base, case.image.find("deepspeed")
    if not base.cuda or not base.nvcc or versions.same(cuda, base.cuda):
        return
    extensions = pip_requirements(case.image, lambda r: r.project in _CUDA_EXTENSIONS)
    compiled = [name for name, *_ in extensions]
    has_ops = bool(deepspeed and deepspeed.details.get("ops"))
    start = f"{_wheel(item)} is built for CUDA {cuda}, but the base's toolkit is {base.cuda}"
    at = item.location, base.location
    is_skipped = case.setting("DS_SKIP_CUDA_CHECK", in_build=True)
    fix = f"take a wheel for CUDA {versions.series(base.cuda)}, or a base with CUDA {cuda}"
    if versions.key(cuda)[0] != versions.key(base.cuda)[0]:
        what = "DeepSpeed's ops" if has_ops else next(iter(compiled), "CUDA extensions")
        message = f"{start}, so torch refuses to compile {what}"
        yield (error if has_ops else warning)("torch-toolkit", message, *at, help=fix)
    elif deepspeed and versions.at_least(cuda, "13") and not is_skipped:
        message = f"{start}, and with CUDA 13 DeepSpeed compiles its ops only if they are equal"
        yield (error if has_ops else warning)("torch-toolkit", message, *at, help=fix)
    elif not item.details.get("floating"):
        message = f"{start}; torch runs, and most extensions still compile"
        yield note("torch-toolkit", message, *at, help=f"if one does not, {fix}")


def second_nccl(case: Case) -> Iterator[Diagnostic]:
    item, own, brought = case.image.find("torch"), case.image.find("nccl"), wheel_nccl(case)
    if not item or item.route != "system" or not cuda_of_variant(item.details.get("variant")):
        return
    if item.details.get("nccl") == "stack":
        if own and own.version and item.version:
            yield from _too_old_for_torch(case, item, own)
        return
    if any(pip_requirements(case.image, lambda r: r.project.startswith("nvidia-nccl-"))):
        return
    stated = case.host_version("nccl") if case.is_exact("nccl") else None
    wanted = own.version if own and own.route != "base" else stated
    if not wanted or (brought and versions.same(brought, wanted)):
        return
    whose = f"the image's {wanted}" if wanted != stated else f"the {wanted} of {case.the_host}"
    its = f"NCCL {brought}" if brought else "NCCL"
    message = f"{_wheel(item)} loads its own {its}, not {whose}"
    fix = case.fix("write `torch: {nccl: stack}`, or the same version", "install the same version")
    at = own.location if own and own.route != "base" else case.at("nccl")
    yield warning("torch-nccl", message, item.location, at, help=fix)


def _too_old_for_torch(case: Case, item: Item, own: Item) -> Iterator[Diagnostic]:
    linked = series_row(item.version or "", case.catalog).get("nccl")
    if linked and not versions.at_least(own.version or "", versions.series(linked)):
        message = (
            f"{_wheel(item)} was linked against NCCL {linked}, and may miss symbols in {held(own)}"
        )
        fix = f"use NCCL {linked} or later"
        yield warning("torch-nccl", message, own.location, item.location, help=fix)


RULES = [wheel, second_nccl]
