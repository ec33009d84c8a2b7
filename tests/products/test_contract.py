"""What every component gets from its folder alone."""

import re

import pytest

from stackc import pipeline
from stackc.catalog import BUILT_IN
from stackc.check import table
from stackc.config.targets import Inputs
from stackc.detect.recipe.judge import judge_recipe
from stackc.detect.recipe.recipe import BuildOptions
from stackc.emit.selfcheck.facts import expected
from stackc.emit.selfcheck.script import whole_script
from tests.support.specs import base_and_needs, write_spec
from tests.support.verdicts import judged

everyone = pytest.mark.parametrize("name", BUILT_IN.component_names)
# Nothing in the image tells the version of these.
WITHOUT_VERSION_CHECK = {
    "bnxt_re",
    "conda",
    "cuda_toolkit",
    "doca_ofed",
    "hpcx",
    "intel_gpu",
    "ionic",
    "jit_tools",
    "knem",
    "libcxi",
    "nccl_tests",
    "perftest",
    "rccl",
    "rccl_tests",
    "slurm_pmi2",
    "sshd",
    "xpmem",
}
# Build tools, and parts of larger projects, which the reader of recipes does not look for.
NOT_READ_BACK = {"cmake", "cuda_toolkit", "gnu", "jit_tools", "knem", "nvhpc", "rust", "slurm_pmi2"}


def needed(name):
    return [d.role for d in BUILT_IN.package(name).depends if d.kind == "link" and not d.optional]


def spec_of(name, folder, **keys):
    base, needs = base_and_needs(name)
    return write_spec(folder, base=base, components={name: "auto", **needs}, **keys)


@everyone
def test_it_is_built_after_what_it_depends_on(name):
    order = BUILT_IN.build_order(BUILT_IN.component_names)
    roles = (dep.role for dep in BUILT_IN.package(name).wired_roles())
    under = {other for role in roles for other in BUILT_IN.providers(role)}
    assert under <= {*order[: order.index(name)]}


@pytest.mark.parametrize("name", [*filter(needed, BUILT_IN.component_names)])
def test_it_is_refused_without_what_it_needs(name, tmp_path):
    needs = (p for role in needed(name) for p in BUILT_IN.providers(role))
    is_amds = BUILT_IN.package(name).platform == "rocm"
    toolkit = {"rocm": "7.1"} if is_amds else {"cuda": "12.4"}
    base = {"image": "app:1", "os": "ubuntu22.04", **toolkit}
    spec = write_spec(tmp_path, base=base, components={name: "auto"} | dict.fromkeys(needs, "none"))
    codes = {d.code for d in judged(spec).diagnostics if d.severity == "error"}
    assert codes == {"component-missing"}


@everyone
def test_it_has_its_row_in_the_table(name, tmp_path):
    verdict, package = judged(spec_of(name, tmp_path)), BUILT_IN.package(name)
    rows = {row[0]: row[2] for row in table.rows(verdict.case, verdict.diagnostics)}
    shared = "verbs" if "verbs" in package.roles else "Slingshot" if name == "libcxi" else None
    assert (package.title in rows) == package.has_row
    if title := package.title if package.has_row else shared:
        assert (verdict.stack.components[name].version or "?") in rows[title]


@pytest.mark.parametrize("name", sorted(BUILT_IN.component_names - NOT_READ_BACK))
@pytest.mark.parametrize("stages", [1, 2])
def test_it_is_read_back_from_its_own_dockerfile(name, stages, tmp_path):
    stack = judged(spec_of(name, tmp_path, stages=stages)).accepted()
    recipe = pipeline.render(stack, ["docker"])["docker"]
    without_lock = recipe.partition("# The image's lock")[0]
    (tmp_path / "Dockerfile").write_text(re.sub(r"(?m)^#.*\n", "", without_lock))
    item = judge_recipe(tmp_path / "Dockerfile", Inputs(), BuildOptions()).case.image.find(name)
    # A package without a pin does not tell its release.
    assert item.version == (None if name == "rccl" else stack.components[name].version)


@everyone
def test_the_self_check_reads_its_version(name, tmp_path):
    stack = judged(spec_of(name, tmp_path)).accepted()
    is_stated = f"component {name} " in expected(stack)
    is_read = is_stated and f"\nversion_of_{name}() " in whole_script()
    assert is_read == (name not in WITHOUT_VERSION_CHECK)


@pytest.mark.parametrize("name", BUILT_IN.providers("allreduce-benchmark"))
def test_a_benchmark_serves_the_smoke_test(name, stackc, tmp_path):
    spec = spec_of(name, tmp_path)
    done = stackc("job", spec, "--set", "components.openmpi=auto", "--scheduler", "pbs", "--smoke")
    assert re.search(r"(all_reduce_perf|osu_allreduce) -[\w -]+$", done.out.rstrip())
