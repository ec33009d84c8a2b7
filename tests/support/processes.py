"""The command in a process of its own."""

import resource
import subprocess
import sys

STACKC = [sys.executable, "-m", "stackc"]


def run_capped(*arguments, megabytes=400, cpu_seconds=10, **settings):
    """Past either cap, the process dies without stackc's own exit status."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds,) * 2)

    command = [*STACKC, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, **settings)
