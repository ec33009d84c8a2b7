"""What is found in an image's files, and the verdict on it."""

import json
import os
from pathlib import Path

import pytest
import yaml

from stackc import compile_spec
from stackc.catalog import BUILT_IN
from stackc.model.lock import IMAGE_LOCK
from tests.support.engines import need, run
from tests.support.gitops import HOST, edit, locked, messages, save, save_spec, serving
from tests.support.images import (
    CUDA,
    LIB,
    UBUNTU,
    VERBS,
    blobs_of,
    packages,
    python,
    registry,
    save_image,
    scan,
    torch,
    unpack,
)
from tests.support.stand_ins import rpms

IB = HOST | {"ofed": "inbox", "nics": ["ConnectX-6"]}
NCCL = {f"{LIB}/libnccl.so.2.21.5": ""} | packages(libnccl2="2.21.5-1+cuda12.4")
WHEELS = {
    "nvidia_nccl_cu12": "2.21.5",
    "nvidia_cublas_cu12": "12.4.5.8",
    "nvidia_cuda_runtime_cu12": "12.4.127",
}
SERVER = UBUNTU | CUDA | NCCL | torch(**WHEELS)


def check(stackc, files, host, *options, env=()):
    save("host.yaml", host)
    return stackc("check", save_image(files, env=env), "--host", "host.yaml", "--json", *options)


@pytest.mark.parametrize(
    ("files", "name", "version"),
    [
        (packages(libibverbs1="39.0-1"), "rdma_core", "39.0"),
        (packages(libibverbs1="58mlnx43-1.58307"), "mlnx_ofed", "5.8-3.0.7"),
        (packages(libibverbs1="2307mlnx47-1.2310119"), "mlnx_ofed", "23.10-1.1.9"),
        ({"usr/bin/ofed_info": "echo MLNX_OFED_LINUX-5.4-3.5.8.0:"}, "mlnx_ofed", "5.4-3.5.8.0"),
        (packages(libibverbs1="2507mlnx58-1.2507097"), "doca_ofed", "3.1"),
        (
            packages(libibverbs1="2410mlnx54-1.2410114", doca_ofed="2.9.1-0.1.2"),
            "doca_ofed",
            "2.9.1",
        ),
    ],
)
def test_whose_verbs_they_are(files, name, version):
    found = scan(save_image(UBUNTU | VERBS | files)).software
    assert {each.name: each.version for each in found.values()} == {name: version}


def test_the_copy_that_the_loader_takes_is_the_one_in_use():
    own = {"opt/v/lib/libibverbs.so.1.15.56.0": ""}
    listed = {"etc/ld.so.conf.d/v.conf": "# ours\n/opt/v/lib\n"}
    in_wheel = {"usr/lib/python3/dist-packages/a.libs/libibverbs.so.1.15.60.0": ""}

    def found(files, *env):
        result = scan(save_image(UBUNTU | VERBS | in_wheel | files, env=env))
        return result.software["rdma_core"].version, [each.code for each in result.diagnostics]

    assert found(own) == ("39.0", [])
    assert (
        found(own | listed)
        == found(own, "LD_LIBRARY_PATH=/opt/v/lib")
        == ("56.0", ["two-verbs-stacks"])
    )


def test_each_python_is_listed_and_the_one_with_torch_is_judged():
    cache = python("root/.cache/uv/x", torch="1.0")
    files = UBUNTU | python("usr", six="1.16") | torch("2.5.1+cu118", "11.8", "opt/env") | cache
    found = scan(save_image(files))
    assert [(each.prefix, [*each.packages]) for each in found.environments] == [
        ("/opt/env", ["pip", "torch"]),
        ("/usr", ["six"]),
    ]
    assert found.software["torch"].details == {"variant": "cu118"}


@pytest.mark.parametrize(
    "files",
    [
        {"etc/environment": 'PATH=/opt/a:/usr/bin\nA="b c"\n'},
        {
            ".singularity.d/env/10-a.sh": 'export PATH="/usr/bin"\nexport A="${A:-"b c"}"\n',
            ".singularity.d/env/90-b.sh": '#!/bin/sh\n    export PATH=/opt/a:"${PATH}"\nB=$(id)\n',
            ".singularity.d/env/99-base.sh": 'PS1="Apptainer> "\n',
        },
    ],
)
def test_the_variables_of_enroot_and_apptainer(files):
    assert scan(f"dir:{unpack(UBUNTU | files, 'root')}").variables == {
        "PATH": "/opt/a:/usr/bin",
        "A": "b c",
    }


