"""The steps that need no shell, and `programs`, built for real."""

import zipfile

import pytest

from tests.support.gitops import save_site, save_spec, sha256
from tests.support.python_stacks import PYTHON_PACKAGES, make_wheel
from tests.support.specs import recipe
from tests.support.stand_ins import tarball

pytestmark = [pytest.mark.engine, pytest.mark.slow]

FORMATS = ["docker", "singularity"]
TOOLS = (*PYTHON_PACKAGES, "patch", "unzip")
SITE = "/usr/local/lib/python3.11/dist-packages"
HELLO = "#!/bin/sh\necho hello\n"


def diff(path, old, new):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def said_by(engines, text, format, context, script):
    if format == "docker":
        return engines.docker_run(engines.docker(text, context).image, "sh", "-ec", script).stdout
    return engines.apptainer_run(engines.apptainer(text, context).image, "sh", "-ec", script).stdout


@pytest.mark.parametrize("format", FORMATS)
def test_files_are_placed_unpacked_and_patched(engines, stackc, web, write, tmp_path, format):
    tarball(web.root / "tool.tar.gz", "tool-1", {"sbin/from-tar": HELLO})
    with zipfile.ZipFile(web.root / "data", "w") as archive:
        archive.writestr("docs/a.txt", "zipped\n")
    (web.root / "single").write_text(HELLO)
    (web.root / "issue.diff").write_text(diff("docs/a.txt", "zipped", "patched"))
    write("fix.patch", diff("python/server/limits.py", "SIZE = 1", "SIZE = 2"))
    write("server/__init__.py", "import os\nassert 'HAS_GPU' in os.environ\n")
    write("server/limits.py", "SIZE = 1\n")
    # Python never compares this kind with its source.
    compiling = f"python3 -m compileall -q --invalidation-mode unchecked-hash {SITE}/server"
    url = "https://vendor.example"
    steps = [
        {"download": {"url": f"{url}/tool.tar.gz", "to": "/", "unpack": True, "strip": 1}},
        {"download": {"url": f"{url}/data", "to": "/opt/my data", "unpack": "zip"}},
        {"download": {"url": f"{url}/single", "to": "/usr/local/bin/", "mode": 755}},
        {"copy": {"from": "server", "to": f"{SITE}/server"}},
        {"run": compiling},
        {"patch": {"file": "fix.patch", "module": "server", "strip": 2}},
        {"patch": {"url": f"{url}/issue.diff", "to": "/opt/my data"}},
    ]
    save_spec(base=engines.base(*TOOLS), steps=steps, selfcheck=False)
    save_site(mirrors={"urls": {url: web.url}, "fetched": "dl"})
    for command in (("lock", "--online"), ("fetch", "--locked")):
        assert stackc(*command, "app.yaml", "--site", "site.yaml").status == 0
    web.requests.clear()

    text = stackc("compile", "app.yaml", "--site", "site.yaml", "--locked", "-f", format).out
    script = (
        "from-tar; single; test -L /sbin; cd '/opt/my data'; cat docs/*; "
        "HAS_GPU=1 python3 -c 'import server.limits as it; print(it.SIZE)'"
    )
    said = said_by(engines, text, format, tmp_path, script)
    assert said.split() == ["hello", "hello", "patched", "2"]
    assert not web.requests


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"download": {"url": "{url}/a.tgz", "to": "/a", "sha256": "a" * 64}}, "did NOT match"),
        ({"download": {"url": "{url}/a.tgz", "to": "/a", "unpack": True, "strip": 2}}, "has: x y"),
        ({"patch": {"file": "fix.patch", "to": "/etc"}}, "FAILED"),
        ({"patch": {"file": "fix.patch", "module": "absent"}}, "Python has no module absent"),
    ],
)
def test_the_build_fails(engines, web, write, tmp_path, step, complaint):
    tarball(web.root / "a.tgz", "a", {"x/file": "", "y/file": ""})
    write("fix.patch", diff("debian_version", "another release", "patched"))
    for keys in (each for each in step.values() if "url" in each):
        keys["url"] = keys["url"].format(url=web.url)
    save_spec(base=engines.base(*TOOLS), steps=[step], selfcheck=False)
    built = engines.docker(recipe("app.yaml"), tmp_path, check=False)
    output = [line for line in built.stdout.splitlines() if "&&" not in line]
    assert built.returncode and any(complaint in line for line in output)


PROJECTS = {
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(a C)\n"
        "add_library(cmake SHARED word.c)\nadd_executable(by-cmake main.c)\n"
        "target_link_libraries(by-cmake cmake)\n"
    },
    "meson": {
        "meson.build": "project('a', 'c')\n"
        "executable('by-meson', 'main.c', link_with: shared_library('meson', 'word.c'))\n"
    },
    "autotools": {
        "configure.ac": "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LTLIBRARIES = libword.la\nlibword_la_SOURCES = word.c\n"
        "noinst_PROGRAMS = by-autotools\nby_autotools_SOURCES = main.c\n"
        "by_autotools_LDADD = libword.la\n",
    },
    "pip": {"pyproject.toml": '[project]\nname = "a"\nversion = "1"\n', "a.py": "WORD = 'pip'\n"},
}


