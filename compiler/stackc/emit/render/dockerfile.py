"""The Dockerfile."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from stackc import shell
from stackc.emit.plan import dates
from stackc.emit.render.common import PLATFORMS, chain, has_unchecked_mounts, header, shell_chain
from stackc.emit.render.sharing import NamedStage, shared_stages
from stackc.formats import SCRIPTS_CONTEXT
from stackc.hashes import digest
from stackc.model.plan import (
    COMPILER_CACHE,
    SCRATCH,
    CopyFromBuild,
    Instruction,
    Plan,
    ScriptCopy,
    Section,
    Shell,
    Stage,
    Unpack,
    Workdir,
    stage_name,
)
from stackc.model.stack import Stack
from stackc.model.steps import Copy, ImageCopy
from stackc.model.value import Reference, Setting

_INDENT = "    "
# An engine runs stages side by side, but no two steps that lock the same folder.
_ONE_AT_A_TIME = "type=cache,id=stackc-all-memory,target=/stackc-lock,sharing=locked"
# Without it, an engine that is not given the context would look for an image of that name.
_EMPTY_CONTEXT = f"""\
# --build-context takes the place of this stage. If a COPY from it fails, that option is missing.
FROM scratch AS {SCRIPTS_CONTEXT}
LABEL stackc.placeholder=1"""


def render_dockerfile(stack: Stack, plan: Plan) -> str:
    command = ["docker", "build", *platform_options(stack), "-t", str(stack.image)]
    if folder := scripts_context(plan):
        command += ["--build-context", shell.quote(f"{SCRIPTS_CONTEXT}={folder}")]
    for secret in stack.contents.secrets:
        command += ["--secret", f"id={secret},src=FILE"]
    usage = [
        "Build it in the spec's folder, with BuildKit, podman or buildah:",
        f"  {' '.join(command)} -f PATH/TO/Dockerfile .",
    ]
    if len(plan.components) > 1:
        usage.append("With --jobs N, podman and buildah build the components side by side too.")
    if plan.epoch is not None:
        usage.append(
            f"To give the image the lock's date, add --build-arg {dates.VARIABLE}={plan.epoch}"
        )
        usage.append(f"for BuildKit, or --timestamp {plan.epoch} for podman or buildah.")
    if has_unchecked_mounts(stack, plan):
        usage.append("Give podman or buildah --no-cache: their cache may miss an edited mount.")
    return "\n".join(header(stack, usage)) + "\n\n" + dockerfile_body(stack, plan)


def platform_options(stack: Stack) -> list[str]:
    return ["--platform", PLATFORMS[stack.arch]] if stack.inventory.arch else []


def scripts_context(plan: Plan) -> str | None:
    """Return the folder of the scripts, if the build must be given it as a further context."""
    return next((each.folder for each in plan.script_copies if not each.is_in_context), None)


def dockerfile_body(stack: Stack, plan: Plan) -> str:
    paragraphs = [_EMPTY_CONTEXT] if scripts_context(plan) else []
    marks = _marks_of_mounted(plan)
    for each in shared_stages(plan.stages):
        paragraphs += _stage(each, marks)
    contents = stack.contents
    closing = [label_instruction(plan.labels)]
    if contents.user:
        closing.append(f"USER {contents.user}")
    for keyword, words in (("ENTRYPOINT", contents.entrypoint), ("CMD", contents.cmd)):
        if words is not None:
            closing.append(f"{keyword} {_json(*words)}")
    paragraphs.append("\n".join(closing))
    if plan.tests:
        first = "" if plan.epoch is None else f"{dates.LOAD} && "
        tests = (f"RUN {first}{chain(test, _INDENT)}" for test in plan.tests)
        paragraphs.append("\n".join(["# Tests", *tests]))
    return "\n\n".join(paragraphs) + "\n"


def label_instruction(labels: Iterable[tuple[str, str]]) -> str:
    return "LABEL " + f" \\\n{_INDENT}".join(f'{key}="{_escape(value)}"' for key, value in labels)


def stages_text(plan: Plan) -> str:
    """Return each stage whole, and nothing that describes an image."""
    stages, marks = (NamedStage(*pair) for pair in plan.stages.items()), _marks_of_mounted(plan)
    return "\n\n".join(text for each in stages for text in _stage(each, marks)) + "\n"


def _marks_of_mounted(plan: Plan) -> dict[str, str]:
    """Return a hash of each component's recipe, as buildah's cache passes over a mounted stage."""
    marks: dict[str, str] = {}
    has_mounts = any(isinstance(item, Shell) and item.mounts for item in plan.instructions)
    for each in plan.components if has_mounts else ():
        shells = (item for item in each.stage.instructions if isinstance(item, Shell))
        own = [shell_chain(item, "") for item in shells if not item.writes]
        own += (item.archive for item in each.stage.instructions if isinstance(item, Unpack))
        marks[each.name] = digest([*own, *(marks[name] for name in each.stage.taken)])
    return marks


def _stage(named: NamedStage, marks: Mapping[str, str]) -> list[str]:
    stage, name = named.stage, f" AS {named.name}" * bool(named.name)
    start = [] if named.on or stage.image == SCRATCH else _start(stage)

    def marked(item: Instruction) -> Instruction:
        if not isinstance(item, Shell) or not item.mounts or not marks:
            return item
        mark = " ".join(f"{each.component} {marks[each.component]}" for each in item.mounts)
        return replace(item, commands=(f": {mark}", *item.commands))

    first = "\n".join([f"FROM {named.on or stage.image}{name}", *start])
    return [first, *map(_section, stage.with_each(marked).sections)]


def _start(stage: Stage) -> list[str]:
    start = ["USER root"]
    if key := stage.cache_key:
        # buildah puts `--env` into the very first layer, and BuildKit's keys pass over a label.
        # An ARG would serve both, but buildah 1.28 finds no layer after one in a registry.
        start = [f"LABEL stackc.cache={key}", *start, f"RUN : {key}"]
    if stage.epoch is not None:
        # buildah 1.28's cache passes over `--timestamp`, and would bring layers of another date.
        start.insert(0, f"LABEL stackc.epoch={stage.epoch}")
    return start


def _section(section: Section) -> str:
    lines = [shell.comment(section.title)]
    for is_env, group in groupby(section.instructions, lambda item: isinstance(item, Setting)):
        items = list(group)
        settings = [item for item in items if isinstance(item, Setting)]
        lines += _env(settings) if is_env else map(_instruction, items)
    return "\n".join(lines)


def _env(settings: list[Setting]) -> list[str]:
    """Within one ENV a reference means the earlier value, so a new one starts where needed."""
    groups: list[dict[str, str]] = [{}]
    for setting in settings:
        if groups[-1].keys() & {setting.name, *setting.references}:
            groups.append({})
        groups[-1][setting.name] = f'{setting.name}="{"".join(map(_env_part, setting.value))}"'
    return ["ENV " + f" \\\n{_INDENT}".join(group.values()) for group in groups]


def _env_part(part: str | Reference) -> str:
    if isinstance(part, str):
        return _escape(part)
    return f"${{{part.name}:+:${part.name}}}" if part.tail else f"${{{part.name}}}"


def _escape(text: str) -> str:
    return re.sub(r'[\\"$]', r"\\\g<0>", text)


def _json(*words: str) -> str:
    return json.dumps(words, ensure_ascii=False)


def _paths(*paths: str) -> str:
    is_plain = all(re.fullmatch(r"[\w./][\w./+@=,:-]*", path) for path in paths)
    return " ".join(paths) if is_plain else _json(*paths)


def _copied(copy: Copy) -> str:
    flags = f"--chown={copy.owner} " if copy.owner else ""
    flags += f"--chmod={copy.mode} " if copy.mode else ""
    return flags + _paths(copy.source, copy.destination)


def _instruction(instruction: Instruction) -> str:
    match instruction:
        case Shell():
            mounts = [f"type=bind,source={src},target={dst}" for src, dst in instruction.inputs]
            mounts += [f"type=secret,id={name},required=true" for name in instruction.secrets]
            for each in instruction.mounts:
                source = f"from={stage_name(each.component)},source={each.path}"
                mounts.append(f"type=bind,{source},target={each.path}")
            mounts += [f"type=cache,id=stackc-ccache,target={COMPILER_CACHE}"] * instruction.caches
            mounts += [_ONE_AT_A_TIME] * instruction.is_heavy
            flags = "".join(f"--mount={shell.quote(mount)} \\\n{_INDENT}" for mount in mounts)
            return f"RUN {flags}{shell_chain(instruction, _INDENT)}"
        case Copy():
            return f"COPY {_copied(instruction)}"
        case ImageCopy(image, copy):
            # Without a tag, an image's name could be a stage's.
            tag = "" if image.tag or image.digest else ":latest"
            return f"COPY --from={image}{tag} {_copied(copy)}"
        case ScriptCopy(file, folder, is_in_context=True):
            return f"COPY {_copied(Copy(f'{folder}/{file.name}', file.path, mode=file.mode))}"
        case ScriptCopy(file):
            copy = Copy(file.name, file.path, mode=file.mode)
            return f"COPY --from={SCRIPTS_CONTEXT} {_copied(copy)}"
        case CopyFromBuild():
            paths = _paths(instruction.path, instruction.to or instruction.path)
            return f"COPY --from={stage_name(instruction.component)} {paths}"
        case Unpack(archive, folder):
            return f"ADD {_paths(archive, f'{folder}/')}"
        case Workdir():
            return f"WORKDIR {instruction.path}"
        case Setting():
            return _env([instruction])[0]
