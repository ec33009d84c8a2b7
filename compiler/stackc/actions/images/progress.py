"""Telling from an engine's output which part of the spec it is building."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from stackc import shell
from stackc.diagnostics import Location
from stackc.model.plan import TAKEN
from stackc.model.spec import Spec
from stackc.model.stack import Stack

_BUILDAH_STEP = re.compile(r"(?:\[(\d+)/\d+\] )?STEP (\d+)/\d+: ")
# The second form is the summary of a failure. BuildKit builds stages side by side.
_BUILDKIT_STEP = re.compile(r"(?:#\d+| >) \[(?:linux/\S+ )?(?:([a-z][\w.-]*) +)?(\d+)/\d+\] ")
_COUNTED_BY_BUILDKIT = ("FROM", "RUN", "COPY", "ADD", "WORKDIR")
_MARKER = re.compile(r"==> part (\d+)")
_FILES_FAILED = "unable to copy files"


@dataclass(frozen=True)
class RecipePart:
    """A piece of the build, and the line that asked for it."""

    title: str
    location: Location | None = None


Tracker = Callable[[str], RecipePart | None]


def _first_clause(text: str) -> str:
    return re.split(r"[:,]|\.(?: |$)", text)[0]


class RecipeParts:
    """The recipes' comments name the parts."""

    def __init__(self, stack: Stack, spec: Spec) -> None:
        self.base = RecipePart(f"Base image {stack.first_image}", spec.base.location)
        self.base_name = str(stack.first_image)
        self.runtime_base = RecipePart(f"Runtime image {stack.last_image}", spec.base.location)
        tests = enumerate(spec.document["tests"].items, 1)
        self.tests = [RecipePart(f"Test {number}", node.location) for number, node in tests]
        keys = {"Packages": "packages", "Python packages": "pip", "User": "user"}
        keys |= {"Environment": "env", "Working directory": "workdir"}
        self._places = {title: spec.document[key].location for title, key in keys.items()}
        for title, steps in (("Setup", stack.contents.setup), ("Step", stack.contents.steps)):
            self._places |= {f"{title} {n}": step.location for n, step in enumerate(steps, 1)}
        for component in (*stack.components.values(), *filter(None, [stack.built_against])):
            title = " ".join(filter(None, [component.title, component.version]))
            self._places[_first_clause(title)] = component.location

    def named(self, comment: str) -> RecipePart:
        title = _first_clause(comment.strip().removeprefix("# "))
        return RecipePart(title, self._places.get(title.removeprefix(TAKEN)))


def track_dockerfile(dockerfile: str, parts: RecipeParts) -> Tracker:
    """Engines number the instructions of each stage."""
    stages: dict[str, list[tuple[str, RecipePart | None]]] = {}
    own: list[tuple[str, RecipePart | None]] = []
    part: RecipePart | None = None
    tests, in_tests = iter(parts.tests), False
    for line in dockerfile.split("\n"):
        keyword, *words = line.split(" ")
        if keyword == "#":
            part, in_tests = parts.named(line), line == "# Tests"
        elif keyword == "FROM":
            is_image = words[0] not in (*stages, "scratch")
            is_last = stages and len(words) == 1 and words[0] != parts.base_name
            part = None if not is_image else parts.runtime_base if is_last else parts.base
            own = [(keyword if is_image else "", part)]
            stages[words[2] if len(words) > 2 else f"stage-{len(stages)}"] = own
        elif keyword and stages:
            own.append((keyword, next(tests, part) if in_tests else part))

    def track(line: str) -> RecipePart | None:
        if step := _BUILDAH_STEP.match(line):
            number = min(int(step[1] or len(stages)), len(stages))
            found = [part for _, part in [*stages.values()][number - 1]]
        elif step := _BUILDKIT_STEP.match(line):
            stage = stages.get(step[1], own)
            found = [part for keyword, part in stage if keyword in _COUNTED_BY_BUILDKIT]
        else:
            return None
        return found[int(step[2]) - 1] if 0 < int(step[2]) <= len(found) else None

    return track


def track_deffile(deffile: str, parts: RecipeParts) -> tuple[str, Tracker]:
    """Apptainer runs all of `%post` as one script, so each part is made to announce itself."""
    found: list[RecipePart] = []
    lines: list[str] = []
    section, tests = "", iter(parts.tests)
    for line in deffile.split("\n"):
        part = None
        if line.startswith("%"):
            section = line
        elif lines[-1:] == ["%post"] and line.startswith("    # "):
            part = parts.named(line)
            if part.title.startswith(("%", "Apptainer")):  # the def file's own housekeeping
                part = RecipePart("Labels and environment")
        elif section == "%test" and re.match(r"    \S", line):
            part = next(tests, None)
        if part:
            found.append(part)
            lines.append(f"    echo {shell.quote(f'==> part {len(found)}')}")
        lines.append(line)

    def track(line: str) -> RecipePart | None:
        if (marker := _MARKER.fullmatch(line)) and 0 < int(marker[1]) <= len(found):
            return found[int(marker[1]) - 1]
        if _FILES_FAILED in line:
            return RecipePart("Copying files")
        return RecipePart("Writing the SIF") if "Creating SIF file" in line else None

    return "\n".join(lines), track
