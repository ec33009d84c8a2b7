import json
import shutil
from pathlib import Path

import pytest
import yaml
from jsonschema import validate

from stackc.catalog import BUILT_IN
from tests.support.gitops import CUDA, HOST, edit, locked, messages, save, save_site, save_spec
from tests.support.paths import ROOT
from tests.support.specs import base_and_needs

NEWER = {"version": "9.0.0", "sha256": "a" * 64}


@pytest.fixture
def app(stackc, write):
    """A locked spec. Gives its recipe."""
    save("ib.yaml", HOST | {"ofed": "5.8-3.0.7.0", "gdrcopy": "2.4"})
    components = {"mlnx_ofed": "host", "gdrcopy": "host", "nccl": "auto", "nccl_tests": "auto"}
    save_spec(host="ib.yaml", components=components | {"mpich": {"version": "auto"}})
    assert stackc("lock", "app.yaml").status == 0
    return stackc("compile", "app.yaml", "--locked").out


def stale(stackc, *options):
    outcome = stackc("compile", "app.yaml", "--locked", "--json", *options)
    assert outcome.status == 1
    assert json.loads(outcome.out)["recipe"] is None
    return " | ".join(messages(outcome, "lock-stale"))


def test_records_sources_and_only_the_facts_they_rest_on(app, stackc):
    pins = locked()["components"]
    assert pins["gdrcopy"]["version"] == "2.4.4"
    assert pins["gdrcopy"]["url"] in app
    assert pins["gdrcopy"]["sha256"] in app
    facts = {name: pin["host"] for name, pin in pins.items() if "host" in pin}
    assert facts == {"mlnx_ofed": {"ofed": "5.8-3.0.7.0"}, "gdrcopy": {"gdrcopy": "2.4"}}
    validate(yaml.safe_load(Path("app.lock").read_text()), json.loads(stackc("schema", "lock").out))


@pytest.mark.parametrize("spec", sorted(p.name for p in (ROOT / "specs").glob("*.yaml")))
def test_locking_an_example_changes_no_recipe_and_is_stable(stackc, spec):

    shutil.copytree(ROOT / "specs", "specs", ignore=shutil.ignore_patterns("*.lock"))
    spec = f"specs/{spec}"
    if "name" not in yaml.safe_load(Path(spec).read_text()):
        pytest.skip("only there to be extended")
    assert stackc("compile", spec, "-o", "out", "-f", "docker").status == 0
    assert stackc("lock", spec).status == 0
    assert stackc("compile", spec, "-o", "out", "-f", "docker", "--check", "--locked").status == 0
    assert stackc("lock", spec, "--upgrade").out == ""
    as_locked = stackc("check", spec, "--as-locked", "--json")
    assert as_locked.codes("error") == []
    host = next(iter(yaml.safe_load(Path(spec).with_suffix(".lock").read_text())["hosts"]))
    Path("specs/shown.yaml").write_text(stackc("show", spec, "--host", host).out)
    assert stackc("check", "specs/shown.yaml").status == 0


def test_comments_and_unrelated_changes_leave_it_fresh(app, stackc):
    edit("app.yaml", "stackc: 1", "# a comment\nenv: {A: b}\nstackc: 1")
    edit("ib.yaml", "driver: 550.54.15", "driver: 560.35.03\nruntime: docker")
    edit("app.lock", "hosts:", "# reviewed\nhosts:")
    assert stackc("compile", "app.yaml", "--locked").status == 0
    assert stackc("lock", "app.yaml").out == ""


def test_a_newer_catalog_moves_nothing_until_asked(app, stackc):
    other_file = {"version": "2.4.4", "url": "https://example.org/g.tgz", "sha256": "b" * 64}
    save_site(catalog={"nccl_tests": [NEWER], "gdrcopy": [other_file, {"version": "2.4.9"}]})
    site = ("--site", "site.yaml")
    assert stackc("compile", "app.yaml", "--locked", *site).out == app
    assert stackc("lock", "app.yaml", *site).out == ""

    upgrade = stackc("lock", "app.yaml", "--upgrade", "gdrcopy", *site)
    assert upgrade.out == "app on host ib: gdrcopy: 2.4.4 -> 2.4.9\nwrote app.lock\n"
    assert stackc("lock", "--upgrade", "app.yaml", *site).status == 0
    assert locked()["components"]["nccl_tests"]["version"] == "9.0.0"
    # An older catalog, which lacks the locked release, follows the lock too.
    assert "a" * 64 in stackc("compile", "app.yaml", "--locked").out


