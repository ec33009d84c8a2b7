"""The stacks that builds.py times, as specs and as hpccm's recipes, and the engines for them."""

import json
import re
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
# Each with its version, and the name and the suite of Debian's sources.
PARTS = {
    "libfabric": ("2.1.0", "libfabric", "trixie"),
    "ucx": ("1.13.1", "ucx", "bookworm"),
    "pmix": ("4.2.2", "pmix", "bookworm"),
    "openmpi": ("4.1.4", "openmpi", "bookworm"),
    "fftw": ("3.3.10", "fftw3", "bookworm"),
}
# Both tools get these, which make the two largest parts fit two cores.
FLAGS = {
    "libfabric": ["--enable-only", "--enable-rxm", "--enable-tcp", "--enable-verbs"],
    "openmpi": ["--disable-io-romio", "--disable-oshmem", "CFLAGS=-O0"],
}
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
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe -np 2 "
    "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
)
# hpccm's PMIx block lacks some of these for Debian's archive.
PMIX_PACKAGES = [
    "bzip2", "file", "flex", "hwloc", "libevent-dev", "libhwloc-dev", "make", "perl", "python3",
    "wget", "zlib1g-dev",
]  # fmt: skip
# A step that compiles prints one of these.
COMPILING = re.compile(r"^make\[1\]: Entering directory '[^']*?/(\w+)-\d|^compiled (\w+)$", re.M)


