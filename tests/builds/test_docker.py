"""Docker's own daemon and BuildKit, from Debian 13's packages."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from stackc.emit.selfcheck import SCRIPT
from tests.support.builders import FETCH, Project
from tests.support.engines import TOOLCHAIN, run
from tests.support.gitops import save_spec
from tests.support.sources import debian_binaries

pytestmark = [pytest.mark.engine, pytest.mark.slow]

# It has no network, and a /run of its own.
DAEMON = (
    "mount -t tmpfs none /run && ip link set lo up"
    " && exec dockerd --iptables=false --ip6tables=false"
    " --bridge=none --ip-forward=false --ip-masq=false --default-ulimit nofile=1024:1024"
    " -H unix://{0}/socket --data-root {0}/data --exec-root {0}/run --pidfile {0}/pid"
)


# Offers a daemon's BuildKit on a socket, as buildkitd would.
RELAY = """
import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
print(flush=True)
while client := server.accept()[0]:
    dial = ["docker", "-H", sys.argv[2], "buildx", "dial-stdio", "--builder=default"]
    subprocess.Popen(dial, stdin=client, stdout=client)
    client.close()
"""


@contextmanager
def daemon(folder, *options):
    """Give the address of a daemon with its own store."""
    command = [
        "unshare",
        "--net",
        "--mount",
        "sh",
        "-c",
        " ".join([DAEMON.format(folder), *options]),
    ]
    address = f"unix://{folder}/socket"
    with (
        Path(folder, "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as started,
    ):
        try:
            while run("docker", "-H", address, "info", check=False).returncode:
                assert started.poll() is None, Path(log.name).read_text()
                time.sleep(0.5)
            yield address
        finally:
            started.terminate()


@pytest.fixture
def docker(engines, monkeypatch):
    """Gives the client's folder of plugins, which is empty."""
    root = debian_binaries("trixie", "containerd", "docker-buildx", "docker-cli", "docker.io")
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("PATH", f"{root}/usr/bin:{root}/usr/sbin:{os.environ['PATH']}")
        monkeypatch.setenv("DOCKER_CONFIG", folder)
        Path(folder, "config.json").write_text("{}")  # podman wants it too.
        with daemon(folder) as address:
            monkeypatch.setenv("DOCKER_HOST", address)
            yield Path(folder, "cli-plugins"), root / "usr/libexec/docker/cli-plugins/docker-buildx"


def test_docker_builds_and_verifies_an_image(docker, engines, stackc, write):
    plugins, buildx = docker
    base = engines.base(*TOOLCHAIN, "ibverbs-providers")
    run("podman", "save", "-q", "-o", "base.tar", base)
    run("docker", "load", "-i", "base.tar")
    write("a.c", "int main(void) { return 0; }\n")
    steps = [
        {"copy": {"from": "a.c", "to": "/src/", "mode": 644}, "stage": "build"},
        {"run": "gcc -o /usr/local/bin/a /src/a.c", "keep": "/usr/local/bin/a"},
    ]
    image = {"image": base, "provides": {"rdma_core": "44.0"}}
    save_spec(base=image, components={"rdma_core": "base"}, stages=2, steps=steps, tests=["a"])
    without = stackc("build", "app.yaml", "--engine", "docker")
    assert (without.status, "it has no buildx" in without.err) == (2, True)
    plugins.mkdir()
    (plugins / buildx.name).symlink_to(buildx)
    built = stackc("build", "app.yaml", "--engine", "docker", "--", "--network=host")
    assert built.status == 0, built.err
    verified = stackc("verify", "app:latest", "--engine", "docker")
    assert verified.status == 0, verified.out + verified.err
    assert ["ok", "rdma_core", "44.0"] in [line.split()[:3] for line in verified.out.splitlines()]
    found = json.loads(stackc("inspect", "docker-daemon://app:latest", "--json").out)
    assert (found["provides"]["rdma_core"], found["has_lock"], found["diagnostics"]) == (
        "44.0",
        True,
        [],
    )


