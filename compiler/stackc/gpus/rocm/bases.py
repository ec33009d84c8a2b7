"""The rocm/dev images that may serve a host, the best first."""

from collections.abc import Iterator

from stackc.gpus.rocm import PLATFORM
from stackc.gpus.rocm.models import host_runs
from stackc.model.machine import Machine


def candidate_bases(machine: Machine) -> Iterator[str]:
    if machine.platforms[:1] != [PLATFORM]:
        return
    rows = [row for row in machine.catalog.releases("rocm") if "image" in row]
    # If none fits, the rules say why.
    for row in [each for each in rows if host_runs(each["image"], machine)] or rows[:1]:
        for system in row.get("os", ()):
            name = system.rstrip("0123456789.")
            yield f"rocm/dev-{name}-{system.removeprefix(name)}:{row['image']}-complete"
