"""flash-attn, Transformer Engine, DeepEP and NVSHMEM: what is chosen, judged and written."""

import re
import subprocess

import pytest

from stackc import compile_spec
from stackc_recipes._functions import definitions
from tests.support.verdicts import cuda, ngc, problems, verdict, write_line

H100 = "gpus: [H100], driver: 580.126.09"
IB, EFA = f"{H100}, ofed: inbox, nics: [ConnectX-7]", f"{H100}, efa: 1.49.0, nics: [EFA]"
CUDA_13 = cuda("13.0.2", "ubuntu24.04")
APEX = "apex: {build: pip, git: 'https://example.org/apex.git', ref: v1"


def stack(components, base=CUDA_13):
    return f"{base}, fabric: host, components: {{{components}}}"


def step(text):
    return stack("torch: 2.13.0") + f", steps: [{{pip: {text}}}]"


CASES = [
    (IB, stack("flash_attn: 2.8.3, torch: 2.14.1"), "error:extension-version"),
    (IB, stack("flash_attn: auto, torch: 2.8.0+cu128"), "error:torch-toolkit"),
    (IB, stack("flash_attn: auto, torch: 2.8.0+cpu"), "error:torch-variant warning:gpu-vendor"),
    (IB, stack("flash_attn: 2.8.3, transformer_engine: 2.9.0"), "warning:extension-version"),
    (
        IB,
        stack("transformer_engine: auto", cuda("12.0.1")),
        "error:extension-version error:extension-gpu",
    ),
    (IB.replace("H100", "T4"), stack("flash_attn: auto"), "error:extension-gpu"),
    (IB.replace("H100", "A100"), stack("deepep: auto"), "error:extension-gpu"),
    (
        IB,
        stack("flash_attn: auto", cuda("13.0.2", flavour="runtime")),
        "error:cuda-toolkit-missing",
    ),
    (IB, stack("deepep: auto, nvshmem: 3.5.19"), "error:extension-version"),
    (IB, stack("deepep: auto, nvshmem: none"), "error:component-missing"),
    (IB, stack("deepep: 2.1.0, torch: 2.13.0"), "error:extension-version"),
    (IB, stack("deepep: 2.1.0"), ""),
    (IB, stack("deepep: 2.1.0") + ", stages: 2", ""),
    (IB, stack("deepep: 2.1.0, jit_tools: none") + ", stages: 2", "error:cuda-toolkit-missing"),
    (IB, stack("flash_attn: auto, flash_attn_3: auto"), ""),
    (IB.replace("H100", "B200"), stack("flash_attn_3: auto"), "error:extension-gpu"),
    (IB, stack("flash_attn_3: 3.1.0"), "error:unknown-version"),
    (IB, stack("nvshmem: {method: wheel, cmake: [-DA=1]}"), "error:unused-option"),
    (EFA, stack("deepep: auto, gdrcopy: auto, nvshmem: 3.4.5"), "error:extension-version"),
    (EFA, stack("deepep: 2.1.0, gdrcopy: auto"), "warning:deepep-fabric"),
    (EFA, stack("nvshmem: auto"), "warning:nvshmem-transport"),
    (f"{H100}, nics: []", stack("deepep: auto"), "warning:deepep-fabric"),
    (f"{H100}, nics: [ionic], ionic: 1.117.5", stack("deepep: auto"), "warning:deepep-fabric"),
    (IB, stack("nvshmem: 3.3.24, torch: 2.13.0"), "warning:two-nvshmems"),
    (IB, stack("nvshmem: 3.7.2") + ", pip: [torch==2.13.0]", "warning:two-nvshmems"),
    (IB, stack("nvshmem: 3.7.2") + ", pip: [nvidia-nvshmem-cu13]", "warning:two-nvshmems"),
    (IB, stack("flash_attn: 2.8.3") + ", pip: [flash-attn==2.8.1]", "error:pip-extension"),
    (IB, step("[flash-attn]"), "warning:pip-extension"),
    (IB, step("['git+https://example.org/NVIDIA/apex.git@v1']"), "warning:pip-extension"),
    (IB, step("{packages: [flash-attn], build_isolation: false}"), "warning:pip-extension"),
    (IB, step("{packages: [mamba-ssm], build_isolation: false}"), ""),
    (IB, step("['https://example.org/flash_attn-2.8.3-cp312-cp312-linux_x86_64.whl']"), ""),
    (IB, stack(f"torch: auto, {APEX}}}"), "warning:pip-extension"),
    (IB, stack(f"torch: auto, {APEX}, needs: torch}}"), ""),
]


