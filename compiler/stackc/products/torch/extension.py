"""The base of the packages that pip compiles against torch, and the rules about their GPUs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from stackc import versions
from stackc.check.implied import pip_requirements
from stackc.config.base import is_removed
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.component import Component, Route, with_role
from stackc.model.inventory import Installed, Inventory
from stackc.model.python import Open, PipCall
from stackc.model.spec import Request
from stackc.model.stack import Stack
from stackc.model.steps import Requirement
from stackc.products.gpus.cuda.models import all_gpus_are_known, capability_of, gpus_of, the_gpu
from stackc.products.gpus.rocm import models as rocm
from stackc.resolve.pip_requirements import admits, requirements_of
from stackc.sdk import sources
from stackc.sdk.build import Build, source_of
from stackc.sdk.choice import choose
from stackc.sdk.context import Context
from stackc.sdk.package import OptionGroup, Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import has_own_python
from stackc.sdk.product import SelfCheck
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, Checked, Outcome, about, rule
from stackc.sdk.scan import Found, Scan, read_python_package
from stackc.sdk.wheels import WheelBuild
from stackc_recipes import _pip
from stackc_recipes._from_source import NOTHING, TOOLCHAIN
from stackc_recipes._parts import Block, Part, Run, Variable
from stackc_recipes._system import with_words

_GIGABYTES = 4  # for each compile job, where an extension's maker names no figure


@dataclass(frozen=True)
class Archs:
    """How an extension is told the GPU architectures of one platform."""

    variable: str
    known: Sequence[int] = ()  # the capabilities that the variable takes, if not all
    only: Sequence[str] = ()  # the targets that it has kernels for, if not all


class Extension(Package, interface=True):
    provides: Sequence[str] = ("python-package", "gpu-user")
    option_groups: Sequence[OptionGroup] = ("source",)

    requirement = ""  # for pip, unless it comes from git
    project = ""  # its name among installed packages
    compiled_project = ""  # the one with the source archive, if that is another
    imports: Sequence[str] = ()  # the modules that the build tries
    env: Mapping[str, str] = {}  # for its build. `{ROLE}` is a prefix.
    otherwise = ""  # what happens without those variables
    from_git: Sequence[str] = ()  # more requirements for building a checkout
    # What a release's checkout needs of pip when it runs, if that is known.
    checkout_needs: Sequence[str] | None = None
    gigabytes = _GIGABYTES
    archs: Mapping[str, Archs] = {}  # by platform
    gpus: Mapping[str, str] = {}  # by a span of capabilities, the oldest CUDA
    headers = NOTHING  # the distribution's
    headers_from: Sequence[str] = ()  # the roles that bring them instead
    in_bases: Sequence[str] = ()  # the kinds of base whose own copy `auto` keeps

    def __init__(self) -> None:
        self.projects = self.recognise.pip
        self.arch_variables = {name: each.variable for name, each in self.archs.items()}
        self.selfcheck = SelfCheck(version=version_of_wheel(self.project.replace("-", "_")))

    def has_kernels_for(self, arch: str) -> bool:
        """Return whether it can be compiled for an entry of `gpu_archs`."""
        if arch.startswith("sm_"):
            return any(versions.within(capability_of(arch), span) for span in self.gpus)
        return "rocm" not in self.archs or arch in self.archs["rocm"].only

    def build_variables(self, build: Build) -> Mapping[str, str]:
        prefixes = {role: prefix or "" for role, prefix in build.wiring.items()}
        return {name: sources.fill(text, "", **prefixes) for name, text in self.env.items()}

    def resolve(self, request: Request, context: Context) -> Component:
        base, is_plain = context.base, request.version == "auto" and request.is_plain
        sources.refuse_options(request, ("prefix",), "pip installs it")
        is_plain = is_plain and not is_removed(self.name, context.spec.contents.removed_from_base)
        if is_plain and base.kind in self.in_bases and "torch" in base.provides:
            reason = "the base's, which was built for its torch"
            return Component(self.name, self.title, None, "base", reason, request.location)
        component = sources.from_archive(request, choose(request, context), context)
        return replace(component, archive=None)

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        """Report a requirement that would replace it, and a torch for the CPU."""
        if not own.installs:
            return
        torch = context.resolved.get("torch")
        if torch and torch.options.get("variant") == "cpu":
            message = f"{own.title} cannot be compiled against torch's CPU build"
            fix = "take a build for the GPUs"
            yield error("torch-variant", message, own.location, torch.location, help=fix)
        for wanted in requirements_of(context.spec.contents) if own.version else ():
            is_it = re.fullmatch(self.projects, wanted.project)
            if is_it and not admits(wanted, str(own.version), context):
                message = f"`{wanted.text}` would replace {own.title} {own.version}"
                fix = f"remove it, or give `{self.name}` that version"
                yield error("pip-extension", message, wanted.location, own.location, help=fix)

    def pip_call(self, build: Build) -> PipCall:
        own = build.component
        if not build.sources.git:
            texts = [sources.fill(self.requirement, build.version), *_pip.BUILD_REQUIREMENTS]
            wanted = [Requirement(text, own.location) for text in texts]
            return PipCall(own.name, wanted, from_source=[self.compiled_project or self.project])
        texts = [*_pip.BUILD_REQUIREMENTS, *self.from_git, *(self.checkout_needs or ())]
        what, fix = f"what a checkout of {own.title} depends on", "take a release"
        left = Open(what, "only its build can tell that", own.location, fix)
        return PipCall(
            own.name,
            requirements=[Requirement(text, own.location) for text in texts],
            excluded=[self.project],
            open=[] if self.checkout_needs is not None and "origin" in own.options else [left],
        )

    def block(self, build: Build) -> Block:
        source, stack = build.sources, build.stack
        compiled = self.compiled_project or self.project
        pinned = pinned_install(stack, self.name, own=[compiled], as_wheel=True)
        commands, files = source.unpack("", build.folder) if source.git else [], source.files
        for patch in map(source_of, build.component.downloads.values()):
            fetch, path = patch.fetch("", "patch")
            apply = f"git apply {path}"
            if source.patches:  # One of the spec's own may be this very patch.
                apply = f"{{ git apply --reverse --check {path} 2>/dev/null || {apply}; }}"
            commands, files = [*commands, *fetch, apply], (*files, *patch.files)
        stated = {setting.name for setting in stack.contents.build_env}
        variables = {**self.build_variables(build), **dict(self._arch_variables(stack))}
        settings = [f"{name}={value}" for name, value in variables.items() if name not in stated]
        commands += [with_words("export", settings), *before_compiling(build, self.gigabytes)]
        folder = f"{build.folder}/{self.recognise.folder}".rstrip("/")
        wanted = folder if source.git else f"{compiled}=={build.version}"
        # pip then fails if it needs what the lock lacks.
        index = ["--no-index"] * bool(pinned and not self.pip_call(build).open)
        release = [] if source.git else [sources.fill(self.requirement, build.version)]
        bringers = [*with_role(stack.components, self.headers_from, stack.catalog)]
        wheel = WheelBuild(
            sources=Run(commands, files),
            arguments=["-v", "--no-build-isolation", wanted],
            pinned=pinned,
            tools=[*_pip.BUILD_REQUIREMENTS, *(self.from_git if source.git else ())],
            project="" if source.git else compiled,
            dependencies=["--no-build-isolation", *index, *release],
            needs=[each.name for each in bringers],
            after_install=try_modules(build, self.imports),
        )
        headers = NOTHING if any(each.installs for each in bringers) else self.headers
        parts: list[Part] = [TOOLCHAIN + source.tools + headers, *wheel.parts(build)]
        kept = [Variable(*pair) for pair in build.options.get("variables", {}).items()]
        return Block([*parts, *kept], [*([] if has_own_python(stack) else parts), *kept])

    def _arch_variables(self, stack: Stack) -> Iterator[tuple[str, str]]:
        if not stack.platform or not stack.gpu_archs:
            return
        archs = [*filter(self.has_kernels_for, stack.gpu_archs)] or stack.gpu_archs
        if len(archs) < len(stack.gpu_archs):
            yield from stack.platform.arch_variables(archs).items()
        if own := self.archs.get(stack.platform.name):
            listed = stack.platform.arch_list(archs).split(";")
            yield own.variable, ";".join(dict.fromkeys(_serving(arch, own) for arch in listed))

    def implied(self, image: Inventory) -> Iterator[Installed]:
        return from_pip(image, self.name, self.projects)

    def read_files(self, scan: Scan) -> Iterator[Found]:
        return read_python_package(self.name, self.project, scan)


def from_pip(image: Inventory, name: str, projects: str) -> Iterator[Installed]:
    """Yield a package that a requirement brings, unless the image has it otherwise."""
    asked = pip_requirements(image, lambda r: bool(re.fullmatch(projects, r.project)))
    if not image.find(name) and (wanted := next(asked, None)):
        route: Route = "wheel" if "+" in wanted.pin or wanted.parsed.url else "system"
        yield Installed(name, wanted.release or None, route, wanted.requirement.location)


def version_of_wheel(project: str) -> str:
    program = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))"
    return f'python3 -c "{program}" {project}'


def before_compiling(build: Build, gigabytes: int = _GIGABYTES) -> list[str]:
    """Return the commands after which something can be compiled against the stack's torch."""
    cuda = _cuda_of(build)
    return [f"stackc_limit_jobs {gigabytes}", *(_pip.cuda_paths(cuda) if cuda else [])]


