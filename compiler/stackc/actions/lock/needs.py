"""Asking pip which torch the wheel of each requirement needs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from packaging import requirements

from stackc.diagnostics import Diagnostic, note
from stackc.markers import marker_holds
from stackc.model.stack import Stack
from stackc.model.steps import Pip, Requirement
from stackc.system import wheels

_AT_ONCE = 4


def look_up_needs(stack: Stack) -> tuple[dict[str, str], list[Diagnostic]]:
    """Return, by requirement, the torch that its wheel asks for; and a note for each unknown."""
    python = stack.inventory.find("python")
    version = python.version if python else None
    asked = [*_asked(stack, version)] if stack.platform or stack.inventory.find("torch") else []
    target = wheels.for_image(stack.arch, version)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        own = stack.site.certificates if stack.site.pip_index else ()
        answers = [
            *pool.map(lambda a: wheels.dependencies(a[0].text, (*target, *a[1]), own), asked)
        ]
    needs, notes = {}, []
    for (wanted, _), listed in zip(asked, answers, strict=True):
        if listed is None:
            message = (
                f"pip found no wheel of `{wanted.text}`, so the torch that it needs is not known"
            )
            fix = (
                "no change is needed if it is built from source; otherwise check its name and index"
            )
            notes.append(note("lookup-skipped", message, wanted.location, help=fix))
        for need in filter(None, (_applying(text, stack.arch, version) for text in listed or ())):
            if need.name.lower() == "torch" and need.specifier:
                needs[wanted.text] = f"torch{need.specifier}"
    return needs, notes


def _applying(text: str, arch: str, python: str | None) -> requirements.Requirement | None:
    with suppress(requirements.InvalidRequirement):
        parsed = requirements.Requirement(text)
        return parsed if marker_holds(parsed.marker, arch, python) and not parsed.url else None
    return None


def _asked(stack: Stack, python: str | None) -> Iterator[tuple[Requirement, list[str]]]:
    """Yield the requirements whose dependencies pip chooses, with the options for their indexes."""
    steps = (step.action for step in stack.contents.steps if isinstance(step.action, Pip))
    for pip in (
        each for each in (Pip(stack.contents.pip), *steps) if not each.lock and not each.no_deps
    ):
        options = [f"--index-url={url}" for url in [pip.index or stack.site.pip_index] if url]
        options += (f"--extra-index-url={url}" for url in pip.extra_index)
        options += (f"--find-links={url}" for url in pip.find_links if "://" in url)
        for wanted in (*pip.packages, *pip.listed):
            if wanted.project != "torch" and _applying(wanted.text, stack.arch, python):
                yield wanted, options
