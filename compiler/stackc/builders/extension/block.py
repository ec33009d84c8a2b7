from collections.abc import Iterator, Sequence

from stackc import shell
from stackc.catalog import Row
from stackc.components.torch.extensions import has_kernels_for
from stackc.model.component import Component, with_role
from stackc.model.stack import Stack
from stackc.plan.blocks import source_of, sources_of
from stackc.plan.pip import has_own_python, pip_command
from stackc.resolve.sources import fill
from stackc.versions import within
from stackc_recipes import _extension as extension
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import WORK_DIR, Block, Packages, Part, Run, Variable
from stackc_recipes._system import with_words

_GIGABYTES = 4  # for each compile job, where an extension's maker names no figure


def block(component: Component, stack: Stack) -> Block:
    data, source = stack.catalog.component(component.name)["extension"], sources_of(component)
    wanted, commands, files = f"{WORK_DIR}/{component.name}", [], source.files
    if not source.git:
        wanted = fill(data["requirement"], str(component.version))
    else:
        commands = source.unpack("", wanted)
    for patch in map(source_of, component.downloads.values()):
        fetch, path = patch.fetch("", "patch")
        apply = f"git apply {path}"
        if source.patches:  # One of the spec's own may be this very patch.
            apply = f"{{ git apply --reverse --check {path} 2>/dev/null || {apply}; }}"
        commands, files = [*commands, *fetch, apply], (*files, *patch.files)
    stated = {setting.name for setting in stack.contents.build_env}
    variables = (pair for pair in _variables(data, component, stack) if pair[0] not in stated)
    commands += [with_words("export", [f"{name}={value}" for name, value in variables])]
    series = (
        each for span, each in data["imports"].items() if within(component.version or "0", span)
    )
    modules = next(series, ())
    more = data.get("from_git", ()) if source.git else ()
    commands += pip_build(component, stack, [wanted], modules, more, data.get("gigabytes"))
    parts: list[Part] = [TOOLCHAIN + source.tools + _headers(data, stack), Run(commands, files)]
    settings = [Variable(*pair) for pair in component.options.get("variables", {}).items()]
    return Block([*parts, *settings], [*([] if has_own_python(stack) else parts), *settings])


def pip_build(
    component: Component,
    stack: Stack,
    arguments: Sequence[str],
    modules: Sequence[str],
    build_requirements: Sequence[str] = (),
    gigabytes: int | None = None,
) -> list[str]:
    """Return the commands that compile something against the stack's torch, and try its modules."""
    first, words = pip_command(stack)
    cuda = component.wiring.get("gpu-toolkit") if stack.base.nvcc else None
    return [
        *first,
        with_words(shell.join(words), [*extension.BUILD_REQUIREMENTS, *build_requirements]),
        extension.bound_jobs(gigabytes or _GIGABYTES),
        *(extension.cuda_paths(cuda) if cuda else []),
        with_words(shell.join([*words, "-v", "--no-build-isolation"]), arguments),
        *(extension.check_imports(["torch", *modules], cuda) if modules else []),
        CLEAN_UP,
    ]


def _variables(data: Row, component: Component, stack: Stack) -> Iterator[tuple[str, str]]:
    prefixes = {role: prefix or "" for role, prefix in component.wiring.items()}
    yield from ((name, fill(text, "", **prefixes)) for name, text in data["env"].items())
    torch = stack.components["torch"].version if "torch" in stack.components else None
    for row in data.get("env_beside", ()) if torch and component.version else ():
        if within(str(component.version), row["when"]) and within(str(torch), row["torch"]):
            yield from row["env"].items()
    if not stack.platform or not stack.gpu_archs:
        return
    archs = [each for each in stack.gpu_archs if has_kernels_for(data, each)] or stack.gpu_archs
    if len(archs) < len(stack.gpu_archs):
        yield from stack.platform.arch_variables(archs).items()
    if own := data.get("archs", {}).get(stack.platform.name):
        listed = stack.platform.arch_list(archs).split(";")
        yield own["variable"], ";".join(dict.fromkeys(_known(arch, own) for arch in listed))


def _known(arch: str, archs: Row) -> str:
    """Code runs on the later GPUs of its major capability, so 86 is served by 80."""
    if "known" not in archs:
        return arch
    number = int(arch.rstrip("af"))
    serving = (each for each in archs["known"] if number // 10 * 10 <= each <= number)
    return str(max(serving, default=number))


def _headers(data: Row, stack: Stack) -> Packages:
    """Return the distribution's, unless a component of the stack brings them."""
    own = data.get("headers")
    is_brought = own and any(
        each.installs for each in with_role(stack.components, own["unless"], stack.catalog)
    )
    return Packages(own["apt"], own["rpm"]) if own and not is_brought else Packages()