@pytest.mark.parametrize(("host", "spec", "expected"), CASES)
def test_verdict(host, spec, expected, tmp_path):
    assert problems(tmp_path, host, spec) == set(expected.split())


@pytest.mark.parametrize(
    ("host", "nvshmem", "setting", "is_patched"),
    [
        (IB, "3.4.5", 'NVSHMEM_IB_ENABLE_IBGDA="1"', False),
        (EFA, "3.7.2", 'NVSHMEM_LIBFABRIC_PROVIDER="efa"', True),
    ],
)
def test_auto_takes_a_set_that_fits_the_fabric(
    host, nvshmem, setting, is_patched, stackc, tmp_path
):
    spec = stack("gdrcopy: auto, flash_attn: auto, transformer_engine: auto, deepep: auto")
    assert problems(tmp_path, host, spec) == set()
    chosen = verdict(tmp_path, host, spec).stack.components
    assert (chosen["torch"].version, chosen["nvshmem"].version) == ("2.13.0", nvshmem)
    text = compile_spec(path := write_line(tmp_path, host, spec)).text
    assert setting in text and "NVSHMEM_DIR=/usr/local/nvshmem" in text
    assert ("git apply" in text) == is_patched
    assert stackc("lock", path).status == 0
    assert stackc("check", path, "--as-locked", "--json").codes("error", "warning") == []


@pytest.mark.parametrize(
    ("gpus", "flash", "engine"),
    [("A10G", "80", "80"), ("L40S, H100", "'80;90'", "'89;90'"), ("B300", "100", "100")],
)
def test_each_is_told_the_targets_in_its_own_terms(gpus, flash, engine, tmp_path):
    spec = stack("flash_attn: auto, transformer_engine: auto")
    text = compile_spec(write_line(tmp_path, IB.replace("H100", gpus), spec)).text
    found = re.findall(r"(?:FLASH_ATTN|NVTE)_CUDA_ARCHS=\S+", text)
    assert [each.replace("'", "").partition("=")[2] for each in found] == [
        flash.strip("'"),
        engine.strip("'"),
    ]


def test_an_ngc_image_keeps_its_own(tmp_path):
    spec = ngc("25.10") + ", components: {flash_attn: auto, transformer_engine: auto}"
    assert "pip install" not in compile_spec(write_line(tmp_path, H100, spec)).text


@pytest.mark.parametrize(
    ("kilobytes", "cgroup", "stated", "jobs"),
    [
        (900e6, "max", "", 64),
        (40e6, "max", "", 4),
        (900e6, 19 * 10**9, "", 2),
        (1e6, "", "", 1),
        (1e6, "", "7", 7),
    ],
)
def test_the_compile_jobs_fit_the_memory(write, kilobytes, cgroup, stated, jobs):
    """The limit is on the job's cgroup, and not on that of its step."""
    write("proc/meminfo", f"MemTotal: 1 kB\nMemAvailable:   {kilobytes:.0f} kB\n")
    write("proc/self/cgroup", "0::/job/step\n")
    write("sys/fs/cgroup/job/step/memory.max", "max\n")
    write("sys/fs/cgroup/job/memory.max", f"{cgroup}\n")
    functions = definitions(apt=True).replace("/sys/", "./sys/").replace("/proc/", "./proc/")
    script = f"{functions}\nnproc() {{ echo 64; }}; MAX_JOBS={stated}"
    script += "; stackc_limit_jobs 9; echo $MAX_JOBS"
    assert subprocess.check_output(["sh", "-c", script], text=True) == f"{jobs}\n"


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("RUN FLASH_ATTN_CUDA_ARCHS=80 pip install --no-build-isolation flash-attn", "gpu-arch"),
        ("ENV NVTE_CUDA_ARCHS=100\nRUN pip install transformer-engine[pytorch]", "gpu-arch"),
        ("RUN pip install torch==2.14.1 && pip install flash-attn==2.8.3", "extension-version"),
    ],
)
def test_a_dockerfile_is_judged_by_the_same_facts(stackc, write, lines, code):
    write("Dockerfile", f"FROM nvidia/cuda:13.0.2-devel-ubuntu24.04\n{lines}\n")
    write("host.yaml", f"{{stackc_host: 1, {H100}}}")
    assert code in stackc("check", "Dockerfile", "--host", "host.yaml", "--json").codes(
        "error", "warning"
    )