def test_rpm_lists_an_images_packages_and_is_named_where_it_is_missing(tmp_path, monkeypatch):
    need("rpm")
    rpms(tmp_path / "rpms", ["libibverbs"], "58mlnx43", "1.58307")
    root = unpack(UBUNTU | VERBS, tmp_path / "root")
    run(
        "rpm",
        "--dbpath",
        root / "var/lib/rpm",
        "-i",
        "--justdb",
        "--nodeps",
        *tmp_path.rglob("*.rpm"),
    )
    assert scan(f"dir:{root}").software["mlnx_ofed"].version == "5.8-3.0.7"
    monkeypatch.setenv("PATH", "/nowhere")
    assert "rpm is not installed" in scan(f"dir:{root}").diagnostics[0].message


@pytest.mark.parametrize(
    ("files", "host", "codes"),
    [
        (VERBS, {}, []),
        ({}, {}, ["verbs-missing"]),
        (VERBS, {"nics": ["ConnectX-3"]}, ["verbs-provider"]),
        (VERBS, {"arch": "aarch64"}, ["cpu-arch"]),
        (VERBS, {"ofed": "5.8-3.0.7.0"}, ["ofed-lockstep"]),
        (VERBS, {"driver": "470.57.02", "runtime": "apptainer"}, ["driver-too-old"]),
        (
            VERBS,
            {"gpus": ["B200"], "driver": "580.95.05"},
            ["gpu-toolkit", "torch-gpu"],
        ),
        (VERBS, {"instance_type": "p4d.24xlarge", "nics": ["EFA"]}, ["efa-plugin-missing"]),
        (VERBS | packages(libnvidia_compute_535="535.1"), {}, ["gpu-driver"]),
    ],
)
def test_the_rules_judge_an_image(stackc, files, host, codes):
    result = check(stackc, SERVER | files, IB | host)
    assert sorted({*result.codes("error", "warning")}) == codes


def test_an_images_variables_are_judged(stackc):
    env = ["NVIDIA_REQUIRE_CUDA=cuda>=12.8", "NCCL_IB_DISABLE=1"]
    result = check(stackc, SERVER | VERBS, IB | {"runtime": "docker"}, env=env)
    assert result.codes("error", "warning") == ["cuda-require", "fabric-disabled"]


def test_one_call_says_which_images_break(stackc, write):
    save("host.yaml", HOST | {"driver": "525.60.13", "runtime": "apptainer"})
    old = save_image(UBUNTU | torch("2.5.1", "11.8"), path="old.tar")
    new = save_image(UBUNTU | torch("2.9.0+cu130", "13.0"), path="new.tar")
    call = ("check", old, write("cut.sif", "x").name, new, "--host", "host.yaml")
    rows = [
        [cell.strip() for cell in line.split("|")[1:4]]
        for line in stackc(*call).out.splitlines()
        if line.startswith("|")
    ][-3:]
    assert rows == [
        [old, "accepted", ""],
        ["cut.sif", "not read", "image-unreadable"],
        [new, "refused", "driver-too-old"],
    ]
    result = stackc(*call, "--json")
    images = json.loads(result.out)["images"]
    assert [[i["image"], i["verdict"], "".join(i["errors"])] for i in images] == rows
    assert {
        "component": "PyTorch",
        "host": "-",
        "image": "2.5.1 (cu118)",
        "verdict": "ok",
    } in images[0]["rows"]
    assert (result.status, stackc("check", old, new, "--host", "host.yaml").status) == (2, 1)


def with_lock(**keys):
    pins = {"arch": "x86_64", "base": {"image": "a:1"}, **keys}
    return {IMAGE_LOCK[1:]: yaml.safe_dump({"stackc_lock": 1, "hosts": {"h": pins}})}


def test_the_images_own_lock_fills_in_and_is_compared(stackc):
    pins = {"gdrcopy": "2.4.4", "nccl_tests": "2.17.6", "rdma_core": "56.1", "ucx": "1.20.1"}
    components = {name: {"version": version, "route": "source"} for name, version in pins.items()}
    own = {"opt/g/lib/libgdrapi.so.2.4": "", "opt/t/bin/all_reduce_perf": ""}
    files = UBUNTU | CUDA | VERBS | own | with_lock(components=components, gpu_archs=["sm_90"])
    result = stackc("inspect", save_image(files), "--json")
    assert json.loads(result.out)["provides"] == {
        "gdrcopy": "2.4.4",
        "nccl_tests": "2.17.6",
        "rdma_core": "39.0",
    }
    assert messages(result, "image-lock") == [
        f"image.tar: its lock has rdma-core 56.1, and /{LIB}/libibverbs.so.1.14.39.0 is of 39.0",
        "image.tar: its lock has UCX 1.20.1, which is not among its files",
    ]


