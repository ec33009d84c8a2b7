import json
import random

import pytest

from stackc import versions
from stackc.catalog import Catalog

CATALOG = Catalog()
SEED, HOSTS = 1, 40


def column(subject, key="version"):
    return [row[key] for row in CATALOG.releases(subject) if key in row]


def catalog_host(chance):
    """Each fact from the catalog, with no regard to whether they go together."""
    models = [m for kind in ("models", "geforce") for row in column("gpus", kind) for m in row]
    ofeds = column("mlnx_ofed") + column("doca_ofed", "ofed")
    fabric = chance.choice([
        {"ofed": chance.choice(ofeds), "nics": [chance.choice(["ConnectX-3", *["mlx5"] * 5])]},
        {"efa": chance.choice(column("efa")), "instance_type": chance.choice(column("instances"))},
        {"instance_type": chance.choice(column("instances"))},
        {"ofed": "inbox"},
        {},
    ])  # fmt: skip
    optional = {
        "driver": chance.choice(column("cuda", "driver")[:24]),
        "os": chance.choice(column("systems")),
        "runtime": chance.choice(["docker", "podman", "apptainer", "enroot", "kubernetes"]),
        "gdrcopy": chance.choice(column("gdrcopy")),
        **({} if "instance_type" in fabric else {"gpus": [chance.choice(models)]}),
    }
    rare = {name: chance.choice(column(name)) for name in ("nccl", "openmpi", "pmix")}
    return {
        "stackc_host": 1,
        **fabric,
        **{key: value for key, value in optional.items() if chance.random() < 0.85},
        **{key: value for key, value in rare.items() if chance.random() < 0.15},
    }


def try_hosts(count, seed, stackc, write):
    chance, accepted = random.Random(seed), 0
    for _ in range(count):
        host = catalog_host(chance)
        write("node.yaml", json.dumps(host))
        made = stackc("init", "--host", "node.yaml")
        if made.status:
            assert (made.status, made.out) == (1, ""), host
            assert "error[no-version-fits]: no stack fits host `node`" in made.err, host
            assert "node.yaml:" in made.err, host  # It points at a fact that is a cause.
            continue
        accepted += 1
        write("spec.yaml", made.out)
        assert stackc("check", "spec.yaml", "--json").codes("error") == [], host
        assert "\nFROM " in stackc("compile", "spec.yaml").out, host
    assert accepted > count // 2


def test_any_host_gets_a_passing_spec_or_the_reason(stackc, write):
    try_hosts(HOSTS, SEED, stackc, write)


@pytest.mark.slow
def test_many_more_hosts(stackc, write):
    try_hosts(8 * HOSTS, SEED + 1, stackc, write)


@pytest.mark.parametrize(
    "row", [row for row in CATALOG.releases("gpus") if "models" in row], ids=lambda r: r["version"]
)
def test_a_gpu_with_the_driver_of_its_first_or_last_toolkit_has_a_stack(row, stackc, write):
    first, _, last = row["toolkits"].partition(":")
    toolkit = "11.4" if last == "11.8" else last or first  # Kepler's drivers end before 11.5.
    driver = CATALOG.release("cuda", toolkit)["driver"]
    write("node.yaml", f"{{stackc_host: 1, gpus: [{row['models'][0]}], driver: '{driver}'}}")
    made = stackc("init", "--host", "node.yaml")
    assert versions.same(made.out.split("nvidia/cuda:")[1].partition("-")[0], toolkit)


def test_the_base_suits_an_old_ofed(stackc, write):
    write("n.yaml", "{stackc_host: 1, gpus: [V100], driver: 535.54.03, ofed: 5.2-2.2.3.0}")
    made = stackc("init", "--host", "n.yaml")
    assert "base: nvidia/cuda:12.2.2-devel-ubuntu20.04\nfabric: host\n" in made.out


def test_a_gpu_newer_than_the_driver_is_the_reason(stackc, write):
    write("n.yaml", "{stackc_host: 1, gpus: [H100], driver: '440.33'}")
    made = stackc("init", "--host", "n.yaml")
    assert made.status == 1
    assert "the oldest CUDA image for H100 is 11.8.0, which driver 440.33 does not" in made.err


def test_the_reason_is_the_hosts_and_not_that_of_an_odd_base(stackc, write):
    write("n.yaml", "{stackc_host: 1, ofed: '25.04', nics: [ConnectX-3], driver: 470.42.01}")
    assert "error[adapter-dropped]" in stackc("init", "--host", "n.yaml").err


def test_a_host_without_nvidia_gets_no_cuda(stackc, write):
    write("n.yaml", "{stackc_host: 1, gpus: [Intel(R) Data Center GPU Max 1550]}")
    write("spec.yaml", text := stackc("init", "--host", "n.yaml").out)
    assert "intel_gpu" in text
    assert "cuda" not in text
    assert stackc("check", "spec.yaml").status == 0


def test_the_file_finds_its_host_and_is_never_overwritten(stackc, write, tmp_path):
    write("hosts/a b.yaml", "{stackc_host: 1, gpus: [A100], driver: 550.54.15}")
    call = ("init", "--host", "hosts/a b.yaml", "-o", "specs/trainer.yaml")
    assert stackc(*call).status == 0
    assert stackc("check", "specs/trainer.yaml").out.startswith("trainer on a-b: accepted")
    write("specs/trainer.yaml", "mine")
    assert stackc(*call).status == 2
    assert (tmp_path / "specs/trainer.yaml").read_text() == "mine"


def test_without_a_host(stackc, write):
    write("spec.yaml", stackc("init").out)
    assert stackc("check", "--strict", "spec.yaml").status == 0


def test_a_slurm_without_pmix_can_start_the_first_spec(stackc, write):
    write("host.yaml", "{stackc_host: 1, gpus: [A100], ofed: inbox, pmix: none, runtime: enroot}")
    assert stackc("init", "--host", "host.yaml", "-o", "spec.yaml").status == 0
    done = stackc("job", "spec.yaml", "--smoke")
    assert (done.status, "--mpi=pmi2" in done.out) == (0, True)
