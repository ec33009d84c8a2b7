"""Real builds from a lock, a site file and a fetched folder. The gdrcopy archive is a stand-in."""

import pytest
import yaml

from stackc.blocks.provenance import LOCK_PATH
from tests.support.engines import TOOLCHAIN, run
from tests.support.gitops import (
    commit_all,
    git,
    locked,
    make_certificate,
    save_site,
    save_spec,
    serving,
)
from tests.support.stand_ins import tarball

pytestmark = pytest.mark.engine


def build(engines, stackc, format, context):
    """Gives a function that runs a command in the image, and the image."""
    recipe = stackc(
        "compile", context / "app.yaml", "--site", "site.yaml", "--locked", "-f", format
    )
    assert recipe.status == 0, recipe.err
    is_docker = format == "docker"
    image = (engines.docker if is_docker else engines.apptainer)(recipe.out, context).image
    start = engines.docker_run if is_docker else engines.apptainer_run
    return lambda *command: start(image, *command).stdout, image


@pytest.mark.parametrize("format", ["docker", "singularity"])
def test_a_build_takes_its_sources_from_a_fetched_folder_alone(
    engines, stackc, write, tmp_path, format
):
    archive = tmp_path / "gdrcopy.tgz"
    sources = {
        "Makefile": "%:\n\tcc -shared -o /usr/local/gdrcopy/lib/libgdrapi.so gdrapi.c\n",
        "gdrapi.c": "int gdr_open;\n",
    }
    tarball(archive, "gdrcopy-2.6", sources)
    base = engines.base(*TOOLCHAIN)
    spec = "specs/app.yaml"
    save_spec(
        spec, base=base.replace(engines.registry, "registry.invalid"), components={"gdrcopy": "2.6"}
    )
    with serving(lambda request: request.reply(archive.read_bytes())) as mirror:
        registries = {"registry.invalid": engines.registry}
        save_site(
            mirrors={"urls": {"https://": mirror.url}, "registries": registries, "fetched": "dl"}
        )
        assert stackc("lock", spec, "--site", "site.yaml", "--online").status == 0
        assert stackc("fetch", spec, "--site", "site.yaml", "--locked").status == 0

    inside, image = build(engines, stackc, format, tmp_path / "specs")

    assert "libgdrapi.so" in inside("ls", "/usr/local/gdrcopy/lib")
    [carried], pins = (
        yaml.safe_load(inside("cat", LOCK_PATH))["hosts"].values(),
        locked("specs/app.lock"),
    )
    assert carried["base"] == pins["base"]
    assert carried["components"]["gdrcopy"].items() <= pins["components"]["gdrcopy"].items()
    assert {"url", "sha256"} <= carried["components"]["gdrcopy"].keys()
    labels = run("podman" if format == "docker" else "apptainer", "inspect", image).stdout
    [label] = {
        line.strip()
        for line in labels.splitlines()
        if "image.base.digest" in line and "LABEL" not in line
    }
    assert pins["base"]["digest"] in label


@pytest.mark.parametrize("format", ["docker", "singularity"])
def test_a_build_trusts_the_sites_authority(engines, stackc, write, tmp_path, format):
    source = tmp_path / "app"
    source.mkdir()
    write("app/file", "one")
    commit = commit_all(source)
    git("update-server-info", cwd=source)

    def answer(request):
        path = source / request.path.partition("?")[0].lstrip("/")
        request.reply(path.read_bytes()) if path.is_file() else request.reply(status=404)

    with serving(answer, make_certificate(tmp_path)) as mirror:
        steps = [
            {"git": {"url": "https://git.invalid/.git", "ref": "main", "to": "/src"}},
            {"run": 'wget -q -O /got "$PIP_INDEX_URL"'},
            {"run": 'grep -qF -e "$(sed -n 2p /usr/local/share/ca-cert*/*)" "$PIP_CERT"'},
        ]
        save_spec("specs/app.yaml", base=engines.base(*TOOLCHAIN, "git"), steps=steps)
        mirrors = {"urls": {"https://git.invalid": mirror.url}, "pip_index": f"{mirror.url}/file"}
        save_site(ca="ca.pem", mirrors=mirrors)
        assert stackc("lock", "specs", "--site", "site.yaml", "--online").status == 0
        write("app/file", "two")
        commit_all(source)
        git("update-server-info", cwd=source)
        inside, _ = build(engines, stackc, format, tmp_path / "specs")
    assert inside("cat", "/src/.git/HEAD", "/src/file", "/got") == f"{commit}\nonetwo"
