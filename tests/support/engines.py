"""Real container engines, with Debian base images in a registry on loopback.

It takes root, and what `.ci/install-engines` installs. Base images are kept between runs.
"""

import fcntl
import hashlib
import io
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest

from stackc.catalog import BUILT_IN
from stackc.detect.log.diagnosis import Diagnosis
from stackc.formats import MARK
from stackc.model.machine import Machine
from tests.support.images import scan
from tests.support.paths import ROOT

CACHE = Path(os.environ.get("STACKC_TEST_CACHE", "/var/cache/stackc-tests"))
CONDA_BIN = "/opt/stackc-engines/bin"
BUILDER = "stackc-builder"  # Apptainer builds as an ordinary user, with --fakeroot
HOST_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
PODMAN_RUN = [
    "podman", "--runtime", "runc", "run", "--rm",
    "--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024",
]  # fmt: skip
TOOLCHAIN = (
    "bzip2", "ca-certificates", "file", "g++", "gcc", "libc6-dev", "make", "perl", "pkg-config",
    "wget", "xz-utils",
)  # fmt: skip


def need(*programs):
    """Skip where an engine is missing; where CI has installed them all, fail."""
    if CONDA_BIN not in os.environ["PATH"].split(":"):
        os.environ["PATH"] += f":{CONDA_BIN}"
    missing = [name for name in programs if not shutil.which(name)]
    if missing:
        unavailable(f"{', '.join(missing)} not installed", optional=missing == ["enroot"])


def unavailable(reason, optional=False):
    if os.environ.get("STACKC_REQUIRE_ENGINES") and not optional:
        pytest.fail(reason)
    pytest.skip(reason)


def run(*command, check=True, **settings):
    """Standard error is merged into `.stdout`, unless `stderr` says otherwise."""
    settings = {"stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL} | settings
    words = list(map(str, command))
    for _ in range(5 if "--layers" in words else 1):
        with _image_store_lock(words):
            done = subprocess.run(
                words, stdout=subprocess.PIPE, text=True, errors="replace", **settings
            )
        # A build without a cache removes its stages' images itself, past the lock.
        if not done.stdout.endswith("layer not known\n"):
            break
    if check and done.returncode:
        pytest.fail(
            f"{command} exited {done.returncode}:\n{done.stdout[-5000:]}{done.stderr or ''}"
        )
    return done


def _image_store_lock(words):
    """Keeps removals apart from cached builds, which they would fail with "layer not known"."""
    if words[:2] == ["podman", "rmi"]:
        return cache_lock("store")
    if "--layers" in words or {"stackc", "build"} <= set(words):
        return cache_lock("store", fcntl.LOCK_SH)
    return nullcontext()


def apt_install(*packages):
    """A Dockerfile line."""
    install = "DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends"
    return f"RUN apt-get update && {install} {' '.join(packages)} && rm -rf /var/lib/apt/lists/*\n"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, seconds=60):
    for _ in range(seconds * 10):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"nothing listens on port {port}")


@contextmanager
def cache_lock(name, kind=fcntl.LOCK_EX):
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, kind)
        yield


@contextmanager
def _as_folder(image):
    """Mounting takes no time, where saving takes many seconds. A folder has no variables."""
    root = run("podman", "image", "mount", image, stderr=subprocess.DEVNULL).stdout.strip()
    listed = json.loads(run("podman", "inspect", image).stdout)[0]["Config"]["Env"]
    variables = dict(each.split("=", 1) for each in listed)
    try:
        with patch("stackc.detect.image.system.read_variables", return_value=variables):
            yield f"dir:{root}"
    finally:
        run("podman", "image", "unmount", image)


def _assert_no_alarm(log):
    """`diagnose` must find no fault in the log of a build that went well."""
    diagnosis = Diagnosis()
    diagnosis.read(io.BytesIO(log.encode()), "log")
    found = diagnosis.diagnostics(Machine(None, BUILT_IN), allow_tcp=False)
    assert not [each for each in found if each.severity != "note"]


