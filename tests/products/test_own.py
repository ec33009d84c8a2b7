"""Components of one's own, and `git` and `patches` for all that is built from source."""

import json
import re
from pathlib import Path

import pytest

from stackc import RefusedError, compile_spec
from stackc.catalog import BUILT_IN
from tests.support.gitops import CUDA, HOST, edit, locked, messages, save_site, save_spec
from tests.support.specs import base_and_needs, downloads_in

SUM = "ab" * 32
APP = {
    "version": "2024.1",
    "url": "https://example.org/app-{version}.tar.gz",
    "sha256": SUM,
    "build": "cmake",
}
FROM_SOURCE = [each.name for each in BUILT_IN.packages if "source" in each.option_groups]


@pytest.fixture(autouse=True)
def _in_scratch_folder(write):
    pass


def recipe(app=None, others=None, site=None, **keys):
    save_spec(components={"solver": APP | (app or {}), **(others or {})}, **keys)
    return compile_spec("app.yaml", site=site).text


def test_it_is_wired_built_for_the_hosts_gpus_and_kept_in_a_second_stage():
    flags = ["-D SM={gpu_archs}", "-DFFT={fftw}", "-DRPATH=$ORIGIN/${x}", "-DSRC={source}"]
    text = recipe(
        {
            "needs": ["mpi", "fftw"],
            "cmake": flags,
            "packages": ["libgsl27"],
            "build_packages": ["libgsl-dev"],
        },
        {"fftw": "auto", "mpich": "auto"},
        host=HOST | {"gpus": ["A100", "H100"]},
        stages=2,
    )
    build, _, final = text.rpartition("\nFROM ")
    assert build.index("# MPICH") < build.index("# FFTW") < build.index("# solver 2024.1")
    assert SUM in downloads_in(build).values() and "app-2024.1.tar.gz" in build
    for flag in ("'-DSM=80;90'", "'-DCMAKE_CUDA_ARCHITECTURES=80;90'", "-DFFT=/usr/local/fftw"):
        assert flag in build
    assert "'-DRPATH=$ORIGIN/${x}'" in build and "-DSRC=/stackc-build/solver" in build
    assert "COPY --from=build-solver /usr/local/solver /usr/local/solver" in final
    assert "libgsl27" in final and "libgsl-dev" in build and "libgsl-dev" not in final


def test_a_new_version_makes_the_lock_stale_and_changes_the_tag(stackc):
    def tag():
        return json.loads(stackc("sbom", "app.yaml").out)["metadata"]["component"]["version"]

    recipe(image="a/{name}:{lock}")
    stackc("lock", "app.yaml")
    before = tag()
    assert stackc("check", "app.yaml", "--locked").status == 0
    assert stackc("check", "app.yaml", "--as-locked").status == 0
    edit("app.yaml", "2024.1", "stable_2025")
    assert stackc("check", "app.yaml", "--locked", "--json").codes("error") == ["lock-stale"]
    assert "solver: 2024.1 -> stable_2025" in stackc("lock", "app.yaml", "--upgrade", "solver").out
    assert stackc("check", "app.yaml", "--locked").status == 0
    assert tag() != before
    assert "pkg:generic/solver@stable_2025" in stackc("sbom", "app.yaml").out


def test_a_site_defines_it_for_every_spec(stackc):
    rows = {"solver": [{"version": "2025.0", "sha256": "cd" * 32}]}
    save_site(components={"solver": APP | {"cmake": ["-DA=1"]}}, catalog=rows)

    def compiled(entry):
        save_spec(components={"solver": entry})
        return stackc("compile", "app.yaml", "--site", "site.yaml", "--json").out

    assert all(text in compiled("auto") for text in ("app-2024.1", SUM, "-DA=1"))
    assert "cd" * 32 in compiled("2025.0")
    assert SUM not in compiled("2026.0") and "checksum-missing" in compiled("2026.0")
    assert "-DA=1 \\" in compiled({"cmake+": ["-DB=2"]})
    assert "-DA=1 \\" not in compiled({"cmake": ["-DB=2"]})
    assert "example.org/app" not in compiled({"git": "https://example.org/x.git", "ref": "v1"})
    assert "solver" not in compiled("none")
    compiled("auto")
    stackc("lock", "app.yaml", "--site", "site.yaml")
    edit("site.yaml", "-DA=1", "-DA=2")
    stale = stackc("check", "app.yaml", "--site", "site.yaml", "--json")
    assert "`solver.cmake` has changed" in messages(stale, "lock-stale")[0]
    assert stackc("check", "app.yaml", "--json").codes() == ["unknown-key"]


