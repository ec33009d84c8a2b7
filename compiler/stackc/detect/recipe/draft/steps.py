"""The instructions that become steps, in their order."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from stackc import shell
from stackc.detect.recipe.command import absolute
from stackc.detect.recipe.dockerfile import json_words
from stackc.detect.recipe.draft.plan import Draft, dump, indented, review
from stackc.detect.recipe.draft.scripts import script_lines
from stackc.detect.recipe.draft.settings import SETTINGS
from stackc.detect.recipe.image import Hazard, RecipeSoftware
from stackc.detect.recipe.recipe import Entry, RecipeStage
from stackc.detect.recipe.recognise.downloads import URL
from stackc.detect.recipe.recognise.files import files_in_context
from stackc.detect.recipe.recognise.names import ARCHIVE
from stackc.detect.recipe.text import Text
from stackc.detect.recipe.words import Expander
from stackc.model.image import parse_image

StepKeys = dict[str, object]


def step_lines(draft: Draft) -> Iterator[str]:
    # Stages that start from one earlier stage share its entries.
    first = {id(entry): entry for stage in draft.builders for entry in stage.entries}
    lines = _stage_lines([*first.values()], draft, in_build=True)
    lines += _stage_lines(draft.stage.entries, draft, in_build=False)
    _note_users(draft)
    if any(line.startswith("- ") for line in lines):
        yield review("steps run as root, after the components; move earlier ones to `setup`")
        yield "steps:"
    yield from map(indented, lines)
    own = {*first, *map(id, draft.stage.entries)}
    others = {id(e): e for stage in draft.recipe.stages for e in stage.entries if id(e) not in own}
    if others:
        text = "other stages held these, and a spec has only one stage to build in"
        yield review(text, "\n".join(str(entry.instruction.written) for entry in others.values()))


def _stage_lines(entries: list[Entry], draft: Draft, *, in_build: bool) -> list[str]:
    draft.has_package_lists = False
    return [line for entry in _joined(entries) for line in _lines(entry, draft, in_build=in_build)]


def _note_users(draft: Draft) -> None:
    user = None
    for instruction in (entry.instruction for entry in draft.stage.entries):
        if instruction.keyword == "USER":
            is_root = re.fullmatch(r"(root|0)(:.*)?", instruction.body.value.strip())
            user = None if is_root else instruction.body
        elif instruction.keyword == "RUN" and user:
            draft.differs(instruction.head, f"it ran as {user.strip()}, and a step runs as root")


def _joined(entries: list[Entry]) -> Iterator[Entry]:
    """All of a stage's `%post` sections are one script."""
    posts = [entry for entry in entries if entry.instruction.keyword == "%post"]
    for entry in entries:
        if entry.instruction.keyword != "%post":
            yield entry
        elif entry is posts[0]:
            body = Text.join(post.instruction.body for post in posts)
            written = Text.join(post.instruction.written for post in posts)
            whole = replace(entry.instruction, body=body, written=written)
            pieces = [piece for post in posts for piece in post.pieces]
            yield replace(entry, instruction=whole, pieces=pieces)


def _lines(entry: Entry, draft: Draft, *, in_build: bool) -> Iterator[str]:
    instruction = entry.instruction
    is_other_language = re.match(r"#!(?!.*sh\b)", instruction.body.value)
    if "PRIVATE KEY-----" in instruction.written.value:
        yield draft.left_out(instruction.head, "it holds a private key")
    elif instruction.keyword in ("RUN", "%post") and not is_other_language:
        yield from script_lines(entry, draft, in_build=in_build)
    elif instruction.keyword in ("COPY", "ADD", "%files"):
        yield from _copy_lines(entry, draft, in_build=in_build)
    elif instruction.keyword == "SHELL" and len(json_words(instruction.body) or ()) > 2:
        yield draft.left_out(instruction.written, "steps run in plain sh or bash, with -e alone")
    elif instruction.keyword not in SETTINGS:
        yield draft.left_out(instruction.written, "a spec has no key for it")


def _copy_lines(entry: Entry, draft: Draft, *, in_build: bool) -> Iterator[str]:
    instruction, line = entry.instruction, draft.line(entry.instruction.head)
    owners = [draft.component_for(t) for t in entry.artifacts if isinstance(t, RecipeSoftware)]
    if owners and all(owners) and len(owners) >= len(entry.copies):
        names = ", ".join(dict.fromkeys(filter(None, owners)))
        yield review(f"from line {line}, now done by {names}", str(instruction.written))
        return
    if instruction.flag("from"):
        origin = draft.recipe.earlier_stage(entry.flag("from"))
        is_builder = any(origin is builder for builder in draft.builders)
        found = [
            _kept_steps(*copy, entry) if is_builder else _image_steps(*copy, entry, origin)
            for copy in entry.copies
        ]
        if not found or not all(found):
            yield draft.left_out(instruction.written, "it copies from another stage or image")
        elif not (in_build and is_builder):
            yield review(f"from line {line}")
            yield _dump_steps([step for each in found for step in each], in_build=in_build)
        return
    for source, destination in entry.copies:
        steps = _copy_steps(source, destination, entry, draft)
        if not steps:
            is_section = instruction.keyword == "%files"
            written = source + Text.at(f" {destination}", 0) if is_section else instruction.written
            yield draft.left_out(written, f"`{source}` is not a file in the spec's folder")
            continue
        hazards = [h.message for h in draft.stage.image.each(Hazard) if h.at is source]
        lost = [f"it had --{n}" for n, _ in instruction.flags if n in ("exclude", "parents")]
        yield review("; ".join([f"from line {draft.line(source)}", *hazards, *lost]))
        yield _dump_steps(steps, in_build=in_build)


