"""A component is compiled once for its inputs, whichever spec, machine or engine asks for it."""

import json
import signal
import subprocess
import sys
import time

import pytest

from tests.support.builders import Builder, Project
from tests.support.engines import CACHE, TOOLCHAIN, run

pytestmark = pytest.mark.engine


@pytest.fixture
def project(engines):
    return Project(engines)


def ids(builder, name="app:1"):
    files = builder.files(name).items()
    return {path.split("/")[2]: text for path, (_, text) in files if path.endswith("/bin/id")}


def ids_in_sif(project, name="app"):
    look = "for each in /opt/*/bin/id; do echo $each; cat $each; done"
    words = project.engines.apptainer_run(project.folder / f"{name}.sif", "sh", "-c", look).stdout
    paths, texts = words.split()[::2], words.split()[1::2]
    return {path.split("/")[2]: f"{text}\n" for path, text in zip(paths, texts, strict=True)}


def changed(before, after):
    return {name for name in after if after[name] != before.get(name)}


def three(project):
    """beta fails without alpha, and gamma with it."""
    alpha, gamma = project.component("alpha"), project.component("gamma", "! test -e /opt/alpha")
    return alpha | project.component("beta", "test -e /opt/alpha/bin/id", needs=["alpha"]) | gamma


def edit(project, name):
    project.write(f"{name}/edited", str(time.time()))


def test_an_edit_compiles_the_component_and_what_needs_it(project):
    project.spec(components=three(project))
    project.here.build("app.yaml")
    first = ids(project.here)
    edit(project, "alpha")
    project.here.build("app.yaml")
    assert changed(first, ids(project.here)) == {"alpha", "beta"}


@pytest.mark.parametrize("kind", ["folder", pytest.param("registry", marks=pytest.mark.slow)])
def test_an_empty_machine_and_apptainer_take_what_another_spec_has_built(project, kind):
    cache = ["--cache", project.engines.scratch() if kind == "folder" else f"{project.prefix}/c"]
    parts = three(project)
    project.spec(components=parts)
    project.here.build("app.yaml", "--jobs", "2", *cache)
    first = ids(project.here)
    # It lies elsewhere, has two stages, and gives the folder another place.
    run(
        "cp", "-a", project.folder / "gamma", project.engines.scratch().rename(project.folder / "x")
    )
    project.spec("other", components={"gamma": parts["gamma"] | {"file": "x/gamma"}}, stages=2)
    project.there.build("other.yaml", *cache)
    assert ids(project.there, "other:1") == {"gamma": first["gamma"]}
    edit(project, "beta")
    Builder(project).build("app.yaml", "-f", "singularity", *cache, engine="apptainer")
    by_apptainer = ids_in_sif(project)
    assert (len(by_apptainer), changed(first, by_apptainer)) == (3, {"beta"})
    project.there.build("app.yaml", *cache)
    assert ids(project.there) == by_apptainer


def test_a_damaged_entry_of_a_registry_is_built_again_and_replaced(project):
    cache = ["--cache", f"{project.prefix}/c", "-f", "singularity"]
    project.spec(components=project.component("alpha"))

    def build():
        (project.folder / "app.sif").unlink(missing_ok=True)
        said = Builder(project).stackc("build", "app.yaml", "--engine=apptainer", *cache).stderr
        return ids_in_sif(project), "is damaged" in said

    first, _ = build()
    name = project.prefix.partition("/")[2]
    for link in CACHE.glob(f"registry/docker/registry/v2/repositories/{name}/c/_layers/sha256/*"):
        blob = CACHE / f"registry/docker/registry/v2/blobs/sha256/{link.name[:2]}/{link.name}/data"
        if (data := blob.read_bytes())[:2] == b"\x1f\x8b":
            blob.write_bytes(data[:-9] + b"?" + data[-8:])
    second, was_damaged = build()
    assert (was_damaged, second != first) == (True, True)
    assert build() == (second, False)


