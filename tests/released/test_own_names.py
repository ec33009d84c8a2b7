"""A stored spec may give its own component a name that a later release has a use for."""

import pytest

from stackc.config.schema import built_in_names
from stackc.sdk.hardware import all_platforms
from stackc.sdk.roles import ROLES

# The names that format 1 refuses.
TAKEN = """
all allreduce-benchmark base bnxt_re compiler conda cpu cuda cuda_toolkit deepspeed doca_ofed efa
fabric fabric-user gcc git gpu gpu-toolkit gpu-user hpcx intel_gpu ionic mlnx_ofed mpi nvhpc os
python python-environment python-package ssh-server sshd torch transport verbs
""".split()  # noqa: SIM905
SPEC = """
stackc: 1
name: app
host: {name: h, gpus: [H100], driver: 580.95.05}
base: nvidia/cuda:13.0.2-devel-ubuntu24.04
stages: 2
components:
  NAME: {version: "1.80", build: make, url: "https://example.org/own.tar.gz"}
"""


@pytest.mark.parametrize(
    "name", sorted({*built_in_names(), *ROLES, *all_platforms(), "pip"} - {*TAKEN})
)
def test_no_further_name_is_taken(stackc, tmp_path, name):
    (tmp_path / "app.yaml").write_text(SPEC.replace("NAME", name))
    done = stackc("compile", tmp_path / "app.yaml")
    assert done.status != 2, done.err
    assert done.status == 1 or "https://example.org/own.tar.gz" in done.out


def test_an_own_jit_tools_is_not_taken_for_a_compiler(stackc, tmp_path):
    (tmp_path / "app.yaml").write_text(SPEC.replace("NAME", "jit_tools") + "  torch: auto\n")
    assert "jit-tools-missing" in stackc("check", tmp_path / "app.yaml", "--json").codes("note")
