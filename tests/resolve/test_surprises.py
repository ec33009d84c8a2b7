import pytest

from stackc import check_spec
from tests.support.specs import write_spec

CUDA = "nvidia/cuda:12.4.1-devel-ubuntu22.04"
RUNTIME = CUDA.replace("devel", "runtime")
NGC = "nvcr.io/nvidia/pytorch:24.05-py3"
INSTALL_VERBS = {"run": "apt-get update && apt-get -y install libibverbs1 ibverbs-providers"}


@pytest.mark.parametrize(
    ("said", "keys", "repair"),
    [
        (
            "without CUDA",
            {"base": RUNTIME, "components": {"ucx": "auto"}},
            {"components": {"ucx": {"cuda": False}}},
        ),
        (
            "LD_LIBRARY_PATH replaces",
            {"env": {"LD_LIBRARY_PATH": "/x"}},
            {"env": {"LD_LIBRARY_PATH": "/x:$LD_LIBRARY_PATH"}},
        ),
        ("same image", {"base": NGC, "stages": 2}, {"base": CUDA}),
        ("own nccl stays", {"components": {"nccl": "none"}}, {"base": "ubuntu:22.04"}),
        ("relaxes", {"host": {"lockstep": "exact"}, "lockstep": "compatible"}, {"host": {}}),
        ("has no libibverbs", {"host": {"ofed": "inbox"}}, {"steps": [INSTALL_VERBS]}),
        (
            "runs OFED",
            {"host": {"ofed": "5.8-3.0.7.0"}, "components": {"efa": "1.43.3"}},
            {"host": {"ofed": "5.8-3.0.7.0", "efa": "1.43.3"}},
        ),
    ],
)
def test_it_is_said_until_it_is_repaired(tmp_path, said, keys, repair):
    def is_said(keys):
        found = check_spec(write_spec(tmp_path, **{"base": CUDA} | keys))
        return any(said in each.message for each in found)

    assert is_said(keys)
    assert not is_said(keys | repair)


def test_an_instance_type_with_an_unknown_number_of_devices_still_gets_efa(stackc, write):
    host = write("host.yaml", "stackc_host: 1\ninstance_type: p6e-gb200.36xlarge\n")
    assert "\n  efa: auto" in stackc("init", "--host", host).out
