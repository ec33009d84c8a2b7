"""Time real builds of a site's images from stackc's specs and from hpccm's recipes.

See docs/benchmarks.md.
"""

import heapq
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import click

from benchmarks.build_bench import NEW, OLD, PARTS, Bench
from stackc import pipeline
from stackc.config.targets import Inputs, load_targets
from stackc.hashes import digest
from stackc.pipeline.materials import materials_of
from tests.support.engines import run

# Two kinds of network, three applications on each, and two images without MPI.
# hpccm's recipes list the parts in this order, which lets their layers be shared where they can.
ON_UCX, ON_TCP = ["pmix", "ucx", "openmpi"], ["pmix", "openmpi"]
SITE = {
    "solver-ucx": [*ON_UCX, "solver"],
    "solver-tcp": [*ON_TCP, "solver"],
    "mesh-ucx": [*ON_UCX, "mesh"],
    "mesh-tcp": [*ON_TCP, "mesh"],
    "waves-ucx": [*ON_UCX, "fftw", "waves"],
    "waves-tcp": [*ON_TCP, "fftw", "waves"],
    "fabrics": ["ucx", "libfabric"],
    "serial": ["pmix", "fftw"],
}
FIRST = "solver-ucx"
NEW_SPEC = ["libfabric", "fftw"]  # The site has each part, and no recipe starts like this.
_SAID = re.compile(
    r"^\[(\d+):(\d+)\] (?:Built \S+/bench-)?([\w-]+)(?::1| on the host,? ?(\w*):)", re.M
)

Tasks = Mapping[str, tuple[float, Sequence[str]]]  # each with its seconds, and those before it


def _ratio(label: str, ours: float, theirs: float) -> None:
    click.echo(f"=> {label}: {ours:.0f} against {theirs:.0f}, or {ours / theirs:.3f}")


def tasks_of(bench: Bench, said: str) -> Tasks:
    """Return the site's graph, with the seconds that the progress lines show for each build."""
    times: dict[tuple[str, str], list[int]] = {}
    for minutes, seconds, image, part in _SAID.findall(said):
        times.setdefault((image, part), []).append(int(minutes) * 60 + int(seconds))
    tasks: dict[str, tuple[float, Sequence[str]]] = {}
    for image in SITE:
        (target,) = load_targets(bench.folder / f"{image}.yaml", Inputs())
        materials = materials_of(target, pipeline.judge(target).accepted(), None)
        keys, plan = {"": image}, materials.plan
        for each in plan.components:
            under = (keys[name] for name in each.stage.taken)
            keys[each.name] = f"{each.name}-{digest([*materials.of_component(each.name), *under])}"
        before = {each.name: each.stage.taken for each in plan.components} | {"": plan.taken}
        for part, key in keys.items():
            if seen := times.get((image, part)):
                tasks[key] = seen[-1] - seen[0], [keys[name] for name in before[part]]
    return tasks


def simulated(tasks: Tasks, builders: int) -> float:
    """Return the time if a free builder takes the ready task with the longest way to the end."""

    @cache
    def way(name: str) -> float:
        later = (way(other) for other, (_, before) in tasks.items() if name in before)
        return tasks[name][0] + max(later, default=0)

    waiting, done = sorted(tasks, key=way, reverse=True), set[str]()
    now, running = 0.0, list[tuple[float, str]]()
    while waiting or running:
        ready = [name for name in waiting if done.issuperset(tasks[name][1])]
        for name in ready[: builders - len(running)]:
            waiting.remove(name)
            heapq.heappush(running, (now + tasks[name][0], name))
        now, name = heapq.heappop(running)
        done.add(name)
    return now


def measure(bench: Bench) -> None:
    for name in {part for parts in SITE.values() for part in parts} - PARTS.keys():
        bench.application(name)
    specs = {name: bench.spec(name, parts) for name, parts in SITE.items()}
    shared = ["--jobs", "2", "--cache", bench.engines.scratch()]

    theirs = {name: bench.by_hpccm(name, name, parts).seconds for name, parts in SITE.items()}
    first = bench.by_stackc("one cold image", specs[FIRST], *shared)
    rest = bench.by_stackc("the rest of the site", *specs.values(), *shared)
    for name in (FIRST, f"hpccm-{FIRST}"):
        bench.check_ranks(name, OLD, "solver")
    _ratio("one cold image", first.seconds, theirs[FIRST])
    _ratio("the site, cold", first.seconds + rest.seconds, sum(theirs.values()))
    _ratio("MB", bench.megabytes(FIRST), bench.megabytes(f"hpccm-{FIRST}"))
    tasks = tasks_of(bench, first.said + rest.said)
    click.echo("  " + ", ".join(f"{name[:12]} {own[0]:.0f}" for name, own in tasks.items()))
    for builders in (1, 8, 64):
        click.echo(f"=> simulated, {builders} builder(s): {simulated(tasks, builders):.0f} s")

    new = bench.spec("new", NEW_SPEC)
    ours = bench.by_stackc("a new spec", new, *shared).seconds
    _ratio("a new spec", ours, bench.by_hpccm("a new spec", "new", NEW_SPEC).seconds)
    with bench.empty_runner():
        ours = bench.by_stackc("an empty runner", specs[FIRST], *shared).seconds
    _ratio("an empty runner", ours, theirs[FIRST])
    bench.by_stackc("two stages", bench.spec("small", SITE[FIRST], stages=2), *shared)
    click.echo(f"  {bench.megabytes('small'):.0f} MB")

    bench.application("waves")
    bench.by_stackc("an edit to an application", specs["waves-ucx"], *shared)
    bench.by_stackc("the site with nothing changed", *(specs[n] for n in SITE if "waves" not in n))

    alone = [specs[FIRST], "-f", "singularity", *shared]
    ours = bench.by_stackc("Apptainer alone", *alone, engine="apptainer").seconds
    recipe = bench.hpccm(SITE[FIRST], "singularity")
    command = "apptainer", "build", recipe.with_suffix(".sif"), recipe
    _ratio("Apptainer alone", ours, bench.timed("hpccm, Apptainer alone", *command).seconds)

    bench.set_host(NEW)
    run(*bench.stackc("lock", specs[FIRST], "--keep-builds"), cwd=bench.folder, env=bench.env)
    bench.by_stackc("a verbs upgrade", specs[FIRST], *shared)
    bench.check_ranks(FIRST, NEW, "solver")


@click.command()
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the engines' output here.")
def main(logs: Path | None) -> None:
    with ExitStack() as stack:
        logs = (logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        logs.mkdir(parents=True, exist_ok=True)
        measure(Bench(stack, logs))


if __name__ == "__main__":
    main()