@dataclass(frozen=True)
class Took:
    seconds: float
    compiled: list[str]
    said: str  # by the command itself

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
        self.sources = {name: serve(self.web, self._release(name)) for name in PARTS}
        # No cache has a layer on this base. As in Debian's image, apt fetches no translations.
        apt = """RUN echo 'Acquire::Languages "none";' > /etc/apt/apt.conf.d/no-languages"""
        base = f"FROM {self.engines.base()}\nENV RUN={uuid.uuid4()}\n{apt}\n"
        self.base = self.engines.derive(base)
        save_site(self.folder / "site.yaml", mirrors={"urls": {verbs.UPSTREAM: self.web.url}})
        self.set_host(OLD)

    def _release(self, name: str) -> Path:
        """Return Debian's sources with a `configure`, as upstream's release archives have."""
        version, package, suite = PARTS[name]
        top = f"{name}-{version}"
        release: Path = CACHE / "releases" / f"{top}.tar.gz"
        if not release.exists():
            mended = Path(serve(self.web, debian_source(package, suite))["url"]).name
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
        took = Took(
            seconds, [*dict.fromkeys("".join(each) for each in COMPILING.findall(text))], printed
        )
        click.echo(f"{label}: {took}")
        return took

    def stackc(self, *words: Any) -> list[Any]:
        return [sys.executable, "-m", "stackc", *words]

    def image(self, name: str) -> str:
        self.engines.images.append(image := f"{self.engines.registry}/bench-{name}:1")
        return image

    def application(self, name: str) -> None:
        """Write the sources of a small MPI program, in a folder of its name."""
        (folder := self.folder / name).mkdir(exist_ok=True)
        (folder / "main.c").write_text(f"{PROGRAM}// {uuid.uuid4()}\n")
        (folder / "Makefile").write_text(
            f"all:\n\tmpicc -o {name} main.c\n\t@echo compiled {name}\n"
        )

    def spec(self, name: str, parts: list[str], stages: int = 1) -> str:
        """A part that `PARTS` lacks is an application."""
        components: dict[str, Any] = {"doca_ofed": verbs.DOCA}
        for part in parts:
            if part not in PARTS:
                own = {"version": "1", "file": part, "build": "make", "programs": [part]}
                components[part] = own | {"needs": ["mpi"], "uses": ["fftw"]}
                continue
            components[part] = {"version": PARTS[part][0], **self.sources[part]}
            components[part] |= {"configure": FLAGS[part]} if part in FLAGS else {}
        if "fftw" in parts:  # As hpccm's block has it: one precision, and no vector code.
            components["fftw"] |= {"precision": "double", "args": {"toolchain": {"CC": "gcc"}}}
        keys = {"stackc": 1, "name": name, "image": self.image(name), "host": "host.yaml"}
        base = {"base": {"image": self.base, "os": "debian12"}, "stages": stages}
        save(self.folder / f"{name}.yaml", keys | base | {"components": components})
        run(*self.stackc("lock", f"{name}.yaml"), cwd=self.folder, env=self.env)
        return f"{name}.yaml"

    def set_host(self, ofed: str) -> None:
        facts = {"arch": "x86_64", "ofed": ofed, "lockstep": "exact", "site": "site.yaml"}
        save(self.folder / "host.yaml", {"stackc_host": 1, **facts})

    def hpccm(self, parts: list[str], format: str = "docker") -> Path:
        lines = [
            f'Stage0 += baseimage(image="{self.base}", _distro="ubuntu22")',
            "Stage0 += gnu(fortran=False)",
            f'Stage0 += doca_ofed(version="{verbs.RELEASES[OLD][0]}", oslabel="debian12.1")',
            *(f"Stage0 += {block}" for part in parts for block in _blocks(part, parts)),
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
        text = re.sub(r"(?:https?|ftp)://\S+/(\S+\.tar\.gz)", rf"{self.web.url}/\1", text)
        recipe.write_text(text)
        return recipe

    def by_hpccm(self, label: str, name: str, parts: list[str]) -> Took:
        command = ["buildah", "build", "--format", "docker", "--layers", "--force-rm"]
        tag, recipe = self.image(f"hpccm-{name}"), self.hpccm(parts)
        return self.timed(f"hpccm, {label}", *command, "-t", tag, "-f", recipe, ".")

    def by_stackc(self, label: str, *words: Any, engine: str = "buildah") -> Took:
        command = self.stackc("build", "--engine", engine, "--log", "LOG", *words)
        return self.timed(f"stackc, {label}", *command)

    @contextmanager
    def empty_runner(self) -> Iterator[None]:
        """Give the engine a store without images, and stackc no cache of its own."""
        before, home = self.env, self.engines.scratch()
        storage = f'[storage]\ndriver="overlay"\ngraphroot="{home}/store"\nrunroot="{home}/run"\n'
        (home / "storage.conf").write_text(storage)
        own = {"CONTAINERS_STORAGE_CONF": str(home / "storage.conf"), "STACKC_CACHE": str(home)}
        self.env = before | own
        try:
            yield
        finally:
            run("buildah", "rmi", "--all", "--force", env=self.env, check=False)
            self.env = before

    def check_ranks(self, name: str, ofed: str, app: str) -> None:
        """Two ranks must complete an all-reduce, with that release of libibverbs and no other."""
        script = f"{MPIRUN} /usr/local/{app}/bin/{app} && find / -xdev -name 'libibverbs.so.1.*'"
        image, options = self.image(name), ["--network=host"]
        lines = self.engines.docker_run(image, "sh", "-c", script, options=options).stdout
        loaded = re.findall(r"rank [01], sum 1, with \S+\.(\d+\.\d+)$", lines, re.M)
        held = re.findall(r"^/\S+\.(\d+\.\d+)$", lines, re.M)
        if loaded + held != [self.rdma_core[ofed]] * 3:
            raise click.ClickException(f"{name} did not run on rdma-core of {ofed}:\n{lines}")
        click.echo(f"  {name}: two ranks ran with rdma-core {self.rdma_core[ofed]}")

    def megabytes(self, name: str) -> float:
        return float(json.loads(run("podman", "inspect", self.image(name)).stdout)[0]["Size"] / 1e6)


def _blocks(part: str, parts: list[str]) -> list[str]:
    """Return a part as a careful user of hpccm would write it."""
    prefix = f"/usr/local/{part}"
    if part not in PARTS:
        commands = [f"make -C /src/{part}", f"install -D -t {prefix}/bin /src/{part}/{part}"]
        return [f'copy(src="{part}", dest="/src/{part}")', f"shell(commands={commands!r})"]
    block, keywords = part, dict[str, Any](version=PARTS[part][0])
    if part == "libfabric":
        block, paths = "generic_autotools", {"LD_LIBRARY_PATH": f"{prefix}/lib:$LD_LIBRARY_PATH"}
        keywords = {
            "url": f"https://example.org/libfabric-{PARTS[part][0]}.tar.gz",
            "prefix": prefix,
        }
        keywords |= {"configure_opts": FLAGS[part], "devel_environment": paths}
        tools = 'packages(ospackages=["ca-certificates", "file", "make", "wget"])'
        return [tools, f"{block}(**{keywords!r})"]
    if part == "ucx":
        # This release does not compile against Debian 12's libbfd, if it finds zlib.
        keywords |= {"cuda": False, "without_bfd": True}
    elif part == "pmix":
        keywords |= {"ospackages": PMIX_PACKAGES}
    elif part == "fftw":
        flags = ["--enable-shared", "--disable-static", "--enable-openmp", "--enable-threads"]
        keywords |= {"configure_opts": flags, "mpi": "openmpi" in parts}
    else:
        flags = ["--disable-getpwuid", "--enable-orterun-prefix-by-default", *FLAGS[part]]
        keywords |= {"cuda": False, "infiniband": False, "pmix": "/usr/local/pmix"}
        keywords |= {"ucx": "ucx" in parts and "/usr/local/ucx", "configure_opts": flags}
    return [f"{block}(**{keywords!r})"]
