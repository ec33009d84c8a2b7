"""A component from `git` keeps the rules, patches and limits of its release."""

import subprocess

import pytest

from stackc import compile_spec
from stackc.catalog import BUILT_IN
from tests.support.verdicts import cuda, problems, verdict, write_line

H100 = "gpus: [H100], driver: 580.126.09"
IB, EFA = f"{H100}, ofed: inbox, nics: [ConnectX-7]", f"{H100}, efa: 1.49.0, nics: [EFA]"
UPSTREAM, FORK = "https://github.com/deepseek-ai/DeepEP", "https://example.org/our/DeepEP.git"
RELEASE, PATCHED, UNKNOWN = BUILT_IN.release("deepep", "1.2.1")["ref"], "567632d", "1" * 40


def stack(name, ref, more="", url=FORK, others=""):
    entry = f"{name}: {{git: '{url}', ref: '{ref}', {more}}}"
    base = cuda("13.0.2", "ubuntu24.04")
    return f"{base}, fabric: host, components: {{gdrcopy: auto, {entry}, {others}}}"


def commit(name, version):
    return BUILT_IN.release(name, version)["ref"]


@pytest.mark.parametrize(
    ("host", "spec", "expected"),
    [
        (IB, stack("deepep", RELEASE, others="nvshmem: 3.5.19"), "error:extension-version"),
        (IB, stack("ucx", commit("ucx", "1.18.1")), "error:library-version"),
        (IB, stack("ucx", commit("ucx", "1.20.1")), ""),
        (IB, stack("flash_attn", commit("flash_attn", "2.8.3"), others="torch: 2.14.1"),
         "error:extension-version"),
        # The limit on cuBLAS is one of NVIDIA's wheel, which a checkout does not use.
        (IB, stack("transformer_engine", commit("transformer_engine", "2.16.1")), ""),
        (IB, stack("ucx", UNKNOWN), "warning:not-judged"),
        (IB, stack("ucx", UNKNOWN, "version: 1.22.0"), ""),
        (IB, stack("deepep", UNKNOWN, others="nvshmem: 3.5.19"),
         "warning:extension-version warning:not-judged"),
        (EFA, stack("deepep", UNKNOWN, others="nvshmem: 3.9.1"),
         "error:extension-version warning:not-judged"),
        (EFA, stack("deepep", UNKNOWN, "version: 1.2.1"), ""),
        (EFA, stack("deepep", UNKNOWN, "version: 1.2.1", UPSTREAM), "warning:deepep-fabric"),
        (EFA, stack("deepep", UNKNOWN, "version: 1.2.1, transport: libfabric", UPSTREAM), ""),
        (EFA, stack("deepep", RELEASE), "warning:deepep-fabric"),
    ],
)  # fmt: skip
def test_verdict(host, spec, expected, tmp_path):
    assert problems(tmp_path, host, spec) - {"warning:floating-ref"} == set(expected.split())


@pytest.mark.parametrize(
    ("host", "ref", "url", "built", "nvshmem", "is_patched"),
    [
        (IB, RELEASE, UPSTREAM, RELEASE, "3.4.5", False),
        (IB, RELEASE[:7], FORK, RELEASE[:7], "3.4.5", False),
        (IB, UNKNOWN, UPSTREAM, UNKNOWN, "3.4.5", False),
        (EFA, "v1.2.1", UPSTREAM, PATCHED, "3.7.2", True),
        (EFA, RELEASE, UPSTREAM, PATCHED, "3.7.2", True),
        (EFA, PATCHED, FORK, PATCHED, "3.7.2", True),
        (EFA, UNKNOWN, FORK, UNKNOWN, "3.7.2", False),
    ],
)
def test_deepep_gets_the_patch_and_the_nvshmem_for_the_fabric(
    host, ref, url, built, nvshmem, is_patched, stackc, tmp_path
):
    found = verdict(tmp_path, host, spec := stack("deepep", ref, url=url))
    chosen = found.accepted().components
    assert chosen["nvshmem"].version == nvshmem
    assert chosen["deepep"].options["ref"].startswith(built)
    assert ("unexpected-effect" in [each.code for each in found.diagnostics]) == (ref != built)
    text = compile_spec(path := write_line(tmp_path, host, spec)).text
    assert ("deepep_aws_efa.patch" in text) == is_patched
    assert ("NVSHMEM_NETDEVS_POLICY" in text) == (host == EFA)
    assert stackc("lock", path).status == 0
    assert "lock-stale" not in stackc("check", path, "--json").codes()


@pytest.mark.parametrize("before", ["old\n", "new\n"])
def test_a_patch_of_ones_own_may_be_that_very_patch(before, write, tmp_path):
    write("patch", "--- a/file\n+++ b/file\n@@ -1 +1 @@\n-old\n+new\n")
    text = compile_spec(
        write_line(tmp_path, EFA, stack("deepep", PATCHED, "patches: [patch]"))
    ).text
    (line,) = [line for line in text.splitlines() if "git apply" in line]
    command = line.removesuffix("&& \\").replace("/stackc-build", ".")
    file = write("file", before)
    subprocess.run(["sh", "-c", command], check=True)
    assert file.read_text() == "new\n"


def test_a_lock_holds_when_the_catalog_learns_which_release_a_commit_is(stackc, write, tmp_path):
    path = write_line(tmp_path, IB, stack("ucx", UNKNOWN))
    assert stackc("lock", path).status == 0
    write(
        "site.yaml",
        f"{{stackc_site: 1, catalog: {{ucx: [{{version: 1.23.0, ref: '{UNKNOWN}'}}]}}}}",
    )
    codes = stackc("check", path, "--site", "site.yaml", "--json").codes("error", "warning")
    assert not {"lock-stale", "not-judged"} & {*codes}
