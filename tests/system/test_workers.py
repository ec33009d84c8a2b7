"""Work that is spread over cores gives what one core gives, and leaves no process behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from stackc.system.workers import map_on_cores
from tests.support.gitops import files_under, save_spec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers need Linux")

_WAITING = """
import os, time
from stackc.system.workers import map_on_cores
os.sched_getaffinity = lambda _: {0, 1}
try:
    list(map_on_cores(lambda n: (os.write(1, b"."), time.sleep(0.01)), range(10_000)))
except KeyboardInterrupt:
    pass
"""


@pytest.fixture
def cores(monkeypatch):
    return lambda count: monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(count)))


def test_many_items_go_to_workers_and_come_back_in_order(cores):
    cores(2)
    numbers, pids = zip(*map_on_cores(lambda n: (n, os.getpid()), range(105)), strict=True)
    assert numbers == tuple(range(105))
    assert os.getpid() not in pids
    assert set(map_on_cores(lambda _: os.getpid(), range(99))) == {os.getpid()}


def test_a_killed_worker_is_named(cores):
    cores(2)
    with pytest.raises(ChildProcessError, match="worker process was killed"):
        list(map_on_cores(lambda _: os._exit(9), range(100)))


def test_an_interrupt_while_items_are_handed_out_drops_the_rest(cores, monkeypatch):
    cores(2)
    submit, handed_out = ProcessPoolExecutor.submit, []

    def submit_until_interrupted(*arguments):
        if len(handed_out) == 50:
            raise KeyboardInterrupt
        handed_out.append(submit(*arguments))
        return handed_out[-1]

    monkeypatch.setattr(ProcessPoolExecutor, "submit", submit_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(map_on_cores(lambda _: time.sleep(0.02), range(1000)))
    assert handed_out[-1].cancelled()


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_workers_end_quietly_with_their_parent(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", _WAITING], start_new_session=True, **pipes)
    process.stdout.read(300)
    send(process.pid, number)
    rest, errors = process.communicate(timeout=60)  # The pipes close with the last worker.
    assert len(rest) < 9000
    assert errors == b""


def test_a_fleet_gets_the_same_files_and_errors_on_any_number_of_cores(stackc, write, cores):
    def compile_on(count):
        cores(count)
        return stackc("compile", "specs", "-o", "out")

    for number in range(100):
        save_spec(f"specs/s{number}.yaml")
    alone, files = compile_on(1), files_under("out")
    shutil.rmtree("out")
    assert (compile_on(2), files_under("out")) == (alone, files)
    assert len(files) == 301

    for name in ("s0", "s99"):
        save_spec(f"specs/{name}.yaml", sif="same.sif")
    assert (clash := compile_on(2)) == compile_on(1)
    assert "duplicate-name" in clash.err

    shutil.move("out/s50", "elsewhere")
    Path("out/s50").symlink_to("../elsewhere")
    assert (refusal := compile_on(2)) == compile_on(1)
    assert refusal.status == 2
