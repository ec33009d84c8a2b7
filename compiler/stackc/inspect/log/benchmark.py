"""The tables that nccl-tests and rccl-tests print."""

import re
from dataclasses import dataclass, field
from typing import Any

from stackc.diagnostics import Location

MARKERS = ("# nThread ", "Collective test starting", " Pid ", " float ", " sum ", " none ")
_MOST_RUNS = 20
_START = re.compile(r"# (?:nThread \d+ nGpus|Collective test starting: (\w{1,40}))")
_RANK = re.compile(
    r"# +Rank +(\d{1,9})(?: Group +(\d+))? Pid +\d+ on +(\S+) device +\d+ \[\S+\] ?(.*)"
)
# Size, count, type, and in most releases the operation and the root; then time, algbw and busbw.
_ROW = re.compile(
    r"(?<![\w.])(\d{1,15}) +\d+ +[a-z]\w+ +(?:([a-z]+) +)?(?:-?\d+ +)?[\d.e+]+ +\d+\.\d+"
    r" +(\d{1,9}\.\d+) +\S+ +[\d.e+]+ +\d+\.\d+ +\d+\.\d+"
)


@dataclass
class Run:
    program: str = ""  # where the release names it
    ranks: int = 0
    nodes: set[str] = field(default_factory=set)
    gpu: str = ""
    is_split: bool = False  # into groups that run side by side
    reduces: bool = False
    largest: int = 0  # bytes
    bus_bandwidth: float = 0  # GB/s, the best of any size
    location: Location | None = None

    def __str__(self) -> str:
        where = f", with {self.ranks} ranks on {len(self.nodes)} node" * bool(self.ranks)
        where += "s" * (len(self.nodes) > 1)
        return f"{self.program or 'nccl-tests'}: {self.bus_bandwidth:g} GB/s on the bus{where}"

    def as_json(self) -> dict[str, Any]:
        return {
            "program": self.program or None,
            "ranks": self.ranks or None,
            "nodes": len(self.nodes) or None,
            "largest_bytes": self.largest,
            "bus_bandwidth": self.bus_bandwidth,
        }


class Benchmarks:
    def __init__(self) -> None:
        self._runs = [Run()]

    @property
    def runs(self) -> list[Run]:
        return [run for run in self._runs if run.location]

    def see(self, file: str, number: int, line: str) -> None:
        run = self._runs[-1]
        if match := _START.search(line):
            if run.location or run.ranks:
                self._runs = [*self.runs[1 - _MOST_RUNS :], run := Run()]
            run.program = match[1] or run.program
        elif match := _RANK.search(line):
            run.ranks, run.gpu = max(run.ranks, int(match[1]) + 1), match[4][:80]
            run.is_split |= match[2] not in (None, "0")
            run.nodes.add(match[3][:80])
        elif match := _ROW.search(line):
            run.largest = max(run.largest, int(match[1]))
            run.reduces = match[2] not in (None, "none")
            if float(match[3]) >= run.bus_bandwidth:
                run.bus_bandwidth = float(match[3])
                run.location = Location(file, number, match.start(3) + 1, len(match[3]), line)
