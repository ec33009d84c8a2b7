"""The copies of NCCL that packages, pip and torch bring, and which of them programs load."""

import re
from collections.abc import Iterator

from stackc import versions
from stackc.catalog import Catalog, Row
from stackc.check.implied import packages_of, pip_requirements
from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.inventory import Installed, Inventory
from stackc.model.steps import Requirement
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.torch.builds import series_row, the_wheel
from stackc.sdk.rule import Case, rule

_NCCL_PIN = re.compile(r"[=-](\d+\.\d+\.\d+)(?:-\d+)?(?:\+cuda(\d+\.\d+))?")


def wheel_of(version: str, cuda: str, arch: str, catalog: Catalog) -> Row | None:
    """Return the wheel for the same major CUDA release."""
    wheels = (catalog.release("nccl_wheels", version) or {}).get("wheels", ())
    major = cuda.partition(".")[0]
    for_arch = (wheel for wheel in wheels if wheel["platform"].endswith(arch))
    return next((w for w in for_arch if versions.same(w["cuda"], major)), None) if major else None


def nccl_pin(package: Requirement) -> tuple[str | None, str | None]:
    """The NCCL and the CUDA of `libnccl2=2.18.5-1+cuda12.2`."""
    pin, cuda = _NCCL_PIN.search(package.text), re.search(r"\+cuda(\d+\.\d+)", package.text)
    return pin[1] if pin else None, cuda[1] if cuda else None


def _from_pip(image: Inventory) -> Installed | None:
    """Return NVIDIA's NCCL wheel, if a requirement names it. The last one is installed last."""
    asked = list(pip_requirements(image, lambda r: r.project.startswith("nvidia-nccl-cu")))
    if not asked:
        return None
    wanted = asked[-1]
    major, version = wanted.project.rpartition("-cu")[2], wanted.release.partition(".post")[0]
    wheel = wheel_of(version, major, image.arch or "x86_64", image.catalog) or {}
    is_that_wheel = wheel and wheel.get("release", version) == wanted.release
    details = {"whose": "pip's", "built_for": wheel["cuda"] if is_that_wheel else major}
    return Installed("nccl", version or None, "system", wanted.requirement.location, details)


def implied(image: Inventory) -> Iterator[Installed]:
    own, packages = image.find("nccl"), packages_of(image, "nccl")
    if packages and (not own or own.route == "base"):
        package = next((p for p in packages if nccl_pin(p)[0]), packages[0])
        version, cuda = nccl_pin(package)
        details = {"cuda": cuda, "built_for": cuda} if cuda else {}
        yield Installed("nccl", version, "system", package.location, details)
    # Beside an NCCL that is in use, pip's is a second one, which the rule `torch-nccl` reports.
    elif not own or (own.route == "base" and not image.find("nccl_tests")):
        yield from _loaded_by_python(image)[:1] or filter(None, [_from_pip(image)])


def _loaded_by_python(image: Inventory) -> list[Installed]:
    copies = image.binaries.copies.get("nccl", ()) if image.binaries else ()
    return [each for each in copies if "user" in each.details]


def cuda_torch(case: Case) -> Installed | None:
    """Return torch, if it is a wheel for CUDA."""
    item = case.image.find("torch")
    # The reader of Dockerfiles gives what pip installs the route `repository`.
    is_wheel = item and item.route in ("system", "repository", "base")
    return item if item and is_wheel and cuda_of_variant(item.details.get("variant")) else None


def pinned_by(torch: Installed, case: Case) -> str | None:
    """Return the NCCL that a torch wheel depends on, if the catalog knows it."""
    if not torch.version or torch.details.get("floating"):
        return None
    row, variant = series_row(torch.version, case.catalog), torch.details["variant"]
    shares_default = variant[:4] == row.get("default", "")[:4]
    pinned: str | None = row.get("nccl_by_variant", {}).get(variant)
    return pinned or (row.get("nccl") if shares_default else None)


