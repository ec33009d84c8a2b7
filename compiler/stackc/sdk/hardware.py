"""The interfaces of a GPU platform and of a fabric. Each base class is the unknown one."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from stackc.catalog import Catalog
from stackc.diagnostics import Diagnostic, Location
from stackc.model.base import Base, BaseRequest
from stackc.model.binary import SectionReader
from stackc.model.host import VERSION_FACTS
from stackc.model.loading import HostLibrary
from stackc.model.value import Setting
from stackc.sdk.facts import Issue
from stackc.sdk.product import Product, load_product, product_names

if TYPE_CHECKING:
    from stackc.detect.host.findings import Fact, Reading
    from stackc.model.inventory import Inventory
    from stackc.model.machine import Machine
    from stackc.model.stack import Stack
    from stackc.sdk.build import Build
    from stackc.sdk.context import Context
    from stackc.sdk.job import FabricGuard, Job
    from stackc.sdk.rule import Case
    from stackc_recipes._parts import Part

_ETHERNET = re.compile(r"ethernet|gbe\b|\bena\b|virtio", re.IGNORECASE)
# The GPU runs a unit's code, or has the driver compile it, or would if that were newer. `near` is
# code for an older GPU of its family alone, which a program may well take for this one's.
Fit = Literal["native", "compiled", "too-new", "near", "none"]
_NOTHING = "(?!)"
# A node of Kubernetes must meet all the conditions of one of these lists.
NodeTerms = list[list[dict[str, object]]]


def node_label(key: str, operator: str, *values: str) -> dict[str, object]:
    return {"key": key, "operator": operator, "values": list(values)}


class KernelJudge(ABC):
    """Tells how one of a host's GPUs fares with compiled code."""

    gpu: str  # as a message names it
    target: str  # the one to compile for

    @abstractmethod
    def fit(self, targets: Sequence[str]) -> Fit:
        """Judge a unit that has these targets."""

    def is_made_for(self, target: str) -> bool:
        return target == self.target


class Hardware(Product, interface=True):
    """What a host has, and what `stackc host detect` finds."""

    host_fact: str | None = None  # the key of its driver or software in a host profile
    host_keys: Mapping[str, str] = {}  # the versions that it adds to a profile, described
    devices: Sequence[str] = ()  # patterns of what a container needs from /dev
    probe: Path | None = None  # its part of the script of `stackc host probe`

    def read_host(self, text: str) -> Iterable[Fact]:
        """Return what the output of its tools tells of a host."""
        return ()

    def read_module(self, module: str, version: str, rank: int) -> Iterable[Fact]:
        """Return what the version of a kernel module tells."""
        return ()

    def host_remarks(self, text: str, reading: Reading) -> Iterable[Diagnostic]:
        return ()

    def host_libraries(self, machine: Machine) -> Iterable[HostLibrary]:
        """Return those that a container gets on this host, or may get if that is not known."""
        return ()


