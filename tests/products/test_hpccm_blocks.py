"""Every block of the installed hpccm, as a component."""

import re
from pathlib import Path

import hpccm.building_blocks
import pytest

from stackc import RefusedError, compile_spec
from stackc.model.distro import Distro
from stackc.sdk import adapter
from stackc_recipes._upstream import fetches_of
from tests.support.engines import run
from tests.support.gitops import CUDA, HOST, locked, messages, save_site, save_spec
from tests.support.specs import downloads_in, unwrapped

# They install what a spec names, and are `packages`, `pip`, `build` and steps there.
NOT_SOFTWARE = {
    "apt_get", "generic_autotools", "generic_build", "generic_cmake", "packages", "pip", "scif",
    "yum",
}  # fmt: skip
BLOCKS = sorted({*hpccm.building_blocks.__all__} - NOT_SOFTWARE)
UNUSABLE = {"multi_ofed", "mvapich2_gdr"}
LICENSED = {
    "arm_allinea_studio",
    "intel_mpi",
    "intel_psxe",
    "intel_psxe_runtime",
    "mkl",
    "nvhpc",
    "pgi",
}
FILES = {"intel_psxe": "parallel_studio_xe_2018.tgz", "pgi": "pgilinux-2019-1910-x86-64.tar.gz"}
NEED_MPI = {"catalyst", "pnetcdf", "sensei"}
BASES = {"apt": CUDA, "rpm": "nvidia/cuda:12.4.1-devel-rockylinux9"}


@pytest.fixture(autouse=True)
def _in_scratch_folder(write):
    pass


def entry(name):
    options = {"eula": True} if name in LICENSED else {}
    options |= {"args": {"license": "27000@licences.example"}} if name == "intel_psxe" else {}
    return options | ({"file": FILES[name]} if name in FILES else {}) or "auto"


def spec_with(name, base=CUDA, **keys):
    arch = "aarch64" if name == "arm_allinea_studio" else "x86_64"
    components = {name: entry(name)} | ({"openmpi": "auto"} if name in NEED_MPI else {})
    save_spec(
        base={"image": base, "arch": arch}, gpu_archs=["sm_80"], components=components, **keys
    )
    return "app.yaml"


def recipe(format="docker", **keys):
    save_spec(**keys)
    return compile_spec("app.yaml", format).text


def test_hpccm_has_the_blocks_that_the_manual_counts():
    assert len(BLOCKS) == 47
    assert len({*BLOCKS} - UNUSABLE) == 45


@pytest.mark.parametrize("name", sorted({*BLOCKS} - UNUSABLE))
@pytest.mark.parametrize(("base", "stages"), [("apt", 1), ("apt", 2), ("rpm", 2)])
def test_a_block_compiles_to_the_same_sound_commands_in_both_formats(name, base, stages, capfd):
    if name == "intel_psxe" and stages == 2:
        with pytest.raises(RefusedError, match="its runtime half installs another product"):
            compile_spec(spec_with(name, BASES[base], stages=stages))
        return
    spec = spec_with(name, BASES[base], stages=stages)
    docker, deffile = (compile_spec(spec, format).text for format in ("docker", "singularity"))
    assert capfd.readouterr().err == ""
    # hpccm's own ways to download check nothing, and its /var/tmp is the builder's.
    for text in (docker, deffile):
        text = text.replace("-path /var/tmp", "")  # A search passes over it.
        assert not re.search(r"wget -q|git clone|apt-key|/var/tmp|bash\.bashrc|/etc/bashrc", text)
        assert not re.search(r"PATH=\S*:\$\w*PATH\b(?!})", text)
    commands = re.findall(r"^RUN (?:\s*--mount\S+ \\\n)*((?:.*\\\n)*.*)", docker, re.MULTILINE)
    # A def file has one stage to compile in, so it installs in other batches and moves no result.
    of_stages = r"stackc.(install|drop|use|mark|gather|scatter|register|outside)|^\W*\( | \)$"
    words, single = unwrapped(deffile), unwrapped(" && ".join(commands)).split(" && ")
    alike = (
        " ".join(each.split()).lstrip("\\ ") for each in single if not re.search(of_stages, each)
    )
    assert [each for each in alike if each not in " ".join(words.split())] == []
    Path("all.sh").write_text("\n".join(commands))
    run("sh", "-n", "all.sh")


@pytest.mark.parametrize("name", sorted(UNUSABLE))
def test_a_block_that_cannot_work_says_why(stackc, name):
    result = stackc("check", spec_with(name), "--json")
    assert (result.status, result.codes("error")) == (1, ["block-unusable"])
    assert "cannot work: it " in messages(result, "block-unusable")[0]


