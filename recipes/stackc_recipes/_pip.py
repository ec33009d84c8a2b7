"""pip, as the blocks call it: for requirements, for a lock, and for an extension of torch."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stackc_recipes._download import CLEAN_UP
from stackc_recipes._parts import WHEELS, WORK_DIR, Packages, Run
from stackc_recipes._system import install_commands, uses_apt, with_words

PIP_INSTALL = "python3 -m pip install --no-cache-dir"
PIP_WHEEL = f"python3 -m pip wheel --no-cache-dir --no-deps -w {WHEELS}"
BUILT_WHEEL = f"{WHEELS}/*.whl"
# What pip must leave as it is. It is passed with -c: pip would hand PIP_CONSTRAINT on to isolated
# build environments, where no index has a version such as 2.5.1+cu124.
HELD = "/usr/local/share/stackc/torch-constraints.txt"
SITE = "$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))')"
_INSTALLED = "python3 -m pip list --format=freeze 2>/dev/null"
_UV = "uv==0.13.15"
_RUN_UV = f"{WORK_DIR}/uv/bin/uv --no-cache"
_PYTHON = '--python "$(command -v python3)"'
PINS_FILE = f"{WORK_DIR}/pins.txt"
_TO_BUILD = f"{WHEELS}/to-build.txt"
_WANTED = f"{WORK_DIR}/pylock.toml"
# Without ninja, torch compiles one file at a time.
BUILD_REQUIREMENTS = ("ninja", "numpy", "packaging", "psutil", "setuptools", "wheel")
_LIST_BUILD_REQUIREMENTS = (
    "import importlib, re, sys",
    'toml = "tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli"',
    'project = importlib.import_module(toml).loads(open(sys.argv[1], encoding="utf-8").read())',
    'for each in project.get("build-system", {}).get("requires", []):',
    '    if re.split("[^a-z0-9_.-]", each.lower())[0] not in sys.argv[2:]: print(each)',
)


def install(requirements: Sequence[str], *options: str, start: str = PIP_INSTALL) -> str:
    return with_words(" ".join([start, *map(shlex.quote, options)]), requirements)


def for_wheel(words: Sequence[str]) -> list[str]:
    """Turn the first words of `PIP_INSTALL`, and options after them, into those of `PIP_WHEEL`."""
    return [*PIP_WHEEL.split(), *words[len(PIP_INSTALL.split()) :]]


def install_wheel(project: str = "") -> str:
    """By its name, a release leaves no path for `pip freeze` to print."""
    which = f"--pre --find-links={WHEELS} {shlex.quote(project)}" if project else BUILT_WHEEL
    return f"{PIP_INSTALL} --no-deps --force-reinstall --no-index \\\n    {which}"


@dataclass(frozen=True)
class Pinned:
    """What takes the place of a block's calls of pip, where a lock names every package."""

    first: Run  # all but what the block compiles
    last: Run
    # Those of its packages that an earlier component installs, which its own stage may lack: the
    # wheels, and for any others the names of those components.
    shared: Run = Run(())  # noqa: RUF009  # It is frozen.
    needs: Sequence[str] = ()

    @property
    def before(self) -> list[Run]:
        return [Run([*self.first.commands, CLEAN_UP], self.first.files)] * bool(self.first.commands)


def install_hashed(
    pins: Mapping[str, Sequence[str]], *options: str, start: str = PIP_INSTALL
) -> list[str]:
    """Return the commands that install requirements, each by one of its hashes."""
    lines = (shlex.quote(" --hash=".join([text, *hashes])) for text, hashes in pins.items())
    return [
        " \\\n    ".join([f"mkdir -p {WORK_DIR} && printf '%s\\n' > {PINS_FILE}", *lines]),
        install(["--require-hashes", "-r", PINS_FILE], *options, start=start),
    ]


def install_pinned(pins: Mapping[str, Sequence[str]], *options: str) -> list[str]:
    """Return the commands that install just these requirements, by their hashes if any."""
    # Without the second flag, pip would keep a copy that is there already.
    flags, commands = ("--no-deps", "--force-reinstall", *options), []
    if hashed := {text: hashes for text, hashes in pins.items() if hashes}:
        commands += [*install_hashed(hashed, *flags), CLEAN_UP]
    # pip takes no requirement without a hash beside one that has it.
    if unhashed := [text for text, hashes in pins.items() if not hashes]:
        commands.append(install(unhashed, *flags))
    return commands


def install_build_requirements(folder: str, pip: str, without: Sequence[str]) -> list[str]:
    """Return the commands that install what a pyproject.toml names, but for some projects."""
    project, listing = shlex.quote(f"{folder}/pyproject.toml"), _TO_BUILD
    program = " \\\n    ".join(["printf '%s\\n'", *map(shlex.quote, _LIST_BUILD_REQUIREMENTS)])
    listed = f"{program} | python3 - {project} {shlex.join(without)} > {listing}"
    return [
        f"mkdir -p {WHEELS} && if [ -f {project} ]; then {listed}; fi",
        keep_build_requirements(pip),
    ]


