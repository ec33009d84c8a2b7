"""Waiting for several engines at once.

The threads take turns: one runs at a time, and gives way only where it waits. So what they share
needs no locks, as with coroutines.
"""

import os
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from stackc.system import process

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Each build starts a compiler for each core, which is an estimate of what they take.
_BYTES_PER_COMPILER = 2**29
_THREADS_PER_PLACE = 4  # The others wait for what they are built on.
_CGROUP, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def how_many_fit() -> int:
    """Return the number of builds that this machine's cores and memory can serve at once."""
    has_affinity = hasattr(os, "sched_getaffinity")
    seen = cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, IndexError):
        own = _CGROUP / _OWN_GROUPS.read_text().split("0::/")[1].strip()
        for group in (each for each in (own, *own.parents) if each.is_relative_to(_CGROUP)):
            with suppress(OSError, ValueError):  # It says `max` where there is no limit.
                memory = min(memory, int((group / "memory.max").read_text()))
            with suppress(OSError, ValueError):
                quota, period = map(int, (group / "cpu.max").read_text().split())
                cores = min(cores, quota // period)
    return max(1, min(cores, memory // (seen * _BYTES_PER_COMPILER)))


class SideBySide:
    """Whoever makes it has the first turn. With one place, it starts no thread."""

    def __init__(self, places: int = 1) -> None:
        self.places = places
        self._turn = threading.Condition(threading.Lock())
        self._turn.acquire()
        self._busy: set[Hashable] = set()
        self._running: dict[int, bool] = {}  # by thread, whether its build is heavy
        self._is_stopped = False

    def each(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Ctrl-C, and anything that `work` raises, ends the engines of all."""
        if self.places == 1 or len(items) < 2:
            return [work(item) for item in items]

        def in_turn(item: _Item) -> _Result:
            with self._turn:
                self._check()
                return work(item)

        pool = futures.ThreadPoolExecutor(self.places * _THREADS_PER_PLACE)
        with self.waiting(), process.signals_interrupt(), pool:
            started = [pool.submit(in_turn, item) for item in items]
            try:
                for done in futures.as_completed(started):
                    done.result()
            except BaseException as cause:
                self._stop(started)
                # What the others raise only follows from the first.
                faults = (each.exception() for each in started if not each.cancelled())
                raise next((e for e in faults if isinstance(e, Exception)), cause) from None
        return [each.result() for each in started]

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Let the others run during a block that touches nothing of theirs."""
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
        self._check()

    @contextmanager
    def alone(self, *key: Hashable) -> Iterator[None]:
        """Wait until no other thread is in a block with this key."""
        self._wait_for(lambda: key not in self._busy)
        self._busy.add(key)
        try:
            yield
        finally:
            self._busy.remove(key)
            self._turn.notify_all()

    @contextmanager
    def place(self, *, is_heavy: bool = False) -> Iterator[None]:
        """Wait for room to run an engine. A heavy build takes all the memory that it finds."""
        own, running = threading.get_ident(), self._running
        if own in running:
            yield
            return
        self._wait_for(
            lambda: len(running) < self.places and not (is_heavy and any(running.values()))
        )
        running[own] = is_heavy
        try:
            yield
        finally:
            del running[own]
            self._turn.notify_all()

    def _wait_for(self, is_ready: Callable[[], bool]) -> None:
        self._turn.wait_for(lambda: self._is_stopped or is_ready())
        self._check()

    def _check(self) -> None:
        if self._is_stopped:
            raise KeyboardInterrupt

    def _stop(self, started: Sequence["futures.Future[_Result]"]) -> None:
        self._is_stopped = True
        # Those that wait for a place are woken as these give theirs up.
        process.stop_all(until=lambda: all(each.done() for each in started))