def test_it_can_provide_a_role_and_take_a_built_in_components_place(stackc):
    ompi = APP | {"version": "5.0.9", "build": "autotools"}
    text = recipe({"needs": "mpi", "build": "make"}, {"openmpi": ompi})
    assert "CC=/usr/local/openmpi/bin/mpicc" in text and "--with-slurm" not in text
    assert "--mpi=pmix" in stackc("job", "app.yaml", "--scheduler", "slurm", "--", "a").out
    assert "--enable-parallel" in recipe({"provides": "mpi"}, {"hdf5": {"fortran": False}})
    assert stackc("job", "app.yaml", "--scheduler", "slurm", "--", "a").status == 0
    assert stackc("check", "app.yaml", "--set", "components.mpich=auto", "--json").codes(
        "error"
    ) == ["two-mpi-stacks"]


def test_a_pip_build_brings_python_and_is_built_against_the_stacks_torch():
    assert "-m venv" in (plain := recipe({"build": "pip"}))
    assert "--no-build-isolation" not in plain
    text = recipe({"build": "pip", "needs": "torch"}, {"torch": "auto"}, host=HOST)
    own = text[text.index("# solver") :].partition("\n\n")[0]
    assert "--no-build-isolation" in own and "TORCH_CUDA_ARCH_LIST=8.0+PTX" in own


@pytest.mark.parametrize(
    ("app", "status", "said"),
    [
        ({"needs": ["mpi"]}, 1, "solver needs an MPI, and the stack has none"),
        ({"needs": ["boost"]}, 1, "add `boost: auto`"),
        ({"needs": ["ffwt"]}, 2, "did you mean `fftw`"),
        ({"needs": ["solver"]}, 2, "need each other"),
        ({"build": "scons"}, 2, "write cmake or autotools"),
        ({"build": None}, 2, "lacks `build`"),
        ({"url": None}, 2, "has nothing to build"),
        ({"version": None}, 1, "has no version"),
        ({"git": "https://example.org/a.git"}, 2, "both `url` and `git`"),
        ({"ref": "v1"}, 1, "there is no `git`"),
        ({"configure": ["--x"]}, 2, "because `build` is cmake"),
        ({"cmake": ["-DA={arch}"]}, 2, "`{arch}` is not filled in"),
        ({"cmake": ["-DA={gpu_archs}"]}, 1, "cannot be filled in"),
        ({"cmake": ["-DA={{ a }}"]}, 2, "without `{{`"),
        ({"directory": "../x"}, 2, "inside the sources"),
        ({"patches": ["../a.patch"]}, 2, "outside the build context"),
        ({"patches": ["a/x.patch", "b/x.patch"]}, 2, "two files named x.patch"),
        ({"prefix": "/opt/a b"}, 2, "absolute path"),
    ],
)
def test_mistakes(stackc, app, status, said):
    save_spec(components={"solver": {k: v for k, v in (APP | app).items() if v is not None}})
    result = stackc("check", "app.yaml")
    assert (result.status, said in result.err) == (status, True), result.err


@pytest.mark.parametrize("name", ["torch", "mpi", "base", "My App", "a/b"])
def test_names_that_it_cannot_have(stackc, name):
    save_spec(components={name: APP})
    assert stackc("check", "app.yaml", "--json").codes() == ["invalid-value"]


@pytest.mark.parametrize("name", [*FROM_SOURCE, "boost", "cgns", "amgx", "deepspeed"])
def test_all_that_is_built_from_source_takes_git_and_patches(stackc, write, name):
    write("fix.patch", "")
    base, needs = base_and_needs(name)
    source = {"git": "https://example.org/own.git", "ref": "topic", "patches": ["fix.patch"]}
    save_spec(base=base, components={**needs, name: source})
    assert stackc("lock", "app.yaml", "--json").codes("error") == []
    assert locked()["git"] == [{"url": source["git"], "ref": "topic"}]
    assert "version" not in locked()["components"][name]
    Path("app.lock").write_text(Path("app.lock").read_text() + f"        commit: {'a' * 40}\n")
    text = stackc("compile", "app.yaml", "--locked").out
    assert f"git checkout -q --detach {'a' * 40}" in text
    assert "source=fix.patch" in text and "-i /stackc-input/fix.patch" in text


def test_a_refs_name_tells_the_version(stackc):
    def version(**entry):
        save_spec(components={"openmpi": {"git": "https://example.org/ompi.git", **entry}})
        result = stackc("lock", "app.yaml", "--json")
        return locked()["components"]["openmpi"].get("version"), result.codes("warning")

    assert version(ref="v4.1.x") == ("4.1", [])
    assert "--enable-orterun" in stackc("compile", "app.yaml").out
    assert version(ref="main") == (None, ["floating-ref"])
    assert version(ref="v4.1.x", version="5.0") == ("5.0", ["contradiction"])


