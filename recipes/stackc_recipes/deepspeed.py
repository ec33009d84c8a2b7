"""DeepSpeed, with ops that are compiled without a GPU, against the torch that is installed."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from stackc_recipes import _pip as pip
from stackc_recipes._download import CLEAN_UP, Source, retried
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import WORK_DIR, Block, BuildWheel, InstallWheel, Packages, Part, Run
from stackc_recipes._system import with_words

# Its setup.py imports or runs these, and declares none of them.
BUILD_REQUIREMENTS = ("ninja", "numpy", "packaging", "psutil", "py-cpuinfo", "setuptools", "wheel")
_AIO_HEADERS = Packages(apt=["libaio-dev"], rpm=["libaio-devel"])
_AIO = Packages(apt=["^libaio1(t64)?$"], rpm=["libaio"])
# setup.py leaves out an op that it cannot build, and succeeds. The record is read by its path,
# since importing the package may need a GPU.
_CHECK_OPS = (
    "import importlib.util, runpy, sys",
    'folder = importlib.util.find_spec("deepspeed").submodule_search_locations[0]',
    'built = runpy.run_path(folder + "/git_version_info_installed.py")["installed_ops"]',
    "missing = [op for op in sys.argv[1:] if not built.get(op)]",
    'sys.exit("DeepSpeed did not build " + ", ".join(missing) if missing else 0)',
)


class deepspeed(Block):
    """A `version`, or a `ref` of `git`. `ops` maps each op's name to what follows DS_BUILD_.

    `cuda` is the toolkit's prefix, if torch is for CUDA. `requirements` are installed first.
    `carried` is whether a runtime stage gets the Python environment anyway, and `torch_is_held`
    whether the `torch` block came before. `patches` are files of the build context, for `ref`.
    """

    def __init__(
        self,
        *,
        version: str | None = None,
        git: str = "https://github.com/deepspeedai/DeepSpeed.git",
        ref: str | None = None,
        ops: Mapping[str, str] | None = None,
        cuda: str | None = None,
        gpu_archs: Sequence[str] = (),
        requirements: Sequence[str] = (),
        carried: bool = True,
        torch_is_held: bool = False,
        patches: Sequence[str] = (),
        pinned: pip.Pinned | None = None,
    ) -> None:
        ops = ops or {}
        switches = [f"DS_BUILD_{switch}=1" for switch in ops.values()]
        # Without a GPU in sight it would take itself to be for the CPU, and skip the CUDA ops.
        switches.append(f"DS_ACCELERATOR={'cuda' if cuda and ops else 'cpu'}")
        first = [] if torch_is_held else pip.hold_torch()
        first += (
            [] if pinned else [pip.install([*BUILD_REQUIREMENTS, *requirements], "-c", pip.HELD)]
        )
        commands = [
            with_words("export", switches),
            *(_cuda_variables(cuda, gpu_archs) if cuda and ops else []),
        ]
        wanted = f"deepspeed @ git+{git}@{ref}" if ref else f"deepspeed=={version}"
        options = ["--no-build-isolation", "-c", pip.HELD]
        source = Source(git=git if ref else None, ref=ref, patches=tuple(patches))
        if ref and patches:
            wanted = f"{WORK_DIR}/deepspeed"
            commands += [*source.unpack("", wanted), "cd /"]
        elif ref:  # pip retries its own downloads, but not git's.
            commands.append(retried(f"git ls-remote -q {shlex.quote(git)} HEAD"))
        start = pip.PIP_WHEEL if ops else pip.PIP_INSTALL
        last = Run([pip.install([wanted], *options, start=start)])
        last = pinned.last if pinned and not ref else last
        commands += [*last.commands, *[CLEAN_UP] * bool(patches or pinned)]
        files = [*source.files, *last.files]
        uses_aio = bool({"async_io", "gds"} & ops.keys())
        tools = TOOLCHAIN + source.tools + (_AIO_HEADERS if uses_aio else Packages())
        build: list[Part] = [tools, *(pinned.before if pinned else ())]
        if ops:  # Without them, nothing is compiled that would be worth keeping.
            shared, needs = (pinned.shared, pinned.needs) if pinned else (Run([]), ())
            build += [Run(first)] if first else []
            build.append(BuildWheel([*shared.commands, *commands], [*shared.files, *files], needs))
            build.append(_install_with(ops, "" if ref else "deepspeed", is_pinned=bool(pinned)))
        else:
            build.append(Run([*first, *commands], files))
        super().__init__(build, ([_AIO] if uses_aio else []) if carried else build)


def _install_with(ops: Iterable[str], project: str, *, is_pinned: bool) -> InstallWheel:
    options = ["-c", pip.HELD, *["--no-index"] * bool(is_pinned and project)]
    wanted = f"{pip.install([], *options)} {project or pip.BUILT_WHEEL}"
    program = with_words("printf '%s\\n'", _CHECK_OPS)
    check = with_words(f"{program} | python3 -", ops)
    return InstallWheel([pip.install_wheel(project), wanted, check])


def _cuda_variables(cuda: str, gpu_archs: Sequence[str]) -> list[str]:
    # async_io links with the driver's library, of which the toolkit has a stub.
    commands = [f'export LIBRARY_PATH="{cuda}/lib64/stubs${{LIBRARY_PATH:+:$LIBRARY_PATH}}"']
    # DeepSpeed reads no `a` or `f` after a capability.
    numbers = dict.fromkeys(arch.removeprefix("sm_").rstrip("af") for arch in gpu_archs)
    if numbers:
        capabilities = ";".join(f"{number[:-1]}.{number[-1]}" for number in numbers)
        commands.append(f"export TORCH_CUDA_ARCH_LIST={shlex.quote(capabilities + '+PTX')}")
    return commands
