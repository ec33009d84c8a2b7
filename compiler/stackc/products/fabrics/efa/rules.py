"""Whether the image has what EFA and the instance type need, and no variable that harms EFA."""

from collections.abc import Iterator

from stackc import versions
from stackc.catalog import Row
from stackc.check.hardware import fabric_switched_off
from stackc.diagnostics import Diagnostic, Location, error, note, warning
from stackc.model.host import ABSENT
from stackc.products.fabrics import LIBFABRIC_OFF
from stackc.products.gpus.cuda.models import gpus_of
from stackc.sdk.rule import Case, Checked, Outcome, about, rule

_BEST_LEFT_TO_THE_PLUGIN = (
    "NCCL_BUFFSIZE", "NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_TOPO_FILE",
)  # fmt: skip


@rule("efa", any_version=True)
def missing(case: Case) -> Iterator[Outcome]:
    image, base = case.image, case.image.base
    efa, at_host = image.find("efa"), case.at("efa", "nics", "instance_type")
    torch = image.find("torch")
    uses_cuda = torch and (torch.route == "base" or torch.details.get("variant", "")[:2] == "cu")
    user = image.find("nccl") or (torch if uses_cuda else None)
    # NGC's images are said to hold EFA's libraries from 24.12 on; the catalog knows it of few.
    is_recent_ngc = base.kind == "ngc" and versions.at_least(base.image.tag or "", "24.12")
    is_recent_ngc = is_recent_ngc and not base.inspected
    own = efa if efa and efa.route != "base" else None
    is_sure = (own and not image.has_unread_parts) or (case.base_is_known and not is_recent_ngc)
    verb = "has no" if is_sure else "is not known to have"

    def report(code: str, message: str, *at: Location | None, help: str) -> Diagnostic:
        return warning(code if is_sure else "not-judged", message, *at, help=help)

    if own and case.stated("efa") == ABSENT:
        message = f"the image has {case.named(own)}, but {case.the_host} has no EFA"
        fix = case.fix("write `fabric: host` in its place", "install the host's verbs instead")
        yield warning("efa-missing", message, own.location, at_host, help=fix)
    elif not case.has_fabric("efa") and not own:
        return
    elif user and not image.find("aws_ofi_nccl"):
        message = f"the image {verb} aws-ofi-nccl, without which NCCL uses TCP in place of EFA"
        add = "add `aws_ofi_nccl: auto`" + ("" if image.find("efa", "libfabric") else " and `efa`")
        fix = case.fix(add, "install the EFA installer's libfabric, and the plugin")
        found = report("efa-plugin-missing", message, (efa or user).location, at_host, help=fix)
        yield about("aws_ofi_nccl", found)
    elif (mpi := image.find("mpi")) and not image.find("libfabric"):
        message = f"the image {verb} libfabric, without which {case.named(mpi)} cannot use EFA"
        fix = case.fix("add `efa: auto`", "run the EFA installer")
        yield report("efa-missing", message, mpi.location, at_host, help=fix)
    elif own and case.has_fabric("efa"):  # Its parts are built for each other.
        for item in image.items:
            if item.route == "bundled" and item.version and item.name not in ("torch", "python"):
                yield Checked("verbs" if item.name == "rdma_core" else item.name)


@rule("efa")
def switched_off(case: Case) -> Iterator[Diagnostic]:
    if case.has_fabric("efa"):
        # `efa-variable` reports any FI_PROVIDER that leaves EFA out.
        yield from fabric_switched_off(case, LIBFABRIC_OFF | {"FI_PROVIDER": "(?!)"})


def instance(case: Case) -> Row:
    """The host's type, or what holds for all the types with its GPU."""
    gpus = gpus_of(case)
    if not case.host or case.host.instance_type or not case.has_fabric("efa") or len(gpus) != 1:
        return case.instance
    model, types = gpus[0].model, case.catalog.releases("instances")
    rows = [row for row in types if row.get("gpu") == model and "cloud" not in row]
    if not rows:
        return {}
    needs = [row.get("needs", {}) for row in rows]
    shared = [name for name in needs[0] if all(name in each for each in needs)]
    lowest = {name: min((each[name] for each in needs), key=versions.key) for name in shared}
    return {"version": f"EC2 with {model}", "needs": lowest, "rdma": rows[0].get("rdma")}


