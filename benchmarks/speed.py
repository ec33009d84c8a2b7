"""Time stackc beside the hpccm command, on the same stacks. See docs/benchmarks.md."""

import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle, product
from pathlib import Path

import click

HOST = """\
stackc_host: 1
arch: x86_64
gpus: [A100]
driver: 550.54.15
ofed: 5.8-3.0.7.0
"""
SPEC = """\
stackc: 1
name: stack-{number}
host: ../host.yaml
base: nvidia/cuda:12.4.1-devel-ubuntu22.04
components:
  mlnx_ofed: host
  gdrcopy: {gdrcopy}
  ucx: {ucx}
  pmix: auto
  openmpi: {openmpi}
  nccl: 2.21.5
packages: [git]
env: {{EXPERIMENT: run-{number}}}
steps:
  - run: mkdir /opt/run-{number}
"""
RECIPE = """\
Stage0 += baseimage(image="nvidia/cuda:12.4.1-devel-ubuntu22.04")
Stage0 += mlnx_ofed(version="5.8-3.0.7.0")
Stage0 += gdrcopy(version="{gdrcopy}")
Stage0 += ucx(version="{ucx}", gdrcopy="/usr/local/gdrcopy")
Stage0 += pmix()
Stage0 += openmpi(version="{openmpi}", ucx="/usr/local/ucx", pmix="/usr/local/pmix")
Stage0 += nccl(version="2.21.5-1", cuda="12.4")
Stage0 += packages(ospackages=["git"])
Stage0 += environment(variables={{"EXPERIMENT": "run-{number}"}})
Stage0 += shell(commands=["mkdir /opt/run-{number}"])
"""
VERSIONS = {
    "gdrcopy": ["2.4.4", "2.5.1", "2.5.2"],
    "ucx": ["1.16.0", "1.17.0", "1.18.1", "1.19.0", "1.20.1"],
    "openmpi": ["4.1.6", "4.1.8", "5.0.8", "5.0.10"],
}

Call = Sequence[str]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def write_stacks(folder: Path, count: int) -> None:
    folder.mkdir()
    for number, chosen in zip(range(count), cycle(product(*VERSIONS.values()))):
        values = dict(zip(VERSIONS, chosen, strict=True), number=str(number))
        (folder / f"{number}.yaml").write_text(SPEC.format(**values))
        (folder / f"{number}.py").write_text(RECIPE.format(**values))


def measure(folder: Path, *calls: Call) -> Cost:
    """Whole processes, one after the other, into an empty output folder."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    # Both tools get their bytecode from one cache, however they were installed.
    env = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    seconds = megabytes = 0.0
    for program, *arguments in calls:
        command = [str(Path(sys.executable).parent / program), *arguments]
        with (folder / "log").open("w") as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds += time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise click.ClickException(f"{command} failed:\n{(folder / 'log').read_text()}")
        megabytes = max(megabytes, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6))
    return Cost(seconds, megabytes)


def medians(folder: Path, rounds: int, cases: dict[str, list[Call]]) -> dict[str, Cost]:
    """The cases take turns, so that a slow spell of the machine costs them all alike."""
    taken = [{name: measure(folder, *c) for name, c in cases.items()} for _ in range(rounds)]
    found = {
        name: Cost(
            statistics.median(costs[name].seconds for costs in taken),
            max(costs[name].megabytes for costs in taken),
        )
        for name in cases
    }
    for name, cost in found.items():
        click.echo(f"| {name} | {cost.seconds:.3f} s | {cost.megabytes:.0f} MB |")
    return found


def hpccm(recipe: str, *formats: str) -> list[Call]:
    return [["hpccm", "--recipe", recipe, "--format", format] for format in formats]


def stackc(path: str) -> list[Call]:
    return [["stackc", "compile", path, "-o", "out"]]


@click.command()
@click.option("--rounds", default=201, help="Runs of each short case.")
@click.option("--specs", default=1000, help="Specs in the large run.")
@click.option("--long-rounds", default=5, help="Runs of each long case.")
def main(rounds: int, specs: int, long_rounds: int) -> None:
    """Print the medians and their ratios as Markdown."""
    click.echo(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    click.echo(f"hpccm {version('hpccm')}\n\n| Run | Median | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, tenth = Path(scratch), specs // 10
        (folder / "host.yaml").write_text(HOST)
        write_stacks(folder / "few", tenth)
        write_stacks(folder / "many", specs)
        both = ("docker", "singularity")
        short: dict[str, list[Call]] = {
            "`hpccm`, one format": hpccm("many/0.py", "docker"),
            "`hpccm`, two formats": hpccm("many/0.py", *both),
            "`stackc --help`": [["stackc", "--help"]],
            "`stackc compile`, one spec, three formats": stackc("many/0.yaml"),
        }
        for calls in short.values():
            measure(folder, *calls)
        once, twice, usage, one = medians(folder, rounds, short).values()
        # hpccm's time is a process for each run, so a hundredth of the stacks stands for all.
        sample = range(0, specs, 100)
        long: dict[str, list[Call]] = {
            f"`hpccm`, {len(sample)} stacks, two formats": [
                call for number in sample for call in hpccm(f"many/{number}.py", *both)
            ],
            f"`stackc compile`, {tenth:,} specs": stackc("few"),
            f"`stackc compile`, {specs:,} specs": stackc("many"),
            f"`stackc list`, {specs:,} specs": [["stackc", "list", "many", "--holding", "ucx<2"]],
        }
        peer, few, many, listing = medians(folder, long_rounds, long).values()
    ratios = {
        "One spec, against hpccm's two runs": one.seconds / twice.seconds,
        "`--help`, against one hpccm run": usage.seconds / once.seconds,
        f"{specs:,} specs, times faster": peer.seconds / len(sample) * specs / many.seconds,
        "Ten times the specs, times the cost": many.seconds / few.seconds,
        "`list`, against `compile`": listing.seconds / many.seconds,
    }
    click.echo("\n| Ratio | Measured |\n|---|---|")
    for name, ratio in ratios.items():
        click.echo(f"| {name} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
