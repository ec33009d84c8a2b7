"""Which edits change what a component is built from."""

import re
from pathlib import Path

import pytest

from stackc import compile_spec, pipeline
from stackc.config.discover import find_specs
from stackc.config.targets import Inputs, load_targets
from stackc.emit.plan.stages import plan_build
from stackc.emit.render.sharing import shared_stages
from stackc.hashes import digest
from stackc.pipeline.materials import materials_of
from stackc_recipes._functions import definitions
from tests.support.engines import run
from tests.support.gitops import save_spec
from tests.support.paths import ROOT

CUDA = "nvidia/cuda:12.8.1-devel-ubuntu24.04"
STACK = {"mlnx_ofed": "24.10-1.1.4.0", "ucx": "1.17.0", "pmix": "auto", "openmpi": "4.1.6"}
STACK |= {"hdf5": "auto", "openblas": "auto"}
OWN = {"version": "1", "url": "https://example.org/a.tgz", "build": "make"}


def stack_of(path, **inputs):
    target = load_targets(path, Inputs(**inputs))[0]
    return target, pipeline.judge(target).accepted()


def keys(components=STACK, **more):
    """Return a hash of each component's recipe, with those of its dependencies."""
    save_spec(components=components, **{"base": CUDA} | more)
    materials, found = materials_of(*stack_of(Path("app.yaml")), None), {}
    for each in materials.plan.components:
        under = (found[name] for name in each.stage.taken)
        found[each.name] = digest([*materials.of_component(each.name), *under])
    return found


def changed(before, after):
    return {name for name in before.keys() & after.keys() if before[name] != after[name]}


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        ({"openmpi": "4.1.8"}, "openmpi hdf5"),
        ({"pmix": "4.2.9"}, "pmix openmpi hdf5"),
        ({"mlnx_ofed": "23.10-3.2.2.0"}, "ucx openmpi hdf5"),
        ({"gdrcopy": "auto"}, "ucx openmpi hdf5"),
        ({"openblas": {"version": "auto", "build_packages": ["git"]}}, "openblas"),
        ({"gnu": {"version": "12", "fortran": False}}, "ucx pmix openmpi hdf5 openblas"),
        ({"nccl": "auto", "python": "auto", "cmake": "auto", "sshd": "auto", "own": OWN}, ""),
    ],
)
def test_an_edit_reaches_only_what_is_built_on_it(edit, again):
    assert changed(keys(), keys(STACK | edit)) == {*again.split()}


@pytest.mark.parametrize(
    "more",
    [
        {"stages": 2},
        {"name": "other", "image": "a/b:c", "labels": {"a": "b"}, "tests": ["true"]},
        {"pip": ["six"], "packages": ["git"], "env": {"A": "b"}, "steps": [{"run": "true"}]},
    ],
)
def test_the_rest_of_a_spec_reaches_no_component(more):
    assert keys() == keys(**more)


@pytest.mark.parametrize(
    "more", [{"cpu_target": "zen3"}, {"setup": [{"run": "true"}]}, {"base": "ubuntu:24.04"}]
)
def test_what_every_build_sees_reaches_ucx(more):
    assert "ucx" in changed(keys(), keys(**more))


@pytest.mark.parametrize(
    "own",
    [
        {"needs": ["openblas"]},
        {"make": ["BLAS=/usr/local/openblas/lib"]},
        {"build_env": {"BLAS": "$OPENBLAS_HOME"}},
    ],
)
def test_a_component_is_built_on_what_it_names(own):
    save_spec(components=STACK | {"own": OWN | own}, base=CUDA)
    plan = plan_build(stack_of(Path("app.yaml"))[1])
    assert plan.component("own").stage.taken == ["openblas"]


@pytest.mark.parametrize("part", [{"libfabric": "auto"}, {"mpich": "auto"}, {"own": OWN}])
def test_what_may_look_for_verbs_is_built_on_the_stacks(part):
    parts = {"rdma_core": "56.1", "pmix": "auto", **part}
    assert changed(keys(parts), keys(parts | {"rdma_core": "60.1"})) == {"rdma_core", *part}


def test_an_extension_is_built_without_the_others_and_without_the_mpi():
    parts = {"torch": "2.8.0", "flash_attn": "auto"}
    more = {"openmpi": "4.1.6", "transformer_engine": "auto"}
    alone, beside = keys(parts), keys(parts | more)
    assert alone["flash_attn"] == beside["flash_attn"]
    assert beside["transformer_engine"] == keys(more | {"torch": "2.8.0"})["transformer_engine"]
    assert keys(parts | {"torch": "2.7.1"})["flash_attn"] != alone["flash_attn"]


def test_no_two_extensions_compile_at_once():
    save_spec(components={"torch": "2.8.0", "flash_attn": "auto", "pmix": "auto"}, base=CUDA)
    steps = compile_spec("app.yaml").text.split("\nRUN ")
    (locked,) = (step for step in steps if "sharing=locked" in step)
    assert "pip wheel" in locked


