"""Real builds on images that are made as the well-known ones are. Their torch is a stand-in."""

import json
import shutil
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.engines import TOOLCHAIN
from tests.support.gitops import locked, save, save_site, save_spec
from tests.support.python_stacks import make_wheel
from tests.support.sources import debian_source
from tests.support.specs import recipe
from tests.support.stand_ins import deb

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PIP = "python3 -m pip install --break-system-packages"
UV = "/made/uv --no-cache --no-python-downloads"
MADE = {
    # As pytorch/pytorch: the distribution's Python, which stays closed to pip.
    "system": (["python3-pip"], f"RUN {PIP} /made/torch/*.whl\n"),
    "uv": (
        ["python3", "ca-certificates"],
        f"RUN {UV} venv /opt/venv && {UV} pip install -p /opt/venv /made/torch/*.whl\n"
        "ENV PATH=/opt/venv/bin:$PATH\n",
    ),
}
SAYS = "import six, torch; print(six.__file__.split('/')[1], torch.__version__)"


@pytest.mark.parametrize(
    ("kind", "format", "folder"), [("system", "docker", "usr"), ("uv", "singularity", "opt")]
)
def test_from_an_image_to_the_hosts_fabric(engines, stackc, web, tmp_path, kind, format, folder):
    make_wheel(tmp_path / "made", "torch", "2.9.1", modules={"version.py": "cuda = None\n"})
    shutil.copy(find_uv_bin(), tmp_path / "made")
    packages, lines = MADE[kind]
    start = f"FROM {engines.base(*packages)}\nCOPY made /made\n"
    image = engines.derive(f'{start}{lines}ENTRYPOINT ["python3", "-c"]\n', tmp_path)
    shutil.rmtree(tmp_path / "made")
    archive = web.root / "linux-rdma/rdma-core/releases/download/v56.1/rdma-core-56.1.tar.gz"
    archive.parent.mkdir(parents=True)
    archive.symlink_to(debian_source("rdma-core", "trixie"))
    save_site(mirrors={"urls": {"https://github.com": web.url}})
    host = {"gpus": "none", "ofed": "inbox", "nics": ["ConnectX-6"], "site": "site.yaml"}
    save("host.yaml", {"stackc_host": 1, **host})
    rdma_core = "{version: '56.1', cmake: [-DCMAKE_BUILD_TYPE=None]}"  # Debian has its bytes.

    stackc("init", "--from", f"docker://{image}", "--host", "host.yaml", "-o", "app.yaml")
    with Path("app.yaml").open("a") as spec:
        spec.write(f"pip: [six]\ncomponents: {{rdma_core: {rdma_core}}}\n")
    assert stackc("lock", "app.yaml", "--online").status == 0
    assert [*locked()["python"]["packages"]] == ["six"]
    if format == "docker":
        built = engines.docker(recipe("app.yaml"), tmp_path).image
        said, name = engines.docker_run(built, SAYS).stdout, f"podman://{built}"
    else:
        name = engines.apptainer(recipe("app.yaml", format), tmp_path).image
        said = engines.apptainer_run(name, SAYS, verb="run").stdout

    assert said.split() == [folder, "2.9.1"]
    assert "mlx5" in json.loads(stackc("inspect", name, "--json").out)["providers"]
    assert not stackc("check", name, "--host", "host.yaml", "--json").codes("error", "warning")


@pytest.mark.usefixtures("hollow_packages")
@pytest.mark.parametrize("has_compiler", [True, False])
def test_a_base_gets_what_its_cuda_lacks(engines, web, vendor, write, tmp_path, has_compiler):
    """NVIDIA's packages are stand-ins, and cuBLAS is held back as in its images."""
    folder, url = web.root / "compute/cuda/repos/x", f"{web.url}/compute/cuda/repos/x"
    for name, header in (("nvml-dev", "nvml.h"), ("libraries-dev", "cusparse.h")):
        write(f"{name}/usr/local/cuda-12.8/include/{header}", "\n")
        deb(folder, f"cuda-{name}-12-8", "2", "libcublas-12-8 (>= 2)", files=tmp_path / name)
    for name in ("cudart", "libraries", "nvtx", "command-line-tools", "minimal-build", "nvcc"):
        deb(folder, f"cuda-{name}-12-8", "2")
    for version in "12":
        deb(folder, "libcublas-12-8", version)
    vendor.publish_apt(folder)
    (web.root / "key").write_text(vendor.key)
    write("key.asc", vendor.key)
    image = engines.derive(
        f"FROM {engines.base(*TOOLCHAIN)}\nCOPY key.asc /\n"
        f"RUN echo 'deb [signed-by=/key.asc] {url} ./' > /etc/apt/sources.list.d/nvidia.list && "
        f"apt-get update && apt-get install -y libcublas-12-8=1 {'cuda-nvcc-12-8' * has_compiler} "
        "&& apt-mark hold libcublas-12-8 && ln -s cuda-12.8 /usr/local/cuda\n",
        tmp_path,
    )
    write("app/a.c", "#include <nvml.h>\n#include <cusparse.h>\nint main() {}\n")
    write("app/Makefile", "app:\n\tcc -I/usr/local/cuda/include -o $@ a.c\n")
    components = {"app": {"file": "app", "build": "make", "programs": ["app"]}}
    if not has_compiler:
        components["cuda_toolkit"] = {"repository": url, "key": f"{web.url}/key"}
    base = {"image": image, "os": "debian12", "cuda": "12.8", "nvcc": has_compiler}
    save_spec(base=base, stages=2, components=components)
    built = engines.docker(recipe("app.yaml"), tmp_path).image
    said = engines.docker_run(built, "sh", "-c", "app && ls /usr/share/stand-in").stdout
    assert "libcublas-12-8" in said and "-dev" not in said
