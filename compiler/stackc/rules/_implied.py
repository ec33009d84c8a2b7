"""The software that comes with an image's packages, pip requirements and EFA installer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from stackc import versions
from stackc.catalog import Catalog, Row
from stackc.catalog.efa import bundles_plugin
from stackc.catalog.systems import system_of
from stackc.catalog.torch import series_row
from stackc.model.distro import Distro
from stackc.model.inventory import UNKNOWN_OS, VERBS_COMPONENTS, Inventory, Item
from stackc.model.steps import Requirement

if TYPE_CHECKING:
    from packaging.markers import Marker
    from packaging.requirements import Requirement as Parsed

_PACKAGES = {
    "rdma_core": r"rdma-core(-devel)?|(lib)?ibverbs(1|-dev|-devel|-utils|-providers)?(t64)?"
    r"|librdmacm(1|-dev|-devel|-utils)?(t64)?|libmlx[45](-1|-dev)?",
    "libfabric": r"libfabric(1|-dev|-devel|-bin)?",
    "openmpi": r"openmpi(-bin|-devel)?|libopenmpi(\d+|-dev)(t64)?|mpi-default-(bin|dev)",
    "mpich": r"mpich(-devel)?|libmpich(12|-dev)",
    "nccl": r"libnccl(2|-dev|-devel|-static)?",
}
_COMPANIONS = {"torchvision": "vision", "torchaudio": "audio"}
_NCCL_PIN = re.compile(r"[=-](\d+\.\d+\.\d+)(?:-\d+)?(?:\+cuda(\d+\.\d+))?")


def package_name(package: Requirement) -> str:
    return re.split(r"=|:|-(?=\d+\.\d)|\.(?:x86_64|aarch64)$", package.text)[0]


def packages_of(image: Inventory, component: str) -> list[Requirement]:
    """The distribution's packages that hold a component."""
    return [p for p in image.packages if re.fullmatch(_PACKAGES[component], package_name(p))]


def nccl_pin(package: Requirement) -> tuple[str | None, str | None]:
    """The NCCL and the CUDA of `libnccl2=2.18.5-1+cuda12.2`."""
    pin, cuda = _NCCL_PIN.search(package.text), re.search(r"\+cuda(\d+\.\d+)", package.text)
    return pin[1] if pin else None, cuda[1] if cuda else None


def pip_requirements(
    image: Inventory, wanted: Callable[[Requirement], bool]
) -> Iterator[tuple[str, "Parsed", Requirement]]:
    """The wanted ones that name a project, and that no marker may leave out."""
    for requirement in filter(wanted, image.pip):
        from packaging import requirements  # Slow to import, and most specs never get here.

        try:
            parsed = requirements.Requirement(requirement.text)
        except requirements.InvalidRequirement:
            continue
        if not parsed.marker or _holds(parsed.marker, image):
            yield requirement.project, parsed, requirement


def _holds(marker: "Marker", image: Inventory) -> bool:
    """What is not known of the image must not be taken from the machine that runs stackc."""
    known = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
    known["platform_machine"] = image.arch or "x86_64"
    if (python := image.find("python")) and python.version:
        known["python_version"] = versions.series(python.version)
    names = set(re.findall(r"[a-z_]+", re.sub(r'"[^"]*"', "", str(marker))))
    try:
        return names <= {*known, "and", "or", "in", "not"} and marker.evaluate(known)
    except ValueError:
        return False


def with_implied(image: Inventory, catalog: Catalog) -> Inventory:
    for more in (_from_installer, _from_packages, _from_pip):
        added = list(more(image, catalog))
        names = {item.name for item in added}
        image = replace(image, items=(*(i for i in image.items if i.name not in names), *added))
    return image


