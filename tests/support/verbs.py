"""Signed stand-ins for releases of DOCA's repository, on a mirror."""

import shutil
import tempfile
from pathlib import Path

from tests.support.engines import CACHE, TOOLCHAIN, cache_lock, run
from tests.support.sources import debian_source
from tests.support.stand_ins import DOCA_DEBS, deb, publish_doca_keys

# By OFED, as a host states it: DOCA's version, and that of its packages.
RELEASES = {
    "24.10-1.1.4": ("2.9.1", "2410mlnx54-1"),
    "25.04-0.6.1": ("3.0.0", "2501mlnx56-1"),
    "25.10-2.4.1": ("3.2.2", "2510.0.1-1"),
}
DOCA = {"version": "host", "oslabel": "debian12.1"}
UPSTREAM = "https://linux.mellanox.com/public/repo"
LIBRARIES = "usr/lib/x86_64-linux-gnu"
_BUILD_TOOLS = (*TOOLCHAIN, "cmake", "libnl-3-dev", "libnl-route-3-dev", "python3")
_BUILD = f"""
mkdir /src && tar -xf /archive -C /src --strip-components=1 && cd /src
cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=/usr -DNO_MAN_PAGES=1 \
    -DNO_PYVERBS=1 -DCMAKE_INSTALL_SYSCONFDIR=/etc -DCMAKE_INSTALL_LIBDIR={LIBRARIES[4:]}
make -C build -j$(nproc) install DESTDIR=/out
"""
# Each file goes to the first package whose pattern takes it.
_FILES = {
    "libibverbs1": [f"{LIBRARIES}/libibverbs.so.*"],
    "librdmacm1": [f"{LIBRARIES}/librdmacm.so.*"],
    "libibumad3": [f"{LIBRARIES}/libibumad.so.*"],
    "libibmad5": [f"{LIBRARIES}/libibmad.so.*"],
    "ibverbs-providers": [f"{LIBRARIES}/lib*.so.*", f"{LIBRARIES}/libibverbs", "etc/libibverbs.d"],
    "ibverbs-utils": ["usr/bin/ibv_*"],
    "libibverbs-dev": ["usr/include", f"{LIBRARIES}/lib*.so", f"{LIBRARIES}/pkgconfig"],
}


def publish(web, vendor, ofed, root, depends=""):
    """Pack the files under `root` as that OFED's packages. `depends` is libibverbs's."""
    doca, version = RELEASES[ofed]
    folder = web.root / f"doca/{doca}/debian12.1/x86_64"
    with tempfile.TemporaryDirectory() as scratch:
        left = Path(shutil.copytree(root, f"{scratch}/all", symlinks=True))
        for name in {**_FILES, **dict.fromkeys(DOCA_DEBS)}:
            files = Path(scratch, name)
            for path in [found for pattern in _FILES.get(name, ()) for found in left.glob(pattern)]:
                (files / path.relative_to(left)).parent.mkdir(parents=True, exist_ok=True)
                path.rename(files / path.relative_to(left))
            needs = depends if name == "libibverbs1" else f"libibverbs1 (= {version})"
            deb(folder, name, version, needs, files)
    vendor.publish_apt(folder)
    publish_doca_keys(web.root / "doca", vendor, vendor)
    return folder


def publish_rdma_core(engines, web, vendor, ofed, suite):
    """A real release of rdma-core, compiled for Debian 12. Returns its version."""
    archive = debian_source("rdma-core", suite)
    root = CACHE / "rdma-core" / archive.name
    with cache_lock("rdma-core"):
        if not (root / "usr/include").exists():
            root.mkdir(parents=True, exist_ok=True)
            mounts = ["-v", f"{archive}:/archive", "-v", f"{root}:/out"]
            engines.docker_run(engines.base(*_BUILD_TOOLS), "sh", "-ec", _BUILD, options=mounts)
    publish(web, vendor, ofed, root, "libnl-3-200, libnl-route-3-200")
    return archive.name.split("_")[1].partition(".orig")[0]


def publish_small(web, vendor, ofed, *functions):
    """A libibverbs whose functions return the first number of the OFED. Returns the folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, LIBRARIES)
        folder.mkdir(parents=True)
        number = ofed.replace(".", "")[:4]
        source = "".join(f"int {name}(void) {{ return {number}; }}\n" for name in functions)
        Path(scratch, "v.c").write_text(source)
        library = f"libibverbs.so.1.{number}"
        flags = ["-shared", "-fPIC", "-Wl,-soname,libibverbs.so.1"]
        run("cc", *flags, "-o", folder / library, Path(scratch, "v.c"))
        for link in ("libibverbs.so", "libibverbs.so.1"):
            (folder / link).symlink_to(library)
        return publish(web, vendor, ofed, scratch)