def test_the_route_stays_when_the_catalog_learns_of_packages(stackc):
    save_spec(components={"nccl": "2.99.1"})
    stackc("lock", "app.yaml")
    before = stackc("compile", "app.yaml").out
    save_site(catalog={"nccl": [{"version": "2.99.1", "packages": ["12.4"]}]})
    assert stackc("compile", "app.yaml", "--locked", "--site", "site.yaml").out == before
    stackc("lock", "app.yaml", "--upgrade", "--site", "site.yaml")
    assert locked()["components"]["nccl"]["route"] == "repository"


def test_bundled_versions_stay_when_the_catalog_learns_them(stackc):
    save_spec(components={"efa": "1.99.0"})
    stackc("lock", "app.yaml")
    before = stackc("compile", "app.yaml").out
    save_site(catalog={"efa": [{"version": "1.99.0", "libfabric": "2.9.0"}]})
    assert stackc("compile", "app.yaml", "--locked", "--site", "site.yaml").out == before
    upgrade = stackc("lock", "app.yaml", "--upgrade", "efa", "--site", "site.yaml")
    assert "libfabric: (no version) -> 2.9.0" in upgrade.out


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("ib.yaml", "'2.4'", "'2.5'", "`gdrcopy` was 2.4 and is now 2.5"),
        ("ib.yaml", "5.8-3.0.7.0", "25.10-2.4.1", "`ofed` was 5.8-3.0.7.0 and is now 25.10"),
        ("ib.yaml", "x86_64", "aarch64", "`arch` was x86_64 and is now aarch64"),
        ("ib.yaml", "A100", "H100", "`gpus` have changed, so `gpu_archs` was sm_80"),
        ("ib.yaml", "arch:", "nccl: 2.20.5\narch:", "`nccl` now follows the host's `nccl`"),
        ("app.yaml", "12.4.1", "12.2.2", "`base` was nvidia/cuda:12.4.1"),
        ("app.yaml", "tests: auto", "tests: 2.13.6", "was locked as `auto` and is now `2.13.6`"),
        ("app.yaml", "  gdrcopy: host\n", "", "`gdrcopy` is no longer in the stack"),
        ("app.yaml", "  nccl:", "  ucx: auto\n  nccl:", "`ucx` is not in it"),
        ("app.yaml", "version: auto", "configure: [--x]", "`mpich.configure` has changed"),
        ("app.yaml", "name:", "stages: 2\nname:", "the runtime stage's base was none"),
        ("app.yaml", "name:", "steps: [git: {url: /r, to: /s}]\nname:", "checkout of /r at HEAD"),
    ],
)
def test_says_what_made_it_stale_and_locking_mends_it(app, stackc, file, old, new, cause):
    edit(file, old, new)
    assert cause in stale(stackc)
    assert "lock-stale" in stackc("compile", "app.yaml", "--json").codes("warning")
    assert stackc("lock", "app.yaml", "--locked").status == 1
    assert stackc("lock", "app.yaml").status == 0
    assert stackc("compile", "app.yaml", "--locked").status == 0


@pytest.mark.parametrize("change", [("ib.yaml", "'2.4'", "'2.5'"), ("app.yaml", "22.04", "20.04")])
def test_a_stale_lock_keeps_the_pins_that_fit(app, stackc, change):
    save_site(catalog={"nccl_tests": [NEWER]})
    edit(*change)
    recipe = stackc("compile", "app.yaml", "--site", "site.yaml").out
    assert locked()["components"]["nccl_tests"]["url"] in recipe
    assert ("gdrcopy 2.5" if change[0] == "ib.yaml" else "5.8-3.0.7.0/ubuntu20.04") in recipe


def test_an_edited_lock_cannot_overrule_the_spec(stackc):
    save_spec(components={"ucx": "1.16.0", "mpich": {"version": "4.2.0", "sha256": "c" * 64}})
    stackc("lock", "app.yaml")
    edit("app.lock", "version: 1.16.0", "version: 1.15.0")
    edit("app.lock", f"\n        sha256: {'c' * 64}", f"\n        sha256: {'d' * 64}")
    assert stale(stackc).count("can no longer be had as it was locked") == 2


def test_flags_and_numbers_among_the_options_survive(stackc):
    save_spec(
        components={
            "ucx": {"version": "1.16.0", "cuda": False},
            "nccl": {"version": "2.21.5", "cuda": 12.4},
        }
    )
    assert stackc("lock", "app.yaml").status == 0
    assert stackc("compile", "app.yaml", "--locked").status == 0


