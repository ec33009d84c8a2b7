"""Recipes say each thing once."""

import re

import pytest

from stackc import compile_spec
from stackc.shell import one_flag_per_line
from tests.support.engines import run
from tests.support.gitops import save_spec
from tests.support.paths import ROOT

SCRIPT = "> /usr/local/share/stackc/selfcheck.sh"


@pytest.mark.parametrize("format", ["docker", "singularity"])
def test_a_whole_recipe_says_each_thing_once(format):
    ours = compile_spec(ROOT / "specs/infiniband.yaml", format, overrides=["stages=1"]).text
    for once in ("wget -nv", "sha256sum -c", "tar -xf", "apt-get -o", "stackc/expected", SCRIPT):
        assert ours.count(once) == 1, once
    assert len(re.findall(r'\bLD_LIBRARY_PATH="', ours)) == 1 or format != "docker"


def test_each_flag_of_configure_has_a_line():
    text = (ROOT / "outputs/infiniband/Dockerfile").read_text()
    assert "./configure \\\n        --prefix=/usr/local/ucx \\\n        --disable-" in text


@pytest.mark.parametrize("word", ["'a --b=c'", '"a --b=c"', r"a\ --b=c", "'A=x  && y'"])
def test_a_quoted_flag_stays_one_word(word):
    command = f"printf '<%s>' ./configure --prefix=/{'x' * 90} {word} --last"
    broken = one_flag_per_line(command)
    assert broken != command
    assert run("sh", "-c", broken).stdout == run("sh", "-c", command).stdout


def test_a_child_brings_the_script_where_its_base_has_none(write):
    save_spec("site.yaml", selfcheck=False)
    save_spec("app.yaml", base={"spec": "site.yaml"})
    assert SCRIPT in compile_spec("app.yaml").text


@pytest.mark.parametrize(("verify", "severity"), [("breakage", "note"), ("strict", "warning")])
def test_a_job_says_that_it_cannot_check(stackc, write, verify, severity):
    save_spec(selfcheck=False, job={"verify": verify})
    outcome = stackc("job", "app.yaml", "--scheduler", "slurm", "--", "app")
    assert f"{severity}[not-checked]: the job runs no self-check" in outcome.err