def test_a_shared_prefix_and_what_needs_it_are_compiled_in_the_image():
    parts = {"a": OWN | {"prefix": "/usr/local"}, "b": OWN | {"needs": ["a"]}, "c": OWN}
    assert [*keys(parts)] == ["c"]


@pytest.mark.parametrize("spec", find_specs([ROOT / "specs"]), ids=lambda path: path.stem)
def test_shared_stages_add_up_to_each_stage_as_it_was_planned(spec):
    stages = plan_build(stack_of(spec)[1]).stages
    whole = {"": []}
    for each in shared_stages(stages):
        found = [*whole[each.on], *each.stage.instructions]
        assert each.is_shared or found == stages[each.name].instructions
        whole[each.name or "last"] = found
    assert whole.keys() >= {*filter(None, stages), "last"}


def test_a_def_file_compiles_in_one_stage_and_names_only_dependencies():
    save_spec(components=STACK, base=CUDA)
    text = compile_spec("app.yaml", "singularity").text
    assert text.count("Bootstrap:") == 1
    uses = [each.split() for each in re.findall(r"stackc_use ((?:/usr\S+ )+)", text)]
    assert uses[0] == ["/usr/local/ucx", "/usr/local/pmix"] and len(uses) == 2


def test_a_def_file_hides_the_other_components_from_an_own_one():
    save_spec(components=STACK | {"python": "auto", "own": OWN | {"needs": ["ucx"]}}, base=CUDA)
    step = " ".join(compile_spec("app.yaml", "singularity").text.split("# own 1")[1].split())
    hidden = step.partition("stackc_hide")[2].partition("&&")[0].split()
    assert {"/usr/local/openmpi", "/opt/venv"} <= {*hidden} and "/usr/local/ucx" not in hidden
    assert re.search("unset [^&]*MPI_HOME", step) and not re.search("unset [^&]*UCX_HOME", step)
    script = f"{definitions(apt=True)}\nstackc_hide /a /b/c; echo $PATH ${{CPATH-none}}"
    path = {"PATH": "/a/bin:/ab/bin:/usr/bin:/b/c/bin:/bin"}
    assert run("sh", "-ec", script, env=path).stdout == "/ab/bin:/usr/bin:/bin none\n"


def test_an_extension_does_not_follow_the_fabric_through_a_wheel():
    parts = {"torch": "2.8.0", "nvshmem": "auto", "flash_attn": "auto", "deepep": "auto"}
    parts |= {"rdma_core": "56.1", "openmpi": "4.1.6"}
    edited = parts | {"rdma_core": "60.1", "openmpi": "4.1.8"}
    host = {"host": {"gpus": ["sm_90"], "ofed": "inbox"}}
    assert changed(keys(parts, **host), keys(edited, **host)) == {"rdma_core", "openmpi", "deepep"}


def test_an_extension_is_built_on_what_build_env_names():
    parts = {"torch": "2.8.0", "openmpi": "4.1.6", "transformer_engine": "auto"}
    env = {"build_env": {"MPI_HOME": "/usr/local/openmpi"}}
    edited = keys(parts | {"openmpi": "4.1.8"}, **env)
    assert changed(keys(parts, **env), edited) == {"openmpi", "transformer_engine"}


def test_a_package_is_installed_after_an_earlier_component_has_erased_its_like():
    parts = {"rdma_core": "56.1", "own": OWN | {"packages": ["libibverbs-utils"]}}
    save_spec(components=parts, base="rockylinux:9")
    text = compile_spec("app.yaml").text
    assert text.rindex("stackc_erase") < text.rindex(" libibverbs-utils")


def test_a_checkouts_umask_and_a_hosts_name_are_no_inputs(write):
    own, file = {"own": {"version": "1", "file": "src", "build": "make"}}, write("src/Makefile", "")
    before = keys(own)
    file.chmod(0o660)
    assert keys(own) == keys(own, host={"arch": "x86_64"}) == before
    file.chmod(0o750)
    assert keys(own) != before


def empty_stages(dockerfile):
    """Without `--layers`, buildah removes such a stage's image twice, and fails."""
    return re.findall(r"^(FROM .*)\n(?:(?:#.*)?\n)*(?=FROM )", dockerfile, re.MULTILINE)


@pytest.mark.parametrize("stages", [1, 2])
def test_no_stage_is_a_comment_alone(stages):
    """The EFA installer's parts are comments, and only NCCL's stage ends with rdma-core's."""
    components = dict.fromkeys(("gdrcopy", "nccl", "aws_ofi_nccl", "nccl_tests"), "auto")
    components |= {"efa": "1.49.0", "nccl": {"version": "2.27.7", "url": OWN["url"]}}
    save_spec(components=components, base=CUDA, stages=stages)
    assert empty_stages(compile_spec("app.yaml").text) == []
