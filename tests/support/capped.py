"""Running stackc under a cap on memory and on CPU time, which a busy machine does not use up."""

import json
import resource
import subprocess
import sys


def run_capped(*arguments, megabytes=600, cpu_seconds=30):
    """The exit status and the diagnostics. Being killed, or a traceback, fails the test."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [sys.executable, "-m", "stackc", *map(str, arguments), "--json"]
    done = subprocess.run(command, preexec_fn=cap, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode >= 0 and not done.stderr, (done.returncode, done.stderr[-2000:])
    return done.returncode, json.loads(done.stdout)["diagnostics"]
