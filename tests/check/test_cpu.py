"""Code for one CPU on another, in each form of a stack, and flags for the builder's own."""

import re
from pathlib import Path

import archspec.cpu
import pytest

from stackc import pipeline
from stackc.config.targets import Inputs, load_target
from stackc.model.lock import IMAGE_LOCK
from stackc.resolve.lock.text import image_lock_text
from tests.emit.selfcheck.container import Container
from tests.support.gitops import edit, locked, messages, save, save_spec
from tests.support.images import UBUNTU, save_image
from tests.support.specs import recipe

BASE = "ubuntu:24.04"
SOLVER = {"version": "1", "url": "https://example.org/s.tgz", "sha256": "0" * 64, "build": "cmake"}
PAIRS = [
    ("zen4", "zen4", True),
    ("zen2", "zen4", True),
    ("zen4", "zen2", False),
    ("x86_64_v4", "zen3", False),
    ("skylake_avx512", "zen4", True),  # It has no common ancestor but the level, and lacks nothing.
    ("zen2", "icelake", False),  # SSE4a
    ("armv8.2a", "neoverse_v2", True),
    ("armv9.0a", "neoverse_v1", False),
    ("neoverse_v2", "neoverse_n1", False),
]


def host(cpu, path="host.yaml"):
    save(path, {"stackc_host": 1, "name": "north", "gpus": "none", "nics": "none", "cpu": cpu})
    return path


def spec(path="app.yaml", **keys):
    save_spec(path, **{"base": BASE, "components": {"solver": SOLVER}} | keys)
    return path


def image_of(path, profile):
    stack = pipeline.judge(load_target(Path(path), Inputs(host=profile))).accepted()
    return save_image(UBUNTU | {IMAGE_LOCK[1:]: image_lock_text("north", stack.all_pins)})


@pytest.mark.parametrize(("target", "cpu", "runs"), PAIRS)
@pytest.mark.parametrize("form", ["spec", "lock", "child", "image", "image of a child"])
def test_each_form_gets_the_same_verdict(stackc, form, target, cpu, runs):
    home, subject = host(target, "home.yaml"), [spec(cpu_target=target)]
    if form == "lock":
        assert stackc("lock", spec(cpu_target="host"), "--host", home).status == 0
        subject += ["--as-locked"]
    if "child" in form:
        lowest = archspec.cpu.TARGETS[target].family.name
        subject = [spec("child.yaml", base={"spec": "app.yaml"}, components={}, cpu_target=lowest)]
    if "image" in form:
        subject = [image_of(subject[0], home)]
    done = stackc("check", *subject, "--host", host(cpu), "--json")
    errors = [code for code in done.codes("error") if code != "cpu-arch" or "image" not in form]
    assert errors == ([] if runs else ["cpu-too-old"])


@pytest.mark.parametrize(("target", "cpu", "runs"), [PAIRS[n] for n in (0, 2, 6, 7)])
def test_the_self_check_agrees(tmp_path, target, cpu, runs):
    container = Container(tmp_path)
    container.made_from(base=BASE, host={"cpu": target}, cpu_target="host", components={})
    # As under a hypervisor, which hides some that no compiler uses.
    flags = archspec.cpu.TARGETS[cpu].features - {"sse3", "pku", "flush_l1d", "clzero"}
    label = "flags" if "sse2" in flags else "Features"
    container.on_node({"proc/cpuinfo": f"processor\t: 0\n{label}\t\t: {' '.join(flags)}\n"})
    done = container.run("--job")
    assert (done.returncode, "error[cpu-too-old]" in done.stdout) == (int(not runs), not runs)


def test_what_was_not_compared_is_not_ok(stackc, tmp_path):
    done = stackc("check", spec(cpu_target="zen4", host={"arch": "x86_64"}))
    assert "does not state `cpu`" in done.err
    assert "not judged" in next(row for row in done.out.splitlines() if "| CPU" in row)
    container = Container(tmp_path)
    container.made_from(base=BASE, host=None, cpu_target="zen4", components={})
    assert container.found("cpu") == {"cpu": "not-checked"}
    stackc("lock", "app.yaml")
    edit("app.lock", "zen4", "zen99")
    assert "not-judged" in stackc("check", "app.yaml", "--as-locked", "--json").codes("warning")


