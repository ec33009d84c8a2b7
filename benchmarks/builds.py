"""Time real builds of one stack from stackc's recipe and from hpccm's.

See docs/development/benchmarks.md.
"""

import json
import re
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from tests.support import verbs
from tests.support.engines import CACHE, TOOLCHAIN, run, running_engines
from tests.support.gitops import save, save_site
from tests.support.sources import debian_source, serve
from tests.support.stand_ins import Vendor
from tests.support.web import Web

OLD, NEW = "24.10-1.1.4", "25.10-2.4.1"
VERSIONS = {"ucx": "1.13.1", "pmix": "4.2.2", "openmpi": "4.1.4"}
PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    char line[999] = "";
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps) && !strstr(line, "/libibverbs.so")) continue;
    printf("rank %d, sum %d, with %s", rank, sum, strrchr(line, '/'));
    return MPI_Finalize();
}
"""
PMIX_PROGRAM = "#include <pmix.h>\nint main(void) { return !PMIx_Get_version(); }\n"
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe -np 2 "
    "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
)
# The packages that hpccm's PMIx block lacks for Debian's archive are added.
BLOCKS = {
    "ucx": 'ucx(version="1.13.1", cuda=False)',
    "pmix": 'pmix(version="4.2.2", ospackages=["file", "hwloc", "libevent-dev", "libhwloc-dev", '
    '"bzip2", "flex", "make", "perl", "python3", "wget", "zlib1g-dev"])',
    "openmpi": 'openmpi(version="4.1.4", cuda=False, infiniband=False, ucx="/usr/local/ucx", '
    'pmix="/usr/local/pmix")',
}
# A step that compiles prints one of these.
COMPILING = re.compile(r"^(?:make\[1\]: Entering directory '[^']*?/(\w+)-\d|compiled (\w+)$)", re.M)


@dataclass(frozen=True)
class Took:
    seconds: float
    compiled: list[str]

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, compiled: {', '.join(self.compiled) or 'nothing'}"


class Bench:
    def __init__(self, stack: ExitStack, logs: Path) -> None:
        self.engines, self.logs = stack.enter_context(running_engines()), logs
        self.folder, self.env = self.engines.scratch(), self.engines.stackc_environment()
        self.web = stack.enter_context(Web(self.engines.scratch()))
        vendor = Vendor(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(vendor.close)
        self.rdma_core = {
            ofed: verbs.publish_rdma_core(self.engines, self.web, vendor, ofed, suite)
            for ofed, suite in ((OLD, "trixie"), (NEW, "forky"))
        }
        self.sources = {name: serve(self.web, self._release(name)) for name in VERSIONS}
        # No cache has a layer on this base.
        self.base = self.engines.derive(f"FROM {self.engines.base()}\nENV RUN={uuid.uuid4()}\n")
        save_site(self.folder / "site.yaml", mirrors={"urls": {verbs.UPSTREAM: self.web.url}})
        (self.folder / "mpi.c").write_text(PROGRAM)
        (self.folder / "pmix.c").write_text(PMIX_PROGRAM)

    def _release(self, name: str) -> Path:
        """Return Debian's sources with a `configure`, as upstream's release archives have."""
        top = f"{name}-{VERSIONS[name]}"
        release: Path = CACHE / "releases" / f"{top}.tar.gz"
        if not release.exists():
            mended = Path(serve(self.web, debian_source(name, "bookworm"))["url"]).name
            release.parent.mkdir(exist_ok=True)
            script = f"tar -xf /archive && cd {top} && {{ [ -x configure ] || ./autogen.*; }}"
            script += f" && cd .. && tar -czf /out/new {top} && mv /out/new /out/{release.name}"
            archive = (self.web.root / mended).resolve()
            mounts = ["-v", f"{archive}:/archive", "-v", f"{release.parent}:/out"]
            tools = self.engines.base(*TOOLCHAIN, "autoconf", "automake", "flex", "libtool")
            self.engines.docker_run(tools, "sh", "-ec", script, options=mounts)
        return release

    def timed(self, label: str, *command: Any) -> Took:
        """With `stackc build`, the engine's output goes to `--log`."""
        log = self.logs / (re.sub(r"\W+", "-", label) + ".log")
        log.write_text("")
        start = time.perf_counter()
        words = [log if word == "LOG" else word for word in command]
        printed = run(*words, cwd=self.folder, env=self.env).stdout
        seconds = time.perf_counter() - start
        log.write_text(text := log.read_text() + printed)
        took = Took(seconds, [*dict.fromkeys("".join(each) for each in COMPILING.findall(text))])
        click.echo(f"{label}: {took}")
        return took

    def stackc(self, *words: Any) -> list[Any]:
        return [sys.executable, "-m", "stackc", *words]

    def image(self, name: str) -> str:
        self.engines.images.append(image := f"{self.engines.registry}/bench-{name}:1")
        return image

    def spec(self, name: str, app: str, **keys: Any) -> str:
        """`app` is the program's name and, in `pmix_app`, says which source it has."""
        steps: list[dict[str, Any]] = [
            {"copy": {"from": _source(app), "to": "/opt/src/"}},
            {"run": _compile(app)},
        ]
        if keys.get("stages") == 2:
            steps = [steps[0] | {"stage": "build"}, steps[1] | {"keep": f"/usr/local/bin/{app}"}]
        own = {"stackc": 1, "name": name, "image": self.image(name)}
        save(self.folder / f"{name}.yaml", own | keys | {"steps": steps})
        run(*self.stackc("lock", f"{name}.yaml"), cwd=self.folder, env=self.env)
        return f"{name}.yaml"

    def base_spec(self, name: str, app: str, parts: list[str], stages: int = 1) -> str:
        components = {part: {"version": VERSIONS[part], **self.sources[part]} for part in parts}
        components = {"doca_ofed": verbs.DOCA, **components}
        base = {"image": self.base, "os": "debian12"}
        return self.spec(
            name, app, host="host.yaml", base=base, stages=stages, components=components
        )

    def set_host(self, ofed: str) -> None:
        facts = {"arch": "x86_64", "ofed": ofed, "lockstep": "exact", "site": "site.yaml"}
        save(self.folder / "host.yaml", {"stackc_host": 1, **facts})

    def hpccm(self, ofed: str, app: str, parts: list[str], stages: int, format: str) -> Path:
        doca = verbs.RELEASES[ofed][0]
        lines = [
            f'Stage0 += baseimage(image="{self.base}", _distro="ubuntu22", _as="build")',
            "Stage0 += gnu(fortran=False)",
            f'Stage0 += doca_ofed(version="{doca}", oslabel="debian12.1")',
            *(f"Stage0 += {BLOCKS[part]}" for part in parts),
            f'Stage0 += copy(src="{_source(app)}", dest="/opt/src/{_source(app)}")',
            f"Stage0 += shell(commands=[{_compile(app)!r}])",
        ]
        if stages == 2:
            program = f"/usr/local/bin/{app}"
            lines += [
                f'Stage1 += baseimage(image="{self.base}", _distro="ubuntu22")',
                'Stage1 += Stage0.runtime(_from="build")',
                f'Stage1 += copy(_from="build", src="{program}", dest="{program}")',
            ]
        recipe: Path = self.engines.scratch() / "recipe.py"
        recipe.write_text("\n".join(lines))
        hpccm = Path(sys.executable).with_name("hpccm")
        options = ["--format", format, "--singularity-version", "3.6", "--working-directory", "/w"]
        text = run(hpccm, "--recipe", recipe, *options).stdout
        text = text.replace(verbs.UPSTREAM, self.web.url)
        # Both get the same bytes from the same server.
        text = re.sub(r"(openmpi\S+)\.tar\.bz2( -C \S+) -j", r"\1.tar.gz\2 -z", text)
        text = re.sub(r"(openmpi\S+)\.tar\.bz2", r"\1.tar.gz", text)
        text = re.sub(r"https://\S+/(\S+\.tar\.gz)", rf"{self.web.url}/\1", text)
        recipe.write_text(text)
        return recipe

    def buildah(self, label: str, recipe: Path, name: str) -> Took:
        command = ["buildah", "build", "--format", "docker", "--layers", "--force-rm"]
        return self.timed(label, *command, "-t", self.image(name), "-f", recipe, ".")

    def build(self, label: str, *words: str, engine: str = "buildah") -> Took:
        return self.timed(label, *self.stackc("build", *words, "--engine", engine, "--log", "LOG"))

    def check_ranks(self, name: str, ofed: str, app: str = "app") -> None:
        """Two ranks must complete an all-reduce, with that release of libibverbs and no other."""
        script = f"{MPIRUN} {app} && find / -xdev -name 'libibverbs.so.1.*'"
        image, options = self.image(name), ["--network=host"]
        lines = self.engines.docker_run(image, "sh", "-c", script, options=options).stdout
        loaded = re.findall(r"rank [01], sum 1, with \S+\.(\d+\.\d+)$", lines, re.M)
        held = re.findall(r"^/\S+\.(\d+\.\d+)$", lines, re.M)
        if loaded + held != [self.rdma_core[ofed]] * 3:
            raise click.ClickException(f"{name} did not run on rdma-core of {ofed}:\n{lines}")
        click.echo(f"  {name}: two ranks ran with rdma-core {self.rdma_core[ofed]}")

    def megabytes(self, name: str) -> float:
        return float(json.loads(run("podman", "inspect", self.image(name)).stdout)[0]["Size"] / 1e6)


