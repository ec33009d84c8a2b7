"""What follows when `setup` takes packages out of the base."""

import pytest

from tests.support.gitops import locked, offline_user, save_spec, serving  # noqa: F401
from tests.support.images import UBUNTU, blobs_of, python, registry
from tests.support.specs import recipe

NGC = "nvcr.io/nvidia/pytorch:25.11-py3"


def without(*projects):
    return [{"remove": {"pip": [*projects]}}]


def test_a_removed_torch_is_installed_anew_without_the_bases_constraints(stackc):
    save_spec(base=NGC, setup=without("torch"), components={"torch": "auto"}, pip=["six"])
    assert "torch-replaced" not in stackc("check", "app.yaml", "--json").codes()
    text = recipe("app.yaml")
    assert text.index("pip uninstall") < text.index("download.pytorch.org")
    assert "unset PIP_CONSTRAINT" in text.partition("# Python packages")[2]


def test_a_removed_extension_is_not_taken_from_the_base():
    for setup, is_kept in (([], True), (without("Transformer_Engine"), False)):
        components = {"torch": "base", "transformer_engine": "auto"}
        save_spec(base=NGC, gpu_archs=["sm_90"], setup=setup, components=components)
        assert ("which was built for its torch" in recipe("app.yaml")) == is_kept


@pytest.mark.usefixtures("offline_user")
def test_the_lock_pins_what_the_base_has_lost(stackc, index):
    index.wheel("six", "2")
    images = {"app:1": {"amd64": blobs_of(UBUNTU | python(pip="24.0", six="1"))}}
    with serving(registry(images)) as server:
        for setup, pinned in (([], []), (without("six"), ["six"])):
            save_spec(base=f"{server.address}/app:1", setup=setup, pip=["six"])
            assert stackc("lock", "app.yaml", "--online").status == 0
            assert [*locked()["python"].get("packages", ())] == pinned


@pytest.mark.parametrize(
    "keys",
    [
        {"steps": [{"remove": {"paths": ["/usr/.."]}}]},
        {"steps": [{"remove": {}}]},
        {"steps": [{"symlink": {"path": "/", "target": "a"}}]},
        {"user": {"name": "app"}},
    ],
)
def test_a_mistake_is_refused(stackc, keys):
    save_spec(**keys)
    assert stackc("compile", "app.yaml").status == 2
