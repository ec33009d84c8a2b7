"""From a well-known image to a spec for the host's fabric, with nothing written by hand."""

from pathlib import Path

import pytest
import yaml

from tests.support.gitops import edit, locked, messages, save, save_site, save_spec, serving
from tests.support.images import registry
from tests.support.ready_made import READY_MADE

VLLM, _, _, PYTORCH, NEMO, ROCM, BY_UV = READY_MADE
FABRICS = {
    "doca_ofed": {"ofed": "25.10-2.4.1", "nics": ["ConnectX-7"]},
    "efa": {"efa": "1.47.0", "nics": ["EFA"]},
    "libcxi": {"shs": "13.1.0", "nics": ["Slingshot 11"]},
}
SITE = "--site", "site.yaml"


@pytest.fixture
def hub():
    """The registry, which the site file puts in the place of Docker Hub."""
    with serving(registry(READY_MADE)) as server, serving(lambda r: r.reply(b"file")) as files:
        mirrors = {"registries": {"docker.io": server.address}, "urls": {"https://": files.url}}
        save_site(mirrors=mirrors)
        yield server


def save_host(image, fabric, **more):
    gpus = {"gpus": ["H100"], "driver": "580.95.05"}
    gpus = {"gpus": ["MI300X"], "amdgpu": "6.16.13"} if image == ROCM else gpus
    save("host.yaml", {"stackc_host": 1, "runtime": "apptainer", **gpus, **FABRICS[fabric], **more})


def draft(stackc, image, fabric, **more):
    save_host(image, fabric, **more)
    stackc("init", "--from", f"docker://{image}", "--host", "host.yaml", *SITE, "-o", "app.yaml")
    return yaml.safe_load(Path("app.yaml").read_text())


@pytest.mark.parametrize(
    ("image", "fabric"),
    [
        *((image, "efa") for image in READY_MADE if image != ROCM),
        *((image, "doca_ofed") for image in (VLLM, NEMO, ROCM)),
        *((image, "libcxi") for image in (VLLM, PYTORCH, ROCM, BY_UV)),
    ],
)
def test_each_gets_the_hosts_fabric(stackc, hub, image, fabric):
    spec = draft(stackc, image, fabric)
    assert (spec["base"], spec["fabric"]) == (image, "host")
    hub.seen.clear()
    assert stackc("lock", "app.yaml", *SITE, "--online").status == 0
    assert stackc("check", "app.yaml", "--locked", "--strict").status == 0
    assert not hub.seen and locked()["base"]["digest"]
    components = locked()["components"]
    assert fabric in components
    assert ("aws_ofi_nccl" in components) == (fabric != "doca_ofed")
    lacks_compiler = "pytorch/pytorch" in image or image == BY_UV
    assert ("cuda_toolkit" in components) == (lacks_compiler and fabric == "libcxi")


def test_another_tag_is_read_anew(stackc, hub):
    draft(stackc, VLLM, "efa")
    edit("app.yaml", f"base: {VLLM}", f"base: {NEMO}")
    assert "lock --online" in stackc("compile", "app.yaml").err
    assert stackc("lock", "app.yaml", *SITE, "--online").status == 0
    base = locked()["base"]
    assert (base["os"], base["kind"]) == ("ubuntu24.04", "ngc")
    assert base["prefixes"]["hpcx"] == "/opt/hpcx"


def test_efas_plugin_finds_the_cuda_of_a_wheel(stackc, hub):
    draft(stackc, PYTORCH, "efa")
    assert 'ln -sf "$found" /usr/lib/libcudart.so' in stackc("compile", "app.yaml").out


def test_an_environment_without_pip_is_kept(stackc, hub):
    draft(stackc, BY_UV, "doca_ofed")
    text = stackc("compile", "app.yaml", "--set", "pip=[six]").out
    assert "ensurepip" in text and "-m venv" not in text


def test_the_nccl_that_torch_loads_is_judged(stackc, hub):
    save_host(VLLM, "doca_ofed", nccl="2.27.3")  # which is also the image's own, unused one
    save_spec(base=VLLM, host="host.yaml", fabric="host")
    (found,) = messages(stackc("lock", "app.yaml", *SITE, "--online", "--json"), "torch-nccl")
    assert "loads its own NCCL 2.27.5" in found
    advised = "--set", "pip=[nvidia-nccl-cu12==2.27.3]"
    found = messages(stackc("check", "app.yaml", *advised, "--json"), "torch-nccl")
    assert not found