def _source(app: str) -> str:
    return "pmix.c" if app.startswith("pmix") else "mpi.c"


def _compile(app: str) -> str:
    compiler = "cc" if app.startswith("pmix") else "mpicc"
    library = "-L/usr/local/pmix/lib -lpmix" * app.startswith("pmix")
    build = f"{compiler} -o /usr/local/bin/{app} /opt/src/{_source(app)} {library}"
    return f"{build} && echo compiled {app}"


def _ratio(label: str, ours: float, theirs: float) -> None:
    click.echo(f"=> {label}: {ours:.0f} against {theirs:.0f}, or {ours / theirs:.3f}")


def with_buildah(bench: Bench) -> None:
    parts = [*VERSIONS]

    def theirs(ofed: str, what: str) -> dict[int, float]:
        """The second recipe's first stage is the first recipe, so its time is added."""
        one, two = (
            bench.buildah(
                f"hpccm, {what}, {label}", bench.hpccm(ofed, "app", parts, n, "docker"), f"hpccm{n}"
            ).seconds
            for n, label in ((1, "one stage"), (2, "the second stage"))
        )
        bench.check_ranks("hpccm1", ofed)  # Its second stage lacks the libnuma that UCX needs.
        return {1: one, 2: one + two}

    bench.set_host(OLD)
    specs = {n: bench.base_spec(f"stackc{n}", "app", parts, n) for n in (1, 2)}
    cold = {1: bench.build("stackc, cold, one stage", specs[1]).seconds}
    their_cold = theirs(OLD, "cold")
    cold[2] = bench.build("stackc, cold, two stages", specs[2]).seconds
    for n in specs:
        bench.check_ranks(f"stackc{n}", OLD)
        _ratio(f"cold, {n} stage(s)", cold[n], their_cold[n])
        _ratio(f"MB, {n} stage(s)", bench.megabytes(f"stackc{n}"), bench.megabytes(f"hpccm{n}"))

    child = bench.spec("second", "second", base={"spec": specs[1]})
    bench.build("stackc, a second application", child)
    recipe = bench.hpccm(OLD, "second", parts, 1, "docker")
    bench.buildah("hpccm, a second application", recipe, "hpccm-second")
    bench.build("stackc, the fleet with nothing changed", *specs.values(), child)

    bench.set_host(NEW)
    run(*bench.stackc("lock", ".", "--keep-builds"), cwd=bench.folder, env=bench.env)
    cached, quick = {}, {}
    for n, spec in specs.items():
        recipe = bench.engines.scratch() / "Dockerfile"
        compile_it = bench.stackc("compile", spec)
        recipe.write_text(run(*compile_it, cwd=bench.folder, env=bench.env, stderr=None).stdout)
        cached[n] = bench.buildah(f"stackc's Dockerfile, upgrade, {n} stage(s)", recipe, f"own{n}")
        quick[n] = bench.build(f"stackc build, upgrade, {n} stage(s)", spec)
        bench.check_ranks(f"own{n}", NEW)
        bench.check_ranks(f"stackc{n}", NEW)
    bench.build("stackc build, upgrade, the second application", child)
    bench.check_ranks("second", NEW, "second")
    for n, seconds in theirs(NEW, "upgrade").items():
        _ratio(f"upgrade by the Dockerfile, {n} stage(s)", cached[n].seconds, seconds)
        _ratio(f"upgrade by stackc build, {n} stage(s)", quick[n].seconds, seconds)


