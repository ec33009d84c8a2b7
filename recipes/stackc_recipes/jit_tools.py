"""The compilers and headers that a runtime stage keeps, for packages that compile at first use."""

from stackc_recipes._parts import Block, Carry, Housekeeping, Packages, Part, SearchPath, Variable

_COMPILERS = Packages(apt=["g++", "gcc", "libc6-dev"], rpm=["gcc", "gcc-c++"])
# Beside the runtime's own toolkit, which may be a link that a copy must not replace.
KEPT = "/usr/local/cuda-jit"
_TO_KEPT = f"tar -cf - -T - | tar -xf - -C {KEPT}"
_FOLDERS = r"^\./(bin|nvvm|include|lib64|targets)(/|$)"
_LARGE = r"/lib(64)?/lib[^/]*$|/cuda-gdb"
_ALWAYS_LINKED = r"/lib(cudart|cudadevrt|culibos)[^/]*$"


class jit_tools(Block):
    """`cuda` is the toolkit of the build stage. Without `nvcc`, only its libcuda stub is kept."""

    def __init__(self, *, headers: Packages, cuda: str | None = None, nvcc: bool = False) -> None:
        runtime: list[Part] = [_COMPILERS + headers]
        handover: list[Part] = []
        if cuda:
            handover = [Housekeeping(_gather(cuda) if nvcc else _gather_stub(cuda))]
            runtime += [Carry(KEPT), SearchPath("LIBRARY_PATH", [f"{KEPT}/lib64/stubs"])]
        if cuda and nvcc:
            runtime += [_link_libraries(cuda), Variable("CUDA_HOME", KEPT)]
            runtime += [SearchPath("PATH", [f"{KEPT}/bin"])]
        super().__init__([_COMPILERS + headers], runtime, handover)


def _gather_stub(cuda: str) -> list[str]:
    return [f"install -D -t {KEPT}/lib64/stubs {cuda}/lib64/stubs/libcuda.so"]


def _gather(cuda: str) -> list[str]:
    """Keep the layout, which nvcc counts on, without the gigabytes of libraries."""
    files = f"find . ! -type d | grep -E '{_FOLDERS}'"
    return [
        f"mkdir -p {KEPT} && cd {cuda}/",
        f"{files} | \\\n    grep -vE '{_LARGE}' | {_TO_KEPT}",
        f"{files} | \\\n    grep -E '{_ALWAYS_LINKED}' | {_TO_KEPT}",
        f"{KEPT}/bin/nvcc --version && cd /",
    ]


def _link_libraries(cuda: str) -> Housekeeping:
    """A runtime image has cuBLAS and the like only under names that the linker does not try."""
    name = f"name=${{library##*/}} && name={KEPT}/lib64/${{name%%.so.*}}.so"
    link = '{ [ -e "$name" ] || [ ! -e "$library" ] || ln -s "$library" "$name"; }'
    loop = f"for library in {cuda}/lib64/lib*.so.*; do"
    return Housekeeping([f"{loop} \\\n    {name} && \\\n    {link}; done"])
