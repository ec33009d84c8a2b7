import sys

from tests.support.engines import run
from tests.support.paths import ROOT


def test_both_tools_still_accept_the_benchmarks_stacks():
    small = ["--rounds", 1, "--long-rounds", 1, "--specs", 60]
    done = run(sys.executable, ROOT / "benchmarks/speed.py", *small)
    assert "| 60 specs, times faster |" in done.stdout