@pytest.mark.parametrize("version", ["2025.1", "main"])
def test_a_component_of_ones_own_is_taken_from_the_images_lock(stackc, version):
    own = {"wave": {"version": version, "route": "source"}}
    result = stackc("inspect", save_image(UBUNTU | with_lock(components=own)), "--json")
    assert (result.status, messages(result, "image-lock")) == (0, [])
    assert any(
        "wave" in line and version in line
        for line in stackc("inspect", "image.tar").out.splitlines()
    )


def test_every_component_can_be_found():
    hooked = {"cuda_toolkit", "deepspeed", "doca_ofed", "mlnx_ofed", "python", "torch"}
    hooked |= {
        each.name for each in BUILT_IN.packages if each.projects
    }  # By their Python packages.
    hooked |= {"jit_tools"}  # It is among the details of Python.
    assert {each.name for each in BUILT_IN.packages if not each.files} == hooked


def test_what_inspect_prints_is_a_specs_base(stackc, write):
    text = stackc("inspect", save_image(SERVER, env=["A=one\n\x1b[2Jb: c"])).out
    assert "\x1b" not in text and "# A=one  [2Jb: c\n" in text
    write("app.yaml", f"stackc: 1\nname: app\ncomponents: {{nccl: base}}\n{text}")
    assert "# NCCL 2.21.5: kept from the base" in compile_spec("app.yaml").text


@pytest.mark.parametrize(
    ("files", "host", "added"),
    [
        (VERBS, IB, {}),
        ({}, IB | {"ofed": "5.8-3.0.7.0"}, {"fabric": "host"}),
        ({}, HOST | {"nics": ["ConnectX-6"]}, {"components": {"rdma_core": "auto"}}),
        (VERBS, HOST | {"instance_type": "p4d.24xlarge", "efa": "1.43.3"}, {"fabric": "host"}),
    ],
)
def test_a_draft_adds_what_the_host_needs(stackc, files, host, added):
    save("host.yaml", host)
    stackc("init", "--from", save_image(SERVER | files), "--host", "host.yaml", "-o", "app.yaml")
    draft = yaml.safe_load(Path("app.yaml").read_text())
    assert {key: draft[key] for key in draft.keys() & {"fabric", "components"}} == added
    assert "\nFROM example.org/app:1" in compile_spec("app.yaml").text
    assert {*stackc("check", "app.yaml", "--json").codes("error", "warning")} <= {
        "checksum-missing"
    }


def test_a_draft_says_what_it_cannot_mend(stackc):
    save("host.yaml", HOST | {"gpus": ["B200"], "driver": "580.95.05"})
    result = stackc(
        "init", "--from", f"dir:{unpack(UBUNTU | torch(), 'root')}", "--host", "host.yaml"
    )
    assert "# REVIEW: " in result.out and "has no code for" in result.out
    assert "error[torch-gpu]" in result.err and "push it to a registry" in result.err


def test_lock_online_records_what_an_unknown_base_holds(stackc, index):
    index.wheel("six", "1")
    images = {"app:1": {"amd64": blobs_of(SERVER | VERBS)}}
    with serving(registry(images)) as server:
        save_spec(base=f"{server.address}/app:1", host=IB, components={"nccl": "base"}, pip=["six"])
        assert "lock --online" in stackc("compile", "app.yaml").err
        assert "which downloads" in stackc("lock", "app.yaml", "--online").err
        base, before = locked()["base"], Path("app.lock").read_text()
        assert (base["os"], base["cuda"], base["provides"]["torch"]) == (
            "ubuntu22.04",
            "12.4",
            "2.6.0+cu124",
        )
        images["app:1"] = {"amd64": blobs_of(UBUNTU | NCCL)}
        server.seen.clear()
        for options in ([], ["--online"]):
            assert stackc("lock", "app.yaml", *options).status == 0
        assert stackc("check", "app.yaml", "--locked", "--strict").status == 0
        assert stackc("check", "app.yaml", "--as-locked").status == 0
        text = compile_spec("app.yaml").text
        assert f"app:1@{base['digest']}" in text and "-m venv" not in text
        assert (server.seen, Path("app.lock").read_text()) == ([], before)
        assert stackc("lock", "app.yaml", "--online", "--upgrade", "base").status == 0
        assert locked()["base"]["provides"] == {"nccl": "2.21.5"}
        edit("app.yaml", "app:1", "app:2")
        assert stackc("lock", "app.yaml", "--online", "--json").codes() == ["lookup-failed"]