def _from_installer(image: Inventory, catalog: Catalog) -> Iterator[Item]:
    """A spec's own installer has its parts among the components already."""
    efa = image.find("efa")
    if not efa or not (image.hand_written or efa.route == "base"):
        return
    row = catalog.release("efa", efa.version or "") or {}
    parts = {"rdma_core": "rdma_core"}
    if not efa.details.get("minimal"):
        parts["libfabric"] = "libfabric"
        if not efa.details.get("skip_mpi"):
            parts["openmpi"] = efa.details.get("mpi", "openmpi4")
        os = Distro("ubuntu", "22.04") if image.base.os == UNKNOWN_OS else image.base.os
        has_plugin = not efa.version or bundles_plugin(efa.version, os, image.arch)
        if has_plugin and not efa.details.get("skip_plugin"):
            parts["aws_ofi_nccl"] = "aws_ofi_nccl"
    for name, column in parts.items():
        present = image.find(*VERBS_COMPONENTS) if name == "rdma_core" else image.find(name)
        if not present or (present.route == "base" and efa.route != "base"):
            yield Item(name, row.get(column), "bundled", efa.location)


def _from_packages(image: Inventory, catalog: Catalog) -> Iterator[Item]:
    for name in ("rdma_core", "libfabric", "openmpi", "mpich"):
        present = image.find(*VERBS_COMPONENTS) if name == "rdma_core" else image.find(name)
        if not present and (packages := packages_of(image, name)):
            version = system_of(image.base.os, catalog).get(name)
            yield Item(name, version, "system", packages[0].location)
    nccl, packages = image.find("nccl"), packages_of(image, "nccl")
    if packages and (not nccl or nccl.route == "base"):
        package = next((p for p in packages if nccl_pin(p)[0]), packages[0])
        version, cuda = nccl_pin(package)
        yield Item("nccl", version, "system", package.location, {"cuda": cuda} if cuda else {})


def _from_pip(image: Inventory, catalog: Catalog) -> Iterator[Item]:
    torch = image.find("torch")
    if torch and torch.route != "base":
        return
    asked = list(pip_requirements(image, lambda r: r.project in ("torch", *_COMPANIONS)))
    pinned = [found for found in asked if _exact(found[1])]
    if not asked or (torch and not pinned):
        return
    name, parsed, requirement = min(pinned or asked, key=lambda found: found[0] != "torch")
    version, _, variant = (_exact(parsed) or "").partition("+")
    if re.fullmatch(r"\d+(\.\d+)?", version):  # To pip, 2.1 is 2.1.0.
        version += ".0" * (2 - version.count("."))
    details = {}
    if parsed.url or re.search(r"[a-z]", version):  # A build of its own, or a pre-release.
        version = ""
    elif name != "torch" and version:
        rows = catalog.releases("torch")
        version = next((r["version"] for r in rows if r.get(_COMPANIONS[name]) == version), "")
    elif not version:
        version = _newest_allowed(asked, image, catalog).get("version", "")
        details["floating"] = "true"
    row = series_row(version, catalog) if version else {}
    if build := variant or _indexed_variant(image, row):
        details["variant"] = build
    yield Item("torch", version or None, "system", requirement.location, details)


def _exact(parsed: "Parsed") -> str | None:
    pins = (s.version for s in parsed.specifier if s.operator in ("==", "==="))
    return next((pin for pin in pins if "*" not in pin), None)


def _newest_allowed(
    asked: list[tuple[str, "Parsed", Requirement]], image: Inventory, catalog: Catalog
) -> Row:
    """What pip would take, as far as the catalog knows."""
    python = image.find("python")
    variant = _index_variant(image)
    for row in catalog.releases("torch"):
        own = {"torch": row["version"], **{n: row.get(c) for n, c in _COMPANIONS.items()}}
        allowed = all(
            not parsed.specifier or (own[name] and parsed.specifier.contains(own[name]))
            for name, parsed, _ in asked
        )
        span = ":".join(row.get("python", ("", "")))
        installs = not python or not python.version or versions.within(python.version, span)
        if allowed and installs and variant in (None, "cpu", "xpu", *row.get("variants", ())):
            return row
    return {}


def _index_variant(image: Inventory) -> str | None:
    settings = (*image.env, *image.build_env)
    urls = [*image.pip_indexes, *(s.literal for s in settings if s.name.endswith("INDEX_URL"))]
    found = re.search(r"/(?:whl|nightly|test)/(cu\d{2,3}|cpu|xpu|rocm[\d.]+)\b", " ".join(urls))
    return found[1] if found else None


def _indexed_variant(image: Inventory, row: Row) -> str | None:
    """The named index's, or that of pip's own, whose Arm wheels long had no CUDA."""
    default: str | None = row.get("default") if image.arch != "aarch64" else None
    return _index_variant(image) or default
