"""`stackc lock --keep-builds`: what is kept, what the recipe becomes, and when it is refused."""

# ruff: noqa: E501
import json
from itertools import takewhile
from pathlib import Path

import pytest

from stackc import compile_spec
from stackc.pipeline.materials import instructions_of
from tests.support.gitops import CUDA, HOST, commit_all, locked, messages, save, save_spec

OLD, NEW, NEWER, DOCA = "5.8-3.0.7.0", "23.10-3.2.1.1", "24.10-1.1.4.0", "25.10-2.4.1"
COMPONENTS = {"gdrcopy": "2.4.4", "ucx": "1.17.0", "openmpi": "4.1.6", "nccl_tests": "auto"}
STEPS = [{"run": "mpicc -o /usr/local/bin/app /src/app.c", "keep": "/usr/local/bin/app"}]


@pytest.fixture
def site(stackc, write):
    """Gives a function that changes the host or the spec, and locks."""
    facts, keys = {}, {"host": "host.yaml", "fabric": "host", "components": COMPONENTS}

    def lock(*flags, spec=(), **host):
        facts.update(host)
        keys.update(spec)
        save("host.yaml", HOST | {"lockstep": "exact"} | facts)
        save_spec(**keys)
        outcome = stackc("lock", "app.yaml", "--json", *flags)
        assert outcome.status == 0, outcome.out
        return messages(outcome, "compiled-again")

    return lock


def kept():
    return {name: pin["version"] for name, pin in locked().get("built_against", {}).items()}


def stages():
    """The instructions of each stage."""
    text = "\n".join(instructions_of(compile_spec("app.yaml").text))
    return [stage.split("\n") for stage in text.split("\nFROM ")]


def until_self_check(lines):
    return [*takewhile(lambda line: "/usr/local/share/stackc &&" not in line, lines)]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    ("before", "after", "installs"),
    [
        ({"ofed": OLD}, {"ofed": NEW}, f"mlnx_ofed/{NEW}/"),
        ({"ofed": OLD}, {"ofed": DOCA}, "doca/3.2.2/"),
        ({"ofed": "25.04-0.6.1"}, {"ofed": DOCA, "driver": "570.133.20"}, "doca/3.2.2/"),
        ({"efa": "1.43.3"}, {"efa": "1.47.0"}, "aws-efa-installer-1.47.0"),
    ],
)
def test_all_that_was_built_stays_and_the_new_release_follows(
    stackc, site, count, before, after, installs
):
    components = {"nccl_tests": "auto"} if "efa" in before else COMPONENTS
    steps = STEPS if count == 2 else [{"run": STEPS[0]["run"]}]
    site(spec={"stages": count, "components": components, "steps": steps}, **before)
    old = stages()
    assert site("--keep-builds", **after) == []
    for was, now in zip(map(until_self_check, old), stages(), strict=True):
        assert now[: len(was)] == was
    added = "\n".join(stages()[-1][len(until_self_check(old[-1])) :])
    assert installs in added and "ldd -r" in added
    outcome = stackc("check", "app.yaml", "--locked", "--json")
    assert (outcome.status, outcome.codes("error", "warning")) == (0, ["not-locked"])


def test_the_recipe_reads_back_as_the_new_release(stackc, site):
    site(ofed=OLD)
    site("--keep-builds", ofed=NEW)
    Path("Dockerfile").write_text(compile_spec("app.yaml").text)
    outcome = stackc("check", "Dockerfile", "--host", "host.yaml", "--json")
    assert outcome.codes("error", "warning") == []
    assert NEW in messages(outcome, "recognised")[0]


def test_the_first_release_stays_through_later_upgrades_and_edits(site):
    site(ofed=OLD)
    site("--keep-builds", ofed=NEW)
    assert locked()["components"]["mlnx_ofed"]["version"] == NEW
    for flags, changes in (
        ([], {}),
        (["--keep-builds"], {"ofed": NEWER}),
        (["--keep-builds"], {"ofed": NEW}),
        ([], {"spec": {"components": COMPONENTS | {"openmpi": "4.1.8"}}}),
        (["--upgrade", "nccl_tests"], {}),
    ):
        assert (site(*flags, **changes), kept()) == ([], {"mlnx_ofed": OLD})


@pytest.mark.parametrize(
    ("flags", "ofed"),
    [
        (["--upgrade"], NEW),
        (["--upgrade", "mlnx_ofed"], NEW),
        ([], NEWER),
        (["--keep-builds"], OLD),
    ],
)
def test_what_ends_it(site, flags, ofed):
    site(ofed=OLD)
    site("--keep-builds", ofed=NEW)
    assert (site(*flags, ofed=ofed), kept()) == ([], {})
    assert "ldd -r" not in compile_spec("app.yaml").text.partition("# The self-check")[0]


def test_a_stale_lock_keeps_nothing(site):
    site(ofed=OLD)
    site("--keep-builds", ofed=NEW)
    save("host.yaml", HOST | {"ofed": "5.4-3.7.5.0"})
    assert OLD not in compile_spec("app.yaml").text


