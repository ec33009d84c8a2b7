"""Following a lock's Python packages: which call installs each, and what the rules get to see."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stackc.diagnostics import Location, diagnostic
from stackc.model.binary import Binary
from stackc.model.loading import Binaries, Holdings, Owner
from stackc.model.python import (
    CallKey,
    PackagePin,
    PinnedCall,
    PipCall,
    PythonLock,
    WheelFacts,
    key_of_url,
)
from stackc.model.site import Site
from stackc.model.steps import Requirement
from stackc.resolve.mirrors import mirrored_url
from stackc.resolve.python import PythonRequest
from stackc.sdk.hardware import all_platforms

_SHOWN = 3


@dataclass
class LockedPackages:
    calls: dict[CallKey, PinnedCall] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)  # of all that the build installs
    places: dict[str, Location] = field(default_factory=dict)  # the line that brings each
    # As requirements, for the rules that go by names. What a component installs is its own affair.
    pins: list[Requirement] = field(default_factory=list)
    read: set[Requirement] = field(default_factory=set)  # the spec's, and `pins`
    binaries: Binaries | None = None


def what_differs(was: Sequence[str], now: Sequence[str]) -> str:
    """Return how the lines that a lock was resolved from have changed, if they have."""
    added, gone = ([f"`{x}`" for x in a if x not in b] for a, b in ((now, was), (was, now)))
    more = f" and {len(added or gone) - _SHOWN} more" * (len(added or gone) > _SHOWN)
    if any(line.startswith(("`on the base ", "`on the packages ")) for line in added):
        return "on other packages than the base or the parent has now"
    listed = ", ".join((added or gone)[:_SHOWN]) + more
    return f"without {listed}" if added else f"with {listed}" if gone else ""


def follow(lock: PythonLock, request: PythonRequest, site: Site) -> LockedPackages:
    locked, installed = LockedPackages(), dict[str, str]()
    indexes = {
        key_of_url(each.url): replace(each, url=mirrored_url(each.url, site))
        for call in request.calls
        for each in call.indexes
    }
    assumed = lock.version if request.is_assumed else ""
    installers: dict[str, str] = {}
    for call in request.calls:
        given = [pin for pin in call.given if request.applies(pin, lock.version)]
        roots = [each for each in call.requirements if request.applies(each, lock.version)]
        pins = lock.no_deps if call.no_deps else lock.packages
        reached = dict(_reached(roots, pins))
        new = {n: pins[n] for n in sorted(reached) if installed.get(n) != pins[n].version}
        # A step with `no_deps` may have put another release in the place of the resolver's.
        new = {n: pin for n, pin in new.items() if call.no_deps or n not in installed}
        own = {name: pin.version for name, pin in new.items()}
        own |= {pin.project: version_of(pin) for pin in given}
        installed |= own if call.lasts else {}
        locked.versions |= own
        locked.places = reached | locked.places
        locked.places |= {
            each.project: each.location for each in (*given, *roots) if each.project in own
        }
        if call.requirements and not call.has_own_hashes:
            shared = {n: (pins[n], installers[n]) for n in sorted(reached) if n in installers}
            locked.calls.setdefault(call.key, PinnedCall(call, new, indexes, assumed, shared))
            assumed = ""
        installers |= dict.fromkeys(new, call.key) if isinstance(call.key, str) else {}
        if not isinstance(call.key, str) and (call.requirements or given):
            locked.pins += (
                Requirement(f"{n}=={pin.version}", reached[n]) for n, pin in new.items()
            )
            locked.read |= {*_resolved(call)}
    locked.read |= {*locked.pins}
    held = {_owner(n, f): _holdings(f, locked.places.get(n)) for n, f in lock.wheels.items()}
    locked.binaries = Binaries(held, len(locked.versions), {}, (), {}, ())
    return locked


def _resolved(call: PipCall) -> Iterator[Requirement]:
    left = {each.location for each in call.open}
    return (
        each for each in call.key if isinstance(each, Requirement) and each.location not in left
    )


def version_of(pin: Requirement) -> str:
    match = re.search(r"==([^;\s]+)", pin.text.partition(";")[0])
    return match[1] if match else "0"


def _reached(
    roots: Iterable[Requirement], pins: Mapping[str, PackagePin]
) -> Iterator[tuple[str, Location]]:
    """Yield each project that some requirements bring, with the place of the nearest."""
    waiting, seen = [(each.project, each.location) for each in roots], set[str]()
    for project, at in waiting:
        if project in pins and project not in seen:
            seen.add(project)
            waiting += ((name, at) for name in pins[project].needs)
            yield project, at


def _owner(project: str, facts: WheelFacts) -> Owner:
    return Owner(project, facts.version, "python", "", facts.component, facts.is_main)


def _holdings(facts: WheelFacts, at: Location | None) -> Holdings:
    platforms = all_platforms()
    code = {
        each.file: Binary(0, needed=each.needed, sections={platform.code_section: each.units})
        for each in facts.gpu_code
        if (platform := platforms.get(each.platform))
    }
    found = [diagnostic(p.severity, p.code, p.message, at, help=p.help) for p in facts.problems]
    return Holdings([], code, at, found)
