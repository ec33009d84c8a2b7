"""InfiniBand and RoCE, through the verbs libraries."""

import re
from collections.abc import Mapping

from stackc.model.hardware import UNKNOWN_FABRIC, Fabric, all_fabrics, is_ethernet
from stackc.model.host import INBOX
from stackc.model.machine import Machine

_WITH_OWN_PROVIDER = r"bnxt|broadcom|bcm57|\bthor|ionic|pensando|pollara|ainic"
# By generation of ConnectX: FDR, EDR, HDR100, NDR200 and NDR. The page `bus-bandwidth` has sources.
_LEAST_GBPS = {"4": 56, "5": 100, "6": 100, "7": 200, "8": 400}
# Adapters that have verbs, but not through NVIDIA's provider.
OTHER_MAKERS = re.compile(
    rf"irdma|hfi1|omni|cxgb|chelsio|qedr|e810|{_WITH_OWN_PROVIDER}", re.IGNORECASE
)


class Verbs(Fabric):
    name = "verbs"
    title = "InfiniBand"
    rank = 20
    adapter_names = (
        r"connect|mlx|mellanox|bluefield|infiniband|roce|rdma|\bmt\d|\bcx-?\d|slingshot[- ]?10"
    )
    host_fact = "ofed"
    host_keys: Mapping[str, str] = {
        "bnxt_re": "Broadcom's kernel module, or `inbox` for the kernel's own.",
        "ionic": "The firmware of Pensando's adapters, or `inbox` with the kernel's own module.",
        "verbs_abi": "The kernel ABI of Broadcom's or Pensando's adapters.",
    }
    role = "verbs"
    devices = ("/dev/infiniband/uverbs*",)

    def drives(self, adapter: str) -> bool:
        is_others = OTHER_MAKERS.search(adapter) and not is_ethernet(adapter)
        return super().drives(adapter) or bool(is_others)

    def least_gbps(self, adapter: str) -> int:
        match = re.search(r"(?i)(?:connectx|\bcx)[- ]?(\d)(?!.*(?:lx|dx))", adapter)
        return _LEAST_GBPS.get(match[1], 0) if match else 0

    def is_on(self, machine: Machine) -> bool:
        has_ofed = bool(machine.host_version("ofed"))
        if machine.host and machine.host.nics is not None:
            return super().is_on(machine) or (has_ofed and UNKNOWN_FABRIC.is_on(machine))
        is_inbox = machine.stated("ofed") == INBOX
        has_ofed |= any(map(machine.host_version, self.host_keys))
        return has_ofed or (is_inbox and not all_fabrics()["efa"].is_on(machine))

    def doubt(self, adapter: str, machine: Machine) -> str | None:
        doubt = ", whose provider must match the host's kernel module"
        if not re.search(_WITH_OWN_PROVIDER, adapter, re.IGNORECASE):
            return doubt if OTHER_MAKERS.search(adapter) else None
        is_told = any(map(machine.stated, self.host_keys))
        return None if is_told else f"{doubt}: the profile does not state `verbs_abi`"


FABRIC = Verbs()
