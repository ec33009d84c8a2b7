"""What an engine gets of the spec's folder, with a stand-in for podman."""

import os
import re
import sys
from pathlib import Path

import pytest

from stackc import compile_spec
from stackc.actions.images.engine_options import EngineOptions
from stackc.system.context import Selection, place_of, read_context
from tests.support.engines import run
from tests.support.gitops import save_spec

ALL = {"copy": {"from": ".", "to": "/app"}}
TREE = ["A.md", "a.md", "a.py", "doc/a.md", "doc/deep/b.md", "doc/deep/c.py", "x[1]"]


def given(source="."):
    """Return what the engine got of a copied folder."""
    root = Path("bin/context", place_of(source))
    return sorted(str(path.relative_to(root)) for path in root.rglob("*"))


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        ("*.md", ["A.md", "a.md"]),
        ("a.md", ["a.md"]),
        ("**/*.md\n!doc/a.md", ["A.md", "a.md", "doc/deep/b.md"]),
        ("**.py", ["a.py", "doc/deep/c.py"]),
        (
            "\ufeff/doc/deep/ \r\n# a.py\r\n\r\n./a.?y\r\n",
            ["a.py", "doc/deep/b.md", "doc/deep/c.py"],
        ),
        ("doc\n! doc/*/*.py", ["doc/a.md", "doc/deep/b.md"]),
        ("*\n!**/*.py", [name for name in TREE if not name.endswith(".py")]),
        ("[^a].md\nx\\[1\\]\ndoc/**/a.md", ["A.md", "doc/a.md", "x[1]"]),
    ],
)
@pytest.mark.parametrize("file", [".dockerignore", ".containerignore"])
def test_ignore_files(write, file, patterns, left_out):
    for name in TREE:
        write(f"p/{name}", "")
    Path("p", file).write_bytes(patterns.encode())
    items = read_context(Path("p"), Selection(["."], [], lambda _: False)).items["."]
    assert [name for name in TREE if name not in items] == left_out


@pytest.mark.parametrize("text", [b"ok\n[a", "ok\na".encode("utf-16")])
def test_an_ignore_file_that_cannot_be_read_is_refused(build, stackc, text):
    Path("specs/.dockerignore").write_bytes(text)
    outcome = stackc("build", "specs/app.yaml")
    assert outcome.status == 2
    assert re.search(r"line \d of specs/.dockerignore is not a pattern", outcome.err)


@pytest.mark.parametrize(
    ("options", "also_given"),
    [
        ([], ["id"]),
        (["--secret", "id=n,src=id"], []),
        (["--ssh", "default=id"], []),
        (["--iidfile=id"], []),
        (["--ignorefile", "../mine"], []),
    ],
)
def test_secrets_stay_out(build, write, options, also_given):
    for name in ("p/keys/token", "p/keys/other", "p/id", "mine"):
        write(name, "id")
    save_spec("p/app.yaml", base="debian:12", steps=[ALL, {"run": "a", "secrets": "token"}])
    build("p/app.yaml", "--secrets", "p/keys", "--", *options)
    assert given() == ["app.yaml", *also_given]


@pytest.mark.parametrize(("source", "status"), [(".", "failed"), ("src", "built")])
def test_a_folder_of_secrets_that_holds_the_spec_is_not_copied_whole(build, write, source, status):
    write("p/src/a", "")
    save_spec("p/app.yaml", base="debian:12", steps=[{"copy": {"from": source, "to": "/a"}}])
    assert build("p/app.yaml", "--secrets", "p", status=status == "failed") == {"app": status}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("gone", "is not in the spec's folder"),
        ("big", "is listed in .dockerignore"),
        ("keys/token", "is a secret of this build"),
        ("keys", "holds the secrets of this build"),
    ],
)
def test_a_source_that_the_build_would_not_get_stops_it_early(build, stackc, write, source, cause):
    for name in ("big/a", "keys/token", ".dockerignore"):
        write(f"specs/{name}", "big")
    steps = [{"copy": {"from": source, "to": "/a"}}]
    save_spec("specs/app.yaml", base={"spec": "site.yaml"}, steps=steps)
    outcome = stackc("build", "specs/app.yaml", "--secrets", "specs/keys")
    assert (outcome.status, f"`{source}` {cause}" in outcome.err) == (1, True)
    assert not Path("bin/calls").exists()


def test_gits_folder_is_given_only_to_a_step_that_names_it(build, write):
    write("p/.git/config", "token")
    steps = [ALL, {"copy": {"from": ".git", "to": "/src/.git"}}]
    save_spec("p/app.yaml", base="debian:12", steps=steps)
    build("p/app.yaml")
    assert (given(), given(".git")) == (["app.yaml"], ["config"])


def test_a_source_may_lie_behind_a_link_that_is_copied_too(build, write):
    write("elsewhere/a", "one")
    write("p/own", "")
    Path("p/link").symlink_to("../elsewhere")
    save_spec("p/app.yaml", base="debian:12", steps=[ALL, {"copy": {"from": "link/a", "to": "/"}}])
    build("p/app.yaml")
    assert given() == ["app.yaml", "link", "own"]
    write("elsewhere/a", "two")
    assert build("p/app.yaml") == {"app": "built"}


def test_a_file_that_changes_during_the_run_is_not_built_under_its_old_hash(write):
    write("p/a", "one")
    context = read_context(Path("p"), Selection(["a"], [], lambda _: False))
    write("p/a", "two")
    Path("copy").mkdir()
    with pytest.raises(OSError, match="changed since stackc started"):
        context.copy("a", Path("copy"))


