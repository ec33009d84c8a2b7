"""`build --on slurm`, by an ordinary user, on a real Slurm with Apptainer."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.builders import Project
from tests.support.engines import BUILDER, run
from tests.support.paths import ROOT
from tests.support.slurm import need_slurm, running_cluster

pytestmark = pytest.mark.engine

# This Python may lie in root's home. The jobs, which Slurm starts, do not get the capability.
AS_USER = [
    "setpriv", f"--reuid={BUILDER}", f"--regid={BUILDER}", "--clear-groups",
    "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search",
]  # fmt: skip


class Site:
    """A parent and two children. Each component notes its builds, and `late` waits for a file."""

    def __init__(self, engines, login):
        self.project, self.login = Project(engines), login
        self.notes, self.cache, self.home = (engines.scratch() for _ in range(3))
        wait = f"until test -e {self.notes}/go; do sleep 0.2; done"
        parent = self.component("alpha") | self.component("beta", needs=["alpha"])
        self.project.spec("parent", components=parent)
        on_parent = {"base": {"spec": "parent.yaml"}, "tests": ["test -e /opt/beta/bin/id"]}
        self.project.spec("one", components=self.component("gamma", needs=["beta"]), **on_parent)
        two = self.component("delta") | self.component("late", wait)
        self.project.spec("two", components=two, **on_parent)

    def component(self, name, *commands, **keys):
        return self.project.component(name, f"echo >> {self.notes}/{name}", *commands, **keys)

    def start(self):
        roots = os.pathsep.join(str(ROOT / root) for root in ("compiler", "recipes"))
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "PYTHONPATH": roots}
        words = [
            "build",
            ".",
            "--json",
            "-f",
            "singularity",
            "--on",
            "slurm",
            "--cache",
            self.cache,
        ]
        words += ["--", "--no-https", "--mksquashfs-args", "-comp lz4"]
        command = [*self.login, *AS_USER, sys.executable, "-m", "stackc", *words]
        return subprocess.Popen(command, cwd=self.project.folder, env=env, stdout=subprocess.PIPE)

    def wait_for_late(self, build):
        while not (self.notes / "late").exists():
            assert build.poll() is None
            time.sleep(0.2)

    def slurm(self, *words):
        return run(*self.login, *words).stdout

    def builds(self):
        return {path.name: len(path.read_text()) for path in self.notes.iterdir()}


def outcome(build):
    found = json.loads(build.communicate(timeout=600)[0])
    errors = [each["message"] for each in found["diagnostics"] if each["severity"] == "error"]
    return [each["status"] for each in found["images"]], errors


@pytest.fixture
def site(engines):
    need_slurm()
    registry = f"docker-registry serve {engines.folder}/registry.yml"
    with running_cluster(engines.scratch(), registry) as login:
        yield Site(engines, login)


def test_a_job_that_is_killed_costs_only_its_own_work(site):
    with site.start() as build:
        site.wait_for_late(build)
        waiting = site.slurm("squeue", "-h", "-n", "stackc-two", "-o", "%u %E")
        site.slurm("scancel", "-n", "stackc-two-late")
        statuses, (error,) = outcome(build)
    assert waiting.startswith(f"{BUILDER} afterok:")
    assert statuses == ["built", "built", "failed"]
    assert error.startswith("the build failed at: late 1 (job ") and "CANCELLED" in error
    assert len([*site.cache.iterdir()]) == 4

    (site.notes / "go").touch()
    with site.start() as build:
        assert outcome(build) == (["up-to-date", "up-to-date", "built"], [])
    assert site.builds() == {"alpha": 1, "beta": 1, "gamma": 1, "delta": 1, "late": 2, "go": 0}
    folder = site.project.folder
    held = site.project.engines.apptainer_run(folder / "two.sif", "sh", "-c", "echo /opt/*").stdout
    assert held.split() == ["/opt/alpha", "/opt/beta", "/opt/delta", "/opt/late"]
    assert [*folder.glob(".*")] == []


@pytest.mark.slow
def test_ctrl_c_cancels_the_jobs(site):
    with site.start() as build:
        site.wait_for_late(build)
        build.send_signal(signal.SIGINT)
        assert build.wait(120) == 130
    assert site.slurm("squeue", "-h") == ""
    assert [*site.project.folder.glob(".*")] == []
    assert any(path.name.startswith("beta-") for path in site.cache.iterdir())