@pytest.mark.parametrize("format", FORMATS)
def test_programs_that_a_project_does_not_install(engines, web, write, tmp_path, format):
    components = {}
    for build, files in PROJECTS.items():
        sources = {
            "word.c": f'const char *word(void) {{ return "{build}"; }}\n',
            "main.c": "#include <stdio.h>\nconst char *word(void);\nint main() { puts(word()); }\n",
        }
        for name, text in (sources | files).items():
            write(f"{build}/{name}", text)
        components[f"by_{build}"] = {"file": build, "build": build, "programs": [f"by-{build}"]}
    write("pip/by-pip", "#!/usr/bin/env python3\nimport a\nprint(a.WORD)\n")
    write("cmake/tools/script", HELLO)
    components["by_cmake"]["programs"].append("tools/script")
    (web.root / "single").write_text(HELLO)
    single = {"url": f"{web.url}/single", "sha256": sha256(HELLO.encode()), "mode": 755}
    steps = [{"download": single | {"to": "/opt/single"}, "keep": "/opt/single"}]
    save_spec(base=engines.base(*TOOLS), stages=2, components=components, steps=steps)
    script = "; ".join([*(f"by-{build}" for build in PROJECTS), "script", "/opt/single"])
    said = said_by(engines, recipe("app.yaml", format), format, tmp_path, script)
    assert said.split() == [*PROJECTS, "hello", "hello"]


@pytest.mark.parametrize("format", FORMATS)
def test_removals_folders_links_and_a_numbered_user(engines, web, write, tmp_path, format):
    for name in ("old", "held"):
        make_wheel(tmp_path, name, "1.0")
    make_wheel(web.root, "held", "2.0")
    # Like a package of the distribution's, `held` has no record of its files.
    image = engines.derive(
        f"FROM {engines.base('python3-pip')}\nCOPY . /made\n"
        "RUN python3 -m pip install --break-system-packages /made/*/*.whl && "
        f"rm {SITE}/held-*/RECORD\n",
        tmp_path,
    )
    project = '[project]\nname = "app"\nversion = "1"\ndependencies = ["old==9"]\n'
    write("app/pyproject.toml", project)
    write("app/app.py", "")
    removal = {"pip": ["old", "absent"], "packages": ["hostname-of-none", "mount"]}
    save_spec(
        base={"image": image, "os": "debian12", "provides": {"python": "3.11"}},
        setup=[{"remove": removal | {"paths": ["/made"]}}],
        components={"app": {"build": "pip", "file": "app", "no_deps": True}},
        user={"name": "app", "uid": 2000, "group": 0},
        steps=[
            {"pip": {"packages": ["held==2.0"], "index": web.url, "ignore_installed": True}},
            {"mkdir": {"path": "/var/lib/my models", "owner": "app:0", "mode": 2775}},
            {"symlink": {"path": "/models", "target": "var/lib/my models"}},
        ],
        selfcheck=False,
    )
    script = (
        f"! ls -d /made /bin/mount {SITE}/old 2>/dev/null; id -u app; stat -Lc %a /models; "
        "python3 -c 'import app, held; print(held.__version__)'"
    )
    script += "; touch /models/a; id -un" * (format == "docker")
    said = said_by(engines, recipe("app.yaml", format), format, tmp_path, script)
    assert said.split() == ["2000", "2775", "2.0", *["app"] * (format == "docker")]


@pytest.mark.parametrize("case", ["setup", "remove", "kept"])
def test_a_python_without_pip_gets_one(engines, web, tmp_path, case):
    make_wheel(web.root, "new", "1.0")
    install = [{"pip": {"packages": ["new"], "index": web.url}}]
    base = engines.base(*PYTHON_PACKAGES)
    if case != "kept":  # As uv leaves an environment.
        made = f"FROM {base}\nRUN python3 -m venv --without-pip /env\nENV PATH=/env/bin:$PATH\n"
        base = engines.derive(made, tmp_path)
    keys = {
        "setup": {"setup": install},
        "remove": {"setup": [{"remove": {"pip": ["absent"]}}, *install]},
        "kept": {"components": {"python": "base"}, "steps": install},
    }
    provides = {} if case == "kept" else {"provides": {"python": "3.11"}}
    save_spec(base={"image": base, "os": "debian12", **provides}, selfcheck=False, **keys[case])
    script = "python3 -c 'import new; print(new.__version__)'"
    assert said_by(engines, recipe("app.yaml"), "docker", tmp_path, script).split() == ["1.0"]
