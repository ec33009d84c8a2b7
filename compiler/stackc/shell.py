"""Text that stays text in a POSIX shell, also inside a Dockerfile or a def file."""

import re
import shlex
from collections.abc import Iterable

_WIDTH = 88


def single_quoted(text: str) -> str:
    """Always in quotes, so that no line can start with a def file's `%` or with `#`."""
    # Not \': the shell that Apptainer reads %environment with keeps that backslash.
    body = text.replace("'", "'\"'\"'")
    # Apptainer fills in {{ name }} everywhere, and has no escape for it.
    body = re.sub(r"\{(?=\{)", "{''", body) if "{{" in body else body
    return "'" + body.replace("\n", "\n''") + "'"


def quote(text: str) -> str:
    """One shell word."""
    return text if shlex.quote(text) == text and text[0] != "%" else single_quoted(text)


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def print_lines(text: str) -> str:
    """A command that prints the text, with one source line for each of its lines."""
    lines = text.removesuffix("\n").split("\n")
    return " \\\n    ".join(["printf '%s\\n'", *map(single_quoted, lines)])


def print_short_lines(text: str) -> str:
    """Like `print_lines`, with as many on a source line as fit."""
    rows = [""]
    for word in map(single_quoted, text.splitlines()):
        rows += [""] * (len(rows[-1]) + len(word) > _WIDTH and bool(rows[-1]))
        rows[-1] = f"{rows[-1]} {word}".lstrip()
    return " \\\n    ".join(["printf '%s\\n'", *rows])


def write_file(path: str, text: str, mode: str = "644") -> list[str]:
    """Commands that write a file."""
    return [
        f"mkdir -p {quote(path.rpartition('/')[0] or '/')}",
        f"{print_lines(text)} \\\n    > {quote(path)}",
        f"chmod {mode} {quote(path)}",
    ]


def run_script(script: str) -> list[str]:
    """Commands that run a user's script in a shell of its own, where `-e` always holds."""
    script = script.rstrip("\n")
    if "\n" not in script:
        return [f"/bin/sh -ec {single_quoted(script)}"]
    return [f"stackc_step=$({print_lines(script)})", '/bin/sh -ec "$stackc_step"']


def comment(text: str) -> str:
    """One comment line, whatever the text holds."""
    line = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text)
    return ("# " + re.sub(r"\{(?=\{)", "{ ", line)).rstrip()
