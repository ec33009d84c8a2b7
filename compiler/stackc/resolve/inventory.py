"""A stack, as the rules see it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from stackc.check.implied import is_part_of_toolkit, with_implied
from stackc.config.targets import Target
from stackc.model.base import Base
from stackc.model.component import Component
from stackc.model.cpu import CpuTarget
from stackc.model.inventory import Checkout, Fetch, Installed, Inventory
from stackc.model.spec import Contents, Spec
from stackc.model.steps import AddFile, AddRepository, Git, Pip, Requirement
from stackc.resolve.cpu import native_flags_in
from stackc.resolve.lock.packages import LockedPackages


def _item(component: Component) -> Installed:
    options = component.options
    details = {key: value for key, value in options.items() if isinstance(value, str)}
    details |= {key: "no" for key, value in options.items() if value is False}
    details |= {"ops": " ".join(options["ops"])} if options.get("ops") else {}
    wiring = component.wiring.keys() if component.route == "source" else None
    name, version, at = component.name, component.version, component.location
    return Installed(name, version, component.route, at, details, wiring, found_by="spec")


def _packages(spec: Spec, key: str) -> tuple[Requirement, ...]:
    return tuple(Requirement(node.text, node.location) for node in spec.document[key].items)


def _fetches(components: Iterable[Component], contents: Contents) -> Iterator[Fetch]:
    for component in (each for each in components if not each.is_inherited):
        for option, download in component.all_downloads.items():
            yield Fetch(component.name, download, component.location, option)
    for step in contents.all_steps:
        if isinstance(step.action, AddRepository):
            yield Fetch("repository", step.action.key, step.location, "key_sha256")
    for download, step in contents.files:
        yield Fetch(
            "download" if isinstance(step.action, AddFile) else "patch", download, step.location
        )


def checkouts_of(components: Iterable[Component], contents: Contents) -> Iterator[Checkout]:
    """A component that is built from git has the options `git` and `ref`."""
    for component in components:
        if (url := component.options.get("git")) and not component.is_inherited:
            yield Checkout(url, component.options.get("ref"), component.location)
    for step in contents.all_steps:
        if isinstance(step.action, Git):
            yield Checkout(step.action.url, step.action.ref, step.location)


def _on_top_of(under: Inventory, image: Inventory) -> Inventory:
    """Add what the parent's packages, pip requirements and steps have put in its image."""
    return replace(
        image,
        items=(*(item for item in under.items if not image.rival_of(item.name)), *image.items),
        env=under.env + image.env,
        packages=under.packages + image.packages,
        pip=under.pip + image.pip,
        read_pip=under.read_pip | image.read_pip,
        pip_indexes=under.pip_indexes + image.pip_indexes,
        held_cpu_targets=under.cpu_targets,
        has_unread_parts=under.has_unread_parts or image.has_unread_parts,
    )


def take_inventory(
    target: Target,
    base: Base,
    components: Collection[Component],
    contents: Contents,
    gpu_archs: tuple[str, ...],
    locked: LockedPackages | None = None,
) -> Inventory:
    spec, catalog, final = target.spec, target.catalog, base.of_last_stage(target.spec.stages)
    scripts = target.scripts or Inventory(catalog, base, None)
    pips = [step.action for step in contents.all_steps if isinstance(step.action, Pip)]
    asked = (*contents.pip, *(each for pip in pips for each in pip.requirements))
    indexes = (index.url for pip in pips for index in pip.indexes)
    locked = locked or LockedPackages()
    named = {each.project for each in asked}
    pins = [r for r in locked.pins if r.project in named or not is_part_of_toolkit(r.project)]
    pinned = {each.project for each in pins}
    names = {each.name for each in components}  # A component is compared with what is needed.
    needed = (need for _, need in contents.needs if need.project not in names)
    archs_at = spec.gpu_archs_location
    if target.lock_use == "as-is" and not archs_at:
        # Architectures that were chosen for the host as it was need judging like stated ones.
        archs_at = next((c.location for c in components if c.compiles_gpu_code(catalog)), None)
    compiled_for = final.inspected.cpu_targets if final.inspected else ()
    image = Inventory(
        catalog=catalog,
        base=base,
        arch=spec.base.arch or (target.host.arch if target.host else None),
        items=tuple(map(_item, components)),
        gpu_archs=gpu_archs,
        gpu_archs_location=archs_at,
        env=contents.env,
        packages=_packages(spec, "packages") + scripts.packages,
        build_packages=_packages(spec, "build_packages"),
        runtime_base=None if final is base else final,
        pip=(*(r for r in asked if r.project not in pinned), *pins, *scripts.pip, *needed),
        read_pip=frozenset(locked.read),
        binaries=locked.binaries,
        pip_indexes=tuple(indexes),
        build_env=contents.build_env,
        unhashed_pip=tuple(pin for p in pips if p.lock for pin in p.lock.unhashed),
        fetches=tuple(_fetches(components, contents)),
        images=contents.images,
        checkouts=(*checkouts_of(components, contents), *scripts.checkouts),
        has_unread_parts=scripts.has_unread_parts,
        hazards=scripts.hazards,
        cpu_target=target.cpu_target,
        held_cpu_targets=tuple(CpuTarget(name, final.location) for name in compiled_for),
        native_flags=(*native_flags_in(spec), *scripts.native_flags),
    )
    if target.inherited:
        image = _on_top_of(target.inherited.inventory, image)
    kept = [Installed(name, v, "base", final.location) for name, v in final.provides.items()]
    image = image.with_items(item for item in kept if not image.rival_of(item.name))
    built = [i for i in image.items if i.route == "base" and i.name in final.builds]
    image = image.with_items(replace(i, details={"variant": final.builds[i.name]}) for i in built)
    return with_implied(image.with_items(scripts.items))
