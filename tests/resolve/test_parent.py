"""`base: {spec: ...}`."""

import json
import re
from pathlib import Path

import pytest

from stackc import compile_spec
from tests.support.gitops import (
    HOST,
    commit_all,
    edit,
    locked,
    messages,
    save,
    save_site,
    save_spec,
)
from tests.support.specs import downloads_in

NORTH = HOST | {"ofed": "5.8-3.0.7.0", "nics": ["ConnectX-6"], "runtime": "apptainer"}
PARTS = {"openmpi": {"fortran": True}, "nccl": "2.21.5"}
ON_SITE = {"spec": "../site/site.yaml"}


@pytest.fixture(autouse=True)
def _site(write):
    save("north.yaml", NORTH)
    save("south.yaml", NORTH | {"gpus": ["H100"]})
    save_parent()
    save_child()


def save_parent(**keys):
    own = {"host": ["../north.yaml", "../south.yaml"], "fabric": "host", "components": PARTS}
    save_spec("site/site.yaml", **own | keys)


def save_child(**keys):
    save_spec("apps/app.yaml", **{"base": ON_SITE, "components": {"hdf5": "auto"}} | keys)


def child(format="docker", **options):
    return compile_spec("apps/app.yaml", format, host="north", **options).text


def test_the_child_starts_from_the_parents_image_and_compiles_only_its_own():
    text = child()
    assert re.findall(r"^FROM (\S+:\S+)", text, re.MULTILINE) == ["site:north"]
    assert [url.rpartition("/")[2] for url in downloads_in(text)] == ["hdf5-1.14.6.tar.gz"]
    assert "CC=/usr/local/openmpi/bin/mpicc" in text
    assert "Bootstrap: localimage\nFrom: ../site/site-north.sif\n" in child("singularity")


@pytest.mark.parametrize("stages", [1, 2])
def test_table_job_self_check_and_sbom_are_those_of_one_spec(stackc, stages):
    extras = {"env": {"NCCL_IB_HCA": "mlx5"}, "pip": ["numpy"], "job": {"mounts": ["/data"]}}
    save_parent(**extras)
    own = {"hdf5": "auto", "nccl_tests": "auto"}
    save_child(components=own, stages=stages)
    hosts = ["north.yaml", "south.yaml"]
    save_spec("one.yaml", name="app", host=hosts, fabric="host", components=PARTS | own, **extras)

    def seen(spec):
        table = stackc("check", spec, "--host", "north").out
        job = stackc("job", spec, "--host", "north", "--scheduler", "slurm", "--smoke").out
        facts = stackc("compile", spec, "--host", "north").out.partition("# The image's lock")[2]
        parts = json.loads(stackc("sbom", spec, "--host", "north").out)["components"]
        return (
            table,
            job.partition("#SBATCH")[2],
            sorted(re.findall(r"'(.+?)'", facts.partition("/expected")[0])),
            {part["bom-ref"] for part in parts} - {"parent"},
        )

    assert seen("apps/app.yaml") == seen("one.yaml")
    assert "--bind /data:/data" in seen("apps/app.yaml")[1]


def test_a_rule_sees_the_parents_parts_beside_the_childs(stackc):
    save_child(packages=["libopenmpi-dev"], components={"mpich": "auto"})
    assert {*stackc("check", "apps/app.yaml", "--json").codes("error")} == {"two-mpi-stacks"}


def test_the_parents_errors_refuse_the_child_and_its_waivers_hold(stackc):
    wrong = PARTS | {"mlnx_ofed": "23.10-3.2.2.0"}
    save_parent(components=wrong)
    result = stackc("check", "apps/app.yaml", "--host", "north", "--json")
    assert result.codes("error") == ["ofed-lockstep"]
    save_parent(components=wrong, waive={"ofed-lockstep": "tried"})
    assert stackc("check", "apps/app.yaml", "--strict").status == 0
    assert "lenient ofed-lockstep" in child()


@pytest.mark.parametrize(
    ("entry", "fits"),
    [
        ("auto", True),
        ("5.0", True),
        ({"fortran": True}, True),
        ("4.1.8", False),
        ("none", False),
        ({"cuda": False}, False),
    ],
)
def test_a_component_of_the_parent_cannot_be_built_again(stackc, entry, fits):
    save_child(components={"openmpi": entry, "mlnx_ofed": "host"})
    result = stackc("compile", "apps/app.yaml", "--host", "north", "--json")
    assert result.codes("error") == ([] if fits else ["parent-conflict"])
    assert not fits or not downloads_in(json.loads(result.out)["recipe"])


def test_a_parent_with_two_stages_has_left_its_toolkit_and_tools_behind(stackc):
    save_parent(stages=2, components=PARTS | {"cmake": {"eula": True}})
    own = {"git": "https://example.org/a.git", "ref": "v1", "build": "cmake"}
    save_child(components={"solver": own})
    assert " cmake " in child().partition("git init")[0]
    assert stackc("check", "apps/app.yaml", "--strict").status == 0
    save_child(components={"nccl_tests": "auto"})
    result = stackc("check", "apps/app.yaml", "--host", "north")
    assert "give `site` a `-devel-` base and one stage" in result.err


def test_the_parents_own_components_and_the_bases_are_known_down_the_chain():
    lib = {"version": "1", "url": "https://example.org/a.tgz", "build": "make"}
    save_child(components={"lib": lib})
    top = lib | {"needs": ["lib", "mpi"], "make": ["LIB={lib}"]}
    save_spec("top.yaml", base={"spec": "apps/app.yaml"}, components={"top": top})
    text = compile_spec("top.yaml", host="south").text
    assert "FROM app:south" in text and "LIB=/usr/local/lib " in text.replace("\n", " ") + " "


