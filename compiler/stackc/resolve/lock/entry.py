"""A target's entry in its lock: finding and following the old one, and making the new."""

import re
from collections.abc import Mapping
from dataclasses import replace

from stackc.config.base import as_set_up, identify_base
from stackc.config.components import catalog_for
from stackc.config.targets import Target
from stackc.diagnostics import RefusedError, error
from stackc.model.base import Base, Inspected
from stackc.model.component import Component, Download
from stackc.model.cpu import CpuTarget
from stackc.model.image import parse_image
from stackc.model.lock import NO_HOST, BasePin, GitPin, ParentPin, Pin, TargetLock
from stackc.model.node import as_node
from stackc.model.spec import Contents, Request
from stackc.resolve.inventory import checkouts_of
from stackc.resolve.lock.facts import fact_text, facts_behind
from stackc.resolve.lock.pins import exact_version
from stackc.resolve.lock.preferences import PinOutcome
from stackc.resolve.lock.text import pins_hash
from stackc.resolve.search import StepBack

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def entry_of(target: Target) -> TargetLock | None:
    """A host that is new to the lock starts from another's pins, as far as they can fit."""
    lock = target.lock
    if not lock or target.locked:
        return target.locked
    other = next(iter(lock.values()))
    if target.in_list or len(lock) > 1:
        return replace(other, components={}, built_against={}, gpus=None)
    # The reasons that name the other host would be wrong.
    kept = {name: pin for name, pin in other.components.items() if not pin.host}
    return replace(other, components=kept, built_against={}, gpus=None)


def locked_base(target: Target, old: TargetLock | None) -> Base:
    """Keep the locked OS and toolkit of a base whose name does not tell them."""
    base, stated = target.base, target.spec.base
    if not old or target.parent or not base.versions_are_rough or old.base.image != str(base.image):
        return base
    return old.base.restore(base, stated)


def locked_target(target: Target) -> Target:
    """Return the image that a lock describes: no host, and a spec that asks for just its pins."""
    spec, entry = target.spec, _entry_to_judge(target)
    at = entry.location or spec.base.location
    wanted = spec.base
    if str(wanted.image) != entry.base.image and not target.parent:
        image = parse_image(entry.base.image) or wanted.image
        wanted = replace(entry.base.as_request(image, at), inspected=wanted.inspected)
    runtime = parse_image(entry.runtime_base.image) if entry.runtime_base else None
    if runtime and (wanted is not spec.base or runtime != target.base.runtime_image):
        wanted = replace(wanted, runtime=runtime, runtime_location=at)
    pins = {
        name: replace(pin, asked=exact_version(name, pin, target.catalog), host={})
        for name, pin in entry.components.items()
    }
    requests = {
        name: Request(name, pin.asked, at, as_node(pin.asked_options, at))
        for name, pin in pins.items()
    }
    spec = replace(
        spec,
        base=replace(wanted, arch=entry.arch),
        components=requests,
        fabric_from_host=False,
        gpu_archs=entry.gpu_archs,
        cpu_target=next((CpuTarget(name, at) for name in entry.cpu_targets), None),
        stages=2 if runtime else 1,
    )
    lock = {NO_HOST: replace(entry, components=pins)}
    catalog = catalog_for(requests, target.catalog)
    target = replace(target, spec=spec, host=None, in_list=False, lock=lock, catalog=catalog)
    if target.parent:
        return target
    base = as_set_up(identify_base(wanted, catalog, entry.arch), spec)
    return replace(target, base=base)


def _entry_to_judge(target: Target) -> TargetLock:
    lock = target.lock or {}
    if target.locked or len(lock) == 1:
        return target.locked or next(iter(lock.values()))
    message = f"there is no locked image of {target.title} to judge"
    fix = f"give the profile the `name` of the host that it replaces: {', '.join(lock)}"
    at = target.spec.document["name"].location
    fix = fix if lock else "run `stackc lock` with the host as it was"
    raise RefusedError([error("lock-missing", message, at, help=fix)])


