"""What `stackc build` builds, skips and reports, with a stand-in for podman."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.engines import run
from tests.support.gitops import edit, save_spec
from tests.support.paths import ROOT


def built(statuses):
    return {name: status for name, status in statuses.items() if status != "up-to-date"}


def calls():
    return Path("bin/calls").read_text().splitlines()


def test_bases_come_first_and_nothing_is_built_twice(build, stackc):
    assert [*build().items()] == [("other", "built"), ("site", "built"), ("app", "built")]
    outcome = stackc("build", "specs")
    assert "| app   | host | docker | up-to-date | 00:00 | app:latest   |" in outcome.out
    assert outcome.out.endswith("\nImages: 3 up-to-date.\n")
    assert stackc("build", "specs/app.yaml").out == "app:latest\n"
    assert len(calls()) == len(os.listdir("state/stackc")) == 3  # noqa: PTH208


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt"),
    [
        ("specs/src/a.c", "one", "two", {"app": "built"}),
        ("specs/app.yaml", "make", "make all", {"app": "built"}),
        ("specs/site.yaml", "1.17.0", "1.16.0", {"site": "built", "app": "built"}),
        ("specs/site.yaml", "name:", "# A comment.\nname:", {}),
        ("specs/other.yaml", "name:", "tests: [git]\nname:", {"other": "quick"}),
        ("specs/other.yaml", "name:", "cmd: [git]\nname:", {"other": "built"}),
        ("host.yaml", "550.54.15", "550.90.07", {}),
        ("host.yaml", "550.54.15", "570.133.20", {"site": "quick", "app": "quick"}),
    ],
)
def test_an_edit_rebuilds_what_it_touches(build, file, old, new, rebuilt):
    build()
    edit(file, old, new)
    assert built(build()) == rebuilt
    assert built(build()) == {}


def test_a_child_follows_a_base_that_was_built_again(build):
    build()
    assert build("specs/site.yaml", "--force") == {"site": "built"}
    assert built(build()) == {"app": "built"}


def test_a_new_base_under_the_old_name_is_noticed(build):
    build()
    save_spec("ubuntu.yaml", base="debian:12", image="ubuntu:22.04")
    build("ubuntu.yaml")
    assert built(build()) == {"other": "built"}


def test_a_child_alone_builds_its_base_if_it_must(build):
    assert build("specs/app.yaml") == {"app": "built"}
    assert ["-t site:latest" in call for call in calls()] == [True, False]
    assert build("specs/app.yaml", "--force") == {"app": "built"}
    assert len(calls()) == 3


def test_it_goes_on_past_a_failure_and_a_refusal(build, stackc):
    edit("specs/site.yaml", "name:", "steps: [{run: fail-here}]\nname:")
    save_spec("specs/old.yaml", host={"gpus": ["A100"], "driver": "418.40.04"})
    statuses = build(status=1)
    assert statuses == {"old": "refused", "other": "built", "site": "failed", "app": "skipped"}
    outcome = stackc("build", "specs")
    assert outcome.err.count("error[build-failed]") == outcome.err.count("driver-too-old]") == 1
    assert outcome.out.endswith("Images: 1 refused, 1 up-to-date, 1 failed, 1 skipped.\n")


@pytest.mark.parametrize(("races", "result", "runs"), [(2, "built", 3), (9, "failed", 5)])
def test_a_build_goes_on_after_an_image_left_the_store(build, write, races, result, runs):
    for number in range(races):
        write(f"bin/race-{number}", "")
    assert build("specs/other.yaml", status=int(result == "failed")) == {"other": result}
    assert len(calls()) == runs


def test_a_step_that_fails_runs_once(build):
    edit("specs/other.yaml", "name:", "steps: [{run: fail-here}]\nname:")
    assert build("specs/other.yaml", status=1) == {"other": "failed"}
    assert len(calls()) == 1


def test_a_missing_secret_stops_only_its_image(build):
    edit("specs/other.yaml", "name:", "steps: [{run: make, secrets: token}]\nname:")
    assert build(status=2) == {"other": "failed", "site": "built", "app": "built"}


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ([], ["--no-cache"], "built"),
        (["--no-cache"], ["--no-cache"], "built"),
        (["--pull=always"], ["--pull=always"], "built"),
        (["--pull=never"], ["--pull=never"], "up-to-date"),
        (["--no-cache"], [], "up-to-date"),
        (["--no-cache=false"], ["--no-cache=false"], "up-to-date"),
        (["--label", "r=1"], ["--label=r=2", "--network", "host", "-q"], "up-to-date"),
        (["--build-arg=https_proxy=a"], ["--creds", "me:hunter2"], "up-to-date"),
        (["--env", "A=1"], ["--env=A=1"], "up-to-date"),
        (["--env", "A=1"], ["--env", "A=2"], "built"),
        (["--squash"], [], "built"),
    ],
)
def test_engine_options(build, first, second, status):
    build("specs/other.yaml", "--", *first)
    assert build("specs/other.yaml", "--", *second) == {"other": status}
    assert " ".join(second if status == "built" else first) in calls()[-1]


def test_the_options_and_the_cache_reach_the_engine_for_enroot(build, write, monkeypatch):
    write("bin/enroot", '#!/bin/sh\necho "$@" > "$3"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/bin:/bin")
    words = ["-f", "enroot", "--engine", "podman", "--cache", "127.0.0.1:1/cache"]
    assert build("specs/other.yaml", *words, "--", "--network=host") == {"other": "built"}
    assert "--cache-to 127.0.0.1:1/cache --network=host" in calls()[0]
    assert "podman://other:latest" in Path("other.sqsh").read_text()


def test_a_file_that_was_replaced_is_not_up_to_date(build, write):
    script = '#!/bin/sh\nwhile [ $# -gt 2 ]; do shift; done\necho sif > "$1"\n'
    write("bin/apptainer", script).chmod(0o755)
    words = ["specs/other.yaml", "-f", "singularity"]
    assert [build(*words), build(*words)] == [{"other": "built"}, {"other": "up-to-date"}]
    for name, text in (("other.sif", "another image"), (".other.sif.stackc", "[")):
        Path(name).write_text(text)
        assert build(*words) == {"other": "built"}
    assert not Path("bin/calls").exists()


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_the_build_of_the_example_workflows(build, stackc, service):
    workflow = yaml.safe_load((ROOT / f"examples/ci/{service}.yml").read_text())
    job = workflow["jobs"]["images"] if service == "github" else workflow["images"]
    command = job["steps"][-1]["run"].splitlines()[0] if service == "github" else job["script"][0]
    edit("specs/other.yaml", "name:", "host: ../host.yaml\nname:")
    for name in ("site", "app", "other"):
        edit(f"specs/{name}.yaml", "name:", f"image: 127.0.0.1:1/{name}\nname:")
    stackc("lock", "specs")
    Path("bin/buildah").symlink_to("podman")
    env = os.environ | {"CACHE": "127.0.0.1:1/cache", "CI_REGISTRY_IMAGE": "127.0.0.1:1"}
    env |= {"HOST": "host", "FORMAT": "docker"}
    env |= {
        "PATH": f"{env['PATH']}:{Path(sys.executable).parent}",
        "GITHUB_STEP_SUMMARY": "summary",
    }
    printed = run("/bin/sh", "-ec", command, env=env).stdout
    table = Path("summary").read_text() if service == "github" else printed
    assert table.count("| built, pushed |") == 3
    assert all("--cache-from 127.0.0.1:1/cache" in call for call in calls())