class GpuPlatform(Hardware, interface=True):
    """A maker's GPUs, with their driver and toolkit."""

    name = "unknown"
    title = "unknown GPUs"
    is_default = False  # for a job that asks for GPUs where nothing tells their maker
    gpu_names = _NOTHING  # a pattern
    base_key = ""  # the description of the key of its name in `base`, if it adds one
    has_collectives = False  # whether they read the NCCL_ variables
    driver_packages = _NOTHING  # a pattern of those that belong on the host
    module_packages = _NOTHING
    apptainer_flag = ""
    kubernetes_resource: str | None = None
    labeller = ""  # what gives Kubernetes' nodes the labels of `node_terms`
    smoke_variables: Sequence[Setting] = ()
    verify_variables: Mapping[str, str] = {}  # likewise, for `stackc verify --nodes`
    frameworks = _NOTHING  # a pattern of more Python projects that it imports
    code_section = ""  # of an ELF file, with its kernels
    section_readers: Mapping[str, SectionReader] = {}  # for that, and for any other that it needs
    toolkit_libraries = _NOTHING  # a pattern of those whose kernels are not judged one by one
    runtime_libraries = _NOTHING  # and of those without which a package cannot use the GPUs
    toolkit_projects = _NOTHING  # a pattern of the Python projects that are its toolkit's parts
    gpu_projects = _NOTHING  # and of well-known others that have kernels for it, or bring some

    def kernel_judges(self, case: Case) -> Iterable[KernelJudge]:
        """Return one for each of the host's GPUs that it knows."""
        return ()

    def node_terms(self, case: Case, admits: Callable[[str, str], bool]) -> NodeTerms:
        """Return the nodes that serve an image. `admits` judges a value of a host's fact."""
        return []

    def needs_of_host(self, case: Case) -> Iterable[str]:
        """Return what the image's binaries need of a host, beside a GPU, for `stackc inspect`."""
        return ()

    def makes(self, gpu: str, catalog: Catalog) -> bool:
        return bool(re.search(self.gpu_names, gpu, re.IGNORECASE))

    def differs(self, gpu: str, model: str, catalog: Catalog) -> bool:
        """Return whether a GPU is known not to be this model of the platform's."""
        return platform_of(gpu, catalog) not in (self, UNKNOWN_PLATFORM)

    def cpu_of(self, gpu: str, catalog: Catalog) -> str | None:
        """Return the CPU architecture that comes with a GPU, as on a superchip."""
        return None

    def has_gpu(self, machine: Machine, issue: Issue) -> bool:
        """Return whether the host has a GPU that an issue is about."""
        return False

    def can_judge(self, gpu: str, case: Case) -> bool:
        return False

    def candidate_bases(self, machine: Machine) -> Iterable[str]:
        """Return the images that may serve a host, the best first. Raises `RefusedError`."""
        return ()

    def tags_with_system(self, base: Base, catalog: Catalog) -> Iterable[str]:
        """Return the name that an image without a system in its tag probably means."""
        return ()

    def default_limits(self, catalog: Catalog) -> Iterable[tuple[str, Base]]:
        """Return bases that stand for images without limits of their own, by a key for each."""
        return ()

    def before_compiling(self, build: Build) -> Iterable[Part]:
        """Return what a build against the base's toolkit must add to that first."""
        return ()

    def has_runtime(self, stack: Stack) -> bool:
        """Return whether the final image has its runtime libraries."""
        return False

    def check_guard(self, job: Job) -> Iterable[Diagnostic]:
        """Report where its collectives cannot be held to the fabric."""
        return ()

    def describe(self, base: Base, asked: BaseRequest, catalog: Catalog, arch: str | None) -> Base:
        """Add what the image's name and the spec say of its toolkit and contents."""
        return base

    def is_in_base(self, base: Base) -> bool:
        return base.toolkit_of(self.name) is not None

    def is_in(self, image: Inventory) -> bool:
        declared = (image.catalog.package(item.name).platform for item in image.items)
        in_wheel = any(i.details.get("variant", "").startswith(self.name) for i in image.items)
        return self.is_in_base(image.base) or in_wheel or self.name in declared

    def read_arch(self, text: str) -> str | None:
        """Return an entry of `gpu_archs` in its usual form, if it is this platform's."""
        return None

    def archs_for(self, machine: Machine, base: Base) -> tuple[str, ...]:
        """Return what to compile for, where the spec does not say."""
        return ()

    def arch_list(self, archs: Sequence[str]) -> str:
        """Return the architectures as CMake lists them."""
        return ";".join(archs)

    def arch_variables(self, archs: Sequence[str]) -> dict[str, str]:
        """Return the variables from which build systems take the architectures."""
        return {}

    def compiler_flags(self, archs: Sequence[str]) -> list[str]:
        """Return the flags with which its own compiler builds for the architectures."""
        return []

    def cmake_flags(self, archs: Sequence[str]) -> list[str]:
        return []


class Fabric(Hardware, interface=True):
    """A network between nodes."""

    name = "unknown"
    title = "unknown fabric"
    rank = 100  # The lowest wins, where a host or an adapter's name fits several.
    adapter_names = _NOTHING  # a pattern
    role: str | None = None  # of what an image installs for it
    guard: FabricGuard | None = None  # what holds a job to it
    # Shell that prints a line for each of a node's ports: its name, `up` or another state, its Gb/s
    # or 0, the bytes that it has sent or `unknown`, and how many of those were IP's.
    ports: Path | None = None
    without_version = ""  # the fix, if `fabric: host` needs a version that a profile lacks

    def drives(self, adapter: str) -> bool:
        return bool(re.search(self.adapter_names, adapter, re.IGNORECASE))

    def least_gbps(self, adapter: str) -> int:
        """Return the lowest rate at which clusters run one of its ports, or 0 if not known."""
        return 0

    def is_on(self, machine: Machine) -> bool:
        return self in map(fabric_of, machine.nics)

    def doubt(self, adapter: str, machine: Machine) -> str | None:
        """Return why stackc cannot judge an image for this adapter, as the end of a sentence."""
        return ", which it does not know"

    def needs_no_version(self, machine: Machine) -> bool:
        """Return whether `fabric: host` can do without `host_fact` on this host."""
        return False

    def add_software(self, context: Context, at: Location) -> None:
        """Add the requests that `fabric: host` stands for."""

    def complete(self, context: Context) -> None:
        """Add those that depend on all the other requests."""

    def check_mount(self, target: str, at: Location, job: Job) -> Iterable[Diagnostic]:
        return ()


UNKNOWN_PLATFORM, UNKNOWN_FABRIC = GpuPlatform(), Fabric()


@cache
def all_platforms() -> Mapping[str, GpuPlatform]:
    return {name: load_product(GpuPlatform, name, "gpus") for name in product_names("gpus")}


@cache
def all_fabrics() -> Mapping[str, Fabric]:
    found = (load_product(Fabric, name, "fabrics") for name in product_names("fabrics"))
    return {fabric.name: fabric for fabric in sorted(found, key=lambda fabric: fabric.rank)}


def all_hardware() -> list[Hardware]:
    fabrics = sorted(all_fabrics().values(), key=lambda fabric: fabric.name)
    return [*all_platforms().values(), *fabrics]


def all_products(catalog: Catalog) -> list[Product]:
    return [*all_hardware(), *(package.known for package in catalog.packages)]


@cache
def added_host_keys() -> Mapping[str, str]:
    return {key: text for each in all_hardware() for key, text in each.host_keys.items()}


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