def test_a_circle_of_links_is_refused_where_links_are_followed(write):
    write("p/d/a", "")
    Path("p/d/up").symlink_to("..")
    with pytest.raises(OSError, match="link to a folder that holds it"):
        read_context(Path("p"), Selection(["."], [], lambda _: False, follows_links=True))


def test_an_archive_with_a_checksum_need_not_be_at_hand(build, write):
    write("p/a.tgz", "")
    tool = {"version": "1", "build": "make", "file": "a.tgz", "sha256": "a" * 64}
    save_spec("p/app.yaml", base="debian:12", components={"tool": tool})
    build("p/app.yaml")
    assert Path("bin/context", place_of("a.tgz")).is_file()
    Path("p/a.tgz").unlink()
    assert build("p/app.yaml") == {"app": "up-to-date"}


def test_the_name_is_the_same_in_every_checkout(build, stackc, write):
    def name():
        return re.search(r"-t (app:\w+)", compile_spec("p/app.yaml").text)[1]

    write("p/a", "one")
    write("p/.dockerignore", ".venv")
    steps = [ALL, {"run": "a", "secrets": "token"}]
    save_spec("p/app.yaml", base="debian:12", image="app:{content}", steps=steps)
    first = name()
    for other in (".venv/a", "app.sif", "keys/token", "sub/.git"):
        write(f"p/{other}", "x")
    Path("p/a").chmod(0o666)
    words = ["p/app.yaml", "--secrets", "p/keys", "--log", "p/logs/build.log"]
    assert build(*words) == {"app": "built"}
    assert build(*words[:-1], "p/logs/later.log") == {"app": "up-to-date"}
    assert name() == first
    write("p/data.sif", "not built here")
    assert name() != first


def test_a_recipe_for_hand_use_does_not_trust_podmans_cache_with_a_mount(write):
    tool = {"version": "1", "build": "make", "file": "a.tgz"}
    for more, is_trusted in (({}, False), ({"sha256": "a" * 64}, True)):
        save_spec(base="debian:12", components={"tool": tool | more})
        for format in ("docker", "enroot"):
            assert ("--no-cache" not in compile_spec("app.yaml", format).text) == is_trusted


def test_a_label_of_an_earlier_release_vouches_for_no_parent(build):
    build()
    state = Path("bin/state.json")
    state.write_text(re.sub(r"inputs=[^\"]*", "a,b,c,,,", state.read_text()))
    before = len(Path("bin/calls").read_text().splitlines())
    assert build("specs/app.yaml") == {"app": "built"}
    assert len(Path("bin/calls").read_text().splitlines()) == before + 2


@pytest.mark.parametrize(
    "words",
    [
        ["--creds=me:it's hunter2"],
        ["--creds", "me:hunter2"],
        ["--build-arg", "HF_TOKEN=hunter2"],
        ["--build-arg", "OF_ANY_NAME=hunter2"],
        ["--label", "github_pat=hunter2"],
        ["--env=AWS_SECRET_ACCESS_KEY=hunter2"],
        ["--build-arg=https_proxy=http://me:hunter2@proxy.example"],
        ["--cache-to", "type=s3,bucket=b,secret_access_key=hunter2"],
        ["--docker-password", "hunter2"],
    ],
)
def test_a_password_in_the_engines_options_reaches_no_log(stackc, write, monkeypatch, words):
    write("bin/podman", '#!/bin/sh\n[ "$1" != build ] || printf "%s\\n" "$@"\nexit 1').chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("bin"))  # noqa: PTH100
    save_spec(base="debian:12")
    said = stackc("build", "app.yaml", "--log", "log", "--", *words).err + Path("log").read_text()
    assert words[0].partition("=")[0] in said and "hunter2" not in said


def test_other_options_are_shown_as_they_are():
    words = [
        "--label",
        "author=someone",
        "--secret",
        "id=token,src=keys/token",
        "--authfile=a.json",
    ]
    assert list(map(EngineOptions(words).hide, words)) == words


def test_a_docker_that_is_podman_gets_podmans_options(build, write):
    write("bin/docker", '#!/bin/sh\necho "Client:       Podman Engine"').chmod(0o755)
    build("specs/other.yaml", "--engine", "docker", "--cache", "127.0.0.1:1/cache")
    assert "--cache-to 127.0.0.1:1/cache " in Path("bin/calls").read_text()


def test_a_child_does_not_claim_its_grandparents_digest():
    save_spec("site.yaml", base="debian:12@sha256:" + "1" * 64)
    save_spec(base={"spec": "site.yaml"})
    assert 'base.digest="sha256:111' in compile_spec("site.yaml").text
    assert 'base.digest=""' in compile_spec("app.yaml").text


def test_a_variable_that_an_option_takes_from_the_environment_is_an_input(build, monkeypatch):
    for value, status in (("1", "built"), ("1", "up-to-date"), ("2", "built")):
        monkeypatch.setenv("LEVEL", value)
        assert build("specs/other.yaml", "--", "--env", "LEVEL") == {"other": status}


def test_a_folder_whose_name_is_not_utf_8(build, monkeypatch):
    folder = Path(os.fsdecode(b"caf\xe9")).absolute()
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    Path("bin/podman").write_text("#!/bin/sh\n")
    assert build("specs/other.yaml") == {"other": "built"}


def test_the_name_is_the_same_in_every_locale(write):
    for name in ("é", "東", "\U0001f600", "z"):
        write(f"p/{name}", "")
    write("p/.dockerignore", "é")
    save_spec("p/app.yaml", base="debian:12", image="app:{content}", steps=[ALL])
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    recipe = run(sys.executable, "-m", "stackc", "compile", "p/app.yaml", env=os.environ | plain)
    assert recipe.stdout == compile_spec("p/app.yaml").text
