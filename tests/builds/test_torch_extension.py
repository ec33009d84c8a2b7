"""An extension of the real torch is compiled once, and its wheel serves other specs."""

import pytest

from tests.support.builders import Builder, Project
from tests.support.python_stacks import PYTHON_PACKAGES, torch_index

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SETUP = """
import uuid
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

stamp = [("STAMP", str(uuid.uuid4().int % 10**18))]
modules = [CppExtension("twice", ["twice.cpp"], define_macros=stamp)]
setup(name="twice", version="1", ext_modules=modules, cmdclass={"build_ext": BuildExtension})
"""
SOURCE = """
#include <torch/extension.h>
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("of", [](torch::Tensor tensor) { return tensor * 2; });
  module.attr("stamp") = STAMP;
}
"""
USE = "import torch, twice; print(twice.of(torch.tensor(21)).item(), twice.stamp)"


def test_a_second_spec_and_apptainer_take_the_wheel(engines, web):
    project, cache = Project(engines), ["--cache", engines.scratch()]
    project.write("twice/setup.py", SETUP)
    project.write("twice/twice.cpp", SOURCE)
    components = {
        "python": "3.11",
        "torch": {"version": "2.13.0", "variant": "cpu", "index": torch_index(web)},
        "twice": {"build": "pip", "file": "twice", "needs": ["torch"], "imports": ["twice"]},
    }
    base = {"image": engines.base(*PYTHON_PACKAGES), "os": "debian12"}
    project.spec(base=base, components=components)
    project.spec("lean", base=base | {"runtime": engines.base()}, stages=2, components=components)
    answers = []
    for name in ("app", "lean"):
        builder = Builder(project)
        del builder.env["CONTAINERS_STORAGE_CONF"]  # Its store would copy torch for each step.
        engines.images.append(image := f"{project.prefix}/{name}:1")
        builder.build(f"{name}.yaml", *cache)
        answers.append(engines.docker_run(image, "python3", "-c", USE).stdout.split()[-2:])
    Builder(project).build("app.yaml", "-f", "singularity", *cache, engine="apptainer")
    in_sif = engines.apptainer_run(project.folder / "app.sif", "python3", "-c", USE)
    assert answers[0][0] == "42"
    assert answers[0] == answers[1] == in_sif.stdout.split()[-2:]