def with_apptainer(bench: Bench) -> None:
    def build(label: str, *specs: str) -> None:
        bench.build(f"Apptainer, stackc, {label}", *specs, "-f", "singularity", engine="apptainer")

    bench.set_host(OLD)
    base = bench.base_spec("small", "pmix_app", ["pmix"])
    child = bench.spec("small-second", "pmix_second", base={"spec": base})
    build("cold", base)
    build("a second application", child)
    build("the fleet with nothing changed", base, child)
    recipe = bench.hpccm(OLD, "pmix_second", ["pmix"], 1, "singularity")
    sif = recipe.with_suffix(".sif")
    bench.timed("Apptainer, hpccm, a second application", "apptainer", "build", sif, recipe)
    bench.set_host(NEW)
    run(*bench.stackc("lock", base, child, "--keep-builds"), cwd=bench.folder, env=bench.env)
    build("upgrade of both", base, child)
    bench.engines.apptainer_run(bench.folder / "small-second.sif", "pmix_second")


@click.command()
@click.option("--only", type=click.Choice(["buildah", "apptainer"]))
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the engines' output here.")
def main(only: str | None, logs: Path | None) -> None:
    with ExitStack() as stack:
        logs = (logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        logs.mkdir(parents=True, exist_ok=True)
        bench = Bench(stack, logs)
        for name, measure in (("buildah", with_buildah), ("apptainer", with_apptainer)):
            if only in (None, name):
                measure(bench)


if __name__ == "__main__":
    main()