def wheel_nccl(case: Case) -> Installed | None:
    """Return the NCCL that Python programs load in place of the image's, if there is one."""
    torch = cuda_torch(case)
    if loaded := _loaded_by_python(case.image):
        return next((each for each in loaded if "whose" in each.details), None)
    is_linked = torch and torch.details.get("nccl") == "stack"
    # pip leaves the link to the stack's alone if it finds the release that torch has brought.
    named = _from_pip(case.image)
    if named and not (torch and is_linked and named.version == pinned_by(torch, case)):
        return named
    if not torch or is_linked:
        return None
    whose = {"whose": f"torch {torch.version}'s own" if torch.version else "torch's own"}
    return Installed("nccl", pinned_by(torch, case), "system", torch.location, whose)


def is_hosts(case: Case) -> bool:
    """Return whether jobs put the host's NCCL ahead of the image's."""
    return "nccl" in case.instance.get("supplies", ())


def nccls_in_use(case: Case) -> list[Installed]:
    """Return the image's NCCL and a wheel's. The base's lies idle beside a wheel's."""
    own, wheel = case.image.find("nccl"), wheel_nccl(case)
    if own and own != wheel and is_hosts(case):
        at, whose = case.at("nccl", "instance_type") or own.location, {"whose": "the host's"}
        own = Installed("nccl", case.host_version("nccl"), "system", at, whose)
    is_idle = wheel and own and case.image.came_with_base(own) and not case.image.find("nccl_tests")
    return [item for item in (None if is_idle or own == wheel else own, wheel) if item]


@rule("torch")
def second_nccl(case: Case) -> Iterator[Diagnostic]:
    torch, own, wheel = cuda_torch(case), case.image.find("nccl"), wheel_nccl(case)
    is_named = wheel and (not torch or wheel.location != torch.location)
    if torch and (loaded := wheel if is_named else None if wheel else own):
        yield from _fits_torch(case, torch, loaded)
    if not wheel or own == wheel:
        return
    is_own = own and not case.image.came_with_base(own) and not is_hosts(case)
    stated = case.host_version("nccl") if case.is_exact("nccl") or is_hosts(case) else None
    wanted = own.version if own and is_own else stated
    if not wanted or (wheel.version and versions.same(wheel.version, wanted)):
        return
    whose = f"the image's {wanted}" if wanted != stated else f"the {wanted} of {case.the_host}"
    at = wheel.location, own.location if own and is_own else case.at("nccl")
    fix = case.fix("write `torch: {nccl: stack}`, or the same version", "install the same version")
    if torch and torch.route == "base":
        fix = f"add `nvidia-nccl-{torch.details['variant'][:4]}=={wanted}` under `pip`"
    if is_named or not torch:
        message = f"Python programs load {case.described(wheel)}, not {whose}"
        yield warning("torch-nccl", message, *at, help="pin the wheel to that version")
    elif wheel.version:
        message = f"{the_wheel(torch)} loads its own NCCL {wheel.version}, not {whose}"
        yield warning("torch-nccl", message, *at, help=fix)
    else:
        message = f"{the_wheel(torch)} loads an NCCL of its own, which may not be {whose}"
        fix = case.fix("to be sure, write `torch: {nccl: stack}`", "`stackc verify` shows which")
        yield note("fact-unknown", message, *at, help=fix)


def _fits_torch(case: Case, torch: Installed, loaded: Installed) -> Iterator[Diagnostic]:
    linked = pinned_by(torch, case) or series_row(torch.version or "0", case.catalog).get("nccl")
    if linked and loaded.version and not versions.at_least(loaded.version, versions.series(linked)):
        message = (
            f"{the_wheel(torch)} was linked against NCCL {linked}, "
            f"and may miss symbols in {case.described(loaded)}"
        )
        fix = f"use NCCL {linked} or later"
        yield warning("torch-nccl", message, loaded.location, torch.location, help=fix)
