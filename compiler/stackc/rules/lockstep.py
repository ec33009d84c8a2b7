"""Is the image in step with the host? Whether a mix works is for the other rules."""

from collections.abc import Iterator

from stackc import catalog, versions
from stackc.catalog.ofed import ofed_series_of
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.host import INBOX, Host
from stackc.model.inventory import VERBS_COMPONENTS, Item
from stackc.rules._case import Case

_POLICY = "; the mix is expected to work, so this is policy"


def _held(item: Item) -> str:
    whence = {"base": " from its base", "bundled": " from the EFA installer"}.get(item.route, "")
    return " ".join(filter(None, [catalog.component(item.name)["title"], item.version])) + whence


def _out_of_step(fact: str, item: Item, host: Host, runs: str, *, works: bool) -> Diagnostic:
    message = f"the image has {_held(item)}, but host `{host.name}` runs {runs}"
    wanted = "fabric: host" if fact == "ofed" and item.name == "rdma_core" else f"{item.name}: host"
    return error(
        f"{fact.replace('_', '-')}-lockstep",
        message + (_POLICY if works else ""),
        item.location,
        host.location(fact),
        help=f"write `{wanted}`, or allow the difference with `lockstep: compatible`",
    )


def _not_judged(fact: str, item: Item, cause: str, host: Host) -> Diagnostic:
    message = f"{_held(item)} was not compared with the host: {cause}"
    in_image = fact in host.versions
    fix = "state it under `base.provides`" if in_image else f"add `{fact}` to the host profile"
    return note("fact-unknown", message, item.location, help=fix)


def ofed(case: Case) -> Iterator[Diagnostic]:
    host, item = case.host, case.image.find(*VERBS_COMPONENTS)
    if not host or not item or not case.is_exact("ofed"):
        return
    stated = host.version("ofed")
    if item.name == "rdma_core" and not stated:
        return
    if host.versions.get("ofed") == INBOX:
        works = not item.version or item.name == "doca_ofed" or versions.at_least(item.version, "5")
        yield _out_of_step("ofed", item, host, "the distribution's drivers", works=works)
    elif "ofed" not in host.versions:
        yield _not_judged("ofed", item, f"host `{host.name}` does not state `ofed`", host)
    elif stated:
        yield from _against_vendor_ofed(item, stated, host, case)


def _against_vendor_ofed(item: Item, stated: str, host: Host, case: Case) -> Iterator[Diagnostic]:
    held = item.version if item.name == "mlnx_ofed" else None
    if item.name == "doca_ofed" and item.version:
        held = ofed_series_of(item.version, case.catalog)
    if held and versions.same(held, stated):
        return
    if item.route == "base":
        message = f"the image keeps {_held(item)}, while host `{host.name}` runs OFED {stated}"
        fix = "write `fabric: host` to match it, or accept this with `lockstep: compatible`"
        yield warning("ofed-lockstep", message, item.location, host.location("ofed"), help=fix)
    elif item.name != "rdma_core" and not held:
        message = f"{_held(item)} was not compared with the host: its OFED series is not known"
        yield note("fact-unknown", message, item.location, help="add its row to the site file")
    else:
        works = versions.at_least(stated, "5") and versions.at_least(held or "5", "5")
        runs = stated if item.name == "mlnx_ofed" else f"OFED {stated}"
        yield _out_of_step("ofed", item, host, runs, works=works)


def same_versions(case: Case) -> Iterator[Diagnostic]:
    host = case.host
    for fact in ("efa", "nccl", "aws_ofi_nccl", "gdrcopy"):
        item = case.image.find(fact)
        if not host or not item or not case.is_exact(fact):
            continue
        stated = host.version(fact)
        if stated and not item.version:
            yield _not_judged(fact, item, "its version is not known", host)
        elif stated and item.version and not versions.same(item.version, stated):
            # Any 2.x gdrcopy library opens any 2.x module.
            works = fact != "gdrcopy" or versions.key(item.version)[0] == versions.key(stated)[0]
            yield _out_of_step(fact, item, host, stated, works=works)
        elif fact not in host.versions and fact in ("efa", "gdrcopy") and item.route != "base":
            # A container never uses the host's NCCL or plugin, so those may go unstated.
            yield _not_judged(fact, item, f"host `{host.name}` does not state `{fact}`", host)


RULES = [ofed, same_versions]
