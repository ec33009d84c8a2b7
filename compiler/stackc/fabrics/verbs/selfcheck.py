import re
from collections.abc import Iterator

from stackc import versions
from stackc.model.host import ABSENT, INBOX
from stackc.model.stack import Stack
from stackc.selfcheck.facts import version_in_lockstep


def facts(stack: Stack) -> Iterator[str]:
    if not stack.find("verbs", "efa"):
        return
    yield "verbs yes"
    yield from (f"provider {name}" for name in _providers(stack))
    ofed = stack.host.versions.get("ofed") if stack.host else None
    if version := version_in_lockstep("mlnx_ofed", stack):
        yield f"ofed {version}"
    elif version_in_lockstep("doca_ofed", stack) and ofed and ofed not in (ABSENT, INBOX):
        yield f"ofed {versions.series(ofed)}"
    elif version_in_lockstep("rdma_core", stack) and ofed == INBOX:
        yield f"ofed {INBOX}"


def _providers(stack: Stack) -> list[str]:
    host = stack.host
    names = {"efa"} if "efa" in stack.components else set()
    names |= stack.components.keys() & stack.catalog.of_all_components("adapters")
    nics = host.nics if host else None
    for nic in nics or ():
        if re.search(r"connectx\W*[23]\b|mlx4", nic, re.IGNORECASE):
            names.add("mlx4")
        elif re.search(r"connect|bluefield|mlx5", nic, re.IGNORECASE):
            names.add("mlx5")
    ofed = host.version("ofed") if host else None
    # From 5.1 on, OFED drives no other adapter.
    if nics is None and ofed and versions.at_least(ofed, "5.1"):
        names.add("mlx5")
    return sorted(names)