def test_flash_attention_3_is_built_in_its_folder_for_the_hosts_gpus(tmp_path):
    def text(host):
        return compile_spec(write_line(tmp_path, host, stack("flash_attn_3: auto"))).text

    assert "/flash_attn_3/hopper" in text(IB) and "DISABLE_SM80=TRUE" in text(IB)
    assert "DISABLE_SM80" not in text(IB.replace("H100", "A100"))


@pytest.mark.parametrize(("version", "downloads"), [("12.8.1", False), ("12.9.1", True)])
def test_flash_attention_3s_own_download_is_reported(tmp_path, version, downloads):
    found = verdict(tmp_path, IB, stack("flash_attn_3: auto", cuda(version))).diagnostics
    assert any("another nvcc" in each.message for each in found) == downloads


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("git clone -b v2.8.3 URL && cd flash-attention && pip install .", {"flash-attn": "2.8.3"}),
        ("git clone -b v2.8.3 URL && cd flash-attention/hopper && python setup.py install",
         {"FlashAttention 3": "?"}),
        ("git clone -b v2.8.3 URL f && pip install ./f && pip install ./f/hopper",
         {"flash-attn": "2.8.3", "FlashAttention 3": "?"}),
        ("pip install 'git+URL@0251105a#subdirectory=hopper'", {"FlashAttention 3": "3.0.0"}),
    ],
)  # fmt: skip
def test_a_recipe_tells_the_two_flash_attentions_apart(stackc, write, commands, expected):
    commands = commands.replace("URL", "https://github.com/Dao-AILab/flash-attention.git")
    write("Dockerfile", f"FROM nvidia/cuda:13.0.2-devel-ubuntu24.04\nRUN {commands}\n")
    rows = re.findall(r"(?im)^\| (flash.*?) +\| - +\| (\S+)", stackc("check", "Dockerfile").out)
    assert dict(rows) == expected


@pytest.mark.parametrize(
    ("host", "flags"),
    [
        (IB, ["-DNVSHMEM_LIBFABRIC_SUPPORT=OFF", 'NVSHMEM_IB_ENABLE_IBGDA="1"']),
        (EFA, ["-DLIBFABRIC_HOME=/opt/amazon/efa", 'NVSHMEM_REMOTE_TRANSPORT="libfabric"']),
    ],
)
def test_a_patch_has_nvshmem_compiled_for_the_fabric(tmp_path, write, host, flags):
    write("fix.patch", "")
    spec = stack("nvshmem: {patches: [fix.patch]}, gdrcopy: auto, torch: 2.13.0")
    text = compile_spec(write_line(tmp_path, host, spec)).text
    common = ["131da55f643a", "fix.patch", "-DCMAKE_CUDA_ARCHITECTURES=90", "-DGDRCOPY_HOME="]
    assert [each for each in (*common, *flags) if each not in text] == []
    assert "nvidia-nvshmem" not in text and "cp -rs /usr/local/nvshmem/lib" in text


@pytest.mark.parametrize(
    ("host", "is_warned"), [(IB, True), ("gpus: [MI300X], amdgpu: 6.12.12", False)]
)
def test_an_own_deepep_is_asked_for_nvshmem_only_with_cuda(host, is_warned, tmp_path):
    own = "deep_ep: {build: pip, git: 'https://example.org/DeepEP.git', ref: v1, needs: [torch]}"
    found = problems(tmp_path, host, stack(f"torch: auto, {own}", "base: auto"))
    assert ("warning:pip-extension" in found) == is_warned
