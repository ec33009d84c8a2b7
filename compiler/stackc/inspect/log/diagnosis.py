"""Reading a job's logs, and what comes of it."""

from typing import BinaryIO

from stackc.diagnostics import Diagnostic
from stackc.inspect.host.limits import check_node_count
from stackc.inspect.log import benchmark, frames, sightings, transports
from stackc.inspect.log.bandwidth import judge_bandwidth
from stackc.inspect.log.log import marked_lines
from stackc.inspect.log.signatures.signature import FRAMED
from stackc.inspect.log.verdict import Verdict
from stackc.model.machine import Machine

_MARKERS = tuple({*transports.MARKERS, *sightings.MARKERS, *benchmark.MARKERS, *frames.MARKERS})


class Diagnosis:
    def __init__(self) -> None:
        self.transports = transports.Transports()
        self.benchmarks = benchmark.Benchmarks()
        self._sightings = sightings.Sightings()
        self._nodes: set[str] = set()

    def read(self, stream: BinaryIO, file: str) -> None:
        framed = frames.Frames()
        for number, line, markers in marked_lines(stream, file, _MARKERS):
            self._nodes.add(transports.node_of(line))
            check_node_count(len(self._nodes), file)
            if not markers.isdisjoint(transports.MARKERS):
                self.transports.see(file, number, line)
            if not markers.isdisjoint(benchmark.MARKERS):
                self.benchmarks.see(file, number, line)
            is_known = self._sightings.see(file, number, line, markers)
            if first := framed.see(number, line, is_known=is_known):
                self._sightings.see(file, *first, {FRAMED})

    def diagnostics(self, machine: Machine, *, allow_tcp: bool) -> list[Diagnostic]:
        seen = self._sightings.true(self.transports.lines)
        found = list(Verdict(seen, self.transports, allow_tcp=allow_tcp).diagnostics())
        if not allow_tcp:
            for run in self.benchmarks.runs:
                found += judge_bandwidth(run, machine, self.transports)
        return found