def test_inspect_tells_the_target(stackc):
    image = image_of(spec(cpu_target="host"), host("zen4"))
    assert "a CPU that runs code for zen4" in stackc("inspect", image).out


def test_a_base_that_stackc_built_passes_its_target_on(stackc):
    spec(base={"image": "example.org/tuned:1", "os": "ubuntu24.04"}, host=host("zen2"))
    assert stackc("lock", "app.yaml").status == 0
    edit("app.lock", "      os:", "      inspected: true\n      cpu_targets: [zen4]\n      os:")
    assert stackc("check", "app.yaml", "--json").codes("error") == ["cpu-too-old"]


def test_a_new_cpu_makes_only_a_lock_stale_that_follows_it(stackc):
    for name, keys in {"tuned": {"cpu_target": "host"}, "portable": {}}.items():
        stackc("lock", spec(f"{name}.yaml", host=host("zen2"), **keys))
    assert locked("tuned.lock")["cpu_targets"] == ["zen2"]
    assert "cpu_targets" not in locked("portable.lock")
    host("zen4")
    assert messages(stackc("check", "tuned.yaml", "portable.yaml", "--json"), "lock-stale") == [
        "the lock of `tuned` on host `north` is stale: `cpu_target` was zen2 and is now zen4"
    ]


@pytest.mark.parametrize(
    ("keys", "status", "said"),
    [
        ({"cpu_target": "host"}, 1, "the spec has no host"),
        ({"cpu_target": "host", "host": {"gpus": "none"}}, 1, "does not state `cpu`"),
        ({"cpu_target": "neoverse_v2", "host": {"cpu": "zen4"}}, 1, "is an aarch64 CPU"),
        ({"cpu_target": "znver4"}, 2, "did you mean `zen4`"),
        ({"cpu_target": "native"}, 2, "or `host`"),
        ({"host": {"cpu": "power9le"}}, 2, "not a CPU that stackc knows"),
        ({"host": {"cpu": "zen4", "arch": "arm64"}}, 2, "but `arch` is aarch64"),
        ({"cpu_target": "zen5"}, 1, "needs GCC 14.1 or later, but ubuntu24.04 has GCC 13"),
        ({"cpu_target": "zen3", "base": "debian:11"}, 0, "has GCC 10, which may be older"),
    ],
)
def test_mistakes(stackc, keys, status, said):
    done = stackc("check", spec(**keys))
    assert (done.status, said in done.err) == (status, True), done.err


@pytest.mark.parametrize(
    ("target", "base", "more", "flags"),
    [
        ("Zen4", BASE, {}, "'-march=znver4 -mtune=znver4' &&"),
        ("zen4", "ubuntu:22.04", {}, "'-march=znver3 -mtune=znver3 -mavx512f"),
        ("x86-64-v3", "ubuntu:22.04", {}, "'-march=x86-64-v3 -mtune=generic' &&"),
        ("zen5", BASE, {"gnu": "14"}, "'-march=znver5 -mtune=znver5' &&"),
        ("zen4", BASE, {"llvm": "17"}, "'-march=znver4 -mtune=znver4' clang clang++"),
        ("zen4", BASE, {"nvhpc": {"eula": True}}, "'-tp zen4' nvc nvc++ nvfortran"),
        (None, BASE, {"nvhpc": {"eula": True}}, "'-tp px' nvc nvc++ nvfortran"),
    ],
)
def test_the_flags_follow_the_compiler(target, base, more, flags):
    path = spec(base=base, components={"solver": SOLVER, **more}, cpu_target=target)
    assert f"stackc_tune {flags}" in recipe(path)


