"""Docker's ignore files, whose rules are not git's: each pattern starts from the top folder.

Source: https://github.com/moby/patternmatcher/blob/1d6a3f429b/patternmatcher.go
"""

import codecs
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from stackc.diagnostics import InputError, Location, error

IGNORE_FILES = (".dockerignore", ".containerignore")

_TOKEN = re.compile(r"\*\*/?|\\.|\[(?:\\.|[^\]])*\]?|.")
_WILDCARD = re.compile(r"[*?\[\\]")


@dataclass(frozen=True)
class _Rule:
    matches: re.Pattern[str]  # a path, or any path below it
    start: str  # the text before the first wildcard
    is_exception: bool


@dataclass(frozen=True)
class IgnoreFile:
    name: str
    rules: tuple[_Rule, ...]

    def lists(self, path: str) -> bool:
        """Return whether the last pattern that matches the path leaves it out."""
        last = next((rule for rule in reversed(self.rules) if rule.matches.match(path)), None)
        return bool(last and not last.is_exception)

    def lists_all_of(self, folder: str) -> bool:
        """Return whether no `!` pattern can bring back anything of a listed folder."""
        inside = f"{folder}/"
        starts = (rule.start for rule in self.rules if rule.is_exception)
        reaches = any(start.startswith(inside) or inside.startswith(start) for start in starts)
        return self.lists(folder) and not reaches


def read_ignore_file(path: Path) -> IgnoreFile:
    """Raises `OSError` and `InputError`."""
    rules = []
    # As the names that it is to match, so that the locale makes no difference.
    lines = os.fsdecode(path.read_bytes().removeprefix(codecs.BOM_UTF8)).split("\n")
    for number, line in enumerate(lines, 1):
        if line.startswith("#") or not line.strip():
            continue
        pattern = posixpath.normpath(line.strip().removeprefix("!").strip()).lstrip("/")
        try:
            if "\0" in pattern:
                raise re.error("the file is not UTF-8")
            matches = re.compile(rf"{_as_regex(pattern)}(/|\Z)", re.DOTALL)
        except re.error as problem:
            message = f"line {number} of {path} is not a pattern: {problem.msg}"
            fix = "save the file as UTF-8, and write `\\[` for a bracket"
            at = Location(str(path), number, 1)
            raise InputError([error("invalid-value", message, at, help=fix)]) from None
        rules.append(_Rule(matches, _WILDCARD.split(pattern)[0], line.strip().startswith("!")))
    return IgnoreFile(path.name, tuple(rules))


def _as_regex(pattern: str) -> str:
    if pattern.startswith("**") and pattern[2:3] != "/" and not _WILDCARD.search(pattern[2:]):
        return ".*" + re.escape(pattern[2:])
    return _TOKEN.sub(_translated, pattern)


def _translated(match: re.Match[str]) -> str:
    token = match[0]
    if token.startswith("**"):
        return ".*" if match.end() == len(match.string) else "(.*/)?"
    if token.startswith("["):
        return token
    return {"*": "[^/]*", "?": "[^/]"}.get(token) or re.escape(token[-1])