def test_steps_see_the_gpu_architectures_unless_the_spec_sets_them():
    steps = [{"run": "true"}]
    assert (
        "export CUDAARCHS=80 && \\\n    export TORCH"
        in recipe(host=HOST, steps=steps).partition("# Step 1")[2]
    )
    assert "CUDAARCHS=80" not in recipe(host=HOST, steps=steps, env={"CUDAARCHS": "all"})
    assert "CUDAARCHS" not in recipe(host=HOST, steps=steps, base="ubuntu:22.04")


@pytest.mark.parametrize("name", FROM_SOURCE)
def test_every_command_takes_a_definition_in_a_built_in_components_place(stackc, name):
    host = HOST | {"pmix": "4.2.9", "gdrcopy": "2.4.1"}
    save_spec(base=CUDA, host=host, components={name: APP})
    assert stackc("lock", "app.yaml").status in (0, 1)
    result = stackc("check", "app.yaml", "--json")
    assert result.status in (0, 1), result.out
    for command in (["compile"], ["sbom"], ["job", "--scheduler", "slurm"]):
        assert stackc(*command, "app.yaml", *["--", "a"] * (len(command) > 1)).status in (0, 1)


def test_build_env_expands_variables_and_a_flag_says_that_it_does_not(stackc):
    text = recipe({"build_env": {"PATH": "{prefix}/x:$PATH", "A": "$$B"}, "cmake": ["-DA=$A_HOME"]})
    assert 'export PATH=/usr/local/solver/x:"${PATH}"' in text and "export A='$B'" in text
    assert stackc("check", "app.yaml", "--json").codes("warning") == ["shell-syntax"]


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("intel_mpi", "/linux/mpi/intel64"), ("mkl", "/intel/mkl")],
)
def test_a_placeholder_is_where_the_block_has_put_its_programs(name, prefix):
    text = recipe({"needs": name, "cmake": [f"-DA={{{name}}}/x"]}, {name: {"eula": True}})
    folder = re.search(r"-DA=(\S+)/x", text)[1]
    assert folder.endswith(prefix) and re.search(rf'PATH="\S*{folder}/(bin|include)\b', text)


def test_a_placeholder_without_a_known_prefix_is_refused():
    with pytest.raises(RefusedError, match="no prefix of `torch` is known"):
        recipe({"needs": "torch", "cmake": ["-DA={torch}"]}, {"torch": "auto"})


def test_lock_notices_a_new_version_with_the_old_checksum(stackc):
    recipe()
    stackc("lock", "app.yaml")
    edit("app.yaml", "2024.1", "2025.1")
    assert stackc("lock", "app.yaml", "--json").codes("warning") == ["contradiction"]


def test_overriding_a_sites_definition_says_what_is_lost(stackc):
    save_site(components={"solver": APP | {"cmake": ["-DA=1"]}})
    own = {"cmake": ["-DB=1"], "git": "https://example.org/a.git", "ref": "v3"}
    save_spec(components={"solver": own})
    assert "list-replaced" in stackc("lock", "app.yaml", "--site", "site.yaml", "--json").codes()
    assert "version" not in locked()["components"]["solver"]


def test_an_own_mpi_is_wired_as_the_built_in_one_is(stackc):
    own = {"openmpi": APP | {"version": "5.0.8", "build": "autotools"}}
    save_spec(host=HOST | {"ofed": "inbox", "nics": ["ConnectX-6"]}, fabric="host", components=own)
    assert stackc("check", "app.yaml", "--json").codes("warning") == []
    assert (
        "pml=ucx" in stackc("job", "app.yaml", "--scheduler", "slurm", "--nodes", 2, "--", "a").out
    )


def test_a_directory_that_the_sources_lack(stackc, write):
    write("src/a/Makefile", "")
    for directory, codes in (("a", []), ("b", ["context-missing"])):
        save_spec(components={"app": {"file": "src", "build": "make", "directory": directory}})
        assert stackc("check", "app.yaml", "--json").codes("warning") == codes


@pytest.mark.parametrize(("cuda", "errors"), [(True, ["library-version"]), (False, [])])
def test_a_built_in_component_keeps_its_limits_when_it_is_defined_anew(stackc, cuda, errors):
    source = {"git": "https://example.org/ucx.git", "ref": "v1.18.1", "version": "1.18.1"}
    ucx = {"build": "autotools", "cuda": cuda, **source}
    save_spec(base="nvidia/cuda:13.0.3-devel-ubuntu24.04", components={"ucx": ucx})
    assert stackc("check", "app.yaml", "--json").codes("error") == errors
