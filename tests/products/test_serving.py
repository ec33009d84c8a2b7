"""vLLM, SGLang, NIXL and the compilers that a second stage keeps."""

import shlex
import subprocess
from pathlib import Path

import pytest

from stackc import compile_spec
from stackc_recipes.nixl import link_ucx, link_verbs
from tests.support import images
from tests.support.gitops import locked, save
from tests.support.verdicts import cuda, problems, verdict, write_line

H100 = "gpus: [H100], driver: 580.126.09"
IB, EFA = f"{H100}, ofed: inbox, nics: [ConnectX-7]", f"{H100}, efa: 1.49.0, nics: [EFA]"
BROADCOM = f"{H100}, ofed: inbox, nics: [bnxt_re], bnxt_re: inbox"
CUDA_13, CUDA_12 = cuda("13.0.2", "ubuntu24.04"), cuda("12.8.1", "ubuntu24.04")
RUNTIME = "nvidia/cuda:13.0.2-runtime-ubuntu24.04"
UNREAD = "warning:not-judged"


def stack(components, base=CUDA_13, more=""):
    return f"{base}, fabric: host, components: {{{components}}}{more and ', '}{more}"


def text_of(folder, host, spec):
    return compile_spec(write_line(folder, host, spec)).text


def last_stage(folder, host, spec):
    return text_of(folder, host, spec).rpartition("\nFROM ")[2]


@pytest.mark.parametrize(
    ("host", "spec", "expected"),
    [
        (IB, stack("vllm: 0.21.0"), {"torch": "2.11.0"}),
        (IB, stack("vllm: 0.21.0, torch: auto"), {"torch": "2.11.0"}),
        (IB, stack("vllm: 0.13.0, torch: '2.9'", CUDA_12), {"torch": "2.9.0"}),
        (IB, stack("sglang: 0.5.9", CUDA_12), {"torch": "2.9.1"}),
        (IB, stack("vllm: auto, torch: 2.10.0", CUDA_12), {"vllm": "0.19.1"}),
        (IB, stack("vllm: auto", CUDA_12), {"vllm": "0.19.1", "torch": "2.10.0"}),
        (
            IB.replace("580.126.09", "570.172.08"),
            stack("vllm: auto", "base: auto"),
            {"vllm": "0.19.1"},
        ),
        (IB, stack("vllm: auto, python: '3.10'"), {"vllm": "0.31.0"}),
        (IB, stack("vllm: auto, deepep: auto"), {"torch": "2.13.0"}),
        # Ubuntu 22.04's own Python would do for torch, and is too old for this vLLM.
        (IB, stack("vllm: 0.36.0", cuda("13.0.2")), {"python": "3.11"}),
        (IB, stack("torch: auto", more="pip: [vllm==0.21.0]"), {"torch": "2.11.0"}),
        (IB, stack("nixl: auto"), {"nixl": "1.4.1", "ucx": "1.22.0"}),
        (IB, stack("nixl: auto, ucx: 1.21.0"), {"nixl": "1.3.2"}),
    ],
)
def test_what_is_chosen(tmp_path, host, spec, expected):
    components = verdict(tmp_path, host, spec).accepted().components
    assert {name: components[name].version for name in expected} == expected


@pytest.mark.parametrize(
    ("host", "spec", "expected"),
    [
        (IB, stack("vllm: 0.21.0"), UNREAD),
        (IB, stack("vllm: 0.21.0, torch: 2.13.0"), f"error:server-torch {UNREAD}"),
        (IB, stack("vllm: 0.21.0, torch: 2.11.0+cu128", CUDA_12), f"error:server-torch {UNREAD}"),
        (IB, stack("vllm: 0.21.0, sglang: 0.5.23"), f"error:server-torch {UNREAD}"),
        (IB, stack("vllm: 0.36.0, python: '3.10'"), f"error:server-wheel {UNREAD}"),
        (IB, stack("sglang: 0.5.12", cuda("13.0.2", "rockylinux8")),
         f"error:server-wheel {UNREAD}"),
        (IB, stack("vllm: 0.21.0", more="pip: [vllm<0.20]"), f"error:server-wheel {UNREAD}"),
        (IB, stack("vllm: 0.99.0"), "error:server-torch"),
        (IB, stack("vllm: 0.99.0, torch: 2.13.0"), UNREAD),
        ("gpus: [MI300X]", "base: auto, components: {vllm: auto}", "error:server-torch"),
        # pip takes a torch for CUDA 13, although the spec names none.
        ("gpus: [H100], driver: 570.172.08", f"{CUDA_12}, pip: [vllm==0.21.0]",
         f"error:driver-too-old warning:torch-toolkit {UNREAD}"),
        (IB, stack("nixl: auto"), ""),
        (EFA, stack("nixl: auto"), ""),
        (IB, stack("nixl: {version: 1.5.2, ucx: stack}"), "error:nixl-transport"),
        (IB, stack("nixl: 1.4.1", more="pip: [nixl==1.1.0]"), "error:nixl-transport"),
        (H100, f"base: '{RUNTIME}', components: {{vllm: 0.21.0}}",
         f"warning:jit-tools-missing {UNREAD}"),
        (IB, stack("vllm: 0.21.0", more="stages: 2"), UNREAD),
        (IB, stack("vllm: 0.21.0, jit_tools: none", more="stages: 2"),
         f"warning:jit-tools-missing {UNREAD}"),
        (IB, stack("jit_tools: 1"), "error:invalid-value"),
    ],
)  # fmt: skip
def test_verdict(tmp_path, host, spec, expected):
    assert problems(tmp_path, host, spec) == {*expected.split()}


