"""torch's extensions against the host's GPUs."""

from collections.abc import Iterator

from stackc import versions
from stackc.catalog import Row
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.gpus.cuda.models import all_gpus_are_known, capability_of, gpus_of, the_gpu
from stackc.gpus.rocm import models as rocm
from stackc.model.inventory import Item
from stackc.rules.case import Case, Checked, Outcome, about


def extensions_in(case: Case) -> list[Item]:
    own = (item for item in case.image.items if item.route != "base")
    return [item for item in own if "extension" in case.catalog.component(item.name)]


def has_kernels_for(extension: Row, arch: str) -> bool:
    """Return whether an extension can be compiled for an entry of `gpu_archs`."""
    if arch.startswith("sm_"):
        return any(versions.within(capability_of(arch), span) for span in extension["gpus"])
    return arch in extension.get("archs", {}).get("rocm", {}).get("only", [arch])


def for_gpus(case: Case) -> Iterator[Outcome]:
    base = case.image.base
    for item in extensions_in(case):
        floors = case.catalog.component(item.name)["extension"]["gpus"]
        report = warning if case.image.hand_written or not item.version else error
        for gpu in gpus_of(case):
            first = next(
                (v for span, v in floors.items() if versions.within(gpu.capability, span)), ""
            )
            at = item.location, case.at("gpus", "instance_type")
            if not first:
                message = f"{case.named(item)} has no kernels for {the_gpu(case, gpu)}"
                fix = "leave it out for this host, under `per_host`"
                yield about(
                    item.name,
                    report("extension-gpu", message, *at, help=case.fix(fix, "remove it")),
                )
            elif item.route == "source" and not versions.at_least(base.cuda or first, first):
                message = (
                    f"{case.named(item)} needs CUDA {first} for {the_gpu(case, gpu)}, "
                    f"and the base has {base.cuda}"
                )
                fix = f"use a base with CUDA {first} or later"
                yield about(
                    item.name, report("extension-gpu", message, *at, base.location, help=fix)
                )
            elif all_gpus_are_known(case):
                yield Checked(item.name)


def for_amd_gpus(case: Case) -> Iterator[Diagnostic]:
    for item in extensions_in(case):
        data = case.catalog.component(item.name)["extension"]
        # Forks and later commits have kernels for more.
        is_sure = item.version and not case.image.hand_written and "git" not in item.details
        for gpu in (each for each in rocm.gpus_of(case) if not has_kernels_for(data, each.target)):
            known = ", ".join(data["archs"]["rocm"]["only"])
            message = (
                f"{case.named(item)} has kernels for {known}, "
                f"and the {gpu.name} of {case.the_host} is {gpu.target}"
            )
            fix = case.fix("leave it out for this host, under `per_host`", "remove it")
            at = item.location, case.at("gpus", "instance_type")
            report = error if is_sure else warning
            yield about(item.name, report("extension-gpu", message, *at, help=fix))


def left_out(case: Case) -> Iterator[Diagnostic]:
    """Say which of a spec's `gpu_archs` an extension is not compiled for."""
    archs, at = case.image.gpu_archs, case.image.gpu_archs_location
    for item in extensions_in(case) if at and not case.image.hand_written else ():
        data = case.catalog.component(item.name)["extension"]
        lacking = [arch for arch in archs if not has_kernels_for(data, arch)]
        if lacking and item.route == "source":
            message = f"{case.named(item)} has no kernels for {', '.join(lacking)}"
            report = note if len(lacking) < len(archs) else warning
            fix = "use it only on the GPUs that it has kernels for"
            yield about(item.name, report("extension-gpu", message, item.location, at, help=fix))
