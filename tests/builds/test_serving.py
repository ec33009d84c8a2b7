"""The Python side of specs/serving.yaml, from the real wheels. It takes about 25 GB of disk."""

import re
import shutil
import subprocess
import tarfile
from contextlib import contextmanager

import pytest

from stackc import compile_spec
from stackc.actions.lock.online import LookUps
from stackc.config.lock import load_lock
from tests.support.engines import CACHE, _as_folder, need, run
from tests.support.gitops import save
from tests.support.paths import ROOT
from tests.support.sources import debian_source

pytestmark = [pytest.mark.engine, pytest.mark.slow]

VENV = "/opt/venv"
# The toolkit's stub stands in for the driver's library, which a container runtime brings.
WITH_DRIVER = (
    "mkdir /driver && ln -s $CUDA_HOME/lib64/stubs/libcuda.so /driver/libcuda.so.1 && "
    'LD_LIBRARY_PATH=/driver:$LD_LIBRARY_PATH VLLM_NO_USAGE_STATS=1 exec "$@"'
)
TRANSFER = """
import numpy, time
from nixl._api import nixl_agent, nixl_agent_config
one, other = (nixl_agent(name, nixl_agent_config(backends=["UCX"])) for name in "ab")
sent, got = numpy.arange(4096, dtype="u1"), numpy.zeros(4096, "u1")
for agent, array in (one, sent), (other, got):
    agent.register_memory(agent.get_reg_descs([(array.ctypes.data, 4096, 0, "")], "DRAM"))
peer = one.add_remote_agent(other.get_agent_metadata())
ends = (one.get_xfer_descs([(array.ctypes.data, 4096, 0)], "DRAM") for array in (sent, got))
one.transfer(transfer := one.initialize_xfer("WRITE", *ends, peer, b"done"))
while one.check_xfer_state(transfer) == "PROC":
    time.sleep(0.01)
assert (sent == got).all()
print(open("/proc/self/maps").read())
"""
TRITONS_HELPER = (
    "from triton.backends.nvidia.driver import CudaUtils; print(CudaUtils().load_binary)"
)
FLASHINFERS_KERNEL = """
import os
os.environ["FLASHINFER_CUDA_ARCH_LIST"] = "9.0a"
from flashinfer.jit.quantization import gen_quantization_module
module = gen_quantization_module()
module.build(verbose=False)
print(module.jit_library_path.stat().st_size)
"""


def ucx_archive(path):
    """Wrap conda-forge's UCX in an archive that installs it, without its hardware's modules."""
    need("micromamba")
    if not (built := CACHE / "ucx-1.22.0").exists():
        run("micromamba", "create", "-yq", "-p", built, "-c", "conda-forge", "ucx=1.22.0")
    (top := path.parent / "ucx").mkdir()
    (top / "configure").write_text("#!/bin/sh\n")
    (top / "configure").chmod(0o755)
    (top / "Makefile").write_text("all:\ninstall:\n\tcp -a files /usr/local/ucx\n")
    with tarfile.open(path, "w") as archive:
        archive.add(top, "ucx")
        for pattern in ("bin/ucx_info", "lib/libuc[mpst].so*", "lib/ucx/libuct_cma.so*"):
            for file in built.glob(pattern):
                archive.add(file, f"ucx/files/{file.relative_to(built)}")


@contextmanager
def built(engines, recipe, context):
    """Yield the image, and the folder to mount as its /opt/venv.

    The recipe's copy of that folder gives way to a mount, since it takes 40 GB more to commit.
    """

    def build(text, *options):
        (context / "Dockerfile").write_text(text)
        engines.images.append(image := f"{engines.registry}/serving:{len(engines.images)}")
        flags = ["--isolation", "chroot", "--format", "docker", "--force-rm", *options]
        run("buildah", "build", *flags, "-t", image, context)
        return image

    first, _, second = recipe.rpartition("\nFROM ")
    stage = build(first, "--layers")
    container = run("buildah", "from", stage, stderr=subprocess.DEVNULL).stdout.strip()
    try:
        venv = run("buildah", "mount", container).stdout.strip() + VENV
        second = second.replace(f"COPY --from=build {VENV} {VENV}", f"WORKDIR {VENV}\nWORKDIR /")
        second = second.replace("--from=build ", f"--from={stage} ")
        yield build(f"FROM {second}", "--no-cache", "-v", f"{venv}:{VENV}"), venv
    finally:
        run("buildah", "rm", container)


def test_it_is_locked_built_and_judged(engines, cuda_base, stackc, tmp_path, monkeypatch):
    monkeypatch.setenv("STACKC_CACHE", str(CACHE / "read"))
    # Only pip's index is asked, since the bases are in no registry.
    monkeypatch.setattr(LookUps, "complete", lambda self, pins, *_: pins)
    shutil.copy(ROOT / "specs/serving.yaml", "shipped.yaml")
    shutil.copy(debian_source("rdma-core", "trixie"), "rdma-core-56.1.tar.gz")
    ucx_archive(tmp_path / "ucx.tar")
    host = {"gpus": ["H100"], "driver": "580.95.05", "ofed": "inbox", "nics": ["ConnectX-7"]}
    save("north.yaml", {"stackc_host": 1, "arch": "x86_64", **host})
    verbs = {"version": "56.1", "file": "rdma-core-56.1.tar.gz"}
    components = {
        "rdma_core": verbs | {"cmake": ["-DCMAKE_BUILD_TYPE=None"]},
        "ucx": {"version": "1.22.0", "file": "ucx.tar"},
        "vllm": load_lock(ROOT / "specs/serving.lock")["ib-h100"].components["vllm"].version,
        "deepep": "none",
        "gdrcopy": "none",
    }
    base = {"image": cuda_base(), "runtime": cuda_base("runtime")}
    spec = {"extends": "shipped.yaml", "host": "north.yaml", "base": base}
    save("app.yaml", {"stackc": 1, "name": "app", **spec, "components": components})
    locked = stackc("lock", "--online", "app.yaml")
    assert locked.status == 0, locked.err
    recipe = compile_spec("app.yaml").text
    assert "--require-hashes" in recipe and "nixl-cu12==" not in recipe
    with built(engines, recipe, tmp_path) as (image, venv):

        def python(program):
            command = "sh", "-c", WITH_DRIVER, "-", "python3", "-c", program
            return engines.docker_run(image, *command, options=["-v", f"{venv}:{VENV}"]).stdout

        python("import vllm, nixl")
        loaded = python(TRANSFER)
        assert "/usr/local/ucx/lib/libucp.so" in loaded and ".libs/libuc" not in loaded
        assert "load_binary" in python(TRITONS_HELPER)
        assert int(python(FLASHINFERS_KERNEL).split()[-1])
        with _as_folder(image) as name:
            run("mount", "--bind", venv, inside := name.removeprefix("dir:") + VENV)
            try:
                judged = stackc("check", name, "--host", "north.yaml")
            finally:
                run("umount", inside)
    print(judged.out, judged.err)
    assert judged.status == 0
    assert not re.search("jit-tools-missing|nixl-transport|image-lock", judged.err)
