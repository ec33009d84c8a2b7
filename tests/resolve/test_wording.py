"""A reason is true, and a refusal says what to write."""

import re

import pytest

from tests.support.verdicts import cuda


@pytest.fixture
def compiled(stackc, write):
    def compile_line(spec):
        return stackc("compile", write("spec.yaml", f"{{stackc: 1, name: test, {spec}}}"))

    return compile_line


@pytest.mark.parametrize(
    ("host", "component", "comment"),
    [
        ("", "openmpi: 4.1.6", "Open MPI 4.1.6: as the spec asks"),
        ("", "openmpi: 4.1", "Open MPI 4.1.8: the newest 4.1 in the catalog"),
        ("", "mlnx_ofed: 5.8", "MLNX_OFED 5.8-7.0.6.1: the newest 5.8 in the catalog"),
        ("ofed: 5.8-3.0.7.0", "mlnx_ofed: 5.8", "MLNX_OFED 5.8-3.0.7.0: as on the host"),
        ("name: ib, nccl: 2.27.3", "nccl: 2.27", "NCCL 2.27.3: as on host ib"),
        ("nccl: 2.27.3, lockstep: compatible", "nccl: 2.27", "NCCL 2.27.7: the newest 2.27"),
    ],
)
def test_the_comment_says_why_this_version(compiled, host, component, comment):
    done = compiled(f"{cuda('12.4.1')}, host: {{{host}}}, components: {{{component}}}")
    assert f"# {comment}" in done.out


def test_a_host_without_a_name_is_the_host(compiled):
    done = compiled(cuda("13.0.2") + ", host: {gpus: [V100]}")
    assert "the V100 (sm_70) of the host" in done.err


def test_the_fix_for_a_tag_without_a_system_compiles(compiled):
    tag = re.search(r"as in `(.*?)`", compiled("base: 'nvidia/cuda:10.0-base'").err)[1]
    assert "FROM nvidia/cuda:10.0-base-ubuntu18.04" in compiled(f"base: '{tag}'").out


def test_the_fix_for_doca_on_a_base_without_a_minor_release_compiles(compiled):
    spec = cuda("12.8.1", "rockylinux9") + ", host: {ofed: 25.01-0.6.0}, fabric: host"
    entry = re.search(r"write `(.*?)` under `components`", compiled(spec).err)[1]
    done = compiled(f"{spec}, components: {{{entry.replace('.N', '.4')}}}")
    assert "/doca/2.10.0/rhel9.4/" in done.out


def test_the_fix_for_a_host_without_its_efa_version_compiles(compiled):
    spec = "base: auto, host: {instance_type: p5.48xlarge}, fabric: host"
    entry = re.search(r"write `(.*?)` under `components`", compiled(spec).err)[1]
    done = compiled(f"{spec}, components: {{{entry}, nccl: auto}}")
    assert done.status == 0 and "aws-efa-installer" in done.out and "aws-ofi-nccl" in done.out
