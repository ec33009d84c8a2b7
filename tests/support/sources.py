"""Real source archives, as Debian ships them."""

import hashlib
import lzma
import re
import tarfile
from pathlib import Path

from tests.support.engines import CACHE, cache_lock, run, unavailable

_MACHINE_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def debian_source(package, suite):
    """The path of a source package's upstream archive."""
    folder = CACHE / "sources" / suite
    with cache_lock("sources"):
        if not list(folder.glob(f"{package}_*.orig.tar.?z")):
            _download(package, suite, folder)
    return next(folder.glob(f"{package}_*.orig.tar.?z"))


def _download(package, suite, folder):
    if not _MACHINE_SOURCES.exists():
        unavailable(f"source archives come from the mirror in {_MACHINE_SOURCES}")
    mirror = re.search(r"^URIs: *(\S+)", _MACHINE_SOURCES.read_text(), re.MULTILINE)[1]
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "source.list").write_text(f"deb-src [signed-by={keyring}] {mirror} {suite} main\n")
    apt = [
        "apt-get", f"-oDir::Etc::SourceList={folder}/source.list",
        "-oDir::Etc::SourceParts=/dev/null", f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
    ]  # fmt: skip
    run(*apt, "update")
    run(*apt, "source", "--download-only", "--tar-only", package, cwd=folder, check=False)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def serve(web, archive):
    """Publish an archive, and return the component options that fetch it."""
    served = web.root / archive.name
    if archive.name.startswith("ucx_"):
        served = _with_packaging_files(archive, web.root / "ucx.tar")
    else:
        served.symlink_to(archive)
    return {"url": f"{web.url}/{served.name}", "sha256": sha256(served)}


def _with_packaging_files(archive, path):
    """Debian takes UCX's own `debian` folder out, and `configure` wants its files to exist."""
    path.write_bytes(lzma.decompress(archive.read_bytes()))
    with tarfile.open(path, "a") as tar:
        top = tar.getnames()[0].partition("/")[0]
        names = "changelog.in compat control.in copyright rules.in ucx.postinst.in ucx.prerm"
        for name in names.split():
            tar.addfile(tarfile.TarInfo(f"{top}/debian/{name}"))
    return path
