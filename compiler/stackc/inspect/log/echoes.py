"""Recognises lines that repeat a command: the shell's `set -x`, and an engine's RUN steps.

A command that searches for an error's words, or that would print them, is no such error.
"""

import re
from collections.abc import Iterator

Hit = tuple[int, str]  # where in a block a marker starts, and the marker

_ECHO = re.compile(
    r"^(?: *\d+: )?\++ (?:[ef]?grep|\[\[?|printf|echo) "
    r'|(?:STEP [\d/]+: |Step [\d/]+ : |\d/\d+\] |building at STEP ")RUN '
    r"""|process "/bin/\w*sh |The command '/bin/\w*sh |\d \| >>> """
)
# Each form above holds one of these. Most blocks hold none, which spares a search of each line.
_SIGNS = ("+ ", "RUN ", "/bin/", ">>> ")
_LINE_END = re.compile(r"[\r\n]")
_HEAD = 120  # of a line, in which it shows that it repeats a command


def outside_commands(hits: list[Hit], block: str) -> Iterator[Hit]:
    """Drop the hits that lie within a repeated command. They must come sorted."""
    if not hits or not any(sign in block for sign in _SIGNS):
        yield from hits
        return
    limit = end = -1
    for at, marker in hits:
        if at > end:
            start = max(block.rfind("\n", end + 1, at), block.rfind("\r", end + 1, at), end) + 1
            end = found.start() if (found := _LINE_END.search(block, at)) else len(block)
            match = _ECHO.search(block[start : min(start + _HEAD, end)])
            limit = start + match.end() if match else end
        if at < limit:
            yield at, marker
