"""`auto` prefers releases that are known to build together, and a newer one gets a note."""

import json

import pytest
import yaml

from tests.support.verdicts import cuda, verdict, write_line

H100 = "gpus: [H100], driver: 580.126.09"
IB, EFA = f"{H100}, ofed: inbox, nics: [ConnectX-7]", f"{H100}, efa: 1.49.0, nics: [EFA]"
MI300 = "gpus: [MI300X], amdgpu: 6.16.13, ofed: inbox, nics: [ConnectX-7]"
MI250 = "gpus: [MI250X], amdgpu: 6.12.12, nics: [Slingshot], shs: 12.0.1"
CUDA_13 = cuda("13.0.2", "ubuntu24.04")
NEWEST_DRIVER = IB.replace("580.126.09", "610.43.02")


def stack(components, base=CUDA_13):
    return f"{base}, fabric: host, components: {{{components}}}"


@pytest.mark.parametrize(
    ("host", "spec", "expected"),
    [
        (IB, stack("transformer_engine: auto"),
         {"transformer_engine": "2.20.2", "torch": "2.13.0"}),
        (IB, stack("transformer_engine: auto, torch: 2.11.0"), {"transformer_engine": "2.12.0"}),
        (IB, stack("flash_attn: auto"), {"flash_attn": "2.8.3", "torch": "2.13.0"}),
        (EFA, stack("deepep: auto, gdrcopy: auto"), {"nvshmem": "3.7.2", "torch": "2.13.0"}),
        (EFA, stack("deepep: auto, gdrcopy: auto, torch: 2.11.0"), {"nvshmem": "3.7.0"}),
        (IB, stack("deepspeed: {ops: [fused_adam]}"), {"deepspeed": "0.19.5", "torch": "2.10.0"}),
        (IB, stack("openmpi: auto, ucx: 1.20.1"), {"openmpi": "5.0.10"}),
        (IB, stack("openmpi: 5.0.8, ucx: auto", cuda("12.8.1")), {"ucx": "1.19.0"}),
        (MI300, stack("openmpi: auto", "base: auto"), {"ucx": "1.20.1", "openmpi": "5.0.10"}),
        (MI250, stack("nccl: auto", "base: auto"), {"aws_ofi_nccl": "1.20.0"}),
        # What is not compiled against the other stays the newest.
        (IB, stack("deepspeed: auto"), {"deepspeed": "0.20.4", "torch": "2.14.1"}),
        (MI300, stack("ucx: {rocm: false}", "base: auto"), {"ucx": "1.22.0"}),
        # No known build has this torch, so the rules alone choose.
        (IB, stack("transformer_engine: auto", cuda("12.4.1")), {"transformer_engine": "2.16.1"}),
        # The known build's UCX does not compile with this CUDA, and a rule outranks it.
        (IB, stack("mpich: 4.3.0, ucx: auto"), {"ucx": "1.22.0"}),
    ],
)  # fmt: skip
def test_auto_takes_what_is_known_to_build(host, spec, expected, tmp_path):
    found = verdict(tmp_path, host, spec)
    chosen = found.accepted().components
    assert {name: chosen[name].version for name in expected} == expected
    assert "extension-version" not in [each.code for each in found.diagnostics]


def pins(stackc, tmp_path, spec, catalog, *options, host=IB):
    (tmp_path / "site.yaml").write_text(json.dumps({"stackc_site": 1, "catalog": catalog}))
    done = stackc("lock", write_line(tmp_path, host, spec), "--site", "site.yaml", *options)
    assert done.status == 0, done.err
    lock = yaml.safe_load((tmp_path / "spec.lock").read_text())
    return {name: pin["version"] for name, pin in lock["hosts"]["node"]["components"].items()}


def test_newer_releases_in_the_catalog_do_not_move_auto(stackc, tmp_path):
    spec = stack("openmpi: auto, flash_attn: auto, transformer_engine: auto, deepep: auto")
    before = pins(stackc, tmp_path, spec, {})
    (tmp_path / "spec.lock").unlink()
    newer = {
        "ucx": [{"version": "1.23.0", "sha256": "a" * 64}],
        "openmpi": [{"version": "5.0.12", "sha256": "b" * 64}],
        "torch": [{"version": "2.13.1", "variants": ["cu130"]}],
        "nvshmem": [{"version": "3.4.6"}],
        "flash_attn": [{"version": "2.9.0"}],
        "transformer_engine": [{"version": "2.20.3"}],
        "deepep": [{"version": "1.3.0"}],
    }
    assert pins(stackc, tmp_path, spec, newer) == before


def test_a_sites_own_build_moves_auto_but_no_lock(stackc, tmp_path):
    spec, build = stack("transformer_engine: auto"), {"cuda": ["13.0"], "torch": ["2.14.1"]}
    row = {"version": "2.20.2", "built_with": [{"parts": build, "source": "our CI"}]}
    assert pins(stackc, tmp_path, spec, {"transformer_engine": [row]})["torch"] == "2.14.1"
    assert pins(stackc, tmp_path, spec, {})["torch"] == "2.14.1"
    # A change of the base frees no version either.
    spec = stack("transformer_engine: auto", cuda("13.0.3", "ubuntu24.04"))
    assert pins(stackc, tmp_path, spec, {})["torch"] == "2.14.1"
    assert pins(stackc, tmp_path, spec, {}, "--upgrade", "torch")["torch"] == "2.13.0"


@pytest.mark.parametrize(
    ("host", "spec", "advised"),
    [
        (EFA, stack("deepep: auto, gdrcopy: auto, nvshmem: 3.8.0"), "NVSHMEM 3.7.2"),
        (IB, stack("transformer_engine: 2.20.2, torch: 2.14.1"), "PyTorch 2.13.0"),
        (IB, stack("flash_attn: 2.8.3.post2"), "flash-attn 2.8.3 was built"),
        (NEWEST_DRIVER, stack("deepep: auto", cuda("13.2.1", "ubuntu24.04")), "CUDA 13.0"),
        (IB, stack("transformer_engine: 2.20.2, torch: 2.13.0"), None),
        (IB, stack("openmpi: 4.1.8, ucx: 1.20.1"), None),
        (IB, stack("transformer_engine: auto", cuda("12.4.1")), None),
    ],
)
def test_a_newer_release_is_there_on_request_with_a_note(host, spec, advised, tmp_path):
    found = verdict(tmp_path, host, spec)
    found.accepted()
    notes = [each for each in found.diagnostics if each.code == "unbuilt-combination"]
    assert [(n.severity, advised in n.help) for n in notes] == [("note", True)] * bool(advised)


def test_base_auto_takes_the_toolkit_of_the_known_build(tmp_path):
    found = verdict(tmp_path, NEWEST_DRIVER, stack("deepep: auto", "base: auto"))
    assert found.accepted().base.cuda.startswith("13.0.")


def test_versions_lists_the_known_builds(stackc):
    assert (
        "transport=libfabric cuda=13.0 torch=2.11.0 nvshmem=3.7.0"
        in stackc("versions", "deepep").out
    )
