import pytest

from stackc import InputError

NGC = "nvcr.io/nvidia/pytorch:23.05-py3"


@pytest.mark.parametrize(
    ("base", "asked", "expected"),
    [
        ("ubuntu:20.04", "3.8", ["/usr/bin/python3.8 -m venv", "python3.8-venv"]),
        ("ubuntu:24.04", "auto", ["/usr/bin/python3.12 -m venv"]),
        ("rockylinux:8", "auto", ["/usr/bin/python3.12 -m venv", "python3.12-devel"]),
        ("rockylinux:9", "auto", ["/usr/bin/python3.9 -m venv", "python3-devel"]),
        ("rockylinux:9", "3.11", ["/usr/bin/python3.11 -m venv", "python3.11-devel"]),
        ("amazonlinux:2023", "auto", ["/usr/bin/python3.9 -m venv", "python3-devel"]),
        ("python:3.12-slim-bookworm", "auto", ["RUN python3 -m venv"]),
        ("ubuntu:22.04", "3.12", ["python=3.12", "/opt/python/bin/python3 -m venv"]),
        ("ubuntu:16.04", "auto", ["python=3.11"]),
        ("centos:7", "auto", ["python=3.11"]),
    ],
)
def test_each_system_gets_an_interpreter_that_it_can_have(compiled, base, asked, expected):
    text = compiled(base=base, components={"python": asked})
    assert [part for part in expected if part not in text] == []


@pytest.mark.parametrize(
    ("base", "expected"),
    [("rockylinux:9", "/usr/bin/python3.12 -m venv"), ("ubuntu:20.04", "python=3.11")],
)
def test_auto_is_a_python_that_torch_has_wheels_for(compiled, base, expected):
    assert expected in compiled(base=base, components={"torch": "2.9.1"})


def test_conda_forge_is_never_used_unannounced(found):
    assert "note[python-version]" in found(base="ubuntu:18.04", pip=["six"])
    assert "note[python-version]" not in found(base="ubuntu:18.04", components={"python": "3.11"})


@pytest.mark.parametrize("version", ["2.7", "3", "host", "3.13rc1"])
def test_what_names_no_release_is_refused(found, version):
    assert "error[python-version]" in found(components={"python": version})


def test_an_ngc_base_keeps_its_python(compiled, found):
    assert "venv" not in compiled(base=NGC, components={"python": "3.10"}, pip=["six"])
    assert (
        "has Python 3.10" in found(base=NGC, components={"python": "3.12"})["error[python-version]"]
    )


def test_pip_in_setup_needs_a_python_in_the_base(compiled, found):
    setup = [{"pip": ["six"]}]
    assert "move it to `steps`" in found(setup=setup)["error[pip-in-setup]"]
    text = compiled(base=NGC, setup=setup, components={"torch": "base"})
    assert "six" in text and "torch-constraints" not in text


def test_pip_needs_some_python(found):
    assert "error[component-missing]" in found(components={"python": "none"}, pip=["six"])
    assert not found(components={"python": "none"}, packages=["python3-pip"], pip=["six"])


def test_no_virtual_environment_hides_the_torch_of_a_base(compiled):
    keys = {"base": "debian:12", "pip": ["six"]}
    assert "/opt/venv" in compiled(**keys)
    assert "/opt/venv" not in compiled(**keys, components={"torch": "base"})


def test_a_version_of_conda_itself_is_explained(found):
    assert (
        "packages: [conda=24.3.0]" in found(components={"conda": "24.3.0"})["error[conda-version]"]
    )


def test_mpi4py_is_reported_where_it_cannot_be_built_or_run(found):
    assert "warning[component-missing]" in found(pip=["mpi4py"])
    keys = {"components": {"openmpi": "auto"}, "stages": 2}
    assert "warning[build-tool-at-runtime]" in found(**keys, steps=[{"pip": ["mpi4py"]}])
    steps = [{"pip": ["mpi4py"], "stage": "build"}]
    assert "warning[build-tool-at-runtime]" not in found(**keys, steps=steps)


def test_conda_keeps_the_order_of_channels_and_quotes_packages(compiled):
    conda = {"channels": ["pytorch", "conda-forge"], "packages": ["numpy>=1.26"]}
    text = compiled(components={"conda": conda, "python": "3.10"}, pip=["six"])
    assert "-c pytorch -c conda-forge" in text
    assert "python=3.10 'numpy>=1.26' pip" in text
    assert "venv" not in text


def test_micromamba_has_the_checksum_of_its_architecture(compiled):
    text = compiled(host={"arch": "aarch64"}, components={"conda": "auto"})
    assert "micromamba-linux-aarch64.tar.bz2" in text and "e705ffeed90c" in text


def test_conda_packages_that_fight_the_stack_are_reported(found):
    def with_conda(*packages, **others):
        return found(components={"conda": {"packages": packages}, **others})

    assert "warning[two-mpi-stacks]" in with_conda("conda-forge::mpi4py", openmpi="auto")
    external = with_conda("mpi4py", "openmpi=4.1=external_*", openmpi="4.1.6")
    assert "warning[two-mpi-stacks]" not in external
    assert "error[python-version]" in with_conda("python=3.8", python="3.10")
    assert "error[torch-replaced]" in with_conda("pytorch=1.5.0", torch="2.5.1")


@pytest.mark.parametrize("path", ["../env.yml", "/env.yml", "a/../../env.yml", "env.json"])
def test_an_environment_file_is_yaml_inside_the_context(found, path):
    with pytest.raises(InputError, match="invalid-value"):
        found(components={"conda": {"environment": path}})


def test_a_missing_environment_file_is_reported(found):
    assert "warning[context-missing]" in found(components={"conda": {"environment": "env.yml"}})