class Engines:
    def __init__(self, folder: Path, registry: str):
        self.folder, self.registry = folder, registry
        self.images = []  # removed at the end of the run
        self.is_hollow = False
        self._pushed = set()

    def base(self, *packages):
        """The name of a Debian 12 image with these packages, which every engine can pull."""
        key = hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:10]
        local, name = f"localhost/stackc-test-base:{key}", f"{self.registry}/base:{key}-debian12"
        if name not in self._pushed:
            with cache_lock(key):
                if run("podman", "image", "exists", local, check=False).returncode:
                    self._make_base(local, packages)
            run("podman", "tag", local, name)
            self.images.append(name)
            self.push(name)
            self._pushed.add(name)
        return name

    def _make_base(self, name, packages):
        if packages:
            built = self.docker(f"FROM {self.base()}\n{apt_install(*packages)}")
            run("podman", "tag", built.image, name)
            return
        archive = self.folder / "base.tar"
        # The machine's own authorities, so that pip works behind a proxy that signs for itself.
        trust = f"upload {HOST_CERTIFICATES} /etc/ssl/host-ca.crt"
        hooks = ['--customize-hook=mkdir -p "$1/etc/ssl"', f"--customize-hook={trust}"]
        run("mmdebstrap", "--variant=apt", *hooks, "bookworm", archive)
        path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        changes = ["-c", f"ENV PATH={path}", "-c", "ENV PIP_CERT=/etc/ssl/host-ca.crt"]
        run("podman", "import", *changes, archive, name)
        archive.unlink()

    def derive(self, dockerfile, context=None):
        """Build a stand-in base from a Dockerfile, and return its name in the registry."""
        name = self.docker(dockerfile, context).image
        self.push(name)
        return name

    def push(self, name):
        fast = ["--format", "v2s2", "--tls-verify=false"]
        run("podman", "push", *fast, name)

    def scratch(self):
        """A folder that the unprivileged builder can use too."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o777)
        return folder

    def docker(self, dockerfile, context=None, *options, check=True, cache=False):
        """Build with buildah. The result has `.image`, `.returncode` and `.stdout`."""
        folder = self.scratch()
        (folder / "Dockerfile").write_text(dockerfile)
        image = f"{self.registry}/built:{uuid.uuid4().hex[:12]}"
        self.images.append(image)
        done = run(
            "buildah", "build", "--isolation", "chroot", "--format", "docker", "--force-rm",
            "--layers" if cache else "--no-cache",
            "--tls-verify=false", *options, "-t", image, "-f", folder / "Dockerfile",
            context or folder, check=check,
        )  # fmt: skip
        done.image = image
        if not done.returncode and MARK in dockerfile:
            self._compare_with_lock(image, _as_folder)
            _assert_no_alarm(done.stdout)
        return done

    def _compare_with_lock(self, image, opened):
        """What `inspect` reads from the files of each image must be what its lock says."""
        with opened(image) as name:
            found = [d.message for d in scan(name).diagnostics if d.code == "image-lock"]
        assert not [
            each for each in found if not (self.is_hollow and "not among its files" in each)
        ]

    def docker_run(self, image, *command, options=(), check=True):
        network = [] if any("--network" in str(word) for word in options) else ["--network=none"]
        return run(*PODMAN_RUN, *network, *options, image, *command, check=check)

    def as_builder(self, *command, **settings):
        user = pwd.getpwnam(BUILDER)
        env = {"PATH": os.environ["PATH"], "HOME": user.pw_dir}
        env |= {"APPTAINER_CACHEDIR": str(self.folder / "cache"), **settings.pop("env", {})}
        ids = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return run(*command, env=env, **ids, **{"cwd": "/"} | settings)

    def apptainer(self, definition, context=None, *options, check=True):
        """Build a SIF. The result has `.image`, `.returncode` and `.stdout`."""
        need("apptainer", "newuidmap")
        folder = self.scratch()
        (folder / "image.def").write_text(definition)
        # pytest's own folders are closed to other users.
        context = shutil.copytree(context, folder / "context", symlinks=True) if context else folder
        context.chmod(0o777)
        done = self.as_builder(
            "apptainer", "build", "--fakeroot", "--no-https", "--mksquashfs-args", "-comp lz4",
            *options, folder / "image.sif", folder / "image.def", cwd=context, check=check,
        )  # fmt: skip
        done.image = folder / "image.sif"
        if not done.returncode and MARK in definition:
            self._compare_with_lock(str(done.image), nullcontext)
            _assert_no_alarm(done.stdout)
        return done

    def apptainer_run(self, sif, *command, verb="exec", options=(), check=True, **settings):
        arguments = ["apptainer", "--silent", verb, "--userns", *options, sif, *command]
        return run(*arguments, check=check, **settings)

    def enroot_environment(self):
        folder = self.scratch()
        paths = {f"ENROOT_{kind}_PATH": str(folder / kind) for kind in ("RUNTIME", "CACHE", "DATA")}
        podman = {"BUILDAH_ISOLATION": "chroot", "BUILDAH_FORMAT": "docker"}
        own = {"ENROOT_ALLOW_HTTP": "y", "ENROOT_SQUASH_OPTIONS": "-comp lz4"}
        return os.environ | paths | podman | own

    def stackc_environment(self):
        """For `python -m stackc build`, with these engines and this registry."""
        folder, env = self.scratch(), self.enroot_environment()
        registries = folder / "registries.conf"
        registries.write_text(f'[[registry]]\nlocation = "{self.registry}"\ninsecure = true\n')
        # Root lacks a capability to build with, and the builder may not reach this Python.
        need("apptainer")
        (folder / "apptainer").write_text(
            "#!/bin/sh\nfor last; do :; done\n"
            f'[ "$1" != build ] || chown -R {BUILDER} "${{last%/*}}"\n'
            '[ "$1" != build ] || \\\n'
            '  { shift; set -- build --fakeroot --mksquashfs-args "-comp lz4" "$@"; }\n'
            "export APPTAINER_NO_HTTPS=1\n"
            f"export HOME=~{BUILDER} APPTAINER_CACHEDIR={self.folder}/cache\n"
            f"exec setpriv --reuid {BUILDER} --regid {BUILDER} --clear-groups "
            f'{shutil.which("apptainer")} "$@"\n'
        )
        (folder / "apptainer").chmod(0o755)
        return env | {
            "CONTAINERS_REGISTRIES_CONF": str(registries),
            "PATH": f"{folder}:{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(str(ROOT / root) for root in ("compiler", "recipes")),
            "STACKC_CACHE": str(folder / "cache"),
            "XDG_STATE_HOME": str(folder),
        }

    def enroot_run(self, sqsh, *command, check=True):
        env = self.enroot_environment()
        run("enroot", "create", "-n", "test", sqsh, env=env)
        return run("enroot", "start", "test", *command, env=env, check=check)


@pytest.fixture
def hollow_packages(engines, monkeypatch):
    """For a test whose vendor's packages and installers are stand-ins that hold no libraries."""
    monkeypatch.setattr(engines, "is_hollow", True)


@pytest.fixture(scope="session")
def engines():
    with running_engines() as found:
        yield found


@contextmanager
def running_engines():
    need("buildah", "podman", "runc", "mmdebstrap", "docker-registry")
    if os.geteuid() or BUILDER not in {user.pw_name for user in pwd.getpwall()}:
        unavailable(f"real builds take root and the user {BUILDER}: see .ci/install-engines")
    folder = Path(tempfile.mkdtemp(prefix="stackc-engines-"))
    folder.chmod(0o777)
    port = free_port()
    (folder / "registry.yml").write_text(
        f"version: 0.1\nlog: {{level: error}}\nhttp: {{addr: '127.0.0.1:{port}'}}\n"
        f"storage: {{filesystem: {{rootdirectory: {CACHE}/registry}}}}\n"
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["docker-registry", "serve", folder / "registry.yml"], **quiet) as server:
        found = Engines(folder, f"127.0.0.1:{port}")
        try:
            wait_for_port(port)
            yield found
        finally:
            server.terminate()
            if found.images:
                run("podman", "rmi", "--ignore", *found.images, check=False)
            shutil.rmtree(folder, ignore_errors=True)
