"""From a network adapter's name to its kind."""

import re
from typing import Literal

Kind = Literal["verbs", "efa", "other"]

# The first match counts: `ConnectX-5 Ethernet` has verbs.
_KINDS: dict[Kind, str] = {
    "efa": r"(?<![a-z])efa(?![a-z])|elastic fabric",
    "verbs": r"connect|mlx|mellanox|bluefield|infiniband|roce|rdma|\bmt\d|\bcx-?\d",
    "other": r"slingshot|cassini|cxi|ethernet|gbe\b|\bena\b|virtio",
}


def adapter_kind(name: str) -> Kind | None:
    """None if the name does not tell."""
    return next((k for k, pattern in _KINDS.items() if re.search(pattern, name, re.I)), None)