@pytest.mark.parametrize(
    ("components", "cause"),
    [
        ({"pgi": {"eula": True}}, "its maker offers no download"),
        ({"arm_allinea_studio": {"eula": True}}, "it is for aarch64"),
    ],
)
def test_so_does_one_that_cannot_work_here(stackc, components, cause):
    save_spec(components=components)
    assert cause in messages(stackc("check", "app.yaml", "--json"), "block-unusable")[0]


@pytest.mark.parametrize("name", sorted(LICENSED - {"arm_allinea_studio"}))
@pytest.mark.parametrize("eula", [{}, {"eula": False}, {"eula": "no"}, {"args": {"eula": "false"}}])
def test_only_the_user_accepts_a_licence(stackc, name, eula):
    save_spec(components={name: {"file": FILES[name], **eula} if name in FILES else eula})
    assert stackc("check", "app.yaml", "--json").codes("error") == ["licence-not-accepted"]


def test_cmake_is_compiled_unless_its_installers_licence_is_accepted():
    assert "./bootstrap" in (plain := recipe(components={"cmake": "auto"}))
    assert "--skip-license" not in plain
    accepted = recipe(components={"cmake": {"eula": True}})
    assert "--skip-license" in accepted
    assert [sha256[:8] for sha256 in downloads_in(accepted).values()] == ["518c76bd"]


@pytest.mark.parametrize(
    ("name", "args", "text"),
    [
        ("boost", {"python": False}, "--without-libraries=python"),
        ("boost", {"python": "no"}, "--without-libraries=python"),
        ("boost", {"b2_opts": "cxxflags=-O1 -g"}, "./b2 'cxxflags=-O1 -g'"),
        (
            "boost",
            {"prefix": "/opt/b", "version": "1.86.0"},
            "boost_1_86_0 && ./bootstrap.sh --prefix=/opt/b",
        ),
        ("kokkos", {"arch": "VOLTA70"}, "-DKokkos_ARCH_VOLTA70=ON"),
        ("kokkos", {"cmake_opts": ["-D A=$(id)"]}, "'-DA=$(id)'"),
        ("openmpi", {"with_sge": True}, "--with-sge"),
        ("openmpi", {"enable_mca_no_build": "a b;c"}, "--enable-mca-no-build='a b;c'"),
        ("openmpi", {"configure_opts": ["--x"], "ldconfig": True}, "--with-slurm"),
        ("ucx", {"toolchain": {"CFLAGS": "-O1 -g"}}, "CFLAGS='-O1 -g'"),
        ("ucx", {"ospackages": ["valgrind"]}, " valgrind"),
        ("fftw", {"check": True}, "make -j$(nproc) check"),
        ("nccl", {"make_variables": {"VERBOSE": "1"}}, "VERBOSE=1"),
        ("netcdf", {"version_fortran": "4.5.4"}, "netcdf-fortran-4.5.4.tar.gz"),
        ("conda", {"packages": ["numpy>=2"]}, "'numpy>=2'"),
    ],
)
def test_args_reach_the_block(name, args, text):
    assert text in recipe(components={name: {"args": args}})


def test_a_flag_that_is_on_takes_the_other_way():
    assert "--without-libraries" not in recipe(components={"boost": {"args": {"python": True}}})


@pytest.mark.parametrize(
    ("name", "args", "code", "said"),
    [
        ("boost", {"pyton": True}, "unknown-key", "did you mean `python`"),
        ("boost", {"with_icu": True}, "unknown-key", "has no keyword `with_icu`"),
        ("boost", {"wd": "/tmp"}, "unknown-key", "has no keyword `wd`"),
        ("openmpi", {"verison": "5"}, "unknown-key", "did you mean `version`"),
        ("boost", {"python": "maybe"}, "invalid-value", "true or false"),
        ("charm", {"target": "a; id"}, "invalid-value", "one word"),
        ("openmpi", {"with_slurm": False}, "invalid-value", "drops a flag that is false"),
        ("openmpi", {"baseurl": "https://a.example"}, "unused-option", "its own way"),
        ("doca_ofed", {"packages": ["a"]}, "unused-option", "its own way"),
        ("ucx", {"toolchain": {"CCC": "cc"}}, "invalid-value", "a mapping of CC"),
    ],
)
def test_args_that_the_block_would_pass_over_or_misread(stackc, name, args, code, said):
    save_spec(components={name: {"args": args}})
    result = stackc("check", "app.yaml", "--json")
    assert (result.status, result.codes()) == (2, [code])
    assert said in result.out