def test_lock_follows_the_chain(stackc):
    assert stackc("lock", "apps/app.yaml").status == 0
    assert [*locked("apps/app.lock")["components"]] == ["hdf5"]
    assert stackc("check", "apps", "site", "--locked").status == 0
    assert stackc("check", "apps", "--as-locked").status == 0
    edit("north.yaml", "5.8-3.0.7.0", "23.10-3.2.2.0")
    assert stackc("check", "apps", "--host", "south", "--locked").status == 0
    stackc("lock", "site/site.yaml")
    stale = stackc("check", "apps", "--locked", "--json")
    assert messages(stale, "lock-stale") == [
        "the lock of `app` on host `north` is stale: the pins of `site` have changed"
    ]
    assert stackc("lock", "apps").status == 0
    assert stackc("check", "apps", "--locked").status == 0


def test_upgrading_a_child_leaves_the_parents_pins_and_other_hosts(stackc):
    stackc("lock", "site")
    before = Path("site/site.lock").read_text()
    save_child(host="../north.yaml")
    save_site("new.yaml", catalog={"ucx": [{"version": "1.99.0", "sha256": "ab" * 32}]})
    assert stackc("lock", "apps/app.yaml", "--upgrade", "--site", "new.yaml").status == 0
    assert Path("site/site.lock").read_text() == before


def test_diff_follows_the_chain(stackc, write):
    write("site/motd", "one")
    save_parent(steps=[{"copy": {"from": "motd", "to": "/etc/"}}])
    stackc("lock", "apps")
    commit_all()
    assert "0 to rebuild" in stackc("diff", "apps").out
    edit("north.yaml", "5.8-3.0.7.0", "23.10-3.2.2.0")
    stackc("lock", "apps")
    said = stackc("diff", "apps").out
    assert "rebuild: app on north" in said and "1 to rebuild, 1 unchanged" in said
    assert "mlnx_ofed: 5.8-3.0.7.0 -> 23.10-3.2.2.0" in said and "its base, site" in said
    assert "the old image runs on the changed host" in said
    write("site/motd", "two")
    assert "2 to rebuild" in stackc("diff", "apps").out


def test_a_profile_from_the_command_line_counts_for_the_whole_chain(stackc):
    save("east.yaml", NORTH)
    assert "FROM site:latest" in stackc("compile", "apps/app.yaml", "--host", "east.yaml").out
    assert "FROM site:north" in stackc("compile", "apps/app.yaml", "--host", "north.yaml").out


@pytest.mark.parametrize(
    ("parent", "own", "code", "said"),
    [
        ({"base": {"spec": "../apps/app.yaml"}}, {}, "base-cycle", "app.yaml -> site/site.yaml"),
        ({}, {"base": {"spec": "app.yaml"}}, "base-cycle", "goes in a circle"),
        ({}, {"host": NORTH | {"name": "east"}}, "base-host", "its hosts are north, south"),
        ({}, {"base": {"spec": "gone.yaml"}}, "unreadable-file", "does not exist"),
        ({}, {"base": {"spec": "../north.yaml"}}, "wrong-file", "is a host profile"),
        ({}, {"base": ON_SITE | {"os": "debian12"}}, "unknown-key", "cannot stand beside"),
        ({"stages": 3}, {}, "invalid-value", "site/site.yaml"),
        ({"image": "a:1"}, {"image": "a:1"}, "duplicate-name", "which it stands on"),
    ],
)
def test_mistakes(stackc, parent, own, code, said):
    save_parent(**parent)
    save_child(**own)
    result = stackc("check", "apps/app.yaml", "--json")
    assert {*result.codes("error")} == {code}
    assert said in result.out


NVHPC = {"nvhpc": {"eula": True}}


@pytest.mark.parametrize(
    ("under", "stages", "own", "severity", "said"),
    [
        (NVHPC, 2, {"hdf5": "auto"}, "warning", "and HDF5 would be with GCC 11"),
        ({"gnu": "12"}, 2, {"hdf5": "auto"}, "warning", "built with GCC 12"),
        ({"gnu": "auto"}, 1, {"hdf5": "auto", **NVHPC}, "warning", "built with GCC 11"),
        ({}, 1, {"xpmem": "auto"}, "warning", "was built without XPMEM"),
        ({}, 2, {"kokkos": "auto"}, "warning", "gets no GPU code"),
        ({"python": "auto"}, 1, {"conda": "auto"}, "error", "would hide"),
        ({"gnu": "auto"}, 2, {"hdf5": "auto", "cmake": {"eula": True}}, None, None),
        (NVHPC, 1, {"hdf5": "auto"}, None, None),
        ({}, 2, {"kokkos": {"args": {"cuda": False}}}, None, None),
    ],
)
def test_what_comes_too_late_for_the_parent(stackc, under, stages, own, severity, said):
    save_parent(components=PARTS | under, stages=stages)
    save_child(components=own)
    result = stackc("check", "apps/app.yaml", "--host", "north", "--json")
    found = [d for d in result.diagnostics if d["code"] == "parent-conflict"]
    assert [(d["severity"], said in d["message"]) for d in found] == [(severity, True)] * bool(said)


@pytest.mark.parametrize("stages", [1, 2])
def test_pip_gets_back_the_tools_that_the_parents_second_stage_lacks(stages):
    save_parent(pip=["numpy"], stages=stages)
    save_child(components={}, pip=["mpi4py"])
    assert ("python3.10-dev" in child().partition("mpi4py")[0]) == (stages == 2)
