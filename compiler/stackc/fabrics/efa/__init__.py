"""AWS's Elastic Fabric Adapter."""

from stackc.model.hardware import UNKNOWN_FABRIC, Fabric
from stackc.model.host import ABSENT
from stackc.model.machine import Machine


def device_count(machine: Machine) -> int | None:
    """Return how many EFA devices a node has, if that is known."""
    return int(machine.instance["efa"]) if "efa" in machine.instance else None


class Efa(Fabric):
    name = "efa"
    title = "EFA"
    rank = 10
    adapter_names = r"(?<![a-z])efa(?![a-z])|elastic fabric"
    host_fact = "efa"
    role = "efa"

    def least_gbps(self, adapter: str) -> int:
        return 25  # that of the smallest instances

    def is_on(self, machine: Machine) -> bool:
        if machine.stated("efa") == ABSENT:
            return False
        # For some types AWS names the installer that they need, and not the number of devices.
        needs_installer = "efa" in machine.instance.get("needs", {})
        if super().is_on(machine) or needs_installer or device_count(machine):
            return True
        lists_all = machine.host and machine.host.nics is not None
        lacks_it = device_count(machine) == 0 or (lists_all and not UNKNOWN_FABRIC.is_on(machine))
        return bool(machine.stated("efa")) and not lacks_it

    def doubt(self, adapter: str, machine: Machine) -> str | None:
        return None


FABRIC = Efa()
