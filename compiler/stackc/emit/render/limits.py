"""What a format cannot express, and instructions that are too long for its builder."""

import re
from collections.abc import Collection, Iterator

from stackc import shell
from stackc.diagnostics import Diagnostic, Location, error, warning
from stackc.emit.render.common import chain
from stackc.formats import Format
from stackc.model.node import Node
from stackc.model.stack import Stack
from stackc.model.steps import AddFile, Copy, Pip, Script
from stackc.model.value import export

# Apptainer sets these while it builds, and Docker does not.
_SESSION_VARIABLES = ("HOME", "PWD", "USER", "LOGNAME", "HOSTNAME", "TERM", "SHELL")
# Both leave room for what stackc adds. BuildKit reads no line of more than 65,535 bytes.
MAX_LINE = 65_000
# A RUN is one argument of its shell, and Linux passes none of more than 128 KiB.
MAX_COMMAND = 129_000


def format_limits(stack: Stack, spec: Node, formats: Collection[Format]) -> Iterator[Diagnostic]:
    yield from _session_variables(stack)
    for format in formats:
        if format != "docker":
            yield from _without_docker(stack, spec, "enroot" if format == "enroot" else "Apptainer")
    if "enroot" in formats:
        yield from _enroot(stack, spec)
    if "singularity" in formats and stack.bootstrap == "base":
        for key, value in stack.contents.labels.items():
            if value != value.strip():
                message = f"a def file drops the spaces around the label `{key}`"
                yield _limit(message, spec["labels"][key], "remove them")


def _limit(message: str, at: Node, fix: str) -> Diagnostic:
    return warning("format-limit", message, at.location, help=fix)


def _session_variables(stack: Stack) -> Iterator[Diagnostic]:
    defined = set()
    for setting in stack.contents.env:
        for name in setting.references:
            if name in _SESSION_VARIABLES and name not in defined:
                message = f"`${name}` belongs to a login, not to the image, so formats differ on it"
                fix = f"write the value out, or set `{name}` earlier in `env`"
                yield warning("format-limit", message, setting.location, help=fix)
        defined.add(setting.name)


def _without_docker(stack: Stack, spec: Node, runtime: str) -> Iterator[Diagnostic]:
    if stack.contents.user not in (None, "root", "0"):
        message = f"{runtime} runs a container as whoever starts it, so `user` has no effect there"
        yield _limit(message, spec["user"], "make what the program needs readable by everyone")
    for step in stack.contents.all_steps:
        path = step.action.destination if isinstance(step.action, AddFile | Copy) else ""
        is_hidden = re.match(r"(/var)?/tmp(/|$)", path) and runtime == "Apptainer"
        if is_hidden and stack.bootstrap == "base":
            message = f"in Apptainer, {path} is in the build machine's folder, not in the image"
            yield warning("format-limit", message, step.location, help="copy to /opt instead")


def _enroot(stack: Stack, spec: Node) -> Iterator[Diagnostic]:
    for setting in stack.contents.env:
        cause = None
        if setting.name.startswith("ENROOT_"):
            cause = "drops it"
        elif re.search(r"\$\{[A-Za-z_]\w*\}", setting.literal):
            cause = "fills in its `${...}` from the host"
        elif re.fullmatch(r"""["'].*["']\s*""", setting.literal):
            cause = "strips the quotes around it"
        if cause:
            message = f"`{setting.name}` changes when the container starts: enroot {cause}"
            yield warning("format-limit", message, setting.location, help="set it in the job")
    for key, words in (("entrypoint", stack.contents.entrypoint), ("cmd", stack.contents.cmd)):
        if any("\n" in word for word in words or ()):
            message = f"enroot splits an argument of `{key}` at its line breaks"
            yield _limit(message, spec[key], "copy the script into the image, and name that file")
    for step in stack.contents.all_steps:
        if isinstance(step.action, Copy) and step.action.owner not in (None, "root", "0:0"):
            message = "enroot gives every file to whoever starts the container, whatever `owner` is"
            yield warning("format-limit", message, step.location, help="rely on `mode` there")


def size_limits(stack: Stack, spec: Node, formats: Collection[Format]) -> Iterator[Diagnostic]:
    has_dockerfile = {*formats} != {"singularity"} or stack.bootstrap != "base"
    for what, text, at in _commands(stack, spec) if has_dockerfile else ():
        if len(text) * 4 <= MAX_LINE:  # Spares encoding what cannot be too long.
            continue
        size, longest = len(text.encode()), max(len(line.encode()) for line in text.split("\n"))
        fix = "put it in a file, and `copy` that"
        if longest > MAX_LINE:
            message = f"{what} gives a Dockerfile line of {longest:,} bytes; BuildKit reads 65,535"
            yield error("input-limit", message, at, help=fix)
        elif size > MAX_COMMAND:
            message = (
                f"{what} gives a command of {size:,} bytes, and Linux starts none over 128 KiB"
            )
            yield error("input-limit", message, at, help=fix)


def _commands(stack: Stack, spec: Node) -> Iterator[tuple[str, str, Location | None]]:
    """Each of the author's texts, about as the Dockerfile has it."""
    contents = stack.contents
    exports = [*map(export, contents.build_env)]

    def run(*commands: str) -> str:
        return chain([*exports, *commands], "    ")

    def listed(words: Collection[str]) -> str:
        return run(" \\\n    ".join(map(shell.quote, words)))

    for step in contents.all_steps:
        if isinstance(step.action, Script):
            yield "this step", run(*shell.run_script(step.action.text)), step.location
        elif isinstance(step.action, Pip):
            yield "this step", listed([each.text for each in step.action.packages]), step.location
    for test in spec["tests"].items:
        yield "this test", chain(shell.run_script(test.text), "    "), test.location
    yield "`pip`", listed([each.text for each in contents.pip]), spec["pip"].location
    packages = (*contents.packages, *contents.build_packages)
    yield "`packages`", " \\\n".join(packages), spec["packages"].location
    for key in ("env", "labels"):
        for name, node in spec[key].entries.items():
            yield f"`{name}`", _escaped(node.text), node.location
    for key in ("entrypoint", "cmd"):
        yield f"`{key}`", '", "'.join(map(_escaped, spec[key].texts)), spec[key].location


def _escaped(text: str) -> str:
    return text.translate({ord(character): "\\" + character for character in '\\"$'} | {10: "\\n"})
