"""The diagnostics of a command that runs under a cap on memory and on CPU time."""

import json

from tests.support.processes import run_capped


def capped_diagnostics(*arguments, megabytes=600):
    """With the exit status. Being killed, or a traceback, fails the test."""
    done = run_capped(*arguments, "--json", megabytes=megabytes, cpu_seconds=30)
    assert done.returncode >= 0 and not done.stderr, (done.returncode, done.stderr[-2000:])
    return done.returncode, json.loads(done.stdout)["diagnostics"]