def test_nothing_that_has_seen_a_secret_is_shared(project):
    cache, secrets = project.engines.scratch(), project.engines.scratch()
    (secrets / "token").write_text("hunter2")
    setup = [{"run": "cp /run/secrets/token /opt/token", "secrets": ["token"]}]
    project.spec(setup=setup, components=project.component("alpha"))
    project.spec("child", base={"spec": "app.yaml"}, components=project.component("beta"))
    assert project.here.build(".", "--cache", cache, "--secrets", secrets) == ["built"] * 2
    assert [*cache.iterdir()] == []


@pytest.mark.slow
def test_a_refresh_reaches_the_specs_that_come_after_it(project):
    cache = ["--cache", project.engines.scratch()]
    for name in ("app", "new"):
        project.spec(name, components=project.component("alpha"))
    project.here.build("app.yaml", *cache)
    old = ids(project.here)
    project.here.build("app.yaml", "--force", *cache)
    project.there.build("new.yaml", *cache)
    assert old != ids(project.here) == ids(project.there, "new:1")
    assert len([*cache[1].iterdir()]) == 1


@pytest.mark.slow
def test_a_new_base_under_the_old_name_is_another_input(project):
    cache = ["--cache", project.engines.scratch()]
    project.spec(components=project.component("alpha"))
    project.here.build("app.yaml", *cache)
    project.release(project.base, "second", project.there)
    project.there.build("app.yaml", *cache)
    assert ids(project.here) != ids(project.there)


@pytest.mark.slow
def test_an_empty_machine_compiles_nothing_for_a_parent_and_its_child(project):
    cache = ["--cache", project.engines.scratch()]
    project.spec("parent", components=project.component("alpha"))
    project.spec(base={"spec": "parent.yaml"}, components=project.component("beta"))
    for builder in (project.here, project.there):
        builder.build(".", *cache)
    assert ids(project.here) == ids(project.there)


