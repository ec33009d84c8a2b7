"""Well-known extensions of torch that a spec leaves to plain pip."""

import re
from collections.abc import Collection, Iterator

from stackc import versions
from stackc.catalog import BUILT_IN
from stackc.diagnostics import Diagnostic, Location, error, warning
from stackc.model.component import Component
from stackc.model.steps import Pip, Requirement
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.torch.extension import Extension
from stackc.sdk.context import Context

# Those without a component, which are published without wheels, by project or repository.
_OTHER_EXTENSIONS = "apex|mamba(-ssm)?|causal[-_]conv1d|(nv[-_])?grouped[-_]gemm|deep[-_]?gemm"
# Those that want the same X.Y of CUDA in nvcc and in torch, with the switches that compile their
# kernels.
_SAME_CUDA_EXTENSIONS = {"apex": "--cuda_ext|APEX_CUDA_EXT=1"}

_REPOSITORY = re.compile(r"git\+\S*/([\w-]+?)(?:\.git)?/?(?:[@#]\S*)?$")


def _pip_steps(context: Context) -> list[Pip]:
    contents = context.spec.contents
    return [Pip(contents.pip), *(s.action for s in contents.steps if isinstance(s.action, Pip))]


def _built_by_pip(context: Context) -> list[Component]:
    own = (each for each in context.resolved.values() if not each.is_inherited)
    return [each for each in own if each.options.get("build") == "pip"]


def under_pip(context: Context) -> Iterator[Diagnostic]:
    """Report a well-known extension that pip would not build for this stack."""
    contents = context.spec.contents
    stated = {setting.name for setting in (*contents.env, *contents.build_env)}
    for pip in _pip_steps(context) if "torch" not in context.base.provides else ():
        variables = stated | {setting.name for setting in pip.env}
        for wanted in pip.packages + (pip.lock.built if pip.lock else pip.listed):
            name, package = _extension(_name_in(wanted), context)
            package = None if "subdirectory=" in wanted.text else package
            may_be_wheel = pip.find_links or ".whl" in wanted.text
            if name and name not in context.resolved and not may_be_wheel:
                sees_torch = not pip.build_isolation
                yield from _report(name, package, sees_torch, variables, wanted.location)
    for own in _built_by_pip(context):
        name, package = _extension(_name_of(own), context)
        if own.options.get("directory"):  # Another project of that repository.
            name, package = name and own.name, None
        variables = stated | {*own.options.get("build_env", ())}
        if name:
            yield from _report(name, package, "torch" in own.wiring, variables, own.location)


def _name_of(component: Component) -> str:
    match = _REPOSITORY.search(f"git+{component.options.get('git', '')}")
    return match[1] if match else component.name


def _name_in(wanted: Requirement) -> str:
    match = _REPOSITORY.search(wanted.text)
    is_meta = wanted.project == "transformer-engine" and "pytorch" not in wanted.text
    return match[1] if match else "" if is_meta else wanted.project


def _extension(name: str, context: Context) -> tuple[str, Extension | None]:
    """Return its name, and its package if it has one for the stack's GPUs."""
    if re.fullmatch(_OTHER_EXTENSIONS, name, re.IGNORECASE):
        return name, None
    for own in (each for each in BUILT_IN.packages if isinstance(each, Extension)):
        names = own.name, own.recognise.pip, own.recognise.archive
        if re.fullmatch("|".join(names), name, re.IGNORECASE):
            platform = context.platform
            is_port = platform and own.toolkits and platform.name not in own.toolkits
            return own.name, None if is_port else own
    return "", None


def _report(
    name: str, package: Extension | None, sees_torch: bool, variables: Collection[str], at: Location
) -> Iterator[Diagnostic]:
    fix = f"write `{name}: auto` under `components`"
    if not package:
        fix = "make it a component with `build: pip` and `needs: [torch]`"
    if not sees_torch:
        message = f"pip builds {name} in isolation, where the stack's torch is out of sight"
        yield warning("pip-extension", message, at, help=fix)
    elif package and (missing := [each for each in package.env if each not in variables]):
        message = f"without {' and '.join(missing)}, {name} {package.otherwise}"
        yield warning("pip-extension", message, at, help=fix)


def same_cuda(context: Context) -> Iterator[Diagnostic]:
    """Report an extension whose set-up stops unless nvcc is of torch's very CUDA."""
    torch, base = context.resolved["torch"], context.base
    cuda = cuda_of_variant(torch.options.get("variant"))
    if not cuda or not base.nvcc or not base.cuda or versions.same(cuda, base.cuda):
        return
    for name, switches, is_patched, at in _builds(context):
        compiling = _SAME_CUDA_EXTENSIONS.get(name.lower())
        if compiling and re.search(compiling, switches):
            message = (
                f"{name} compiles its kernels only with the CUDA that torch is built for, "
                f"which is {cuda}, and the base's toolkit is {base.cuda}"
            )
            report, fix = warning if is_patched else error, f"use a base with CUDA {cuda}"
            yield report("torch-toolkit", message, at, base.location, torch.location, help=fix)


def _builds(context: Context) -> Iterator[tuple[str, str, bool, Location]]:
    """Yield what pip builds: its name, its switches, whether it may be patched, and its place."""
    contents = context.spec.contents
    stated = " ".join(f"{s.name}={s.literal}" for s in (*contents.env, *contents.build_env))
    for own in _built_by_pip(context):
        options = own.options
        variables = (f"{name}={text}" for name, text in options.get("build_env", {}).items())
        switches = " ".join([stated, *variables, str(options.get("config_settings"))])
        is_upstream = "/nvidia/" in options.get("git", "").lower() and "patches" not in options
        yield _name_of(own), switches, not is_upstream, own.location
    for pip in _pip_steps(context):
        variables = (f"{setting.name}={setting.literal}" for setting in pip.env)
        switches = " ".join([stated, *variables, str(pip.config_settings)])
        yield from ((_name_in(each), switches, True, each.location) for each in pip.packages)
