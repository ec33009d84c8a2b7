import pytest

SPEC = """
    stackc: 1
    name: trainer
    host: [hosts/a.yaml, {name: b, ofed: 24.10-1.1.4.0}]
    base: ubuntu:22.04
    image: registry.example/trainer:1.0
    components:
      mlnx_ofed: host
"""


@pytest.fixture(autouse=True)
def _files(write):
    write("spec.yaml", SPEC)
    write("hosts/a.yaml", "stackc_host: 1\nofed: 5.8-3.0.7.0\n")


def test_a_list_of_hosts_needs_a_choice_and_gives_distinct_tags(stackc):
    done = stackc("compile", "spec.yaml")
    assert (done.status, done.out) == (2, "")
    assert "--host: a, b" in done.err
    for host in "ab":
        assert (
            f"-t registry.example/trainer:1.0-{host} "
            in stackc("compile", "spec.yaml", "--host", host).out
        )


def test_output_folders(stackc, tmp_path):
    assert stackc("compile", ".", "-o", "out").status == 0
    names = {"Dockerfile", "trainer.def", "enroot-import.sh"}
    for host in "ab":
        assert {path.name for path in (tmp_path / "out/trainer" / host).iterdir()} == names
    assert stackc("compile", ".", "-o", "out", "--check").status == 0


def test_an_error_means_no_recipe_and_shows_both_places(stackc, write):
    write("spec.yaml", SPEC.replace("ofed: host", "ofed: 5.4-3.6.8.1"))
    done = stackc("compile", "spec.yaml", "--host", "hosts/a.yaml")
    assert (done.status, done.out) == (1, "")
    assert (
        "error[ofed-lockstep]: the image has MLNX_OFED 5.4-3.6.8.1, but host `a` runs" in done.err
    )
    assert (
        "  --> spec.yaml:7:14\n"
        " 7 |   mlnx_ofed: 5.4-3.6.8.1\n"
        "   |              ^^^^^^^^^^^\n"
        "  --> hosts/a.yaml:2:7\n"
        "help: write `mlnx_ofed: host`"
    ) in done.err


def test_apptainer_means_singularity(stackc):
    one, other = (
        stackc("compile", "spec.yaml", "--host", "a", "--format", name).out
        for name in ("apptainer", "singularity")
    )
    assert one == other
    assert "\nBootstrap: docker\nFrom: ubuntu:22.04\n" in one