def keep_build_requirements(pip: str) -> str:
    """Return what installs those again beside the wheel, which may import them."""
    return f"if [ -f {_TO_BUILD} ]; then {pip} -r {_TO_BUILD}; fi"


def hold_torch(limits: Sequence[str] = ()) -> list[str]:
    """Record the installed torch, and further requirements, in `HELD`."""
    return [
        f"mkdir -p {HELD.rpartition('/')[0]}",
        f"{_INSTALLED} | grep -E '^torch(vision|audio)?==' > {HELD}",
        *(f"echo {shlex.quote(limit)} >> {HELD}" for limit in limits),
    ]


def check_torch_is_held() -> str:
    complaint = f"echo 'A step has replaced torch, which must stay:' >&2; cat {HELD} >&2; exit 1"
    held = f"\"$(grep '^torch==' {HELD})\""
    return f"{{ {_INSTALLED} | grep -Fx {held} || \\\n    {{ {complaint}; }}; }}"


def _leaving_out(names: Sequence[str]) -> str:
    """Return an awk program for a pylock.toml. The project's own folders are not in the image."""
    named = "".join(f"|name = .{name}.[[:space:]]*$" for name in names)
    return (
        r'/^\[\[packages\]\]/ { printf "%s", skip ? "" : held; held = skip = "" } '
        rf"/^(directory *=|\[packages\.directory\]{named})/ {{ skip = 1 }} "
        r'{ held = held $0 "\n" } END { printf "%s", skip ? "" : held }'
    )


def _uv(version: str) -> list[str]:
    return [
        install([f"uv{version}" if version else _UV], "--target", f"{WORK_DIR}/uv"),
        # A source archive is built with packages that no lock names.
        '{ [ -z "$PIP_INDEX_URL" ] || export UV_DEFAULT_INDEX="$PIP_INDEX_URL"; }',
    ]


def install_pylock(path: str, options: Sequence[str], without: Sequence[str]) -> list[str]:
    words = ["--break-system-packages", *options, "-r", _WANTED]
    return [
        *_uv(""),
        f"awk '{_leaving_out(without)}' \\\n    {shlex.quote(path)} > {_WANTED}",
        with_words(f"{_RUN_UV} --no-config pip install {_PYTHON}", words),
        CLEAN_UP,
    ]


def sync_project(folder: str, options: Sequence[str], uv_version: str = "") -> list[str]:
    """Return the commands that install a uv.lock with the settings of its project."""
    words = ["--frozen", "--inexact", "--no-default-groups", "--project", folder, *options]
    return [
        *_uv(uv_version),
        """export UV_PROJECT_ENVIRONMENT="$(python3 -c 'import sys; print(sys.prefix)')\"""",
        with_words(f"{_RUN_UV} sync {_PYTHON}", words),
        CLEAN_UP,
    ]


def cuda_paths(cuda: str) -> list[str]:
    """A base may lack the headers of cuDNN and NCCL, and CUDA 13 has moved those of CCCL."""
    headers = f"$site/nvidia/cudnn/include:$site/nvidia/nccl/include:{cuda}/include/cccl"
    return [
        f"site={SITE}",
        f'export CPATH="${{CPATH:+$CPATH:}}{headers}"',
        f'export LIBRARY_PATH="${{LIBRARY_PATH:+$LIBRARY_PATH:}}{cuda}/lib64/stubs"',
    ]


def check_imports(modules: Sequence[str], cuda: str | None) -> list[str]:
    """The toolkit's stub stands in for the driver's library."""
    check = f"python3 -c {shlex.quote('import ' + ', '.join(modules))}"
    if not cuda:
        return ["cd /", check]
    stubs = f"{WORK_DIR}/stubs"
    return [
        f"cd / && mkdir -p {stubs} && ln -s {cuda}/lib64/stubs/libcuda.so {stubs}/libcuda.so.1",
        f'LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{stubs}" \\\n    {check}',
    ]


def ensure_pip(version: str | None) -> str:
    """Return a command that gives `python3`, which is X.Y if that is known, a pip."""
    own = f"python{version or 3}"
    # uv leaves pip out of an environment, and distributions take ensurepip out of Python.
    get_pip = "{ python3 -m pip --version || python3 -m ensurepip --default-pip; }"
    packages = ["python3-pip", f"{own}-venv"] if uses_apt() else [f"{own}-pip"]
    install = " && ".join(install_commands(Packages.named(*packages)))
    return f"{{ {get_pip} || \\\n    {{ {install} && \\\n    {get_pip}; }}; }}"
