"""Choosing the release of torch and its build."""

from collections.abc import Sequence
from dataclasses import dataclass

from stackc import versions
from stackc.catalog import Row
from stackc.model.distro import system_of
from stackc.model.spec import Request
from stackc.products.gpus.cuda.models import gpus_of
from stackc.products.gpus.cuda.toolkits import cuda_of_driver, cuda_of_variant, driver_runs
from stackc.products.gpus.rocm.models import host_runs, rocm_of_variant
from stackc.products.torch.builds import python_span, rocm_builds, series_row, wheel_runs_on
from stackc.sdk.context import Context, refuse

_XPU_FROM = "2.5"
_GLIBC_2_28_FROM = {"all": "2.7", "cu126": "2.6", "aarch64": "2.6"}


@dataclass(frozen=True)
class Wheel:
    row: Row  # of a release that the catalog lacks: `version`, and no more than a guess at the rest
    variant: str

    @property
    def version(self) -> str:
        return str(self.row["version"])

    @property
    def cuda(self) -> str | None:
        return cuda_of_variant(self.variant)

    def runs_on(self, python: str) -> bool:
        return versions.within(python, python_span(self.row))


def accelerator(context: Context) -> str:
    """cuda, rocm, xpu or cpu: what the stack is for, where the spec does not say."""
    name = context.platform.name if context.platform else ""
    return name if name in ("cuda", "rocm", "xpu") else "cpu"


def against_torch(version: str, torch: str, context: Context) -> bool:
    """Return whether this DeepSpeed is known not to work with this torch."""
    deps = context.catalog.package("deepspeed").depends
    limits = (dep for dep in deps if dep.role == "torch" and versions.within(version, dep.when))
    return not all(versions.within(torch, dep.span) for dep in limits)


def needs_newer_glibc(wheel: Wheel, context: Context) -> bool:
    first = _GLIBC_2_28_FROM
    release = first.get(context.arch) or first.get(wheel.variant) or first["all"]
    glibc = system_of(context.base.os, context.catalog).get("glibc", "2.28")
    return versions.at_least(wheel.version, release) and not versions.at_least(glibc, "2.28")


def choose_wheel(request: Request, context: Context, pythons: Sequence[str]) -> Wheel:
    """The best there is, for one of these Pythons. The rules say if that is not good enough."""
    rows = _releases(request, context)
    wheels = [Wheel(row, v) for row in rows for v in _variants(row, request, context)]
    if not wheels and request.version == "auto" and not _takes_default(request):
        wheels = [Wheel(rows[0], request.options["variant"].text)]
    if not wheels:
        raise _no_wheel(request, rows[0], context)
    return max(wheels, key=lambda wheel: _merit(wheel, context, pythons))


def _takes_default(request: Request) -> bool:
    return request.options["index"].text == "default"


def _releases(request: Request, context: Context) -> list[Row]:
    known = [row for row in context.catalog.releases("torch") if not row.get("avoid")]
    if request.version == "auto":
        return known
    if request.version == "host":
        message = "`torch: host` cannot be resolved: a host profile has no such fact"
        raise refuse("host-fact-missing", message, request.location, help="write a version")
    is_plain = request.version.replace(".", "").isdigit()
    if is_plain and (row := context.catalog.newest("torch", request.version)):
        return [row]
    padding = ".0" * (2 - request.version.count(".")) if is_plain else ""
    # A patch release has the builds of its series, and a new series probably those of the last.
    sibling = context.catalog.newest("torch", versions.series(request.version))
    guess = {key: value for key, value in (sibling or {}).items() if key in ("variants", "python")}
    if not sibling and versions.compare(request.version, known[0]["version"]) > 0:
        guess = {"variants": known[0]["variants"]}
    return [{**guess, "version": request.version + padding, "guessed": True}]


def _variants(row: Row, request: Request, context: Context) -> list[str]:
    asked, builds = request.options["variant"].text, list(row.get("variants", ()))
    if _takes_default(request):
        default = series_row(row["version"], context.catalog).get("default", asked)
        return [default] if default and asked in ("", default) else []
    kind = asked or accelerator(context)
    if kind == "cuda":
        return builds
    for_rocm = rocm_builds(row["version"]) if kind.startswith("rocm") else []
    if kind == "rocm":
        return for_rocm
    if kind == "xpu":
        return [kind] * versions.at_least(row["version"], _XPU_FROM)
    # The catalog may lack a build that exists, which `torch` reports.
    return [kind] if kind in ("cpu", *builds, *for_rocm) or request.version != "auto" else []


def _no_wheel(request: Request, row: Row, context: Context) -> Exception:
    asked, name = request.options["variant"], f"torch {row['version']}"
    if _takes_default(request) and row.get("default"):
        message = f"the {name} in pip's own index is {row['default']}, not {asked.text}"
        fix = "remove `variant`, or `index`"
    elif (asked.text or accelerator(context)) == "xpu":
        message = f"{name} has no build for Intel GPUs"
        fix = f"use {_XPU_FROM} or later"
    elif accelerator(context) == "rocm":
        message = f"stackc does not know which ROCm {name} is built for"
        fix = "give `variant`, such as `variant: rocm7.2`"
    else:
        message = f"stackc does not know which CUDA {name} is built for"
        fix = "give `variant`, such as `variant: cu124`"
    at = asked.location if asked else None
    return refuse("torch-variant", message, at, request.location, help=fix)


def _merit(wheel: Wheel, context: Context, pythons: Sequence[str]) -> tuple[object, ...]:
    has_python = not pythons or any(map(wheel.runs_on, pythons))
    release = versions.key(wheel.version)
    installs = not needs_newer_glibc(wheel, context) and _serves_deepspeed(wheel, context)
    if rocm := rocm_of_variant(wheel.variant):
        own, numbers = versions.key(context.base.toolkit_version or ""), versions.key(rocm)
        fits = host_runs(rocm, context), numbers[:1] == own[:1], has_python, numbers[:2] == own[:2]
        # With no base to match, the older build has the wider choice of drivers.
        return installs, *fits, release, tuple(-number for number in numbers)
    if not wheel.cuda:
        return installs, has_python, release
    built_for, driver = versions.key(wheel.cuda), context.host_version("driver")
    # With no toolkit to match, the CUDA of the driver is the one to stay within.
    toolkit = context.base.cuda and versions.key(context.base.cuda)[:2]
    limit = toolkit or versions.key((driver and cuda_of_driver(driver, context.catalog)) or "")
    within = not limit or built_for <= limit
    return (
        installs,
        host_runs_wheel(wheel.version, wheel.cuda, context),
        not toolkit or built_for[0] == toolkit[0],
        has_python,
        built_for == toolkit,
        bool(toolkit) and within,
        release,
        within,
        # The nearest to the limit; with none, the one that asks the least of a driver.
        built_for if limit and within else tuple(-field for field in built_for),
    )


def _serves_deepspeed(wheel: Wheel, context: Context) -> bool:
    request = context.requests.get("deepspeed")
    if not request:
        return True
    if "sparse_attn" in request.options["ops"].texts and versions.at_least(wheel.version, "2"):
        return False
    is_open = request.version in versions.KEYWORDS
    return is_open or not against_torch(request.version, wheel.version, context)


def host_runs_wheel(version: str, built_for: str, context: Context) -> bool:
    driver = context.host_version("driver")
    if driver and not driver_runs(built_for, driver, context.catalog):
        return False
    gpus = gpus_of(context)
    return all(wheel_runs_on(version, built_for, gpu.capability, context.catalog) for gpu in gpus)
