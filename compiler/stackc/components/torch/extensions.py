"""torch's extensions against the host's GPUs."""

from collections.abc import Iterator

from stackc import versions
from stackc.diagnostics import error, warning
from stackc.gpus.cuda.models import all_gpus_are_known, gpus_of, the_gpu
from stackc.model.inventory import Item
from stackc.rules.case import Case, Checked, Outcome, about


def extensions_in(case: Case) -> list[Item]:
    own = (item for item in case.image.items if item.route != "base")
    return [item for item in own if "extension" in case.catalog.component(item.name)]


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
