"""HPE's Slingshot 11, through libfabric's cxi provider."""

from collections.abc import Mapping

from stackc.model.hardware import Fabric
from stackc.model.machine import Machine


def binds(machine: Machine, name: str = "libfabric") -> bool:
    """Return whether jobs load the host's copy. Cray's MPICH brings its libfabric along."""
    bound = machine.host.binds if machine.host else ()
    return name in bound or "mpich" in bound


class Slingshot(Fabric):
    name = "slingshot"
    title = "Slingshot"
    rank = 30
    adapter_names = r"slingshot(?![- ]?10\b)|cassini|cxi"  # Slingshot 10 has ConnectX adapters.
    host_fact = "shs"
    host_keys: Mapping[str, str] = {"shs": "The release of HPE's Slingshot Host Software."}
    role = "libcxi"
    devices = ("/dev/cxi[0-9]*",)

    def least_gbps(self, adapter: str) -> int:
        return 200

    def is_on(self, machine: Machine) -> bool:
        return super().is_on(machine) or bool(machine.host_version("shs")) or binds(machine)

    def doubt(self, adapter: str, machine: Machine) -> str | None:
        return None


FABRIC = Slingshot()