def _dump_steps(steps: list[StepKeys], *, in_build: bool) -> str:
    return dump([step | {"stage": "build"} for step in steps] if in_build else steps)


def _image_steps(
    source: Text, destination: str, entry: Entry, origin: RecipeStage | None
) -> list[StepKeys]:
    """Return the step that copies from an image, or from a stage that only gives one a name."""
    image, path = str(origin.base) if origin else entry.flag("from"), absolute(source.value, "/")
    is_image = parse_image(image) and not image.isdigit() and not (origin and origin.entries)
    is_plain = (source + Text(destination)).is_known and not re.search(r"[*?\[]|^/$", path)
    return [_copy_step(path, destination, entry, image)] if is_image and is_plain else []


def _kept_steps(source: Text, destination: str, entry: Entry) -> list[StepKeys]:
    """Return the steps that bring a path of the first stage to its place in the second."""
    path = absolute(source.value, "/")
    folder, name = posixpath.split(path)
    kept = folder if "*" in name else path
    if not (source + Text(destination)).is_known or kept == "/" or re.search(r"[*?\[]", kept):
        return []
    steps: list[StepKeys] = [{"run": f"test -e {shell.quote(kept)}", "keep": [kept]}]
    is_folder, to = destination.endswith("/"), shell.quote(destination)
    if destination.rstrip("/") != kept and destination != f"{folder}/":
        into = to if is_folder else shell.quote(posixpath.dirname(destination))
        copy = f"mkdir -p {into} && cp -a {_pattern(path)} {to}"
        # Of a folder, Docker copies the contents, and Apptainer the folder itself.
        if "*" not in name and entry.instruction.keyword != "%files":
            own = shell.quote(path)
            copy = f"if [ -d {own} ]; then mkdir -p {to} && cp -a {own}/. {to}; else {copy}; fi"
        steps.append({"run": copy})
    if owner := entry.flag("chown"):
        steps.append({"run": f"chown -R {shell.quote(owner)} {to}"})
    return steps


def _pattern(path: str) -> str:
    return "*".join(part and shell.quote(part) for part in path.split("*"))


def _copy_steps(source: Text, destination: str, entry: Entry, draft: Draft) -> list[StepKeys]:
    instruction, name = entry.instruction, source.value.lstrip("<-")
    if not (source + Text(destination)).is_known:
        return []
    if name in instruction.documents:
        return [{"run": _written_file(name, destination, entry)}]
    clones = (t for t in entry.artifacts if isinstance(t, RecipeSoftware) and t.is_git and t.url)
    if clone := next(clones, None):
        ref = {"ref": str(clone.ref)} if clone.ref else {}
        return [{"git": {"url": str(clone.url), **ref, "to": destination}}]
    if instruction.keyword == "ADD" and URL.match(source.value):
        checksum = (instruction.flag("checksum") or Text()).find(r"sha256:(\w+)")
        keys = {"url": source.value, "sha256": str(checksum or ""), "to": destination}
        keys |= {"mode": entry.flag("chmod")}
        return [{"download": {key: value for key, value in keys.items() if value}}]
    steps: list[StepKeys] = []
    for file in _in_context(source.value, entry, draft):
        if instruction.keyword == "ADD" and re.search(ARCHIVE, file) and file[-4:] != ".zip":
            staged, into = f"/tmp/{posixpath.basename(file)}", shell.quote(destination)
            unpack = f"mkdir -p {into} && tar -xf {shell.quote(staged)} -C {into}"
            steps.append({"copy": {"from": file, "to": staged}})
            steps.append({"run": f"{unpack} && rm {shell.quote(staged)}"})
            continue
        # Apptainer copies a folder itself, where a spec copies what it holds.
        nests = instruction.keyword == "%files" and destination.endswith("/")
        steps.append(_copy_step(file, destination + posixpath.basename(file) * nests, entry))
    return steps


def _copy_step(source: str, destination: str, entry: Entry, image: str = "") -> StepKeys:
    keys = {"image": image, "from": source, "to": destination}
    keys |= {"owner": entry.flag("chown"), "mode": entry.flag("chmod")}
    return {"copy": {key: value for key, value in keys.items() if value}}


def _in_context(source: str, entry: Entry, draft: Draft) -> list[str]:
    """As paths from the spec's folder."""
    if entry.instruction.keyword == "%files" and source.startswith(("/", "~")):
        return []
    context = draft.recipe.context
    paths = list(files_in_context(source, context))
    if not paths and not re.search(r"[*?\[]", source):
        # Its context is elsewhere, so the path stays as written.
        paths = [draft.folder / source.lstrip("/")]
    relative = [os.path.relpath(path, draft.folder) for path in paths]
    return [] if any(path.split("/")[0] == ".." for path in relative) else relative


def _written_file(delimiter: str, destination: str, entry: Entry) -> str:
    instruction = entry.instruction
    text = instruction.documents[delimiter]
    if not re.search(rf"""<<-?["']{re.escape(delimiter)}""", instruction.body.value):
        text = Expander(entry.variables.get).document(text)
    path = destination + delimiter * destination.endswith("/")
    mode = str(instruction.flag("chmod") or "644")
    return "\n".join(shell.write_file(path, str(text), mode)) + "\n"
