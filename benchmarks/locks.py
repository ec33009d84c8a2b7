"""Time `stackc lock --online` for vLLM, beside `uv pip compile` and a download of the same wheels.

See docs/benchmarks.md. It reads about 4 GB from pip's index, twice.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from speed import measure
from uv import find_uv_bin

from stackc.actions.lock.wheels import best_wheel
from stackc.model.site import Site
from stackc.system import uv

REQUIREMENT, PYTHON, GLIBC = "vllm==0.21.0", "3.12", "2.39"
# With a digest, no registry is asked.
SPEC = f"""stackc: 1
name: server
host: {{gpus: [H100], driver: 580.95.05, nics: none, arch: x86_64}}
base: nvidia/cuda:13.0.2-devel-ubuntu24.04@sha256:{"0" * 64}
pip: [{REQUIREMENT}]
"""


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compile_with_uv() -> None:
    machine = [f"--python-version={PYTHON}", "--python-platform=x86_64-manylinux_2_39"]
    machine += ["--no-python-downloads", f"--python={sys.executable}"]
    command = [
        find_uv_bin(),
        "pip",
        "compile",
        "--system-certs",
        *machine,
        "-",
    ]
    subprocess.run(command, input=REQUIREMENT, text=True, check=True, capture_output=True)


def size_of(file: uv.File | None) -> int:
    if not file:
        return 0
    with urllib.request.urlopen(file.url) as response:
        return sum(map(len, iter(lambda: response.read(2**20), b"")))


def download() -> tuple[float, int]:
    """Return the seconds and the bytes, with four at once as stackc takes them."""
    problem = uv.Problem(
        python=PYTHON, arch="x86_64", glibc=GLIBC, site=Site(), requirements=[REQUIREMENT]
    )
    files = [best_wheel(r.files, PYTHON, "x86_64", GLIBC) for r in uv.files_of(problem).values()]
    start = time.perf_counter()
    with ThreadPoolExecutor(4) as pool:
        size = sum(pool.map(size_of, files))
    return time.perf_counter() - start, size


@click.command()
def main() -> None:
    """Print the times as Markdown. A cold run has empty caches, and a warm one only no lock."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "server.yaml").write_text(SPEC)

        def lock() -> float:
            (folder / "server.lock").unlink(missing_ok=True)
            return measure(folder, ["stackc", "lock", "--online", "server.yaml"]).seconds

        seconds, size = download()
        click.echo("| Run | Cold | Warm |\n|---|---|---|")
        click.echo(f"| A download of the wheels, {size / 1e9:.1f} GB | {seconds:.1f} s | |")
        runs = {"uv pip compile": lambda: timed(compile_with_uv), "stackc lock --online": lock}
        for name, run in runs.items():
            os.environ["STACKC_CACHE"] = os.environ["UV_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
            cold, warm = run(), statistics.median(run() for _ in range(3))
            click.echo(f"| `{name}` | {cold:.1f} s | {warm:.1f} s |")


if __name__ == "__main__":
    main()
