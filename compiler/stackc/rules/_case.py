"""What a rule is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from stackc.catalog import Catalog
from stackc.model.host import Host
from stackc.model.inventory import Inventory


@dataclass(frozen=True)
class Case:
    host: Host | None
    image: Inventory
    policy: Mapping[str, str]  # lockstep by host fact, and under "default"
    catalog: Catalog

    def is_exact(self, fact: str) -> bool:
        return self.policy.get(fact, self.policy["default"]) == "exact"
