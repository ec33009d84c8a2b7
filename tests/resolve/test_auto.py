"""`auto` passes the rules, or tells why nothing does."""

import pytest

from tests.support.gitops import save_site
from tests.support.verdicts import cuda, verdict

P4 = "instance_type: p4d.24xlarge, driver: 580.95.05"


@pytest.mark.parametrize(
    ("host", "base", "components", "name", "version", "cause"),
    [
        ("ofed: 4.9-7.1.0.0", "base: 'ubuntu:20.04'", "mlnx_ofed: host, ucx: auto", "ucx",
         "1.11.2", "ucx-verbs"),
        ("nics: [ConnectX-3]", "base: 'ubuntu:20.04'", "mlnx_ofed: auto", "mlnx_ofed",
         "5.0-1.0.0.0", "adapter-dropped"),
        (None, "base: 'ubuntu:22.04'", "openmpi: 4.1.5, pmix: auto", "pmix", "4.2.2", "mpi-pmix"),
        (None, "base: 'ubuntu:22.04'", "openmpi: 4.1.6, efa: auto", "efa", "1.38.1",
         "mpi-libfabric"),
        (P4, cuda("12.1.1"), "efa: 1.26.1, aws_ofi_nccl: auto", "aws_ofi_nccl", "1.12.1",
         "plugin-libfabric"),
        ("instance_type: p5.48xlarge", cuda("12.1.1"), "efa: 1.38.1, nccl: auto", "nccl", "2.32.7",
         "instance-minimum"),
        ("instance_type: p6-b200.48xlarge", cuda("12.8.1"), "efa: 1.41.0, aws_ofi_nccl: auto",
         "aws_ofi_nccl", "1.20.0", "instance-minimum"),
        (None, cuda("11.8.0", "centos7"), "nccl_tests: auto", "nccl_tests", "2.16.3", "compiler"),
        ("openmpi: 4.1.6, runtime: apptainer", "base: 'ubuntu:22.04'", "openmpi: auto", "openmpi",
         "4.1.6", "mpi-host"),
    ],
)  # fmt: skip
def test_auto_steps_to_a_fitting_version(host, base, components, name, version, cause, tmp_path):
    found = verdict(tmp_path, host, f"{base}, components: {{{components}}}")
    component = found.accepted().components[name]
    assert component.version == version
    assert cause in component.reason
    assert cause not in [each.code for each in found.diagnostics]


def test_a_waived_rule_does_not_move_auto(tmp_path):
    spec = "base: 'ubuntu:22.04', components: {openmpi: 4.1.5, pmix: auto}"
    found = verdict(tmp_path, None, spec + ", waive: {mpi-pmix: patched}")
    assert found.accepted().components["pmix"].version == "5.0.10"


def test_auto_steps_past_a_release_that_is_to_be_avoided(tmp_path):
    save_site(catalog={"pmix": [{"version": "4.2.2", "avoid": "it crashed here"}]})
    spec = "base: 'ubuntu:22.04', components: {openmpi: 4.1.5, pmix: auto}"
    assert verdict(tmp_path, "site: site.yaml", spec).stack.components["pmix"].version != "4.2.2"


def chain(found):
    (message,) = [each.message for each in found.diagnostics if each.code == "no-version-fits"]
    return message


def test_the_chain_names_each_cause(tmp_path):
    spec = cuda("12.4.1") + ", components: {efa: 1.30.0, aws_ofi_nccl: auto}"
    message = chain(
        verdict(tmp_path, "instance_type: p5e.48xlarge", spec.replace("12.4.1", "13.0.2"))
    )
    assert "needs libfabric 1.22" in message
    assert "CUDA 12 or older" in message


def test_the_chain_names_the_policy(tmp_path):
    spec = cuda("12.4.1") + ", components: {nccl: auto}"
    message = chain(verdict(tmp_path, "gpus: [H100], nccl: 2.14.3", spec))
    assert "2.14.3" in message
    assert "in step with the host" in message


@pytest.mark.parametrize(
    ("host", "release", "archs"),
    [
        ("gpus: [L4]", "12.4.1", ("sm_89",)),
        ("gpus: [L4]", "11.7.1", ("sm_86",)),
        ("gpus: [A100, H100]", "12.4.1", ("sm_80", "sm_90")),
        ("instance_type: p5.48xlarge", "12.4.1", ("sm_90",)),
        ("gpus: [NVIDIA A10...]", "12.4.1", ()),
    ],
)
def test_code_is_built_for_the_hosts_gpus(host, release, archs, tmp_path):
    assert verdict(tmp_path, host, cuda(release)).accepted().gpu_archs == archs
