"""Lines that repeat a command, as the shell does under `set -x` and the engines do with each RUN.

A command that searches for an error's words, or that would print them, is no such error.
"""

import re
from collections.abc import Iterator

Hit = tuple[int, str]  # where in a block a marker starts, and the marker

_ECHO = re.compile(
    r"^(?: *\d+: )?\++ (?:[ef]?grep|\[\[?|printf|echo) "
    r'|(?:STEP [\d/]+: |Step [\d/]+ : |\d\] |building at STEP ")RUN '
    r"""|process "/bin/\w*sh |The command '/bin/\w*sh |\d \| >>> """
)
# Each form above holds one of these. Most blocks hold none, which spares a search of each line.
_SIGNS = ("+ ", "RUN ", "/bin/", ">>> ")
_HEAD = 120  # of a line, in which it shows that it repeats a command


def not_echoed(hits: list[Hit], block: str) -> Iterator[Hit]:
    """The sorted hits, less those within a repeated command."""
    if not hits or not any(sign in block for sign in _SIGNS):
        yield from hits
        return
    limit = end = -1
    for at, marker in hits:
        if at > end:
            start = block.rfind("\n", end + 1, at) + 1 or end + 1
            end = found if (found := block.find("\n", at)) >= 0 else len(block)
            match = _ECHO.search(block[start : min(start + _HEAD, end)])
            limit = start + match.end() if match else end
        if at < limit:
            yield at, marker
