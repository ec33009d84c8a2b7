"""The folder of built components."""

import io
import os
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from stackc.actions.images import cache as caches
from stackc.actions.images.cache import CacheError, DamagedError, Entry, FolderCache, OwnCache
from stackc.actions.images.engine_options import EngineOptions
from stackc.actions.images.request import BuildRequest

ENTRY = Entry("ucx", "0" * 32, "amd64", 0)


def put(cache, data, entry=ENTRY):
    (archive := Path(f"{hash(data)}.new")).write_bytes(data)
    cache.put(entry, archive)


def get(cache, entry=ENTRY, into=Path("got")):
    return into.read_bytes() if cache.get(entry, into) else None


@pytest.fixture
def cache():
    return FolderCache(Path("cache"))


def test_an_entry_comes_back_only_under_its_key(cache):
    assert get(cache) is None
    put(cache, b"one")
    others = replace(ENTRY, key="1" * 32), replace(ENTRY, name="uc")
    assert [get(cache, each) for each in (ENTRY, *others)] == [b"one", None, None]


@pytest.mark.parametrize("left", [b"", b"on", b"two"])
def test_a_damaged_entry_is_reported_once_and_can_be_replaced(cache, left):
    put(cache, b"one")
    next(cache.folder.iterdir()).write_bytes(left)
    with pytest.raises(DamagedError):
        get(cache)
    assert get(cache) is None
    put(cache, b"one")
    assert get(cache) == b"one"


def test_a_refresh_replaces_an_entry_and_is_not_undone(cache):
    fresh = replace(ENTRY, refreshed=5)
    put(cache, b"old")
    assert get(cache, fresh) is None
    put(cache, b"new", fresh)
    put(cache, b"older")
    assert (get(cache), get(cache, fresh), len(os.listdir("cache"))) == (b"new", b"new", 1)  # noqa: PTH208


def test_racing_builders_leave_readers_only_whole_entries(cache):
    versions = [bytes([number]) * 300_000 for number in range(8)]

    def race(number):
        put(cache, versions[number], replace(ENTRY, refreshed=number % 2))
        return get(cache, into=Path(f"got{number}"))

    with ThreadPoolExecutor(8) as pool:
        found = [*pool.map(race, range(8))]
    assert {*found} <= {*versions, None} and get(cache) in versions[1::2]
    assert not [*cache.folder.glob(".*")]


def test_a_builders_umask_does_not_close_an_entry_to_the_site(cache):
    cache.folder.mkdir()
    cache.folder.chmod(0o2775)
    before = os.umask(0o077)
    try:
        put(cache, b"one")
    finally:
        os.umask(before)
    assert next(cache.folder.iterdir()).stat().st_mode & 0o777 == 0o664


def test_a_folder_that_cannot_be_used_says_why():
    Path("file").touch()
    with pytest.raises(CacheError, match="Not a directory"):
        put(FolderCache(Path("file/cache")), b"one")


def test_the_own_cache_is_closed_and_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(caches, "MAX_OWN_BYTES", 8)
    cache, (a, b, c) = OwnCache(), (replace(ENTRY, name=name) for name in "abc")
    for age, entry in enumerate((a, b)):
        put(cache, b"four", entry)
        os.utime(next(cache.folder.glob(f"{entry.name}-*")), (age, age))
    get(cache, a)
    put(cache, b"four", c)
    assert [get(cache, each) for each in (a, b, c)] == [b"four", None, b"four"]
    assert cache.folder.stat().st_mode & 0o077 == 0


def test_an_archive_keeps_modes_and_links_and_names_no_user():
    with tarfile.open("exported", "w") as archive:
        file, link = tarfile.TarInfo("bin/a"), tarfile.TarInfo("bin/b")
        file.size, file.mode, file.uid, file.uname, file.mtime = 2, 0o750, 1000, "me", 77.5
        link.type, link.linkname = tarfile.SYMTYPE, "a"
        archive.addfile(file, io.BytesIO(b"hi"))
        archive.addfile(link)
    caches.pack(Path("exported"), Path("packed"), 5)
    with tarfile.open("packed") as archive:
        file, link = archive
        assert (file.mode, file.uid, file.uname, file.mtime) == (0o750, 0, "", 5)
        assert (archive.extractfile(file).read(), link.linkname) == (b"hi", "a")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("/sw/cache", "folder"),
        ("./a.b/cache", "folder"),
        ("../cache", "folder"),
        ("cache", "folder"),
        ("there/cache", "folder"),
        ("registry.example/cache", "repository"),
        ("localhost:5000/cache", "repository"),
        ("team/cache", None),
    ],
)
def test_a_cache_is_a_folder_or_a_repository(text, kind):
    Path("there/cache").mkdir(parents=True)
    request = BuildRequest(["docker"], cache=text)
    found = {"folder": request.cache_folder, "repository": request.cache_repository}
    assert [name for name, each in found.items() if each] == [kind] * bool(kind)


@pytest.mark.parametrize("words", ["-v /s:/s", "-v/s:/s", "-B/s", "--env=A", "--bind /s"])
def test_an_option_that_may_show_a_secret_is_known_in_each_form(words):
    assert EngineOptions(words.split()).may_pass_secret
    assert not EngineOptions(["--network=host"]).may_pass_secret
