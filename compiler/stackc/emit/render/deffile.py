"""The Singularity/Apptainer definition file."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stackc import shell
from stackc.emit.plan import dates
from stackc.emit.render import def_metadata
from stackc.emit.render.common import chain, header, shell_chain
from stackc.hashes import short_hash
from stackc.model.image import ImageRef
from stackc.model.plan import (
    COMPILER_CACHE,
    SCRATCH,
    SECRETS_DIR,
    CopyFromBuild,
    Instruction,
    Plan,
    ScriptCopy,
    Shell,
    Stage,
    Unpack,
    Workdir,
    stage_name,
)
from stackc.model.stack import Stack
from stackc.model.steps import Copy, ImageCopy
from stackc.model.value import Setting, export

STAGING = "/stackc-staging"
RESULT = "/result"  # where the image of `Plan.of_component` has it, as %files cannot fill a root
_ROOT = '"${APPTAINER_ROOTFS:-$SINGULARITY_ROOTFS}"'
# COPY's rules: a folder's contents are merged, and a file replaces whatever has its name.
PLACE_FUNCTION = """\
stackc_place() {  # STAGED DESTINATION [OWNER] [MODE]
    if [ -d "$1" ]; then folder=$2; else folder=$(dirname "${2}x"); fi
    new=; up=$folder
    while [ ! -d "$up" ]; do new=$up; up=$(dirname "$up"); done
    mkdir -p "$folder" || return
    if [ -n "$3" ]; then chown -hR "$3" "$1" ${new:+"$new"} || return; fi
    if [ -n "$4" ]; then chmod -R "$4" "$1" || return; fi
    if [ -d "$1" ]; then
        for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
            [ -e "$entry" ] || [ -L "$entry" ] || continue
            cp -a --remove-destination "$entry" "$2/" || return
        done
    else
        cp -a --remove-destination "$1" "$2"
    fi
}"""


def render_deffile(stack: Stack, plan: Plan) -> str:
    if stack.bootstrap != "base":
        agent = "docker" if stack.bootstrap == "registry" else "docker-daemon"
        return _from_built_image(stack, plan, _header(agent, str(stack.image)))
    bind = f" --bind FOLDER:{SECRETS_DIR}" if stack.contents.secrets else ""
    usage = [
        "Build it in the spec's folder, with apptainer or singularity:",
        _command(stack, plan, bind),
    ]
    if stack.parent:
        usage.append(f"It starts from {stack.parent_sif}, so build {stack.parent.name} first.")
    if bind:
        usage.append(f"FOLDER holds a file for each secret: {', '.join(stack.contents.secrets)}.")
    paragraphs = ["\n".join(header(stack, usage))]
    paragraphs += _stages(stack, plan)
    kept = def_metadata.keep_base_runscript(stack)
    paragraphs += _metadata(plan, kept, is_on_sif=bool(stack.parent))
    return _text(*paragraphs, *_running(stack, plan))


def render_stages(stack: Stack, plan: Plan) -> str:
    """Return a def file for what is no image of the stack, and so needs nothing but the files."""
    return _text(*_stages(stack, plan))


def _stages(stack: Stack, plan: Plan) -> Iterator[str]:
    copied = (item.image for item in plan.instructions if isinstance(item, ImageCopy))
    images = dict.fromkeys(copied)
    yield from (_from_registry(image, _stage_of(image)) for image in images)
    for name, stage in plan.stages.items():
        yield _bootstrap(stack, stage.image, name or "final" * bool(len(plan.stages) > 1 or images))
        yield from _stage(stage)


def render_conversion(stack: Stack, plan: Plan, archive: str) -> str:
    """Return a def file that starts from the saved Docker image."""
    stack = replace(stack, bootstrap="daemon")
    return _from_built_image(stack, plan, _header("docker-archive", archive))


def render_on_top(stack: Stack, plan: Plan, sif: str) -> str:
    """Return a def file for the late sections. The SIF keeps its runscript and its environment."""
    start, metadata = _header("localimage", sif), _metadata(plan, [], is_on_sif=True)
    return _text(start, *_stage(plan.final), *metadata, *_running(stack, plan)[1:])


def _command(stack: Stack, plan: Plan, options: str = "") -> str:
    date = "" if plan.epoch is None else f"{dates.VARIABLE}={plan.epoch} "
    files = f"{shell.quote(stack.sif)} PATH/TO/{stack.name}.def"
    return f"  {date}apptainer build --fakeroot{options} {files}"


def _text(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _metadata(plan: Plan, last_commands: list[str], *, is_on_sif: bool) -> list[str]:
    settings = [item for item in plan.final.instructions if isinstance(item, Setting)]
    overriding = def_metadata.overriding_commands(plan, settings, is_on_sif=is_on_sif)
    return [
        _section("post", [*overriding, *last_commands]),
        _section("environment", map(export, settings)),
        _section("labels", def_metadata.label_lines(plan)),
    ]


def _from_built_image(stack: Stack, plan: Plan, bootstrap: str) -> str:
    pushed = "pushed" if stack.bootstrap == "registry" else "built with Docker"
    usage = [
        f"Once the Dockerfile's image is {pushed}:",
        _command(stack, plan),
    ]
    post = _section("post", def_metadata.keep_base_runscript(stack))
    return _text("\n".join(header(stack, usage)), bootstrap, post, *_running(stack, plan))


def _running(stack: Stack, plan: Plan) -> list[str]:
    workdir = [f"cd {shell.quote(stack.contents.workdir)}"] if stack.contents.workdir else []
    # Not indented line by line: an argument may hold a line break.
    runscript = "".join(f"\n    {line}" for line in def_metadata.runscript(stack))
    # Nothing is tidied, since `apptainer test` also runs these among the folders of a host.
    first = workdir if plan.epoch is None else [f"export {dates.VARIABLE}={plan.epoch}", *workdir]
    tests = (f"{chain([*first, *test], '    ')} || exit 1" for test in plan.tests)
    sections = _section("test", tests), _section("help", def_metadata.help_lines(stack))
    return [f"%runscript{runscript}" if runscript else "", *sections]


def _bootstrap(stack: Stack, image: ImageRef, stage: str) -> str:
    if image == SCRATCH:
        return f"Bootstrap: scratch\nStage: {stage}"
    if stack.parent:
        return _header("localimage", stack.parent_sif, stage)
    return _from_registry(image, stage)


def _from_registry(image: ImageRef, stage: str) -> str:
    # Apptainer refuses a tag together with a digest.
    return _header("docker", f"{image.name}@{image.digest}" if image.digest else str(image), stage)


def _header(agent: str, source: str, stage: str = "") -> str:
    return f"Bootstrap: {agent}\nFrom: {source}" + (f"\nStage: {stage}" if stage else "")


def _stage_of(image: ImageRef) -> str:
    return "image" + short_hash(str(image), 8)


def _section(name: str, items: Iterable[str]) -> str:
    lines = [f"    {line}" for item in items for line in item.split("\n")]
    return "\n".join([f"%{name}", *lines]) if lines else ""


def _without_shell(stage: Stage) -> list[str]:
    """Return the sections of a stage that starts empty. %setup runs on the builder."""
    found = []
    for item in stage.instructions:
        if isinstance(item, Unpack):
            folder = _ROOT + shell.quote(item.folder)
            unpack = f"tar -xpf {shell.quote(item.archive)} --no-same-owner -C {folder}"
            found.append(_section("setup", ["umask 022", f"mkdir -p {folder}", unpack]))
        elif isinstance(item, CopyFromBuild):
            line = f"{_field(_escape_source(item.path))} {RESULT}"
            found.append(_section(f"files from {stage_name(item.component)}", [line]))
    return found


def _stage(stage: Stage) -> list[str]:
    if stage.image == SCRATCH:
        return _without_shell(stage)
    files, posts = StagedFiles(), []
    for section in stage.sections:
        commands = (line for item in section.instructions for line in _commands(item, files))
        posts.append(_section("post", [shell.comment(section.title), *commands]))
    # Apptainer builds under umask 002, Docker under 022.
    opening = ["umask 022", *([PLACE_FUNCTION] if files.staged else [])]
    shells = [item for item in stage.instructions if isinstance(item, Shell)]
    points = [SECRETS_DIR] * any(item.secrets for item in shells)
    points += [COMPILER_CACHE] * any(item.caches for item in shells)
    copies = sorted(files.lines.items())
    return [
        _section("setup", (f"mkdir -p {_ROOT}{point}" for point in points)),
        *(_section(f"files from {n}" if n else "files", own) for n, own in copies),
        _section("post", opening),
        *posts,
        _section("post", [f"rm -rf {STAGING}"] if files.staged else []),
    ]


def _commands(instruction: Instruction, files: "StagedFiles") -> list[str]:
    match instruction:
        case Shell():
            return _shell(instruction, files)
        case Setting():
            return [export(instruction)]
        case Copy():
            return [files.place(instruction)]
        case ImageCopy(image, copy):
            return [files.place(copy, _stage_of(image))]
        case ScriptCopy(file, folder):
            files.add(f"{folder}/{file.name}", file.path)
            return [f"chmod {file.mode} {file.path}"]
        case CopyFromBuild():
            copy = Copy(instruction.path, instruction.to or instruction.path)
            return [files.place(copy, stage_name(instruction.component))]
        case Unpack():
            raise AssertionError("only a stage that starts empty has one")
        case Workdir(path):
            return [f"mkdir -p {shell.quote(path)}", f"cd {shell.quote(path)}"]


def _shell(instruction: Shell, files: "StagedFiles") -> list[str]:
    lines = [files.place(Copy(*paths)) for paths in instruction.inputs]
    lines += (
        files.place(Copy(m.path, m.path), stage_name(m.component)) for m in instruction.mounts
    )
    for name in instruction.secrets:
        complaint = f"echo 'The secret {name} is missing: see the top of the def file.' >&2"
        lines.append(f"[ -f {SECRETS_DIR}/{name} ] || {{ {complaint}; exit 1; }}")
    # A subshell keeps `cd` and `export` to itself; `sh -e` alone misses a failure inside &&.
    lines.append(f"( {shell_chain(instruction, '  ')} ) || exit 1")
    folders = dict.fromkeys(path.rpartition("/")[0] for _, path in instruction.inputs)
    folders |= dict.fromkeys(each.path for each in instruction.mounts)
    return [*lines, *(f"rm -rf {folder}" for folder in folders)]


class StagedFiles:
    """`%files` runs before all of `%post`, so each file is staged, and moved in its turn."""

    def __init__(self) -> None:
        self.lines: dict[str, list[str]] = {}  # by the stage that they come from; "" is the context
        self.staged = 0

    def add(self, source: str, destination: str, stage: str = "") -> None:
        line = f"{_field(_escape_source(source))} {_field(destination)}"
        self.lines.setdefault(stage, []).append(line)

    def place(self, copy: Copy, stage: str = "") -> str:
        """Stage the source, and return the command that puts it in place."""
        self.staged += 1
        name = posixpath.basename(copy.source)
        staged = f"{STAGING}/{self.staged}/{'context' if name == '.' else name}"
        self.add(copy.source, staged, stage)
        owner = copy.owner or ""
        options = [owner if ":" in owner or not owner else f"{owner}:", copy.mode or ""]
        while options and not options[-1]:
            options.pop()
        return f"stackc_place {shell.join([staged, copy.destination, *options])} || exit 1"


def _escape_source(path: str) -> str:
    """Apptainer reads a source as a shell word, and escapes only its spaces."""
    path = path if re.match(r"[\w./]", path) else f"./{path}"
    return re.sub(r"[;&|<>()]", r"\\\g<0>", path)


def _field(text: str) -> str:
    return f'"{text}"' if re.search(r"\s", text) else text