def test_the_torch_moves_with_the_server_and_not_before(stackc):
    host = {"name": "north", "gpus": ["H100"], "driver": "580.126.09"}
    spec = {"stackc": 1, "name": "app", "host": host, "base": "auto"}
    save("app.yaml", spec | {"components": {"vllm": "auto"}})
    newest = [{"version": f"0.{minor}.0", "avoid": "not out yet"} for minor in range(33, 37)]
    save("then.yaml", {"stackc_site": 1, "catalog": {"vllm": newest}})

    def torch_after(*flags):
        assert stackc("lock", "app.yaml", *flags).status == 0
        return locked()["components"]["torch"]["version"]

    assert torch_after("--site", "then.yaml") == "2.13.0"
    assert torch_after("--upgrade", "torch") == "2.13.0"
    assert torch_after("--upgrade", "vllm") == "2.14.0"
    assert "lock-stale" not in stackc("check", "app.yaml", "--json").codes()


@pytest.mark.parametrize(
    ("host", "spec", "linked"),
    [
        (IB, stack("nixl: auto"), "/usr/local/ucx/lib/$name.so.0"),
        (EFA, stack("nixl: auto"), "libibverbs libmlx5"),
        (EFA, stack("torch: auto", more="pip: [nixl]"), "libibverbs libmlx5"),
        (BROADCOM, stack("nixl: {ucx: wheel}"), "/usr/local/rdma-core/lib/$name.so.1"),
        (EFA, f"base: {{image: '{RUNTIME}', provides: {{nixl: 1.1.0}}}}, fabric: host", "libmlx5"),
        # The wheel's own copies drive these, and a UCX without CUDA would not serve the GPUs.
        (IB, stack("nixl: {ucx: wheel}"), None),
        (IB, stack("nixl: auto, ucx: {cuda: false}"), None),
        (IB, stack("nixl: 1.5.2"), None),
    ],
)
def test_what_nixl_is_linked_to(tmp_path, host, spec, linked):
    links = text_of(tmp_path, host, spec).partition("nixl_cu*.libs")[2].partition("\n\n")[0]
    assert linked in links if linked else not links


def test_on_efa_nixl_gets_hwloc_and_sglang_takes_libfabric(tmp_path):
    on_efa, on_ib = (text_of(tmp_path, h, stack("sglang: auto, nixl: auto")) for h in (EFA, IB))
    assert "libhwloc" in on_efa.partition("# NIXL")[2]
    assert 'NIXL_BACKEND="LIBFABRIC"' in on_efa and "NIXL_BACKEND" not in on_ib


@pytest.mark.parametrize(
    ("commands", "names"),
    [(link_ucx, ["libucm", "libucp", "libucs", "libuct"]), (link_verbs, ["libibverbs", "libmlx5"])],
)
@pytest.mark.parametrize("loads", [True, False])
def test_the_links_replace_the_wheels_files_or_fail(tmp_path, write, commands, names, loads):
    libs = tmp_path / "site/nixl_cu13.libs"
    for name in names:
        write(f"site/nixl_cu13.libs/{name}-0a1b2c3d.so.1.0.0", "the wheel's")
        write(f"own/lib/{name}.so.{int(commands is link_verbs)}", "the stack's")
    write("site/nixl_cu13.libs/ucx/libuct_ib.so.0.0.0", "")
    answer = f"case $2 in *sysconfig*) echo {shlex.quote(str(libs.parent))};; *) {loads};; esac"
    script = f"python3() {{ {answer.replace('True', 'true').replace('False', 'false')}; }}; "
    done = subprocess.run(["sh", "-c", script + " && ".join(commands(str(tmp_path / "own")))])
    assert (done.returncode == 0) == loads
    assert [file.read_text() for file in libs.glob("lib*")] == ["the stack's"] * len(names)


def codes_on(stackc, target, **host):
    save("h.yaml", {"stackc_host": 1, "gpus": ["H100"], "driver": "580.126.09", **host})
    return stackc("check", target, "--host", "h.yaml", "--json").codes("error", "warning")


ON_EFA, ON_IB = {"efa": "1.49.0", "nics": ["EFA"]}, {"ofed": "inbox", "nics": ["ConnectX-7"]}
SYSTEM = {"etc/os-release": 'ID=ubuntu\nVERSION_ID="24.04"\n'}