def _versions_of(case: Case, name: str) -> Iterator[tuple[str | None, str, Location | None]]:
    """Each version in the image or on the host that a minimum is about."""
    base = case.image.base
    if name == "cuda":
        yield base.cuda, f"the image has CUDA {base.cuda}", base.location
    elif name == "driver":
        driver = case.host_version("driver")
        yield driver, f"{case.the_host} has {driver}", case.at("driver")
    for item in case.in_use.get(name, ()):
        yield item.version, f"the image has {case.described(item)}", item.location


@rule("efa")
def minimums(case: Case) -> Iterator[Outcome]:
    row, at = instance(case), case.at("instance_type", "gpus")
    if not case.image.find("efa", "aws_ofi_nccl") or case.stated("efa") == ABSENT:
        return
    if not row and case.has_fabric("efa") and case.host and case.image.find("aws_ofi_nccl"):
        stated = case.host.instance_type
        cause = f"the catalog lacks `{stated}`" if stated else "`instance_type` is not stated"
        message = f"AWS's minimum versions were not checked: {cause}"
        fix = "add its row to the site file" if stated else "add it to the host profile"
        yield note("fact-unknown", message, case.at("instance_type", "efa"), help=fix)
    needs, advised = row.get("needs", {}), row.get("advised", {})
    for name in {**needs, **advised}:
        what = "driver" if name == "driver" else case.title(name)
        for version, has, place in _versions_of(case, name):
            if version and name in ("efa", "aws_ofi_nccl"):
                yield Checked(name)
            for floors, report, verb in (needs, error, "needs"), (advised, warning, "should have"):
                if version and not versions.at_least(version, floors.get(name, "0")):
                    wanted = f"{what} {floors[name]} or later"
                    message = f"{row['version']} {verb} {wanted}, but {has}"
                    found = report("instance-minimum", message, place, at, help=f"use {wanted}")
                    yield about("cuda" if name == "driver" else name, found)
                    break


@rule("efa")
def host_installer(case: Case) -> Iterator[Diagnostic]:
    """The kernel module comes only from the installer that ran on the host."""
    row, stated, item = instance(case), case.host_version("efa"), case.image.find("efa")
    floor = row.get("needs", {}).get("efa")
    if not item or not stated or stated == item.version:  # Then `minimums` reports it.
        return
    if floor and not versions.at_least(stated, floor):
        message = f"{row['version']} needs EFA installer {floor}, but {case.the_host} has {stated}"
        yield warning("instance-minimum", message, case.at("efa"), help="update the host")


@rule("efa")
def harmful(case: Case) -> Iterator[Diagnostic]:
    plugin = case.image.find("aws_ofi_nccl")
    if not (case.has_fabric("efa") if case.host else case.image.find("efa")):
        return
    lacks_rdma = instance(case).get("rdma") is False
    on_enroot = case.host and case.host.runtime == "enroot"
    for name in dict.fromkeys(setting.name for setting in case.image.env):
        setting = case.setting(name)
        value = setting.literal.strip() if setting and not setting.references else ""
        if not setting or not value:
            continue
        report, effect, fix = warning, "", "remove it"
        if name.startswith("RDMAV_"):
            effect = "can break EFA on newer kernels"
        elif name == "FI_PROVIDER" and ("efa" in value.lower()) == value.startswith("^"):
            effect = "keeps libfabric off EFA"
        elif name == "FI_EFA_USE_DEVICE_RDMA" and value == "1" and lacks_rdma:
            effect = "asks for RDMA, which this instance lacks"
        elif name == "MELLANOX_VISIBLE_DEVICES" and on_enroot and value not in ("none", "void"):
            effect = "makes enroot hide the EFA devices"
        elif not plugin or not plugin.version:
            continue
        elif name in ("NCCL_PROTO", "NCCL_ALGO") and versions.at_least(plugin.version, "1.17"):
            effect = f"turns off the tuner of {case.named(plugin)}"
        elif name == "NCCL_NET" and value.lower() in ("libfabric", "ofi"):
            if versions.compare(plugin.version, "1.11.0") <= 0:
                report, effect = error, f"names no network of {case.named(plugin)}"
                fix = "remove it, or write `AWS Libfabric`"
        elif name in _BEST_LEFT_TO_THE_PLUGIN:
            report, effect = note, "overrides what the plugin chooses for the instance type"
        if effect:
            yield report("efa-variable", f"{name}={value} {effect}", setting.location, help=fix)


RULES = (missing, host_installer, minimums, harmful, switched_off)
