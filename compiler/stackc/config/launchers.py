"""Finding the launcher that a command starts, as in `uv run torchrun train.py`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile, groupby

from stackc.catalog import BUILT_IN
from stackc.sdk.job import Launcher

_PYTHON = re.compile(r"python[\d.]*")
# Any other option of a wrapper is taken to have a value, as `--extra deepspeed` has.
_SWITCH = re.compile(
    r"--|-[qvuO]+|--(no-(?!extra$|group$|\S+-package$)|all-)\S+|\S+=.*"
    r"|--(active|exact|frozen|isolated|live-stream|locked|offline|quiet|verbose)"
)
_ENDS_COMMAND = "();|&\n"
_BEFORE_PROGRAM = re.compile(r"\w+=.*|exec|then|else|do|\{", re.DOTALL)


def _launchers() -> list[Launcher]:
    return [each for package in BUILT_IN.packages for each in package.launchers]


def launcher_named(name: str) -> Launcher:
    if name == Launcher.name:
        return Launcher()
    return next(each for each in _launchers() if each.name == name)


def simple_commands(command: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the commands in the script of `sh -c`, or else the command itself."""
    is_shell = command[2:] and posixpath.basename(command[0]) in ("sh", "bash")
    if not is_shell or not re.fullmatch(r"-\w*c\w*", command[1]):
        return [tuple(command)]
    # Neither a comment nor the `&` of a redirection may pass for syntax.
    text = re.sub(r"(?m)^\s*#.*|\\\n|\d?>&\d", " ", command[2]).replace("&>", " >")
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_ENDS_COMMAND)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        words = list(lexer)
    except ValueError:  # a quote in a comment or a here-document
        words = re.findall(r"[();|&\n]|[^();|&\s]+", text)
    groups = groupby(words, lambda word: bool(word) and not word.strip(_ENDS_COMMAND))
    lines = (tuple(dropwhile(_BEFORE_PROGRAM.fullmatch, line)) for end, line in groups if not end)
    return [line for line in lines if line]


def find_launcher(command: Sequence[str]) -> tuple[str, tuple[str, ...]] | None:
    """Return the launcher's name, and the words up to its own arguments."""
    words, at = [posixpath.basename(word) if word[:1] != "-" else word for word in command], 0
    # Each way to call a launcher. A module's starts with `-m`.
    spellings = [(each.name, text.split()) for each in _launchers() for text in each.spellings]
    wrappers = [text.split() for package in BUILT_IN.packages for text in package.wrappers]
    while at < len(words) and command[at].isprintable():
        for name, spelling in spellings:
            own = words[at : at + len(spelling)]
            if len(own) == len(spelling) and all(map(fnmatchcase, own, spelling)):
                return name, tuple(command[: at + len(spelling)])
        wrapper = next((each for each in wrappers if words[at : at + len(each)] == each), None)
        if wrapper or _PYTHON.fullmatch(words[at]):
            at += len(wrapper) if wrapper else 1
        elif at and _SWITCH.fullmatch(command[at]):
            at += 1
        elif at and words[at][:1] == "-" and words[at] not in ("-m", "-c"):
            if not "".join(command[at + 1 : at + 2]).isprintable():
                break
            at += 2
        else:
            break
    return None