def test_buildkit_follows_files_and_refreshes(docker, engines, stackc, write, monkeypatch):
    plugins, buildx = docker
    plugins.mkdir()
    (plugins / buildx.name).symlink_to(buildx)
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").absolute()))
    run("podman", "save", "-q", "-o", "base.tar", engines.base())
    run("docker", "load", "-i", "base.tar")

    def build(text, *words):
        os.utime(write("p/src/a", text), (0, 0))  # The size and the time stay as they were.
        copy = {"copy": {"from": "src", "to": "/opt"}}
        save_spec("p/app.yaml", base=engines.base(), steps=[FETCH, copy])
        done = stackc("build", "p/app.yaml", "--json", *words, "--", "--network=host")
        assert done.status == 0, done.out + done.err
        look = ["docker", "run", "--rm", "--network=none", "app", "cat", "/opt/fetched", "/opt/a"]
        return json.loads(done.out)["images"][0]["status"], *run(*look).stdout.split()

    _, old, _ = build("one")
    assert [build("one"), build("two")] == [("up-to-date", old, "one"), ("built", old, "two")]
    _, new, _ = build("two", "--force")
    assert new != old
    assert [build("two"), build("one")] == [("up-to-date", new, "two"), ("built", new, "one")]


def test_buildkit_takes_the_scripts_from_beside_the_recipe(docker, engines, stackc, write):
    plugins, buildx = docker
    plugins.mkdir()
    (plugins / buildx.name).symlink_to(buildx)
    run("podman", "save", "-q", "-o", "base.tar", engines.base())
    run("docker", "load", "-i", "base.tar")
    write("specs/a", "text")
    copy = {"copy": {"from": "a", "to": "/opt/new/", "mode": 644}}
    save_spec("specs/app.yaml", base=engines.base(), user="1000", steps=[copy])
    assert stackc("compile", "specs", "-o", "out").status == 0
    build = ["docker", "build", "--network=host", "-t", "app", "-f", "../out/app/Dockerfile", "."]
    without = run(*build, cwd="specs", check=False)
    assert without.returncode and re.search(r'\.sh": not found|\.sh: no such file', without.stdout)
    run(*build, "--build-context", "stackc-scripts=../out/_scripts", cwd="specs")
    script = run("docker", "run", "--rm", "--network=none", "app", "cat", SCRIPT, "/opt/new/a")
    assert script.stdout == Path("out/_scripts/selfcheck.sh").read_text() + "text"


@pytest.fixture
def project(docker, engines, monkeypatch):
    """A project whose base the daemon has."""
    plugins, buildx = docker
    plugins.mkdir()
    (plugins / buildx.name).symlink_to(buildx)
    project = Project(engines)
    project.here.podman("pull", project.base)
    project.here.podman("save", "-q", "-o", project.folder / "base.tar", project.base)
    run("docker", "load", "-i", project.folder / "base.tar")
    return project


def id_in(project, name, part):
    image = f"{project.prefix}/{name}:1"
    return run(
        "docker", "run", "--rm", "--network=none", image, "cat", f"/opt/{part}/bin/id"
    ).stdout


def test_buildkit_runs_the_stages_and_shares_a_folder_with_podman(project):
    parts = project.component("alpha") | project.component("beta", needs=["alpha"])
    project.spec(components=parts)
    project.spec("other", components={"alpha": parts["alpha"]}, stages=2)
    project.here.build(".", "--", "--network=host", engine="docker")
    assert id_in(project, "app", "alpha") == id_in(project, "other", "alpha")
    cache = ["--cache", project.engines.scratch()]
    project.write("beta/edited", "")
    project.here.build("app.yaml", "-j2", *cache, "--", "--network=host", engine="docker")
    assert len([*cache[1].iterdir()]) == 2
    project.there.build("app.yaml", *cache)
    assert project.there.text("/opt/beta/bin/id") == id_in(project, "app", "beta")


def test_a_parent_reaches_a_remote_builder(project):
    """The BuildKit inside a second daemon is the remote one. Only the base is in its store."""
    project.spec("parent", components=project.component("alpha"))
    project.spec(base={"spec": "parent.yaml"}, components=project.component("beta"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "daemon.json").write_text('{"features": {"containerd-snapshotter": true}}')
        with daemon(folder, f"--config-file {folder}/daemon.json") as address:
            run("docker", "-H", address, "load", "-i", project.folder / "base.tar")
            relay = [sys.executable, "-c", RELAY, f"{folder}/buildkit", address]
            with subprocess.Popen(relay, stdout=subprocess.PIPE) as server:
                try:
                    server.stdout.readline()
                    farm = ["--name=farm", "--driver=remote", f"unix://{folder}/buildkit"]
                    run("docker", "buildx", "create", *farm)
                    words = [".", "--", "--builder", "farm", "--network=none"]
                    assert project.here.build(*words, engine="docker") == ["built"] * 2
                finally:
                    server.terminate()
            assert "parent" not in run("docker", "-H", address, "images").stdout
    assert id_in(project, "app", "alpha") == id_in(project, "parent", "alpha")
