"""The fully resolved stack. Whatever comes after it reads nothing else and decides nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from stackc.catalog import Catalog
from stackc.model.base import Base
from stackc.model.component import Component, with_role
from stackc.model.host import Host
from stackc.model.image import ImageRef
from stackc.model.inventory import Inventory
from stackc.model.lock import TargetLock
from stackc.model.machine import Machine
from stackc.model.python import CallKey, EnvironmentPin, PinnedCall, fetched_package
from stackc.model.site import Site
from stackc.model.spec import Contents
from stackc.model.steps import AddRepository
from stackc.sdk.hardware import Fabric, GpuPlatform
from stackc.sdk.product import Product


@dataclass(frozen=True, eq=False, repr=False)
class Stack:
    """A spec resolved for one host: all that a recipe is made from."""

    name: str
    spec_file: str  # without its folder
    host: Host | None
    arch: str
    base: Base
    platform: GpuPlatform | None  # None without GPUs
    fabric: Fabric | None
    components: Mapping[str, Component]  # in build order
    gpu_archs: tuple[str, ...]
    contents: Contents
    inventory: Inventory
    stages: int
    image: ImageRef
    sif: str
    sqsh: str
    bootstrap: str
    waived: Mapping[str, str]
    lockstep: Mapping[str, str]  # by fact, or under "default"
    site: Site
    catalog: Catalog
    pins: TargetLock  # the above with upstream's addresses, as a lock records it

    # The stack of `base.spec`. `base` then describes the image at the bottom of the chain.
    parent: "Stack | None" = None
    parent_sif: str = ""  # from this spec's folder
    commands: tuple[str, ...] = ()  # what users run, from `module.commands`
    selfcheck: bool = True  # whether its recipe writes the script
    # What the build installs first, in the place of the component that replaces it at the end.
    built_against: Component | None = None
    # What the lock pins of Python, as far as that still fits the spec.
    environment: Sequence[EnvironmentPin] = ()
    pinned: Mapping[CallKey, PinnedCall] = field(default_factory=dict)
    python_versions: Mapping[str, str] = field(default_factory=dict)

    @property
    def chain(self) -> list["Stack"]:
        """The parent's stacks and this one, from the lowest up."""
        return [*self.parent.chain, self] if self.parent else [self]

    @property
    def has_selfcheck(self) -> bool:
        """Whether the image holds the script, which may be a parent's."""
        return any(each.selfcheck for each in self.chain)

    @property
    def own_components(self) -> dict[str, Component]:
        return {name: each for name, each in self.components.items() if not each.is_inherited}

    @property
    def all_pins(self) -> TargetLock:
        """All that the image holds, the parent's parts included."""
        own = replace(self.pins, cpu_targets=tuple(t.name for t in self.inventory.cpu_targets))
        if not self.parent:
            return own
        under = self.parent.all_pins
        return replace(
            own,
            base=under.base,
            runtime_base=under.runtime_base,
            components={**under.components, **own.components},
            git=tuple(dict.fromkeys(under.git + own.git)),
            downloads=tuple(dict.fromkeys(under.downloads + own.downloads)),
        )

    @property
    def first_image(self) -> ImageRef:
        """What the build starts from."""
        return self.parent.image if self.parent else self.base.image

    @property
    def last_image(self) -> ImageRef:
        """What the last stage starts from."""
        return self.first_image if self.parent or self.stages == 1 else self.base.runtime_image

    @property
    def images(self) -> list[ImageRef]:
        """The other images that this build and its parents' start from or copy from."""
        under = self.parent.images if self.parent else [self.first_image, self.last_image]
        return list(dict.fromkeys([*under, *self.contents.images]))

    def find(self, *roles: str) -> Component | None:
        """Return the first component that has one of these roles."""
        return next(with_role(self.components, roles, self.catalog), None)

    def leaves_behind(self, component: Component) -> bool:
        """Return whether a component is a build tool that the second stage does not get."""
        is_tool = self.catalog.package(component.name).build_tool
        return is_tool and self.stages == 2 and not component.is_inherited

    def holds(self, *roles: str) -> bool:
        """Return whether a component or the base has one of these roles."""
        names = (*self.components, *self.base.provides)
        return any(role in self.catalog.roles_of(name) for name in names for role in roles)

    def prefix(self, role: str) -> str | None:
        component = self.find(role)
        return component.prefix if component else None

    @cached_property
    def products(self) -> list[Product]:
        """Those whose hooks apply."""
        return self.inventory.products(Machine(self.host, self.catalog))

    @property
    def checked_files(self) -> set[str]:
        """The files of the spec's folder whose checksums the recipe holds."""
        built = filter(None, [*self.own_components.values(), self.built_against])
        downloads = [each for component in built for each in component.all_downloads.values()]
        actions = (step.action for step in self.contents.all_steps)
        downloads += (action.key for action in actions if isinstance(action, AddRepository))
        downloads += (download for download, _ in self.contents.files)
        found = {each.file for each in downloads if each.file and each.sha256}
        if folder := self.site.fetched:
            pins = (pair for call in self.pinned.values() for pair in call.pins.items())
            found |= {f"{folder}/{fetched_package(name, pin)}" for name, pin in pins if pin.file}
            found |= {f"{folder}/{pin.fetched}" for pin in self.environment}
        return found

    @property
    def compiled_for_gpus(self) -> list[Component]:
        return [c for c in self.components.values() if c.compiles_gpu_code(self.catalog)]

    @property
    def final_base(self) -> Base:
        return self.base.of_last_stage(self.stages)