def base_pin(target: Target) -> BasePin:
    """Under a parent, it names the image at the bottom of the chain, which that lock pins."""
    under = target.inherited.all_pins if target.inherited else None
    image = (under.runtime_base or under.base).image if under else str(target.base.image)
    pin = _image_pin(image, None if under else target.base.inspected)
    return replace(pin, os=str(target.base.os)).with_toolkits_of(target.base)


def _image_pin(image: str, found: Inspected | None) -> BasePin:
    return BasePin.of(image, found) if found else BasePin(image)


def carry_over(old: TargetLock, new: TargetLock, *, keep_archs: bool) -> TargetLock:
    """What was looked up online stays for as long as its name does."""
    images = filter(None, (*old.images, old.runtime_base, old.base))
    digests = {pin.image: pin.digest for pin in images if pin.digest}
    commits = {(pin.url, pin.ref): pin.commit for pin in old.git}
    sums = {pin.url: pin.sha256 for pin in old.downloads}
    runtime = new.runtime_base
    is_same = old.gpus == new.gpus or old.gpu_archs == new.gpu_archs
    if keep_archs and old.gpus and new.gpus and is_same:
        new = replace(new, gpus=old.gpus, gpu_archs=old.gpu_archs)
    return replace(
        new,
        base=replace(new.base, digest=digests.get(new.base.image)),
        date=old.date if (old.base.image, old.parent) == (new.base.image, new.parent) else None,
        updated=old.updated,
        runtime_base=runtime and replace(runtime, digest=digests.get(runtime.image)),
        images=tuple(replace(pin, digest=digests.get(pin.image)) for pin in new.images),
        downloads=tuple(replace(p, sha256=p.sha256 or sums.get(p.url)) for p in new.downloads),
        environment=old.environment,
        python=old.python,
        git=tuple(replace(p, commit=p.commit or commits.get((p.url, p.ref))) for p in new.git),
    )


def _downloads(contents: Contents) -> tuple[Download, ...]:
    """Return one for each URL, with the checksum that any step gives it."""
    files = [each for each, _ in contents.files if each.url]
    sums = {each.url: each.sha256 for each in files if each.sha256}
    return tuple(dict.fromkeys(replace(each, sha256=sums.get(each.url)) for each in files))


def pins_of(
    target: Target,
    components: Mapping[str, Component],
    gpu_archs: tuple[str, ...],
    outcomes: Mapping[str, PinOutcome],
    steps: Mapping[str, StepBack],
) -> TargetLock:
    def pin(component: Component) -> Pin:
        found = outcomes[component.name].pin
        causes = steps[component.name].causes if component.name in steps else ()
        facts = {**found.host, **facts_behind(causes, target.host)}
        return replace(found, why=component.reason, host=facts)

    base, spec, parent = target.base, target.spec, target.inherited
    compiles_for_gpus = base.toolkit and components
    runtime = _image_pin(str(base.runtime_image), base.runtime.inspected if base.runtime else None)
    checkouts = [(each.url, each.ref) for each in checkouts_of(components.values(), spec.contents)]
    return TargetLock(
        arch=target.arch,
        base=base_pin(target),
        runtime_base=runtime if spec.stages == 2 and not parent else None,
        parent=ParentPin(parent.name, pins_hash(parent.pins)) if parent else None,
        gpu_archs=gpu_archs if compiles_for_gpus else (),
        gpus=fact_text(target.host, "gpus") if compiles_for_gpus and not spec.gpu_archs else None,
        cpu_targets=(target.cpu_target.name,) if target.cpu_target else (),
        components={name: pin(each) for name, each in components.items() if not each.is_inherited},
        images=tuple(BasePin(str(image)) for image in spec.contents.images),
        downloads=_downloads(spec.contents),
        needs={wanted.text: need.text for wanted, need in spec.contents.needs},
        git=tuple(
            GitPin(url, ref, ref if _COMMIT.fullmatch(ref or "") else None)
            for url, ref in dict.fromkeys(checkouts)
        ),
    )
