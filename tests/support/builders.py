"""Build machines that share a registry, each with a podman store of its own, and a tiny base."""

import json
import os
import re
import shutil
import stat
import sys
import uuid
from pathlib import Path

from stackc.model.image import parse_image
from stackc.model.site import Site
from stackc.system.net.http import Client
from stackc.system.net.registry import ImageRepository
from tests.support.engines import run
from tests.support.gitops import save

PROGRAMS = (
    "cat", "chmod", "cp", "dirname", "find", "grep", "gzip", "install", "make", "mkdir", "mv",
    "nproc", "patch", "printenv", "rm", "sed", "sh", "sha256sum", "sleep", "sort", "tar", "test",
    "tr", "uname", "xargs",
)  # fmt: skip
IDLE_PROGRAMS = ("apt-get", "dpkg", "dpkg-query", "ldconfig", "ldd")
# Stands for whatever a package index delivers today.
FETCH = {"run": "mkdir -p /opt && cat /proc/sys/kernel/random/uuid > /opt/fetched"}


class Project:
    """A folder of specs, whose images go to the tests' registry."""

    def __init__(self, engines):
        self.engines, self.folder = engines, engines.scratch()
        self.prefix = f"{engines.registry}/{uuid.uuid4().hex[:8]}"
        self.base, self._root = f"{self.prefix}/base:1", _small_root(engines.scratch())
        self.here, self.there = Builder(self), Builder(self)
        self.release(self.base, "first", Builder(self))

    def release(self, name, text, builder=None):
        """Publish an image with `text` in /release, from a builder that keeps it."""
        builder, archive = builder or self.here, self.engines.scratch() / "root.tar"
        (self._root / "release").write_text(text)
        run("tar", "-cf", archive, "-C", self._root, ".")
        builder.podman("import", "--change", "ENV PATH=/bin", archive, name)
        builder.podman("push", "--format", "v2s2", name)

    def spec(self, name="app", **keys):
        own = {"stackc": 1, "name": name, "image": f"{self.prefix}/{name}:1", "selfcheck": False}
        own["base"] = {"image": self.base, "os": "ubuntu22.04"}
        save(self.folder / f"{name}.yaml", own | keys)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def component(self, name, *commands, **keys):
        """Return a component whose program `id` is another in each build."""
        lines = [*commands, "cat /proc/sys/kernel/random/uuid > id"]
        self.write(f"{name}/Makefile", "all:\n" + "".join(f"\t{line}\n" for line in lines))
        own = {"version": "1", "file": name, "build": "make", "programs": ["id"]}
        return {name: own | {"prefix": f"/opt/{name}"} | keys}

    def digest(self, name="app:1"):
        return ImageRepository(parse_image(f"{self.prefix}/{name}"), Client(Site())).digest()

    def published(self, name="app:1"):
        """Return `Builder.files` of the registry's image."""
        visitor = Builder(self)
        visitor.podman("pull", f"{self.prefix}/{name}")
        return visitor.files(name)


class Builder:
    def __init__(self, project):
        self.project, home = project, project.engines.scratch()
        storage = f'[storage]\ndriver="vfs"\ngraphroot="{home}/store"\nrunroot="{home}/run"\n'
        (home / "storage.conf").write_text(storage)
        self.env = project.engines.stackc_environment()
        self.env["CONTAINERS_STORAGE_CONF"] = str(home / "storage.conf")

    def podman(self, *words):
        return run("podman", *words, env=self.env, stderr=-1).stdout.strip()

    def stackc(self, *words, check=True, cwd=None):
        command = [sys.executable, "-m", "stackc", *words]
        return run(*command, cwd=cwd or self.project.folder, env=self.env, check=check, stderr=-1)

    def build(self, *words, engine="podman", cwd=None):
        """Return each image's status. `words` start with the specs."""
        done = self.stackc("build", "--json", "--engine", engine, *words, cwd=cwd)
        self.images = json.loads(done.stdout)["images"]
        return [each["status"] + " pushed" * bool(each["pushed"]) for each in self.images]

    def files(self, name="app:1"):
        """Return the mode and the text, or a link's target, of all that the specs put there."""
        name = name if "/" in name else f"{self.project.prefix}/{name}"
        root, found = Path(self.podman("image", "mount", name)), {}
        for path in [root / "release", *root.glob("opt/**/*"), *root.glob("usr/local/tool/**/*")]:
            text = path.is_file() and path.read_text("latin-1")
            text = os.readlink(path) if path.is_symlink() else text  # noqa: PTH115
            found[f"/{path.relative_to(root)}"] = stat.filemode(path.lstat().st_mode), text
        self.podman("image", "unmount", name)
        return found

    def text(self, path, name="app:1"):
        return self.files(name)[path][1]


def _small_root(root):
    """This machine's own programs, since a build on them takes a fraction of a second a step."""
    for folder in ("bin", "etc/ld.so.conf.d", "opt", "tmp", "usr/local", "var/tmp"):
        (root / folder).mkdir(parents=True)
    paths = [shutil.copy(shutil.which(name), root / "bin" / name) for name in PROGRAMS]
    for library in set(re.findall(r"\s(/\S+) \(", run("ldd", *paths).stdout)):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    for name in IDLE_PROGRAMS:
        (root / "bin" / name).write_text("#!/bin/sh\n")
        (root / "bin" / name).chmod(0o755)
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    root.chmod(0o755)
    return root
