import json
import sys

import pytest

from tests.support.gitops import HOST, save, save_spec
from tests.support.images import UBUNTU, save_image

# It keeps each image's labels and layers and the last context, and fails a recipe that says so.
# For each file `race-*`, a build fails as it does when another process removes an image.
PODMAN = """
import json, re, shutil, sys, uuid
from pathlib import Path
state, words = Path(sys.argv[0]).with_name("state.json"), sys.argv[1:]
images = json.loads(state.read_text()) if state.exists() else {}
if words[0] == "build":
    text = Path(words[words.index("-f") + 1]).read_text()
    with state.with_name("calls").open("a") as calls:
        print(*words, file=calls)
    shutil.rmtree(state.with_name("context"), ignore_errors=True)
    shutil.copytree(words[-1], state.with_name("context"), symlinks=True)
    if "fail-here" in text:
        sys.exit("STEP 3/9: RUN")
    if race := next(state.parent.glob("race-*"), None):
        race.unlink()
        sys.exit("Error: checking if cached image exists from a previous build: layer not known")
    under = images.get(re.findall("^FROM (\\\\S+)", text, re.M)[-1], {"RootFS": {"Layers": []}})
    images[words[words.index("-t") + 1]] = {
        "Config": {"Labels": dict(re.findall('(stackc[.]\\\\w+)="(.*?)"', text))},
        "RootFS": {"Layers": [*under["RootFS"]["Layers"], uuid.uuid4().hex]},
    }
    state.write_text(json.dumps(images))
elif words[0] == "tag":
    state.write_text(json.dumps(images | {words[2]: images[words[1]]}))
elif words[0] == "rmi":
    state.write_text(json.dumps({name: images[name] for name in images if name not in words}))
elif words[0] == "save" or words[-1].startswith("docker-archive:"):
    sys.stdout.buffer.write(state.with_name("image.tar").read_bytes())
elif words[:2] == ["image", "inspect"]:
    print(json.dumps([images[words[-1]]]))
"""


@pytest.fixture
def build(stackc, write, tmp_path, monkeypatch):
    """Gives a function that builds, and returns each image's status."""
    write("bin/podman", f"#!{sys.executable} -S\n{PODMAN}").chmod(0o755)
    save_image(UBUNTU, path="bin/image.tar")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    save("host.yaml", HOST)
    write("specs/src/a.c", "one")
    save_spec("specs/site.yaml", host="../host.yaml", components={"ucx": "1.17.0"})
    copy = {"copy": {"from": "src", "to": "/src"}}
    save_spec("specs/app.yaml", base={"spec": "site.yaml"}, steps=[copy, {"run": "make"}])
    save_spec("specs/other.yaml", base="ubuntu:22.04", packages=["git"])

    def statuses(*words, status=0):
        outcome = stackc("build", "--json", *(words or ["specs"]))
        assert outcome.status == status, outcome.out + outcome.err
        return {each["name"]: each["status"] for each in json.loads(outcome.out)["images"]}

    return statuses