def test_locked_needs_a_lock_and_cannot_be_waived(stackc):
    save_spec(waive={"lock-missing": "no"})
    outcome = stackc("compile", "app.yaml", "--locked", "--json")
    assert outcome.status != 0
    save_spec()
    assert stackc("compile", "app.yaml", "--locked", "--json").codes("error") == ["lock-missing"]


def test_hosts_are_locked_one_by_one_and_dropped_with_the_spec(stackc):
    save_spec(host=[{"name": "a"}, {"name": "b"}])
    stackc("lock", "app.yaml", "--host", "a")
    assert "it is for a, not for this host" in stale(stackc, "--host", "b")
    stackc("lock", "app.yaml", "--host", "b")
    assert stackc("check", "app.yaml", "--locked").status == 0
    save_spec(host=[{"name": "b"}])
    stackc("lock", "app.yaml")
    assert list(yaml.safe_load(Path("app.lock").read_text())["hosts"]) == ["b"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("hosts:", "<<<<<<< HEAD\nhosts:"),
        ("route: source", "route: [source]"),
        ("version: 2.4.4", "version: 2.4.4; reboot"),
        ("      gdrcopy:\n", "      gdrcopi:\n"),
        (f"image: {CUDA}", "image: Not An Image"),
        ("stackc_lock: 1", "stackc_lock: 2"),
    ],
)
def test_a_broken_lock_is_an_input_error_that_upgrade_mends(app, stackc, old, new):
    edit("app.lock", old, new)
    outcome = stackc("compile", "app.yaml")
    assert (outcome.status, outcome.out) == (2, "")
    assert "app.lock:" in outcome.err
    assert stackc("lock", "app.yaml").status == 2
    assert stackc("lock", "app.yaml", "--upgrade").status == 0
    assert stackc("compile", "app.yaml", "--locked").out == app


def test_another_tools_lock_is_left_alone(stackc, write):
    save_spec()
    theirs = write("app.lock", "version: 6\n")
    assert stackc("lock", "app.yaml").status == 2
    assert stackc("lock", "app.yaml", "--upgrade", "--json").codes() == ["foreign-file"]
    assert theirs.read_text() == "version: 6\n"


def test_a_refused_stack_is_not_locked(stackc):
    save_spec("good.yaml")
    save_spec(host={"ofed": "5.8-3.0.7.0"}, components={"mlnx_ofed": "5.4-3.6.8.1"})
    assert stackc("lock", ".").status == 1
    assert not list(Path().glob("*.lock"))


def test_a_misspelt_upgrade_is_refused(app, stackc):
    outcome = stackc("lock", "app.yaml", "--upgrade", "ucxx")
    assert outcome.status == 2
    assert "did you mean `ucx`" in outcome.err


def test_as_locked_judges_the_old_image_on_the_new_host(app, stackc):
    edit("ib.yaml", "5.8-3.0.7.0", "25.10-2.4.1")
    assert stackc("check", "app.yaml", "--as-locked").status == 0
    edit("app.yaml", "12.4.1", "11.8.0")
    save("old-driver.yaml", HOST | {"driver": "418.40.04", "ofed": "inbox", "gdrcopy": "2.4"})
    assert stackc("check", "app.yaml", "--as-locked", "--host", "old-driver.yaml").status == 1


def test_the_lock_placeholder_follows_pins_and_not_mirrors(app, stackc):
    def tag(*options):
        recipe = stackc("compile", "app.yaml", "--set", "image=x:{lock}", *options).out
        return recipe.partition("-t x:")[2].split()[0]

    save_site(
        mirrors={
            "urls": {"https://": "https://m.example"},
            "registries": {"docker.io": "m.example"},
        }
    )
    assert tag() == tag("--site", "site.yaml") == tag("--set", "env.A=b")
    assert tag() != tag("--set", "components.nccl_tests=2.13.6")


@pytest.mark.parametrize("name", BUILT_IN.component_names)
def test_each_component_can_be_asked_for_as_it_was_pinned(stackc, name):
    base, needs = base_and_needs(name)
    save_spec(base=base, components={name: "auto", **needs})
    assert stackc("lock", "app.yaml").status == 0
    pins = locked()["components"]
    Path("shown.yaml").write_text(stackc("show", "app.yaml").out)
    assert stackc("lock", "shown.yaml").status == 0
    for part, pin in locked("shown.lock")["components"].items():
        for key in ("version", "route", "url", "sha256", "repository"):
            assert pin.get(key) == pins[part].get(key)