def test_all_that_compiles_is_tuned_and_nothing_else():
    components = {"solver": SOLVER, "ucx": "auto", "boost": "auto", "cmake": "auto"}
    keys = {"components": components, "setup": [{"run": "early"}], "steps": [{"run": "late"}]}
    layers = recipe(spec(cpu_target="zen4", **keys)).split("\nRUN ")
    tuned = [layer for layer in layers if re.search(r"(?<!\( )stackc_tune '", layer)]
    assert len(tuned) == 4
    for word, layer in zip(("ucx-", "boost_", "s.tgz", "late"), tuned, strict=True):
        assert word in layer
    assert "stackc_tune" not in recipe(spec(**keys))


@pytest.mark.parametrize(
    ("target", "macro"), [(None, "SCALAR"), ("x86_64_v3", "AVX256"), ("zen4", "AVX512")]
)
def test_deepspeeds_ops_follow_the_target_and_not_the_builder(stackc, target, macro):
    components = {"deepspeed": {"ops": ["cpu_adam"]}, "torch": {"variant": "cpu"}}
    done = stackc("compile", spec(components=components, cpu_target=target))
    for other in {"SCALAR", "AVX256", "AVX512"} - {macro}:
        assert f"-D__{other}__:-D__{macro}__" in done.out
    assert ("cpu-portable" in done.err) == (not target)


@pytest.mark.parametrize(
    "keys",
    [
        {"build_env": {"CFLAGS": "-O3 -march=native"}},
        {"env": {"RUSTFLAGS": "-C target-cpu=native"}},
        {"components": {"fftw": {"configure": ["CFLAGS=-mcpu=native"]}}},
        {"components": {"solver": SOLVER | {"cmake": ["-DGGML_NATIVE=ON"]}}},
        {"steps": [{"pip": {"packages": ["a"], "env": {"CFLAGS": "-xHost"}}}]},
        {"steps": [{"run": "FLAGS=-march=native; gcc $FLAGS a.c"}]},
        {"stages": 2, "steps": [{"run": "nvc -tp host a.c", "stage": "build"}]},
        {"components": {"nvhpc": {"eula": True}, "fftw": "auto"}, "host": {"arch": "aarch64"}},
    ],
)
def test_native_code_in_a_spec(stackc, keys):
    assert stackc("check", spec(**keys), "--json").codes("warning").count("native-code") == 1


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("RUN gcc -O3 -march=native a.c", [2]),
        ("ENV CFLAGS=-march=native\nRUN make\nRUN make install", [2]),
        ("RUN echo 'FFLAGS = -xHost' >> make.inc", [2]),
        (f"RUN make CFLAGS=-mcpu=native\nFROM {BASE}\nCOPY --from=first /a /a", [2]),
        (f"RUN make CFLAGS=-mcpu=native\nFROM {BASE}", []),
        ("RUN sed -i 's/-march=native//' Makefile && make # not -march=native", []),
        ("ARG OPTIONAL=-march=native\nRUN make", []),
        ("RUN gcc -mtune=native a.c && nvcc -arch=native a.cu && cmake -DGGML_NATIVE=OFF", []),
    ],
)
def test_native_code_in_a_dockerfile(stackc, write, text, lines):
    done = stackc("check", write("Dockerfile", f"FROM {BASE} AS first\n{text}\n"), "--json")
    found = [each for each in done.diagnostics if each["code"] == "native-code"]
    assert [each["locations"][0]["line"] for each in found] == lines


def test_native_code_in_a_def_file_and_none_in_stackcs_own(stackc, write):
    head = f"Bootstrap: docker\nFrom: {BASE}\n"
    text = f"{head}Stage: a\n%post\n  cc -march=native a.c\n{head}%files from a\n  /a\n"
    assert "native-code" in stackc("check", write("a.def", text), "--json").codes("warning")
    own = recipe(spec(cpu_target="zen4", components={"fftw": "auto"}))
    assert "native-code" not in stackc("check", write("Dockerfile", own), "--json").codes()
