"""The interfaces of a GPU platform and of a fabric. Each base class is the unknown one."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from stackc import products
from stackc.catalog import Catalog, Row
from stackc.model.base import Base, BaseRequest
from stackc.model.host import VERSION_FACTS

if TYPE_CHECKING:
    from stackc.model.inventory import Inventory
    from stackc.model.machine import Machine

_ETHERNET = re.compile(r"ethernet|gbe\b|\bena\b|virtio", re.IGNORECASE)
_NOTHING = "(?!)"


class GpuPlatform:
    """A maker's GPUs, with their driver and toolkit. `gpus/NAME` has one as `PLATFORM`."""

    name = "unknown"
    title = "unknown GPUs"
    is_default = False  # for a job that asks for GPUs where nothing tells their maker
    gpu_names = _NOTHING  # a pattern
    host_fact: str | None = None  # the key of its driver in a host profile
    host_keys: Mapping[str, str] = {}  # the versions that it adds to a profile, described
    base_key = ""  # the description of the key of its name in `base`, if it adds one
    has_collectives = False  # whether they read the NCCL_ variables
    devices: tuple[str, ...] = ()  # patterns of what a container needs from /dev
    driver_packages = _NOTHING  # a pattern of those that belong on the host
    module_packages = _NOTHING
    apptainer_flag = ""
    kubernetes_resource: str | None = None

    def makes(self, gpu: str, catalog: Catalog) -> bool:
        return bool(re.search(self.gpu_names, gpu, re.IGNORECASE))

    def differs(self, gpu: str, model: str, catalog: Catalog) -> bool:
        """Return whether a GPU is known not to be this model of the platform's."""
        return platform_of(gpu, catalog) not in (self, UNKNOWN_PLATFORM)

    def cpu_of(self, gpu: str, catalog: Catalog) -> str | None:
        """Return the CPU architecture that comes with a GPU, as on a superchip."""
        return None

    def has_gpu(self, machine: "Machine", wanted: Row) -> bool:
        """Return whether the host has a GPU that a catalog row describes."""
        return False

    def describe(self, base: Base, asked: BaseRequest, catalog: Catalog, arch: str | None) -> Base:
        """Add what the image's name and the spec say of its toolkit and contents."""
        return base

    def is_in_base(self, base: Base) -> bool:
        return base.toolkit_of(self.name) is not None

    def is_in(self, image: "Inventory") -> bool:
        declared = (image.catalog.component(item.name).get("platform") for item in image.items)
        in_wheel = any(i.details.get("variant", "").startswith(self.name) for i in image.items)
        return self.is_in_base(image.base) or in_wheel or self.name in declared

    def read_arch(self, text: str) -> str | None:
        """Return an entry of `gpu_archs` in its usual form, if it is this platform's."""
        return None

    def archs_for(self, machine: "Machine", base: Base) -> tuple[str, ...]:
        """Return what to compile for, where the spec does not say."""
        return ()

    def arch_list(self, archs: Sequence[str]) -> str:
        """Return the architectures as CMake lists them."""
        return ";".join(archs)

    def arch_variables(self, archs: Sequence[str]) -> dict[str, str]:
        """Return the variables from which build systems take the architectures."""
        return {}

    def cmake_flags(self, archs: Sequence[str]) -> list[str]:
        return []


class Fabric:
    """A network between nodes. `fabrics/NAME` has one as `FABRIC`."""

    name = "unknown"
    title = "unknown fabric"
    rank = 100  # The lowest wins, where a host or an adapter's name fits several.
    adapter_names = _NOTHING  # a pattern
    host_fact: str | None = None  # the key of its software in a host profile
    host_keys: Mapping[str, str] = {}  # the versions that it adds to a profile, described
    role: str | None = None  # of what an image installs for it
    devices: tuple[str, ...] = ()  # patterns of what a container needs from /dev

    def drives(self, adapter: str) -> bool:
        return bool(re.search(self.adapter_names, adapter, re.IGNORECASE))

    def least_gbps(self, adapter: str) -> int:
        """Return the lowest rate at which clusters run one of its ports, or 0 if not known."""
        return 0

    def is_on(self, machine: "Machine") -> bool:
        return self in map(fabric_of, machine.nics)

    def doubt(self, adapter: str, machine: "Machine") -> str | None:
        """Return why stackc cannot judge an image for this adapter, as the end of a sentence."""
        return ", which it does not know"


UNKNOWN_PLATFORM, UNKNOWN_FABRIC = GpuPlatform(), Fabric()


@cache
def all_platforms() -> Mapping[str, GpuPlatform]:
    found = (products.package(product).PLATFORM for product in products.of_kind("gpus"))
    return {platform.name: platform for platform in found}


@cache
def all_fabrics() -> Mapping[str, Fabric]:
    found = (products.package(product).FABRIC for product in products.of_kind("fabrics"))
    return {fabric.name: fabric for fabric in sorted(found, key=lambda fabric: fabric.rank)}


@cache
def added_host_keys() -> Mapping[str, str]:
    keys = [each.host_keys for each in all_platforms().values()]
    keys += (each.host_keys for each in all_fabrics().values())
    return {key: description for own in keys for key, description in own.items()}


@cache
def version_facts() -> tuple[str, ...]:
    """Return the keys of a host profile that hold a version."""
    return (*VERSION_FACTS, *added_host_keys())


@lru_cache(maxsize=1024)
def platform_of(gpu: str, catalog: Catalog) -> GpuPlatform:
    return next((p for p in all_platforms().values() if p.makes(gpu, catalog)), UNKNOWN_PLATFORM)


def is_ethernet(adapter: str) -> bool:
    return bool(_ETHERNET.search(adapter))


@lru_cache(maxsize=1024)
def fabric_of(adapter: str) -> Fabric | None:
    """Return an adapter's fabric, or None for plain Ethernet."""
    found = next((fabric for fabric in all_fabrics().values() if fabric.drives(adapter)), None)
    return found or (None if is_ethernet(adapter) else UNKNOWN_FABRIC)
