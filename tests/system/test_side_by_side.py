import time

import pytest

from stackc.system import side_by_side
from stackc.system.process import stream
from stackc.system.side_by_side import SideBySide, how_many_fit


def test_no_more_run_than_there_are_places_and_only_one_heavy_build():
    builds, running, seen = SideBySide(3), [], []

    def build(is_heavy):
        with builds.place(is_heavy=is_heavy):
            running.append(is_heavy)
            seen.append([*running])
            with builds.waiting():
                time.sleep(0.2)
            running.remove(is_heavy)
        return is_heavy

    kinds = [True, True, False, False, False, True]
    assert builds.each(build, kinds) == kinds
    assert (max(map(len, seen)), max(map(sum, seen))) == (3, 1)


def test_a_fault_in_one_ends_the_engines_of_the_others():
    builds, statuses = SideBySide(2), []

    def build(name):
        with builds.place(), builds.waiting():
            if name == "bad":
                time.sleep(0.2)
                raise ValueError(name)
            statuses.append(stream(["sleep", "600"], print))

    with pytest.raises(ValueError, match="bad"):
        builds.each(build, ["slow", "bad", "waiting"])
    assert statuses and all(status < 0 for status in statuses)


@pytest.mark.parametrize(
    ("memory", "quota", "count"), [("max", "max", 8), (2**33, "max", 2), ("max", 300, 3), (1, 1, 1)]
)
def test_the_cgroups_limits_count(write, tmp_path, monkeypatch, memory, quota, count):
    write("memory.max", f"{memory}\n")
    write("cpu.max", f"{quota} 100\n")
    monkeypatch.setattr(side_by_side, "_CGROUP", tmp_path)
    monkeypatch.setattr(side_by_side, "_OWN_GROUPS", write("own", "0::/a/b\n"))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8))
    monkeypatch.setattr("os.sysconf", lambda _: 2**20)
    assert how_many_fit() == count
