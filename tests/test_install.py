"""An install outside the checkout."""

import os
import shutil
import sys

import pytest

from tests.support.engines import need, run
from tests.support.paths import ROOT


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    need("git")
    folder = tmp_path_factory.mktemp("repository")
    for name in ("compiler", "recipes"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "all"]):
        run(*git, *command)
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_installed_command_compiles_the_examples(repository, tmp_path, route):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(sys.executable, "-m", "venv", tmp_path / "venv", env=env)
    pip, source = tmp_path / "venv/bin/pip", f"git+file://{repository}"
    if route == "wheel":
        run(pip, "wheel", "--no-deps", "-w", tmp_path, repository, env=env)
        (source,) = tmp_path.glob("*.whl")
    run(pip, "install", "--no-compile", source, env=env)
    command = [tmp_path / "venv/bin/stackc", "compile", ROOT / "specs", "-o", ROOT / "outputs"]
    run(*command, "--check", cwd=tmp_path, env=env)