UBUNTU_20 = {"base": "ubuntu:20.04", "components": {"openmpi": "4.1.6"}}
EFA = {"components": {"efa": "host", "nccl_tests": "auto"}}


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ({"ofed": NEW}, {"ofed": OLD}, f"mlnx_ofed {OLD} is older than mlnx_ofed {NEW}"),
        ({"ofed": DOCA}, {"ofed": NEW}, "is older than doca_ofed 3.2.2"),
        ({"ofed": "4.9-7.1.0.0", "spec": UBUNTU_20}, {"ofed": OLD}, "is from before 5.0"),
        ({"ofed": OLD}, {"ofed": NEW, "spec": {"base": CUDA.replace("12.4.1", "12.2.2")}}, "CUDA was 12.4.1"),
        ({"ofed": OLD}, {"ofed": NEW, "spec": {"base": CUDA.replace("devel", "cudnn-devel")}}, "the base has"),
        ({"ofed": OLD}, {"ofed": NEW, "spec": {"stages": 2}}, "the number of stages"),
        ({"ofed": OLD}, {"ofed": NEW, "spec": {"components": COMPONENTS | {"gdrcopy": "2.5.1"}}}, "`gdrcopy` changes too"),
        ({"ofed": OLD}, {"ofed": NEW, "spec": {"components": COMPONENTS | {"mlnx_ofed": {"method": "tarball"}}}}, "another route"),
        ({"ofed": OLD}, {"ofed": "inbox"}, "whether rdma_core"),
        ({"efa": "1.47.0", "spec": EFA}, {"efa": "1.43.3"}, "efa 1.43.3 is older"),
        ({"efa": "1.47.0", "spec": EFA}, {"efa": "1.99.0"}, "does not know which rdma_core efa 1.99.0"),
        ({"efa": "1.43.3", "spec": EFA}, {"efa": "1.47.0", "spec": {"components": {"efa": {"version": "host", "mpi": "openmpi5"}}}}, "`efa.mpi` has changed"),
    ],
)  # fmt: skip
def test_where_it_is_not_safe_it_says_why_and_compiles_again(site, before, after, says):
    site(**before)
    (message,) = site("--keep-builds", **after)
    assert says in message
    assert kept() == {}


def test_rdma_core_from_source_is_the_only_thing_compiled(site):
    def spec(version):
        return {"stages": 2, "components": COMPONENTS | {"rdma_core": version}}

    site(spec=spec("56.1"), ofed="inbox")
    old = [stage for stage in stages() if " AS build-" in stage[0]]
    site("--keep-builds", spec=spec("60.1"))
    *before, build, final = stages()
    assert len(old) > 1 and [stage[1:] for stage in old] == [
        stage[1:] for stage in before if " AS build-" in stage[0]
    ]
    added = "\n".join(build)
    assert added.index("rm -rf /usr/local/rdma-core") < added.index("rdma-core-60.1.tar.gz")
    assert "ldd -r" not in "\n".join(until_self_check(final))


def test_efas_new_variables_are_set_but_not_over_the_specs(site):
    site(spec=EFA | {"env": {"NCCL_NET_PLUGIN": "mine"}}, efa="1.42.0")
    site("--keep-builds", efa="1.47.0")
    added = compile_spec("app.yaml").text.partition("in the place of")[2].partition("# Fail")[0]
    assert "/opt/amazon/ofi-nccl/lib${LD_LIBRARY_PATH" in added
    assert "NCCL_NET_PLUGIN" not in added and ' PATH="/opt' not in added


def test_a_mirror_and_a_fetched_folder_serve_the_old_release_too(stackc, site):
    site(spec=EFA, efa="1.43.3")
    site("--keep-builds", efa="1.47.0")
    mirrors = {"urls": {"https://efa-installer.amazonaws.com": "http://127.0.0.1:1/efa"}}
    save("site.yaml", {"stackc_site": 1, "mirrors": mirrors})
    text = compile_spec("app.yaml", site="site.yaml").text
    assert "http://127.0.0.1:1/efa/aws-efa-installer-1.43.3.tar.gz" in text


def test_the_old_archive_must_stay_in_the_folder(stackc, site):
    def spec(ofed):
        name = f"MLNX_OFED_LINUX-{ofed}-ubuntu22.04-x86_64.tgz"
        Path(name).touch()
        return {"components": {"mlnx_ofed": {"version": "host", "file": name}, "ucx": "1.17.0"}}

    site(spec=spec(OLD), ofed=OLD)
    site("--keep-builds", spec=spec(NEW), ofed=NEW)
    next(Path().glob(f"*{OLD}*")).unlink()
    assert OLD in messages(stackc("check", "app.yaml", "--json"), "context-missing")[0]


def test_diff_says_which_rebuilds_are_quick(stackc, site):
    site(ofed=OLD)
    save_spec("child.yaml", base={"spec": "app.yaml"}, steps=[{"run": "make"}])
    save_spec("edited.yaml", base={"spec": "app.yaml"}, steps=[{"run": "make"}])
    save_spec("afresh.yaml", host="host.yaml", fabric="host", components=COMPONENTS)
    stackc("lock", ".")
    commit_all()
    site("--keep-builds", ofed=NEW)
    save_spec("edited.yaml", base={"spec": "app.yaml"}, steps=[{"run": "make all"}])
    stackc("lock", ".")
    images = json.loads(stackc("diff", ".", "--json").out)["images"]
    assert {each["status"] for each in images} == {"rebuild"}
    assert [each["name"] for each in images if each["quick"]] == ["app", "child"]
    text = stackc("diff", ".").out
    assert f"built against: (none) -> mlnx_ofed {OLD}" in text
    assert text.endswith("Images: 4 to rebuild (2 quick), 0 unchanged.\n")
    assert stackc("diff", ".", "--markdown").out.count("| rebuild (quick) |") == 2


def test_a_lock_that_was_edited_into_a_downgrade_is_not_followed(site):
    site(ofed=OLD)
    site("--keep-builds", ofed=NEW)
    lock = Path("app.lock")
    lock.write_text(lock.read_text().replace(OLD, NEWER))
    assert NEWER not in compile_spec("app.yaml").text
