"""A site file: what a site adds to every stack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Site:
    catalog_rows: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
