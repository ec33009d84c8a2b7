"""The packages that compile at their first use, and the rule that an image has what they need."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from stackc import versions
from stackc.check.implied import package_name, pip_requirements
from stackc.diagnostics import Diagnostic, Location, note, warning
from stackc.model.inventory import Inventory
from stackc.sdk.rule import Case, about, rule
from stackc.sdk.scan import ELSEWHERE, Scan

NAME = "jit_tools"
COMPILER, HEADERS, NVCC = "a C compiler", "Python's headers", "nvcc"
# What shows each in a built image.
FILES = {
    COMPILER: r"bin/(gcc|clang|cc|[\w-]+-gcc|gcc-\d+)",
    HEADERS: r"include/python3[.\w]*/Python\.h",
    NVCC: r"bin/nvcc",
}
_HOSTS, _ALL = (COMPILER, HEADERS), (COMPILER, HEADERS, NVCC)
_NVCC_PACKAGES = re.compile(r"cuda-(nvcc|compiler|minimal-build|toolkit)-.*|nvidia-cuda-toolkit")
_COMPILER_PACKAGES = re.compile(
    r"build-essential|(gcc|g\+\+|clang)(-.*)?|@?Development.Tools"
    r"|python3-pip"  # apt brings the compilers with it, unless it is told not to.
)


@dataclass(frozen=True)
class _User:
    title: str
    tools: Collection[str]
    component: str = ""
    when: str = ":"  # the component's releases
    projects: str = ""  # a pattern of pip's names, which covers own components too
    is_optional: bool = False  # whether many programs do without what it compiles


_USERS = (
    _User("vLLM, through Triton and FlashInfer,", _ALL, "vllm"),
    _User("SGLang, through Triton and FlashInfer,", _ALL, "sglang"),
    _User("FlashInfer", (COMPILER, NVCC), projects="flashinfer(-python)?"),
    _User("DeepGEMM", (COMPILER, NVCC), projects="(sgl-)?deep-?gemm"),
    _User("DeepEP", (COMPILER, NVCC), "deepep", when="2:", is_optional=True),  # It has a rule.
    _User("DeepSpeed", _ALL, "deepspeed", is_optional=True),
    _User("Triton", _HOSTS, projects="(pytorch-)?triton(-rocm|-xpu)?", is_optional=True),
)
_TORCH = _User("torch.compile, through Triton,", _HOSTS, is_optional=True)


@dataclass(frozen=True)
class Need:
    user: _User
    location: Location
    tools: Collection[str]


def needs_of(image: Inventory) -> Iterator[Need]:
    """Yield what compiles when the image runs, the most demanding first."""
    torch = image.find("torch")
    variant = torch.details.get("variant", "") if torch else ""
    is_for_cuda = variant.startswith("cu") or (not variant and image.base.cuda)
    for user in _USERS:
        wants_nvcc = is_for_cuda or not (torch or user.is_optional)
        if at := next(_places(user, image), None):
            yield Need(user, at, [each for each in user.tools if each != NVCC or wants_nvcc])
    if torch and variant != "cpu" and (variant or image.base.gpu_toolkit):
        yield Need(_TORCH, torch.location, _HOSTS)


def _places(user: _User, image: Inventory) -> Iterator[Location]:
    is_it = re.compile(user.projects or "(?!)").fullmatch
    for item in image.items:
        is_release = versions.within(item.version or "0", user.when)
        if (item.name == user.component and is_release) or is_it(item.name.replace("_", "-")):
            yield item.location
    for wanted in pip_requirements(image, lambda each: bool(is_it(each.project))):
        yield wanted.requirement.location


def tools_in(scan: Scan) -> dict[str, str]:
    """Return the path of each tool. Nothing looks for an nvcc inside a wheel."""
    found = ((tool, match[0]) for tool, file in FILES.items() for match in scan.tree.find(file))
    return {tool: path for tool, path in found if not ELSEWHERE.search(path)}


def lacking(case: Case) -> set[str]:
    """Return the tools that the final image is known to be without."""
    image, own = case.image, case.image.find(NAME)
    last, held = image.runtime_base or image.base, own.details if own else {}
    has = {NVCC: "toolkit" in held or _has_package(image, _NVCC_PACKAGES)}
    if image.source == "files":
        python = image.find("python")
        has = {tool: not python or tool in python.details for tool in FILES}
    elif last.nvcc or not (case.base_is_known or (last.cuda and image.source == "spec")):
        return set()
    elif image.source == "spec":  # In one stage, what pip compiles with stays.
        keeps = own and own.route == "system"  # A spec's own build of this name may hold anything.
        has[COMPILER] = bool(keeps or not image.runtime_base or _names_compiler(image))
    else:
        has[NVCC] |= bool(case.setting("CUDA_HOME"))  # It may have been copied.
        may_have = last.provides or last.image.repository.endswith("python")
        has[COMPILER] = bool(may_have or _names_compiler(image))
    return {tool for tool, is_there in has.items() if not is_there}


def _has_package(image: Inventory, names: re.Pattern[str]) -> bool:
    return any(names.fullmatch(package_name(each)) for each in image.packages)


def _names_compiler(image: Inventory) -> bool:
    return _has_package(image, _COMPILER_PACKAGES) or bool(image.find("conda"))


@rule(any_version=True)
def compiles_at_run_time(case: Case) -> Iterator[Diagnostic]:
    absent = lacking(case)
    for need in needs_of(case.image):
        if not (missing := [tool for tool in need.tools if tool in absent]):
            continue
        listed = " and ".join(filter(None, [", ".join(missing[:-1]), missing[-1]]))
        message = f"{need.user.title} compiles code at its first use, and the image lacks {listed}"
        fix = "install that in the last stage"
        if case.image.source == "spec":
            fix = "write `jit_tools: auto`"
            if NVCC in missing and not case.image.base.nvcc:
                fix = "use a `-devel-` base, with `stages: 2` to keep the result small"
        report = note if need.user.is_optional else warning
        yield about(NAME, report("jit-tools-missing", message, need.location, help=fix))
        return
