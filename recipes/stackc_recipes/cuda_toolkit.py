"""CUDA from NVIDIA's repository: the packages of its devel and runtime images, and no driver."""

from stackc_recipes._download import Source
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import Block, Housekeeping, PackageSource, Part, SearchPath, Variable
from stackc_recipes._repository import from_repository
from stackc_recipes._system import DROP_INDEX, uses_apt

_HOME = "/usr/local/cuda"
_RUNTIME = ("cuda-cudart", "cuda-libraries", "cuda-nvtx")
_BUILD = ("cuda-command-line-tools", "cuda-libraries-dev", "cuda-minimal-build", "cuda-nvml-dev")
# apt refuses a repository that is listed under two keys.
_DROP_LISTS = "grep -rls /compute/cuda/repos/ /etc/apt/sources.list.d | xargs -r rm"
# NVIDIA's images hold cuBLAS back, and its headers come only with the newest build.
_UNHOLD = "apt-mark showhold | grep ^libcublas | xargs -r apt-mark unhold"


def missing_headers(version: str, *, of_libraries: bool) -> Housekeeping:
    """Complete a toolkit of which a base has installed just the compiler, as vLLM's image has.

    They come from the repository that the base has its compiler from.
    """
    release = version.replace(".", "-")
    headers = {"nvml.h": "cuda-nvml-dev"}
    headers |= {"cusparse.h": "cuda-libraries-dev"} if of_libraries else {}
    lacks = " || ".join(f"[ ! -e {_HOME}/include/{header} ]" for header in headers)
    install = " ".join(["stackc_install", *(f"{name}-{release}" for name in headers.values())])
    steps = " && \\\n    ".join([*[_UNHOLD] * of_libraries, install, DROP_INDEX])
    is_packaged = f'[ -n "$(stackc_installed cuda-nvcc-{release})" ]'
    return Housekeeping([f"if {is_packaged} && {{ {lacks}; }}; then \\\n    {steps}; fi"])


class cuda_toolkit(Block):
    """`version` is X.Y. `has_runtime` is whether the base has CUDA's libraries already."""

    def __init__(
        self, *, version: str, repository: str, key: Source, has_runtime: bool = False
    ) -> None:
        def source(names: tuple[str, ...]) -> PackageSource:
            own = (name if uses_apt() else name.replace("-dev", "-devel") for name in names)
            return PackageSource(repository, [f"{n}-{version.replace('.', '-')}" for n in own])

        link = Housekeeping([f"{{ [ -e {_HOME} ] || ln -s cuda-{version} {_HOME}; }}"])
        # The container runtimes bring in the driver only if these ask for it.
        variables: list[Part] = [
            Variable("NVIDIA_VISIBLE_DEVICES", "all"),
            Variable("NVIDIA_DRIVER_CAPABILITIES", "compute,utility"),
            SearchPath("PATH", [f"{_HOME}/bin"]),
        ]
        whole = source((*_RUNTIME, *_BUILD))
        stubs = SearchPath("LIBRARY_PATH", [f"{_HOME}/lib64/stubs"])
        first = [Housekeeping([_DROP_LISTS, _UNHOLD])] if has_runtime and uses_apt() else []
        runtime = [*from_repository("cuda", source(_RUNTIME), key), link, *variables]
        super().__init__(
            [TOOLCHAIN, *first, *from_repository("cuda", whole, key), link, *variables, stubs],
            [] if has_runtime else runtime,
        )
        self.package_source = whole