def test_a_block_is_checked_locked_mirrored_fetched_and_listed(stackc, web):
    (web.root / "julia").mkdir()
    (web.root / "julia/julia-1.5.1-linux-x86_64.tar.gz").write_text("julia")
    upstream = "https://julialang-s3.julialang.org/bin/linux/x64/1.5"
    save_site(mirrors={"urls": {upstream: f"{web.url}/julia"}})
    base = {"image": f"debian@sha256:{'0' * 64}", "os": "debian12"}
    save_spec(base=base, components={"julia": "auto"})
    assert stackc("check", "app.yaml", "--json").codes("warning") == ["checksum-missing"]
    assert stackc("lock", "app.yaml", "--online", "--site", "site.yaml").status == 0
    pin = locked()["components"]["julia"]
    text = stackc("compile", "app.yaml", "--site", "site.yaml", "--locked", "--strict").out
    assert f"{web.url}/julia/julia-1.5.1" in text
    assert pin["url"].startswith(upstream) and pin["sha256"] in downloads_in(text).values()
    assert stackc("fetch", "app.yaml", "--site", "site.yaml", "-o", "got").status == 0
    assert [path.read_text() for path in Path("got").rglob("*.gz")] == ["julia"]
    assert pin["sha256"] in stackc("sbom", "app.yaml").out


def test_a_vendors_repository_and_key_are_mirrored_and_pinned():
    save_site(mirrors={"urls": {"https://apt.repos.intel.com": "https://mirror.example/intel"}})
    save_spec(components={"intel_mpi": {"eula": True, "key_sha256": "ab" * 32}})
    text = compile_spec("app.yaml", site="site.yaml").text.partition("# The image's lock")[0]
    assert "apt.repos.intel.com" not in text
    assert "deb https://mirror.example/intel/mpi all main" in text
    assert "PRODUCTS.PUB" in text and "ab" * 32 in downloads_in(text).values()


def test_the_runtime_half_goes_into_the_second_stage():
    components = {"boost": "auto", "nvhpc": {"eula": True}, "cmake": {"eula": True}}
    build, final = recipe(components=components, stages=2).split("\nFROM ")[-2:]
    assert "COPY --from=build /usr/local/boost /usr/local/boost" in final
    assert "/REDIST/compilers/lib/* /stackc-handover/nvhpc/1/" in build
    assert re.search(r"COPY --from=build /stackc-handover/nvhpc/1 \S+/compilers/lib/", final)
    assert (
        not re.search("stackc_install .*wget", unwrapped(final)) and "'component cmake" not in final
    )


def test_blocks_are_built_for_the_hosts_gpus():
    text = recipe(host=HOST, components={"kokkos": "auto", "magma": "auto"})
    assert "-DKokkos_ARCH_AMPERE80=ON" in text and 'GPU_TARGET="sm_80"' in text
    assert "ENABLE_CUDA" not in recipe(base="debian:12", components={"kokkos": "auto"})


def test_every_download_of_every_block_is_recognised():
    """A command that the reader missed would download unchecked and past the mirrors."""
    with adapter.configured(Distro("ubuntu", "22.04"), "x86_64"):
        for name in {*BLOCKS} - {*FILES, "conda", "mlnx_ofed", "multi_ofed"}:
            block = getattr(hpccm.building_blocks, name)(eula=True)
            found = fetches_of(block)
            known = [
                *found.files,
                *(url for url, _ in found.checkouts),
                found.key,
                found.repository,
            ]
            urls = re.findall(r"(?:https?|ftp)://[^\s\"]+", str(block).replace("\\&", "&"))
            assert {*urls} <= {*known}, name


def test_boost_python_gets_an_interpreter_and_its_headers():
    text = recipe(components={"boost": {"args": {"python": True}}})
    assert text.index("python3-dev") < text.index("--with-python=/usr/bin/python3")


@pytest.mark.parametrize(("name", "old"), [("magma", "2.9.0"), ("kokkos", "4.3.01")])
def test_a_gpu_library_fits_the_bases_cuda(stackc, name, old):
    keys = {"base": "nvidia/cuda:13.0.2-devel-ubuntu24.04", "gpu_archs": ["sm_90"]}
    assert old not in recipe(components={name: "auto"}, **keys)
    with pytest.raises(RefusedError, match="needs CUDA 12 or older"):
        recipe(components={name: old}, **keys)


def test_ofed_is_refused_where_it_would_ask_for_ubuntus_packages():
    with pytest.raises(RefusedError, match="another system's packages"):
        recipe(base="debian:12", components={"ofed": "auto"})