def test_a_recipe_with_nixls_wheel_is_reported_on_efa(stackc):
    start = "FROM nvidia/cuda:13.0.2-devel-ubuntu24.04\n"
    start += "RUN apt-get install -y libfabric-dev && pip install nixl==1.4.1\n"
    Path("Dockerfile").write_text(start)
    assert "nixl-transport" in codes_on(stackc, "Dockerfile", **ON_EFA)
    assert "nixl-transport" not in codes_on(stackc, "Dockerfile", **ON_IB)
    Path("Dockerfile").write_text(
        start + "RUN ln -sf /lib/libibverbs.so.1 /s/nixl_cu13.libs/libibverbs-*\n"
    )
    assert "nixl-transport" not in codes_on(stackc, "Dockerfile", **ON_EFA)


@pytest.mark.parametrize("is_linked", [False, True])
def test_an_image_shows_whose_verbs_nixl_loads(stackc, is_linked):
    libs = "usr/local/lib/python3.10/site-packages/nixl_cu13.libs"
    files = SYSTEM | images.python(nixl_cu13="1.4.1", pip="24.0") | {"usr/lib/libibverbs.so.1": ""}
    files[f"{libs}/libucp-0a1b2c3d.so.0.0.0"] = ""
    files[f"{libs}/libibverbs-0a1b2c3d.so.1.14"] = "-> /usr/lib/libibverbs.so.1" * is_linked
    found = codes_on(stackc, images.save_image(files), ofed="inbox", nics=["bnxt_re"])
    assert ("nixl-transport" in found) != is_linked


@pytest.mark.parametrize(
    ("components", "more", "kept"),
    [
        ("vllm: 0.21.0", "", "nvcc"),
        ("torch: 2.11.0", "pip: [vllm==0.21.0]", "nvcc"),
        ("torch: auto", "steps: [{pip: [flashinfer-python]}]", "nvcc"),
        ("deepspeed: auto", "", "nvcc"),
        (
            "torch: auto, deep_gemm: {build: pip, git: 'https://example.org/d.git', ref: v1}",
            "",
            "nvcc",
        ),
        ("torch: auto", "", "gcc"),
        ("deepep: auto", "", "gcc"),
        ("torch: {variant: cpu}", "", None),
        ("python: auto", "pip: [numpy]", None),
        ("vllm: 0.21.0, jit_tools: none", "", None),
    ],
)
def test_what_a_second_stage_keeps(tmp_path, components, more, kept):
    more = ", ".join(filter(None, ["stages: 2, waive: {gpu-vendor: a test}", more]))
    text = last_stage(tmp_path, IB, stack(components, more=more))
    assert ("gcc libc6-dev python3.12-dev" in text) == bool(kept)
    assert ("cuda-jit/lib64/stubs" in text) == bool(kept)
    assert ('CUDA_HOME="/usr/local/cuda-jit"' in text) == (kept == "nvcc")


def test_a_lock_from_without_the_compilers_stays_as_it_is(stackc):
    host = {"name": "north", "gpus": ["H100"], "driver": "580.126.09"}
    spec = {"stackc": 1, "name": "app", "host": host, "base": "auto", "stages": 2}
    save("app.yaml", spec | {"components": {"vllm": "0.21.0", "jit_tools": "none"}})
    stackc("lock", "app.yaml")
    save("app.yaml", spec | {"components": {"vllm": "0.21.0"}})
    codes = stackc("check", "app.yaml", "--json").codes()
    assert "jit-tools-missing" in codes and "lock-stale" not in codes


@pytest.mark.parametrize(
    ("last", "is_reported"),
    [
        (f"FROM {RUNTIME}", True),
        (f"FROM {RUNTIME}\nRUN apt-get install -y gcc", True),
        (f"FROM {RUNTIME}\nRUN apt-get install -y gcc cuda-nvcc-13-0", False),
        ("FROM nvidia/cuda:13.0.2-devel-ubuntu24.04", False),
        ("FROM registry.example/unknown:1", False),
    ],
)
def test_a_recipe_that_leaves_vllm_no_compiler_is_reported(stackc, last, is_reported):
    Path("Dockerfile").write_text(f"{last}\nRUN pip install vllm==0.21.0\n")
    assert ("jit-tools-missing" in codes_on(stackc, "Dockerfile")) == is_reported


TOOLS = ("usr/bin/gcc", "usr/include/python3.10/Python.h", "usr/local/cuda-jit/bin/nvcc")


@pytest.mark.parametrize("left_out", [None, *TOOLS])
def test_an_image_that_lacks_one_tool_is_reported(stackc, left_out):
    files = SYSTEM | images.torch("2.11.0+cu130", "13.0", vllm="0.21.0")
    files |= {path: "" for path in TOOLS if path != left_out}
    assert ("jit-tools-missing" in codes_on(stackc, images.save_image(files))) == bool(left_out)


def test_a_package_that_needs_no_torch_finds_its_constraints_in_its_own_stage(tmp_path):
    spec = stack("torch: auto, tool: {build: pip, git: 'https://example.org/t.git', ref: v1}")
    stage = text_of(tmp_path, IB, spec).partition("AS build-tool")[2].partition("\nFROM ")[0]
    made, _, used = stage.partition("pip wheel")
    assert "torch-constraints.txt" in made or "torch-constraints.txt" not in used
    assert used
