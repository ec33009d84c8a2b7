"""`build` and `verify` with no engine, or with a stand-in for Docker, which has no daemon here."""

from dataclasses import replace

import pytest

from stackc import pipeline
from stackc.actions.images.progress import RecipeParts, track_deffile, track_dockerfile
from stackc.actions.images.verify import read_report
from stackc.config.targets import Inputs, load_targets
from tests.support.paths import ROOT

SPECS = ROOT / "specs"

SPEC = """
stackc: 1
name: app
base: nvidia/cuda:12.4.1-devel-ubuntu22.04
components:
  ucx: 1.17.0
steps:
  - run: "true"
"""


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    """Nothing is on the PATH but what this writes."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write("spec.yaml", SPEC)
    return lambda name, script: write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.mark.parametrize(
    ("format", "advice"),
    [
        ("docker", "install podman"),
        ("apptainer", "install Apptainer"),
        ("enroot", "install enroot"),
    ],
)
def test_a_missing_engine(stackc, install, format, advice):
    outcome = stackc("build", "spec.yaml", "-f", format)
    assert outcome.status == 2
    assert "error[engine-missing]" in outcome.err
    assert advice in outcome.err


def test_docker_without_a_daemon_gives_way_to_podman(stackc, install):
    install("docker", "exit 1")
    assert "`docker info` fails" in stackc("build", "spec.yaml").err
    install("podman", "exit 0")
    outcome = stackc("build", "spec.yaml")
    assert (outcome.status, outcome.out) == (0, "app:latest\n")
    assert "with podman" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--push"], "names no registry"),
        (["--engine", "apptainer"], "apptainer cannot build a Dockerfile"),
        (["--set", "steps=[{run: make, secrets: token}]"], "the secret `token` is missing"),
        (["--cache", "registry.example/cache:1"], "is not a repository in a registry"),
        (["--log", "spec.yaml/log"], "the log cannot be written"),
        (["-f", "singularity", "--set", "sif=spec.yaml/a.sif"], "a.sif cannot be written"),
    ],
)
def test_what_cannot_work_is_refused_before_the_build(stackc, install, tmp_path, arguments, says):
    for engine in ("podman", "apptainer"):
        install(engine, f": > {tmp_path}/started")
    outcome = stackc("build", "spec.yaml", *arguments)
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err
    assert not (tmp_path / "started").exists()


def test_buildkits_output_leads_to_the_component(stackc, install, tmp_path):
    install(
        "docker",
        """[ $1 = build ] || exit 0
        echo '#4 [with-packages 1/4] FROM docker.io/nvidia/cuda'; echo '#5 [build-ucx 1/1] RUN wget'
        echo '#5 0.3 cannot fetch https://me:hunter2@example.org/a'; exit 1""",
    )
    outcome = stackc("build", "spec.yaml")
    assert outcome.status == 1
    assert "the build failed at: UCX 1.17.0" in outcome.err
    assert "spec.yaml:5:8" in outcome.err
    (log,) = (tmp_path / "state/stackc").iterdir()
    assert "cannot fetch" in log.read_text()
    assert "hunter2" not in log.read_text() + outcome.err


def test_a_failed_push_says_that_the_image_was_built(stackc, install):
    install("podman", "[ $1 = build ] || [ $1 = tag ]")
    outcome = stackc("build", "spec.yaml", "--push", "--set", "image=127.0.0.1:1/app:1")
    assert outcome.status == 1
    assert "error[push-failed]: 127.0.0.1:1/app:1 was built" in outcome.err


@pytest.mark.parametrize(
    ("image", "code"),
    [
        ("gone.sif", "unreadable-file"),
        ("Not An Image", "usage"),
        ("spec.yaml", "usage"),
        ("app:1", "engine-missing"),
    ],
)
def test_verify_refuses(stackc, install, image, code):
    outcome = stackc("verify", image, "--json")
    assert (outcome.status, outcome.codes()) == (2, [code])


@pytest.mark.parametrize("script", ["exit 0", "echo 'ok verbs fine'; exit 137"])
def test_a_check_that_did_not_run_to_its_end_is_no_pass(stackc, install, script):
    install("podman", script)
    outcome = stackc("verify", "app:1", "--engine", "podman", "--json")
    assert (outcome.status, outcome.codes()) == (2, ["verify-failed"])


@pytest.mark.parametrize("name", ["sandbox", "sandbox/"])
def test_a_sandbox_is_not_taken_for_a_name_to_pull(stackc, install, write, name):
    write("sandbox/.singularity.d/runscript", "")
    install("podman", "exit 125")
    install("apptainer", "echo 'ok verbs fine'")
    assert stackc("verify", name).status == 0


def test_strict_fails_on_a_warning(stackc, install):
    install("podman", "echo 'warning memlock [memlock-limit] too low'")
    assert stackc("verify", "app:1").status == 0
    assert stackc("verify", "app:1", "--strict").status == 1


def test_an_engines_own_messages_are_not_rows():
    assert read_report(["WARNING: no nv files", "error: no such image", ""]) == []


@pytest.mark.parametrize("spec", sorted(SPECS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_component_of_the_examples_is_followed_in_both_formats(spec):
    target = load_targets(spec, Inputs())[0]
    stack = replace(pipeline.judge(target).accepted(), bootstrap="base")
    recipes, parts = (
        pipeline.render(stack, ["docker", "singularity"]),
        RecipeParts(stack, target.spec),
    )
    in_docker = track_dockerfile(recipes["docker"], parts)
    _, in_def = track_deffile(recipes["singularity"], parts)
    wanted = {c.location for c in stack.components.values() if c.installs and not c.is_inherited}
    wanted |= {part.location for part in parts.tests}
    steps = [f"[{stage}/20] STEP {n}/99: " for stage in range(1, 21) for n in range(99)]
    for found in (map(in_docker, steps), (in_def(f"==> part {n}") for n in range(200))):
        assert wanted <= {part.location for part in found if part}


def test_taking_a_built_component_is_told_from_compiling_it(tmp_path):
    (tmp_path / "t.yaml").write_text(SPEC)
    (target,) = load_targets(tmp_path / "t.yaml", Inputs())
    stack = pipeline.judge(target).accepted()
    track = track_dockerfile(
        pipeline.render(stack, ["docker"])["docker"], RecipeParts(stack, target.spec)
    )
    steps = (f"[{stage}/9] STEP {n}/99: " for stage in range(1, 10) for n in range(99))
    line = stack.components["ucx"].location
    titles = [part.title for part in map(track, steps) if part and part.location == line]
    assert [*dict.fromkeys(titles)] == ["UCX 1.17.0", "The built UCX 1.17.0"]
