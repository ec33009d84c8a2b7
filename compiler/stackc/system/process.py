"""Running an engine so that it ends when stackc does."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from stackc.diagnostics import InputError, error

_SECONDS_TO_CLEAN_UP = 20
_LONGEST_LINE = 2**20  # A progress bar may never end its line.
_streamed: dict["subprocess.Popen[bytes]", threading.Event] = {}  # with whether it was asked to end
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@contextmanager
def signals_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM and a closed terminal unwind as Ctrl-C does."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    numbers *= threading.current_thread() is threading.main_thread()
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.communicate(timeout=_SECONDS_TO_CLEAN_UP)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGKILL)


def stop_all(until: Callable[[], bool]) -> None:
    """End the commands that other threads stream, also those that they start meanwhile."""
    deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
    while not until():
        for process, was_asked in [*_streamed.items()]:
            with suppress(ProcessLookupError, PermissionError):
                if time.monotonic() > deadline:
                    os.killpg(process.pid, signal.SIGKILL)
                elif not was_asked.is_set():  # A second signal would cut its cleaning up short.
                    was_asked.set()
                    os.killpg(process.pid, signal.SIGTERM)
        try:
            time.sleep(0.05)
        except KeyboardInterrupt:
            deadline = 0


def lines_of(output: IO[bytes]) -> Iterator[str]:
    """Yield what a program has printed, without its colours."""
    while line := output.readline(_LONGEST_LINE):
        yield _COLOUR.sub("", line.decode(errors="replace").rstrip("\r\n"))


def stream(
    command: Sequence[str],
    on_line: Callable[[str], None],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> int:
    """Hand over each line of both outputs, and return the exit status."""
    try:
        process = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **(env or {})}, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
    except OSError as problem:
        message = f"{command[0]} cannot be started: {problem.strerror}"
        raise InputError([error("engine-missing", message, help="install it again")]) from None
    _streamed[process] = threading.Event()
    with process, signals_interrupt():
        try:
            for line in lines_of(process.stdout) if process.stdout else ():
                on_line(line)
            return process.wait()
        except BaseException:
            _stop(process)
            raise
        finally:
            del _streamed[process]


@contextmanager
def output_of(command: Sequence[str]) -> Iterator[IO[bytes]]:
    """Give a command's output as a stream.

    Raises `CalledProcessError`, with the last line of its errors, in place of whatever its failure
    has caused in the reader.
    """
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        )
        assert process.stdout
        try:
            yield process.stdout
            while process.stdout.read(_LONGEST_LINE):
                pass
            if process.wait() < 0:  # What it has printed may look whole.
                said = f"it was killed by signal {-process.returncode}"
                raise subprocess.CalledProcessError(process.returncode, command, stderr=said)
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)
            process.terminate()
            process.stdout.close()
            status = process.returncode
            process.wait()
            if status and status > 0:
                errors.seek(0)
                said = errors.read(_LONGEST_LINE).decode(errors="replace").strip()
                raise subprocess.CalledProcessError(status, command, stderr=said.split("\n")[-1])