def test_a_version_that_a_rule_held_back_rests_on_the_rules_fact(stackc):
    def lock(driver, *options):
        save_spec(base="ubuntu:22.04", host=HOST | {"driver": driver}, components={"torch": "auto"})
        return stackc("lock", "app.yaml", *options)

    lock("470.82.01")
    assert stackc("check", "app.yaml", "--as-locked", "--json").codes("error", "warning") == []
    old = locked()["components"]["torch"]
    assert old["host"]["driver"] == "470.82.01"
    assert lock("580.95.05", "--locked").status == 1
    assert lock("580.95.05").status == 0
    assert locked()["components"]["torch"]["options"] != old["options"]


def test_a_lock_without_its_comment_is_still_updated(app, stackc):
    save("app.lock", yaml.safe_load(Path("app.lock").read_text()))
    edit("ib.yaml", "5.8-3.0.7.0", "23.10-3.2.1.1")
    assert stackc("lock", "app.yaml").status == 0
    assert locked()["components"]["mlnx_ofed"]["version"] == "23.10-3.2.1.1"


def test_a_version_edited_alone_does_not_keep_the_old_archive(stackc):
    save_spec(components={"ucx": "auto"})
    stackc("lock", "app.yaml")
    old = locked()["components"]["ucx"]
    edit("app.lock", f"version: {old['version']}", "version: 1.16.0")
    assert "another version's address" in stale(stackc)
    assert stackc("lock", "app.yaml").status == 0
    new = locked()["components"]["ucx"]
    assert new["url"].endswith("ucx-1.16.0.tar.gz")
    assert new["sha256"] != old["sha256"]


def test_mending_a_lock_never_drops_the_other_hosts(stackc):
    save_spec(host=[{"name": "north"}, {"name": "south"}])
    stackc("lock", "app.yaml")
    edit("app.lock", "hosts:", "<<<<<<< ours\nhosts:")
    assert stackc("lock", "app.yaml", "--upgrade", "--host", "north").status == 2
    assert "south:" in Path("app.lock").read_text()


def test_checking_a_lock_finds_a_host_that_is_gone(stackc):
    save_spec(host=[{"name": "north"}, {"name": "south"}])
    stackc("lock", "app.yaml")
    assert stackc("lock", "app.yaml", "--locked", "--host", "north").status == 0
    save_spec(host=[{"name": "north"}])
    outcome = stackc("lock", "app.yaml", "--locked", "--json")
    assert outcome.status == 1
    assert "no host `south`" in messages(outcome, "lock-stale")[0]


def test_a_lock_that_a_renamed_spec_left_behind_is_named(stackc, write):
    save_spec()
    write("poetry.lock", "# another tool's\n")
    stackc("lock", ".")
    Path("app.yaml").rename("new.yml")
    assert messages(stackc("lock", ".", "--json"), "lock-orphan") == [
        "app.lock pins nothing, since app.yaml is gone"
    ]
    Path("app.lock").replace("new.lock")
    assert not messages(stackc("lock", ".", "--json"), "lock-orphan")


def test_a_host_name_picks_the_specs_of_a_folder_that_have_it(stackc, write):
    save_spec("specs/a.yaml", host=[{"name": "north"}, {"name": "south"}])
    save_spec("specs/b.yaml", host=[{"name": "south"}])
    save_spec("specs/c.yaml")
    assert stackc("lock", "specs", "--host", "north").out == "wrote specs/a.lock\n"
    assert stackc("check", "specs", "--host", "nort", "--json").codes()[0] == "unknown-host"
    assert stackc("check", "specs/a.yaml", "specs/b.yaml", "--host", "north").status == 2


@pytest.mark.parametrize("call", [["check"], ["compile", "-o", "out"]])
def test_locked_notices_a_host_that_is_gone(stackc, write, call):
    save_spec(host=[{"name": "north"}, {"name": "south"}])
    stackc("lock", "app.yaml")
    assert stackc(*call, "app.yaml", "--locked").status == 0
    save_spec(host=[{"name": "north"}])
    assert stackc(*call, "app.yaml", "--locked", "--json").codes("error") == ["lock-stale"]


def test_an_image_without_cuda_keeps_its_bytes_when_the_gpus_change(stackc, write):
    recipes = set()
    for gpu in ("A100", "H100"):
        save_spec(base="ubuntu:24.04", host={"gpus": [gpu]}, components={"ucx": "auto"})
        recipes.add(stackc("compile", "app.yaml").out)
    (recipe,) = recipes
    assert "UCX" in recipe
