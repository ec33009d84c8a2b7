"""Where `build --on slurm` sends a job. scontrol's lines are cut down from those of Slurm 22.05."""

from pathlib import Path

import pytest

from stackc import pipeline
from stackc.actions.images.partitions import Partitions
from stackc.actions.images.request import WantedImage
from stackc.config.targets import Inputs, load_targets
from stackc.diagnostics import InputError
from tests.support.gitops import save_spec

SCONTROL = """#!/bin/sh
[ "$3" = node ] || exec printf '%s\\n' \\
  'PartitionName=old Default=NO MaxTime=UNLIMITED State=DOWN' \\
  'PartitionName=all Default=NO MaxTime=UNLIMITED State=UP' \\
  'PartitionName=gh Default=NO MaxTime=01:30:00 State=UP' \\
  'PartitionName=cpu Default=YES MaxTime=2-00:00:00 State=UP'
printf '%s\\n' \\
  'NodeName=c1 Arch=x86_64 CPUEfctv=8 CPUTot=8 RealMemory=32000 Partitions=cpu,all' \\
  'NodeName=g1 Arch=aarch64 CPUTot=64 RealMemory=400000 Partitions=gh,all,old Reason=no Arch=x' \\
  'NodeName=g2 CoresPerSocket=1 CPUTot=64 RealMemory=400000 Partitions=gh'
"""


@pytest.fixture
def directives(write, monkeypatch, tmp_path):
    write("bin/scontrol", SCONTROL).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    def for_host(**host):
        save_spec(host=host, base="ubuntu:24.04")
        (target,) = load_targets(Path("app.yaml"), Inputs())
        wanted = WantedImage(target, pipeline.judge(target).accepted())
        return " ".join(Partitions().directives_for(wanted))

    return for_host


def test_a_job_gets_a_share_of_a_node_with_the_hosts_cpu(directives):
    assert directives(arch="x86_64") == "--partition=cpu --cpus-per-task=8 --mem=28800M --time=240"
    assert directives(arch="aarch64") == "--partition=gh --cpus-per-task=16 --mem=90000M --time=90"


def test_the_hosts_own_options_come_last_and_those_of_its_work_stay_out(directives):
    flags = {"sbatch": ["--qos=high", "--ntasks-per-core=1"], "build": ["-p cpu", "--mem=8G"]}
    found = directives(arch="x86_64", job={"queue": "gh", "account": "lab", "flags": flags})
    size = "--partition=cpu --cpus-per-task=8 --time=240"
    assert found == f"{size} --account=lab --qos=high -p cpu --mem=8G"


def test_a_partition_of_another_cpu_is_refused(directives):
    with pytest.raises(InputError, match="for aarch64, and the nodes of partition cpu are x86_64"):
        directives(arch="aarch64", job={"queue": "cpu"})


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "builds only SIFs"), (["-f", "singularity", "-j", "2"], "--jobs is for this machine")],
)
def test_what_slurm_cannot_do_is_refused(stackc, words, cause):
    save_spec()
    outcome = stackc("build", "app.yaml", "--on", "slurm", *words)
    assert (outcome.status, cause in outcome.err) == (2, True)
