"""What an edit costs to rebuild, and what the layers hold."""

import json
import re
import tarfile

import pytest

from tests.builds.mpi import BUILD_PROGRAM, MPIRUN, assert_two_ranks, real_stack
from tests.support.engines import run
from tests.support.specs import recipe, write_spec

LEFT_BEHIND = re.compile(
    r"(^|/)stackc-(build|input)[^/]*/|^(var/)?tmp/.|^var/lib/apt/lists/.|^var/cache/apt/.*\.(bin|deb)$"
    r"|^root/\.cache/.|^(?!usr/share/).*\.(tar|tgz|tar\.(gz|bz2|xz))$"
)


def layers(image):
    return json.loads(run("podman", "inspect", image).stdout)[0]["RootFS"]["Layers"]


def size(image):
    return json.loads(run("podman", "inspect", image).stdout)[0]["Size"]


def files_by_layer(image, folder):
    """Also those that a later layer deletes."""
    run("podman", "save", "--format", "docker-dir", "-o", folder, image)
    for layer in json.loads((folder / "manifest.json").read_text())["layers"]:
        with tarfile.open(folder / layer["digest"].removeprefix("sha256:")) as tar:
            yield [entry.name for entry in tar if entry.isfile() and "/.wh." not in entry.name]


@pytest.mark.engine
@pytest.mark.slow
def test_the_layers_of_a_real_stack(engines, web, tmp_path):
    stack = {
        "base": engines.base(),
        "components": real_stack(web, tmp_path) | {"python": "auto"},
        "pip": ["six"],
        "env": {"A": "1"},
        "steps": BUILD_PROGRAM,
    }

    def build(**changes):
        dockerfile = recipe(write_spec(tmp_path, **stack | changes))
        return engines.docker(dockerfile, tmp_path, cache=True).image

    one = build()
    files = list(files_by_layer(one, tmp_path / "one"))
    last_component = max(n for n, names in enumerate(files) if "opt/venv/pyvenv.cfg" in names)
    assert any("usr/local/openmpi/bin/opal_wrapper" in names for names in files[:last_component])
    edits = {"pip": ["six", "idna"], "env": {"A": "2"}, "steps": [{"run": "touch /a"}]}
    for key, value in edits.items():
        edited = layers(build(**{key: value}))
        kept = next(n for n, (a, b) in enumerate(zip(layers(one), edited, strict=False)) if a != b)
        assert kept > last_component

    two = build(stages=2)
    assert_two_ranks(engines.docker_run(two, *MPIRUN, "sum", options=["--network=host"]))
    base = len(layers(stack["base"]))
    added = files[base:] + list(files_by_layer(two, tmp_path / "two"))[base:]
    assert [name for names in added for name in names if LEFT_BEHIND.search(name)] == []
    assert size(two) <= size(one) / 2
