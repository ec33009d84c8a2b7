"""Choosing among the installed engines."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackc.diagnostics import InputError, error

OCI_BUILDERS = ("docker", "podman", "buildah")
OCI_RUNNERS = ("docker", "podman")
SIF_ENGINES = ("apptainer", "singularity")

_INSTALL = {
    "docker": "install podman (the package `podman`), or Docker with its daemon running",
    "apptainer": "install Apptainer: https://apptainer.org/docs/admin/main/installation.html",
    "enroot": "install enroot: https://github.com/NVIDIA/enroot/blob/main/doc/installation.md",
}


def succeeds(*command: str) -> bool:
    quiet = subprocess.DEVNULL
    try:
        done = subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def printed(*command: str) -> str:
    """Return nothing if it fails."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def _inspect(engine: str, *words: str) -> str:
    command = ["inspect", "--type", "image"] if engine == "buildah" else ["image", "inspect"]
    return printed(engine, *command, *words).strip()


def config_of(engine: str, image: str) -> Any:
    """Return the labels and layers of an engine's image, as an OCI configuration has them."""
    with suppress(ValueError, LookupError, TypeError):
        if engine == "buildah":
            return json.loads(_inspect(engine, image))["OCIv1"]
        found = json.loads(_inspect(engine, image))[0]
        return {
            "config": found["Config"],
            "rootfs": {"diff_ids": found["RootFS"]["Layers"]},
            "created": found.get("Created"),
            "architecture": found.get("Architecture"),
        }
    return None


def id_of(engine: str, image: str) -> str:
    """Return nothing if the engine has no such image."""
    return _inspect(engine, "-f", "{{.FromImageID}}" if engine == "buildah" else "{{.Id}}", image)


def tags_with_label(engine: str, repository: str, label: str) -> list[str]:
    """Return the names of a repository's images that have `NAME=VALUE`."""
    field = "Name" if engine == "buildah" else "Repository"
    listing = ["images", "--filter", f"label={label}", "--format", f"{{{{.{field}}}}}:{{{{.Tag}}}}"]
    names = printed(engine, *listing).split()
    return [name for name in names if f"/{name}".rpartition(":")[0].endswith(f"/{repository}")]


def save_command(engine: str, image: str, archive: Path) -> list[str]:
    if engine == "buildah":
        return [engine, "push", image, f"docker-archive:{archive}"]
    return [engine, "save", "-o", str(archive), image]


def cache_options(engine: str, repository: str, tag: str, writes: bool) -> list[str]:
    """podman and buildah keep a tag for each layer, and Docker one for each image."""
    if engine != "docker":
        return ["--cache-from", repository, *["--cache-to", repository] * writes]
    place = f"type=registry,ref={repository}:{tag}"
    return ["--cache-from", place, *["--cache-to", f"{place},mode=max"] * writes]


def can_export(engine: str) -> bool:
    """Return whether it has `build --output`, which podman's remote client lacks."""
    asked = "info", "--format", "{{.Host.ServiceIsRemote}}"
    return engine != "podman" or printed(engine, *asked).strip() != "true"


def _is_podman() -> bool:
    """The package podman-docker installs a `docker` that starts podman, with podman's options."""
    client = printed("docker", "version").partition("\n")[0]
    return "Podman" in client and bool(shutil.which("podman"))


def _trouble_with(engine: str, *, builds: bool) -> tuple[str, str] | None:
    """Docker's client is often there without a daemon, the right to use it, or a builder."""
    if engine == "docker" and not succeeds("docker", "info"):
        return "`docker info` fails", "start Docker's daemon and get access to it"
    if engine == "docker" and builds and not succeeds("docker", "buildx", "version"):
        return "it has no buildx, without which it cannot build these recipes", "install buildx"
    return None


def find_engine(able: Sequence[str], wanted: str | None, purpose: str) -> str:
    """The wanted engine, or else the first of the able ones that works here."""
    names = " or ".join(able)
    if wanted and wanted not in able:
        raise InputError([error("usage", f"{wanted} cannot {purpose}", help=f"choose {names}")])
    cause = f"{wanted or names} is not on the PATH"
    fix = f"install {wanted}, or choose another engine" if wanted else _INSTALL[able[0]]
    for name in filter(shutil.which, [wanted] if wanted else able):
        if name == "docker" and _is_podman():
            return "podman"
        if not (trouble := _trouble_with(name, builds=purpose.startswith("build"))):
            return name
        cause = f"{name} is installed, but {trouble[0]}"
        fix = f"{trouble[1]}, or use {' or '.join(able[1:])}"
    raise InputError([error("engine-missing", f"cannot {purpose}: {cause}", help=fix)])