def try_modules(build: Build, modules: Sequence[str]) -> list[str]:
    return _pip.check_imports(["torch", *modules], _cuda_of(build)) if modules else []


def _cuda_of(build: Build) -> str | None:
    return build.wiring.get(GPU_TOOLKIT) if build.stack.base.nvcc else None


def _serving(arch: str, archs: Archs) -> str:
    """Code runs on the later GPUs of its major capability, so 86 is served by 80."""
    if not archs.known:
        return arch
    number = int(arch.rstrip("af"))
    serving = (each for each in archs.known if number // 10 * 10 <= each <= number)
    return str(max(serving, default=number))


def extensions_in(case: Case) -> Iterator[tuple[Installed, Extension]]:
    for item in case.image.items:
        package = case.catalog.package(item.name)
        if item.route != "base" and isinstance(package, Extension):
            yield item, package


@rule(on_node=["gpus"])
def for_gpus(case: Case) -> Iterator[Outcome]:
    base = case.image.base
    for (item, package), gpu in product(extensions_in(case), gpus_of(case)):
        floors = (v for span, v in package.gpus.items() if versions.within(gpu.capability, span))
        first, at = next(floors, ""), (item.location, case.at("gpus", "instance_type"))
        report = error if item.version else warning
        if not first:
            message = f"{case.named(item)} has no kernels for {the_gpu(case, gpu)}"
            fix = case.fix("leave it out for this host, under `per_host`", "remove it")
            yield about(item.name, report("extension-gpu", message, *at, help=fix))
        elif item.route == "source" and not versions.at_least(base.cuda or first, first):
            message = (
                f"{case.named(item)} needs CUDA {first} for {the_gpu(case, gpu)}, "
                f"and the base has {base.cuda}"
            )
            fix = f"use a base with CUDA {first} or later"
            yield about(item.name, report("extension-gpu", message, *at, base.location, help=fix))
        elif all_gpus_are_known(case):
            yield Checked(item.name)


@rule(on_node=["gpus"])
def for_amd_gpus(case: Case) -> Iterator[Diagnostic]:
    for (item, package), gpu in product(extensions_in(case), rocm.gpus_of(case)):
        if not package.has_kernels_for(gpu.target):
            known = ", ".join(package.archs["rocm"].only)
            message = (
                f"{case.named(item)} has kernels for {known}, "
                f"and the {gpu.name} of {case.the_host} is {gpu.target}"
            )
            fix = case.fix("leave it out for this host, under `per_host`", "remove it")
            at = item.location, case.at("gpus", "instance_type")
            # Forks and later commits have kernels for more.
            is_release = item.version and ("git" not in item.details or "origin" in item.details)
            report = error if is_release else warning
            yield about(item.name, report("extension-gpu", message, *at, help=fix))


@rule()
def left_out(case: Case) -> Iterator[Diagnostic]:
    """Say which of a spec's `gpu_archs` an extension is not compiled for."""
    archs, at = case.image.gpu_archs, case.image.gpu_archs_location
    for item, package in extensions_in(case) if at and case.image.source == "spec" else ():
        lacking = [arch for arch in archs if not package.has_kernels_for(arch)]
        if lacking and item.route == "source":
            message = f"{case.named(item)} has no kernels for {', '.join(lacking)}"
            report = note if len(lacking) < len(archs) else warning
            fix = "use it only on the GPUs that it has kernels for"
            yield about(item.name, report("extension-gpu", message, item.location, at, help=fix))


EXTENSION_RULES = (for_gpus, for_amd_gpus, left_out)
