"""Looking at the files that a build takes from the spec's folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from stackc.config.components import files_of
from stackc.diagnostics import Diagnostic, Location, warning
from stackc.model.component import Component
from stackc.model.spec import Spec
from stackc.model.steps import Copy, Pip, project_folder
from stackc.system.ignore import IGNORE_FILES


def context_files(spec: Spec) -> list[tuple[str, Location]]:
    """Return the files and folders that a spec's steps and components name, with their places."""
    steps = spec.contents.all_steps
    copied = [(s.action.source, s.location) for s in steps if isinstance(s.action, Copy)]
    pips = ((s.action, s.location) for s in steps if isinstance(s.action, Pip))
    copied += ((project_folder(pip), at) for pip, at in pips if pip.lock and pip.lock.project)
    copied += ((each.file, step.location) for each, step in spec.contents.files if each.file)
    files = (file for request in spec.components.values() for file in files_of(request.options))
    return copied + [(file.text, file.location) for file in files]


def build_inputs(spec: Spec) -> list[tuple[str, Location]]:
    """Return `context_files`, and the other files of the spec's folder that a build reads."""
    named = context_files(spec)
    for step in spec.contents.all_steps:
        if isinstance(step.action, Pip):
            named += [(file, step.location) for file in step.action.files]
    if at := next((at for name, at in named if os.path.isdir(spec.path.parent / name)), None):
        named += [(name, at) for name in IGNORE_FILES]
    return named


def check_context(
    spec: Spec, earlier: Component | None, *, for_def_file: bool, by_hand: bool
) -> Iterator[Diagnostic]:
    """`earlier` is the release that the lock keeps the builds against."""
    context = spec.path.parent
    yield from _missing_directories(spec)
    named = context_files(spec)
    if earlier and earlier.archive and earlier.archive.file:
        named.append((earlier.archive.file, earlier.location))
    for name, at in named:
        path = context / name
        # Not an error: large or generated files often arrive just before the build.
        if not os.path.exists(path):
            message = f"`{name}` is not in the spec's folder"
            yield warning("context-missing", message, at, help="put it there before the build")
        elif for_def_file and path.is_dir():
            yield from _unread_ignore_files(context, at) if by_hand else ()
            yield from _links(path, at)


def _missing_directories(spec: Spec) -> Iterator[Diagnostic]:
    for request in spec.components.values():
        file, inside = request.options["file"].text, request.options["directory"]
        folder = spec.path.parent / file
        if file and os.path.isdir(folder) and not os.path.isdir(folder / inside.text):
            message = f"`{file}` has no folder `{inside.text}`"
            yield warning("context-missing", message, inside.location, help="check its name")


def _unread_ignore_files(context: Path, at: Location) -> Iterator[Diagnostic]:
    for name in IGNORE_FILES:
        if (context / name).exists():
            message = f"by itself Apptainer does not read {name}, and copies all of this folder"
            yield warning("format-limit", message, at, help="build it with `stackc build`")


def _links(folder: Path, at: Location) -> Iterator[Diagnostic]:
    for parent, folders, files in os.walk(folder):
        folders.sort()
        for link in (Path(parent, name) for name in sorted(folders + files)):
            if link.is_symlink():
                message = f"{link} is a link: Docker copies the link, Apptainer what it points to"
                yield warning("format-limit", message, at, help="make the link in a `run` step")
                return
