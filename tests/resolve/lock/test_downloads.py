"""What `download` and `patch` steps take: in the lock, the recipe, the SBOM and `fetch`."""

import json
from pathlib import Path

import pytest

from tests.support.gitops import edit, locked, messages, save_site, save_spec, sha256
from tests.support.specs import downloads_in

URL, DATA = "https://vendor.example/tool.bin", b"the tool"
BASE = "example.org/debian:12@sha256:" + "0" * 64
SITE = "--site", "site.yaml"


@pytest.fixture
def spec(web):
    (web.root / "tool.bin").write_bytes(DATA)
    save_site(mirrors={"urls": {"https://vendor.example": web.url}})
    save_spec(base=BASE, steps=[{"download": {"url": URL, "to": "/opt/"}}])
    return "app.yaml"


def test_a_checksum_is_looked_up_once_and_then_holds(stackc, spec, web):
    assert stackc("check", spec, "--json").codes("warning") == ["checksum-missing"]
    assert stackc("lock", spec, *SITE, "--online").status == 0
    assert locked()["downloads"] == [{"url": URL, "sha256": sha256(DATA)}]
    assert not stackc("check", spec, "--locked", "--json").codes("warning", "error")
    text = stackc("compile", spec, *SITE).out
    assert downloads_in(text) == {f"{web.url}/tool.bin": sha256(DATA)}

    (web.root / "tool.bin").write_bytes(b"another")
    assert stackc("lock", spec, *SITE, "--online").status == 0
    assert locked()["downloads"][0]["sha256"] == sha256(DATA)
    assert stackc("fetch", spec, *SITE, "-o", "dl", "--json").codes("error") == ["download-failed"]
    (web.root / "tool.bin").write_bytes(DATA)
    assert stackc("fetch", spec, *SITE, "-o", "dl").status == 0
    assert Path("dl/vendor.example/tool.bin").read_bytes() == DATA


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tool.bin", "other.bin", "other.bin is not in it"),
        ("to: /opt/", f"to: /opt/\n    sha256: {'a' * 64}", "has changed"),
    ],
)
def test_an_edit_makes_the_lock_stale(stackc, spec, old, new, cause):
    stackc("lock", spec, *SITE, "--online")
    edit(spec, old, new)
    found = messages(stackc("check", spec, "--locked", "--json"), "lock-stale")
    assert any(cause in each for each in found)


def test_a_repositorys_key_is_fetched_and_taken_from_that_folder(stackc, spec):
    repository = {"url": "https://other.example/apt", "suite": "stable main", "key": URL}
    save_spec(base=BASE, steps=[{"repository": repository | {"key_sha256": sha256(DATA)}}])
    done = stackc("fetch", spec, *SITE, "-o", "dl", "--json")
    assert Path("dl/vendor.example/tool.bin").read_bytes() == DATA
    assert "other.example/apt is a repository" in messages(done, "not-fetched")[0]
    save_site(mirrors={"fetched": "dl"})
    text = stackc("compile", spec, *SITE).out
    assert "dl/vendor.example/tool.bin" in text and URL not in text


def test_the_sbom_lists_downloads_and_patches(stackc, write):
    write("fix.patch", "")
    download = {"url": URL, "sha256": sha256(DATA), "to": "/opt/"}
    patch = {"file": "fix.patch", "module": "vllm"}
    save_spec(base=BASE, steps=[{"download": download}, {"patch": patch}])
    parts = json.loads(stackc("sbom", "app.yaml").out)["components"]
    files = {part["name"]: part for part in parts if part["type"] == "file"}
    assert files["tool.bin"]["hashes"][0]["content"] == sha256(DATA)
    assert files["tool.bin"]["externalReferences"][0]["url"] == URL
    assert files["fix.patch"]["properties"][0]["value"] == "vllm"


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([{"download": {"url": URL, "to": "/a", "unpack": True}}], "what kind of archive"),
        ([{"download": {"url": URL, "to": "/a", "strip": 1}}], "without `unpack`"),
        ([{"download": {"url": URL, "to": "/a", "sha256": 12}}], "SHA-256"),
        ([{"download": {"url": "https://example.org", "to": "/a/"}}], "the file's name"),
        ([{"download": {"url": URL, "to": "/a"}, "secrets": ["token"]}], "cannot use secrets"),
        ([{"download": {"url": URL, "to": "/a", "sha256": d * 64}} for d in "ab"], "two checksums"),
        ([{"patch": {"file": "a.patch"}}], "either `to` or `module`"),
        ([{"patch": {"file": "a.patch", "url": URL, "to": "/"}}], "either `file` or `url`"),
        ([{"patch": {"file": "../a.patch", "to": "/"}}], "outside the build context"),
    ],
)
def test_a_mistake_is_named(stackc, steps, cause):
    save_spec(base=BASE, steps=steps)
    done = stackc("compile", "app.yaml")
    assert done.status and cause in done.err