@pytest.mark.parametrize("stages", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_what_a_build_puts_outside_its_prefix_is_in_the_image_as_in_a_def_files(project, stages):
    parts = project.component("alpha", "mkdir /opt/etc && cp Makefile /opt/etc/alpha.conf")
    project.spec(components=parts, stages=stages)
    project.here.build("app.yaml")
    in_image = {path for path in project.here.files() if path.startswith("/opt/")}
    recipe = project.here.stackc("compile", "app.yaml", "-f", "singularity").stdout
    sif = project.engines.apptainer(recipe, project.folder).image
    assert in_image == {*project.engines.apptainer_run(sif, "find", "/opt/").stdout.split()[1:]}
    assert ("/opt/etc/alpha.conf" in in_image) == (stages == 1)


@pytest.mark.slow
def test_two_builds_cannot_silently_undo_each_others_change(project):
    alpha, beta = (project.component(n, f"echo {n} >> /opt/plugins") for n in ("alph", "beta"))
    project.spec(components=alpha | beta)
    failed = project.here.stackc("build", "app.yaml", "--engine=podman", check=False)
    assert "/opt/beta would undo another change to /opt/plugins" in failed.stderr
    project.spec(components=alpha | {"beta": beta["beta"] | {"needs": ["alph"]}})
    project.here.build("app.yaml")
    assert project.here.text("/opt/plugins") == "alph\nbeta\n"


def test_what_the_sites_cache_cannot_take_stays_in_the_own_and_follows_later(project):
    project.spec(components=project.component("alpha"))
    words, folder = ["app.yaml", "-f", "singularity", "--cache"], project.engines.scratch()
    done = project.here.stackc("build", "--engine=apptainer", *words, "/proc/version/cache")
    assert "warning[cache-unusable]" in done.stderr
    first = ids_in_sif(project)
    (project.folder / "app.sif").unlink()
    project.here.build(*words, folder, engine="apptainer")
    assert (ids_in_sif(project), len([*folder.iterdir()])) == (first, 1)


@pytest.mark.slow
@pytest.mark.parametrize("cache", [[], ["--jobs", "2"]])
def test_each_edit_of_a_pip_build_reaches_the_image(project, cache):
    """buildah's cache passes over the stage that the wheel is mounted from."""
    base = {
        "image": project.engines.base(*TOOLCHAIN, "python3-venv", "python3-dev"),
        "os": "debian12",
    }
    own = {"version": "1", "file": "mine", "build": "pip", "imports": ["mine"]}
    project.write("mine/pyproject.toml", "[project]\nname = 'mine'\nversion = '1'\n")
    project.spec(base=base, components={"mine": own})
    del project.here.env["CONTAINERS_STORAGE_CONF"]
    project.engines.images.append(image := f"{project.prefix}/app:1")
    for text in ("one", "two", "one"):
        project.write("mine/mine.py", f"print('{text}')\n")
        project.here.build("app.yaml", *cache)
        assert project.engines.docker_run(image, "python3", "-m", "mine").stdout == f"{text}\n"


def waits_for(name):
    """Return a command that fails unless that file comes, in a folder that all builds see."""
    tries = "for try in {}; do test -e /tmp/{} && exit; sleep 1; done; exit 1"
    return tries.format(" ".join("x" * 90), name)


def test_builds_run_side_by_side_and_a_failure_stops_only_what_needs_it(project):
    meeting = project.engines.scratch()
    left = project.component("left", "cp Makefile /tmp/left", waits_for("right"))
    right = project.component("right", "cp Makefile /tmp/right", waits_for("left"))
    bad = project.component("bad", "exit 3") | project.component("after", needs=["bad"])
    project.spec("a", components=left)
    project.spec("b", components=right | bad)
    project.spec("c", base={"spec": "b.yaml"})
    words = ["build", ".", "--json", "--engine=podman", "-j2", "--", "-v", f"{meeting}:/tmp"]
    done = project.here.stackc(*words, check=False)
    found = json.loads(done.stdout)
    assert [each["status"] for each in found["images"]] == ["built", "failed", "skipped"]
    (error,) = (each for each in found["diagnostics"] if each["severity"] == "error")
    assert error["message"].startswith("the build failed at: bad 1")
    assert "Building after" not in done.stderr


@pytest.mark.slow
def test_ctrl_c_ends_every_engine(project):
    meeting, mark = project.engines.scratch(), "sleep 987.654"
    for name in "ab":
        project.spec(name, components=project.component(name, f"cp Makefile /tmp/{name}", mark))
    words = ["build", ".", "--engine=podman", "-j2", "--", "-v", f"{meeting}:/tmp"]
    command, builder = [sys.executable, "-m", "stackc", *words], project.here
    with subprocess.Popen(command, cwd=project.folder, env=builder.env) as build:
        while len([*meeting.iterdir()]) < 2:
            assert build.poll() is None
            time.sleep(0.2)
        build.send_signal(signal.SIGINT)
        assert build.wait(60) == 130
    assert mark not in run("ps", "-eo", "args").stdout


@pytest.mark.slow
def test_an_edit_compiles_only_the_edited_file(project):
    project.write("app/a.c", f'// {project.prefix}\nchar a[] = "{project.prefix}";\n')
    project.write("app/b.c", "int main(void) { return 0; }\n")
    counted = "ccache --print-stats | grep -E 'cache_hit|cache_miss' > counts"
    makefile = f"all:\n\tccache -z\n\tcc -c a.c\n\tcc -c b.c\n\tcc -o app a.o b.o\n\t{counted}\n"
    project.write("app/Makefile", makefile)
    app = {"version": "1", "file": "app", "build": "make", "programs": ["app", "counts"]}
    base = {"image": project.engines.base(*TOOLCHAIN), "os": "debian12"}
    project.spec(base=base, components={"app": app | {"prefix": "/opt/app"}}, tests=["app"])
    builder = project.here
    del builder.env["CONTAINERS_STORAGE_CONF"]  # The base is in this machine's store.
    project.engines.images.append(f"{project.prefix}/app:1")
    builder.build("app.yaml")
    project.write("app/b.c", f'char b[] = "{project.prefix}"; int main(void) {{ return 0; }}\n')
    builder.build("app.yaml")
    look = ["sh", "-c", "cat /opt/app/bin/counts && ! command -v ccache"]
    words = project.engines.docker_run(f"{project.prefix}/app:1", *look).stdout.split()
    counts = dict(zip(words[::2], words[1::2], strict=True))
    assert (counts["direct_cache_hit"], counts["cache_miss"]) == ("1", "1")
