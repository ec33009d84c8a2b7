import re

import pytest

CUDA_11 = "nvidia/cuda:11.7.1-devel-ubuntu20.04"


def switches(text):
    return set(re.findall(r"DS_BUILD_(\w+)=1", text))


def test_all_is_every_op_of_an_old_release_with_what_it_needs(compiled):
    components = {"torch": "1.13.0", "deepspeed": {"version": "0.7.7", "ops": "all"}}
    text = compiled(base=CUDA_11, gpu_archs=["sm_70", "sm_80"], components=components)
    assert len(switches(text)) == 12 and {"AIO", "SPARSE_ATTN", "UTILS"} <= switches(text)
    for part in ("libaio-dev", "triton==1.0.0", "'pydantic<2'", "'numpy<2'", "'7.0;8.0+PTX'"):
        assert part in text
    assert "DS_ACCELERATOR=cuda" in text


def test_all_leaves_out_what_a_newer_stack_cannot_build(compiled):
    built = switches(compiled(components={"deepspeed": {"version": "0.16.9", "ops": "all"}}))
    assert "FUSED_LION" in built and not built & {"SPARSE_ATTN", "UTILS", "EVOFORMER_ATTN"}


@pytest.mark.parametrize(
    ("components", "says"),
    [
        ({"torch": "2.0.1"}, "needs torch 1.x"),
        ({"torch": "1.13.1", "python": "3.10"}, "no wheel for Python 3.10"),
    ],
)
def test_sparse_attention_is_refused_on_newer_stacks(found, components, says):
    deepspeed = {"version": "0.9.5", "ops": ["sparse_attn"]}
    messages = found(base=CUDA_11, components=components | {"deepspeed": deepspeed})
    assert says in messages["error[deepspeed-op]"]


@pytest.mark.parametrize(
    ("torch", "op", "says"),
    [
        ("auto", "fused_adamm", "did you mean `fused_adam`?"),
        ("auto", "AIO", "did you mean `async_io`?"),
        ("auto", "x; rm", "knows no op"),
        ({"variant": "cpu"}, "fused_lamb", "for cpu"),
        ({"variant": "xpu"}, "fused_adam", "without a GPU"),
    ],
)
def test_an_op_that_cannot_be_built_is_refused(found, torch, op, says):
    messages = found(components={"torch": torch, "deepspeed": {"ops": [op]}})
    assert says in messages["error[deepspeed-op]"]


def test_an_op_newer_than_the_catalog_is_left_to_the_build(compiled):
    text = compiled(components={"deepspeed": {"version": "0.20.3", "ops": ["custom_collective"]}})
    assert switches(text) == {"CUSTOM_COLLECTIVE"}


def test_cuda_ops_need_the_toolkit(found):
    base = "nvidia/cuda:12.4.1-runtime-ubuntu22.04"
    assert "error[cuda-toolkit-missing]" in found(
        base=base, components={"deepspeed": {"ops": "all"}}
    )


def test_a_release_that_runs_nvcc_on_import_is_reported_in_a_runtime_image(found):
    code = "warning[deepspeed-needs-nvcc]"
    assert code in found(stages=2, components={"deepspeed": "0.16.9", "jit_tools": "none"})
    assert code not in found(stages=2, components={"deepspeed": "auto", "jit_tools": "none"})
    assert code not in found(stages=2, components={"deepspeed": "0.16.9"})
    assert code not in found(components={"deepspeed": "0.16.9"})


def test_a_release_must_fit_torch(found, compiled):
    old = found(components={"torch": "2.5.1", "deepspeed": "0.7.7"})
    assert "torch._six" in old["error[deepspeed-torch]"]
    text = compiled(base=CUDA_11, components={"torch": "1.13.1", "deepspeed": "auto"})
    assert "deepspeed==0.18.9" in text
    assert "torch==1.13.1+cu117" in compiled(base=CUDA_11, components={"deepspeed": "0.7.7"})


def test_a_refused_torch_is_reported_once(found):
    messages = found(
        components={"torch": {"version": "2.4.1", "variant": "xpu"}, "deepspeed": "auto"}
    )
    assert [key for key in messages if key.startswith("error")] == ["error[torch-variant]"]


def test_a_git_ref_takes_the_place_of_a_release(compiled, found):
    text = compiled(components={"deepspeed": {"ref": "v0.16.9", "ops": "all"}})
    assert "git+https://github.com/deepspeedai/DeepSpeed.git@v0.16.9" in text and switches(text)
    assert "error[deepspeed-op]" in found(components={"deepspeed": {"ref": "master", "ops": "all"}})


def test_build_env_reaches_the_compilers(compiled):
    text = compiled(components={"deepspeed": "auto"}, build_env={"MAX_JOBS": 2})
    assert "export MAX_JOBS=2" in text.partition("# DeepSpeed")[2]
