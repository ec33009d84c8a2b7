"""Files in format 1, as a site stored them. They must always open, so never edit them."""

from pathlib import Path

import pytest
import yaml

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("host", ["north", "cloud"])
def test_the_lock_is_fresh_and_all_of_it_reaches_the_recipe(stackc, host):
    done = stackc("compile", FOLDER / "trainer.yaml", "--host", host, "--locked")
    assert done.status == 0, done.err
    pins = yaml.safe_load((FOLDER / "trainer.lock").read_text())["hosts"][host]["components"]
    assert len(pins) > 6
    for pin in pins.values():
        assert all(pin.get(key, "") in done.out for key in ("version", "sha256", "url"))
    for text in ("--enable-mpi-cxx", "echo first", "id=token", "USER trainer", 'team="vision"'):
        assert text in done.out
    assert ("https://mirror.example/github/" in done.out) == (host == "north")


def test_the_job_keeps_its_settings(stackc):
    script = stackc("job", FOLDER / "trainer.yaml", "--host", "north", "--locked").out
    for text in ("--account=vision", "--partition=gpu", "--nodes=2", "/scratch", "--epochs 3"):
        assert text in script
