"""The files of `compile -o`."""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from stackc import pipeline
from stackc.diagnostics import Diagnostic, InputError, Location, error
from stackc.formats import Format, file_name
from stackc.load.targets import Target
from stackc.model.stack import Stack
from stackc.output.files import write_atomically
from stackc.render.common import MARK

Tree = Mapping[Path, str]


def folder_of(target: Target, out: Path) -> Path:
    folder = out / target.spec.name
    return folder / target.host.name if target.in_list and target.host else folder


def files_of(target: Target, stack: Stack, formats: Collection[Format], out: Path) -> Tree:
    folder = folder_of(target, out)
    context = os.path.relpath(target.spec.path.parent.resolve(), folder.resolve())
    texts = pipeline.render(stack, formats, context)
    return {folder / file_name(format, stack.name): text for format, text in texts.items()}


def _current(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        message = f"{path} cannot be read: {problem.strerror}"
        raise InputError([error("unreadable-file", message, help="move it away")]) from None


def write_tree(tree: Tree) -> list[Path]:
    """Write the files that differ, or none if one of them is not stackc's own."""
    current = {path: _current(path) for path in tree}
    changed = [path for path, text in tree.items() if current[path] != text]
    foreign = [p for p in changed if current[p] and MARK not in str(current[p])[:400]]
    if foreign:
        fix = "move it away, or choose another folder"
        raise InputError(
            error("foreign-file", f"{path} was not written by stackc", help=fix) for path in foreign
        )
    for path in changed:
        write_atomically(path, tree[path], executable=path.suffix == ".sh")
    return changed


def compare_tree(tree: Tree) -> Iterator[tuple[Diagnostic, str]]:
    """Each file that differs from what is on disk, with its diff."""
    for path, text in tree.items():
        current = _current(path)
        if current == text:
            continue
        state = "is missing" if current is None else "differs from what the spec compiles to"
        at = None if current is None else Location(str(path))
        old, new = (current or "").splitlines(True), text.splitlines(True)
        diff = "".join(difflib.unified_diff(old, new, str(path), f"{path} (compiled)"))
        fix = "run the same command without --check"
        yield error("output-drift", f"{path} {state}", at, help=fix), "" if at is None else diff