def test_a_spec_on_the_image_is_refused_where_the_image_is(stackc):
    save("host.yaml", HOST)
    layer = UBUNTU | torch("2.9.0+cu130", "13.0")
    stackc("init", "--from", save_image(layer), "--host", "host.yaml", "-o", "draft.yaml")
    assert stackc("check", "draft.yaml", "--json").codes("error") == ["driver-too-old"]
    with serving(registry({"app:1": {"amd64": blobs_of(layer)}})) as server:
        save_spec(base=f"{server.address}/app:1", host="host.yaml")
        assert stackc("lock", "app.yaml", "--online", "--json").codes("error") == ["driver-too-old"]


def test_a_draft_keeps_the_images_user(stackc):
    save_image(UBUNTU, path="a.tar", user="2000")
    assert yaml.safe_load(stackc("init", "--from", "a.tar").out)["user"] == "2000"


def test_a_second_torch_is_not_passed_over_in_silence(stackc):
    files = UBUNTU | torch("2.5.1+cu118", "11.8", "opt/a") | torch("2.9.0+cu130", "13.0", "opt/b")
    assert "2.9.0+cu130 in /opt/b" in messages(check(stackc, files, HOST), "not-judged")[0]


@pytest.mark.parametrize("env", [[], ["_CUDA_COMPAT_PATH=/usr/local/cuda/compat"]])
def test_forward_compatibility_takes_its_library(stackc, env):
    host = HOST | {"driver": "470.57.02", "runtime": "docker", "nics": "none"}
    library = {"usr/local/cuda-12.4/compat/libcuda.so.550.54.15": ""}
    files = UBUNTU | CUDA | packages(cuda_compat_12_4="550.54.15-1")
    assert check(stackc, files, host, env=env).codes("error") == ["driver-too-old"]
    assert check(stackc, UBUNTU | CUDA | library, host, env=env).codes("error") == []


@pytest.mark.parametrize(
    ("folder", "codes"), [("/opt/p/lib", []), ("/opt/q", ["efa-plugin-missing"])]
)
def test_a_plugin_counts_only_where_nccl_finds_it(stackc, folder, codes):
    files = SERVER | VERBS | {"opt/p/lib/libnccl-net.so": "Initializing aws-ofi-nccl 1.17.3"}
    result = check(stackc, files, HOST | {"nics": ["EFA"]}, env=[f"LD_LIBRARY_PATH={folder}"])
    assert [code for code in result.codes("warning") if code.startswith("efa")] == codes


@pytest.mark.parametrize(("closed", "codes"), [("usr/local", ["stack-not-seen"]), ("root", [])])
def test_a_closed_folder_is_no_reason_to_accept(stackc, monkeypatch, closed, codes):
    root, listing = unpack(UBUNTU | torch() | {"root/a": ""}, "sandbox"), os.scandir

    def as_a_user(path):
        if path == f"{root}/{closed}":
            raise PermissionError
        return listing(path)

    monkeypatch.setattr(os, "scandir", as_a_user)
    assert stackc("check", f"dir:{root}", "--json").codes("warning") == codes


def test_rocm_and_what_is_built_on_it_are_read_from_the_files(stackc, write):
    files = UBUNTU | {
        "opt/rocm": "-> rocm-6.4.1",
        "opt/rocm-6.4.1/lib/libamdhip64.so.6.4.60401": "",
        "opt/rocm-6.4.1/lib/librccl.so.1.0.60401": "",
        "opt/rocm-6.4.1/include/hip/hip_runtime_api.h": "",
        "usr/local/bin/all_reduce_perf": "librccl.so.1",
    }
    image = save_image(files)
    base = yaml.safe_load(stackc("inspect", image).out)["base"]
    assert (base["rocm"], {*base["provides"]}) == ("6.4.1", {"rccl", "rccl_tests"})
    for gpu, errors in (("MI300X", []), ("H100", ["gpu-vendor"])):
        host = write("host.yaml", f"{{stackc_host: 1, gpus: [{gpu}]}}")
        assert stackc("check", image, "--host", host, "--json").codes("error") == errors


@pytest.mark.parametrize("linked", ["2.21.5", "2.28.9"])
def test_of_two_releases_in_a_folder_the_link_names_the_one_in_use(linked):
    files = {f"{LIB}/libnccl.so.{version}": "" for version in ("2.21.5", "2.28.9")}
    files[f"{LIB}/libnccl.so.2"] = f"-> libnccl.so.{linked}"
    assert scan(save_image(UBUNTU | files)).software["nccl"].version == linked
