"""The same input gives the same bytes, and the committed outputs are those bytes."""

import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import hpccm.config

from tests.support.paths import ROOT
from tests.support.specs import recipe, write_spec


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_in_another_folder_process_locale_and_machine(tmp_path):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    on_arm = "import platform; platform.machine = lambda: 'aarch64'; import stackc.__main__ as m"
    on_arm += "; m.run()"
    env = {"PYTHONHASHSEED": "12345", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    env["PYTHONPATH"] = os.pathsep.join([str(ROOT / "compiler"), str(ROOT / "recipes")])
    arguments = ["compile", tmp_path / "specs", "-o", tmp_path / "outputs"]
    subprocess.run([sys.executable, "-c", on_arm, *arguments], env=env, cwd="/", check=True)
    assert contents(tmp_path / "outputs") == contents(ROOT / "outputs")


def test_in_any_order_and_thread_and_without_a_trace_in_hpccm(tmp_path):
    specs = []
    for os_name, arch in [("ubuntu22.04", "x86_64"), ("rockylinux9", "aarch64")]:
        (tmp_path / arch).mkdir()
        keys = {"host": {"arch": arch, "ofed": "25.10-1.6.1"}, "fabric": "host", "stages": 2}
        keys["components"] = {"ucx": "auto", "openmpi": "auto"}
        specs.append(
            write_spec(tmp_path / arch, base=f"nvidia/cuda:12.6.3-devel-{os_name}", **keys)
        )
    before = dict(vars(hpccm.config))
    expected = {
        (spec, form): recipe(spec, form) for spec in specs for form in ("docker", "apptainer")
    }
    jobs = random.Random(1).choices(list(expected), k=60)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            texts = list(pool.map(lambda job: recipe(*job), jobs))
    finally:
        sys.setswitchinterval(interval)
    assert texts == [expected[job] for job in jobs]
    assert vars(hpccm.config) == before
