"""Messages between two rules of 74 dashes, as `show_help` of Open MPI and PMIx prints them.

Most do not name their program, so only the frame tells them from a job's own output.
"""

import re

_DASHES = "-" * 74
MARKERS = (f"{_DASHES}\n", f"{_DASHES}\r\n")
_RULE = re.compile(rf"(?:^|[\s:]){_DASHES}$")
_MOST_LINES = 80


class Frames:
    """Follows one file."""

    def __init__(self) -> None:
        self._opened: int | None = None
        self._first: tuple[int, str] | None = None

    def see(self, number: int, line: str, *, is_known: bool) -> tuple[int, str] | None:
        """Where a message ends that no signature knows, return its first line, numbered."""
        if is_known:
            self._first = None
        elif not _RULE.search(line):
            self._first = (number, line) if number - 1 == self._opened else self._first
        elif self._opened is None or number - self._opened > _MOST_LINES:
            self._opened, self._first = number, None
        else:
            self._opened = None
            return self._first
        return None
