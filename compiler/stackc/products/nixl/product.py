"""NIXL.

Its wheel holds a UCX, and under that a libibverbs which knows only the mlx5 provider: the others
register with the system's library. Its libfabric plugin does use the system's.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from stackc import shell, versions
from stackc.catalog import Row
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.model.component import Component
from stackc.model.inventory import Installed, Inventory
from stackc.model.machine import Machine
from stackc.model.plan import Section, Shell
from stackc.model.python import PipCall
from stackc.model.spec import Request
from stackc.model.stack import Stack
from stackc.model.steps import Requirement
from stackc.products.fabrics.verbs import parse_adapter
from stackc.products.fabrics.verbs.makers import needed_providers
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.torch.extension import from_pip, version_of_wheel
from stackc.products.torch.wheels import accelerator
from stackc.resolve.pip_requirements import admits, requirements_of
from stackc.sdk import sources
from stackc.sdk.build import Build
from stackc.sdk.choice import Choice, choose
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Option, Recognise
from stackc.sdk.job import FabricGuard, Job
from stackc.sdk.package import Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import has_own_python, pip_command
from stackc.sdk.product import SelfCheck
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, Checked, Outcome, rule
from stackc.sdk.scan import Found, Scan, read_python_package
from stackc.sdk.wheel_rows import ARCHS, FromWheels, Published
from stackc_recipes import _pip
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._from_source import HWLOC, NOTHING
from stackc_recipes._parts import Block, Run, Variable
from stackc_recipes._system import with_words
from stackc_recipes.nixl import link_ucx, link_verbs

_CODE = "nixl-transport"
_CUDAS = ("12", "13")
_PROJECTS = "nixl(-cu1[23])?"
_OWN_VERBS, _OWN_UCX = (
    rf"nixl_cu\d+\.libs/lib{name}-[0-9a-f]+\.so[.\d]*" for name in ("ibverbs", "ucp")
)
_ON_LIBFABRIC = ("efa", "slingshot")
_SGLANGS_CHOICE = Variable("SGLANG_DISAGGREGATION_NIXL_BACKEND", "LIBFABRIC")


def _beyond_the_wheel(machine: Machine) -> list[str]:
    """Return the host's verbs adapters that the wheel's own libibverbs does not list."""
    nics = machine.nics if machine.has_fabric("verbs") else ()
    others = [nic for nic in nics if not _may_be_mlx5(nic)]
    return ["EFA"] * machine.has_fabric("efa") + others


def _may_be_mlx5(nic: str) -> bool:
    adapter = parse_adapter(nic)
    return adapter.maker == "nvidia" and adapter.provider != "mlx4"


def _takes_images_verbs(machine: Machine, image: Inventory) -> bool:
    """Return whether a spec's build links them in. A base's may be too old to do so unasked."""
    verbs = image.find("verbs")
    is_unsure = "mlx5" not in needed_providers(machine)
    return bool(verbs and (_beyond_the_wheel(machine) or (is_unsure and verbs.route != "base")))


@rule("nixl")
def transport(case: Case) -> Iterator[Outcome]:
    own = case.image.find("nixl")
    if not own or not case.fabrics:
        return
    is_linked = "stack" in (own.details.get("ucx"), own.details.get("verbs"))
    is_linked |= case.image.source == "spec" and _takes_images_verbs(case, case.image)
    if own.route == "base" and not is_linked:
        return  # Only its files tell how it was built.
    is_private = own.route == "system" and not is_linked
    at = own.location, case.at("nics", "instance_type")
    problems = [*_without_libfabric(case, own)]
    if is_private and (adapters := _beyond_the_wheel(case)):
        message = (
            f"the UCX in the wheel of {case.named(own)} cannot drive the {adapters[0]} of "
            f"{case.the_host}, and goes over TCP: its own libibverbs knows only mlx5 adapters"
        )
        by_hand = "link the wheel's libibverbs to the image's, or build NIXL from source"
        problems.append(warning(_CODE, message, *at, help=case.fix("add `fabric: host`", by_hand)))
    yield from problems
    if not problems and (case.nics or needed_providers(case)):
        yield Checked("nixl")


def _without_libfabric(case: Case, own: Installed) -> Iterator[Diagnostic]:
    fabric = case.fabrics[0]
    if fabric.name not in _ON_LIBFABRIC:
        return
    held = case.image.binaries.by_owner.values() if case.image.binaries else ()
    plugins = [f for each in held for f in each.loaded if f.path.endswith("_LIBFABRIC.so")]
    if not case.image.find("libfabric") and case.base_is_known:
        cause, fix = "the image has no libfabric", case.fix("add `fabric: host`", "install it")
    elif plugins and all(each.fails for each in plugins):
        cause, fix = plugins[0].problems[0].text, "install what it lacks, such as hwloc"
    else:
        return
    message = f"{case.named(own)} has no backend for {fabric.title}: {cause}"
    yield warning(_CODE, message, own.location, help=fix)


def _row(release: Published) -> dict[str, Any]:
    wheel = release.wheel("nixl-cu13", ARCHS[0])
    assert wheel, "releases are listed by this project"
    told = release.search(wheel, _OWN_UCX, r"(1\.\d\d\.\d)\0")
    return {"ucx": told[0]}


class Nixl(Package):
    title = "NIXL"
    summary = (
        "NVIDIA's library for moving KV caches between servers. Its wheel is put on the stack's "
        "UCX, verbs and libfabric."
    )
    order = 135
    provides = ("python-package", "fabric-user")
    depends = (Dep("torch", implied=True), Dep("ucx", optional=True))
    route = "system"
    definable = True
    projects = _PROJECTS
    options = {
        "ucx": Option(
            "Which UCX it loads. By default the `stack`'s, if that is compiled here and is new "
            "enough; or else the `wheel`'s, on the stack's verbs.",
            enum=("stack", "wheel"),
        )
    }
    recognise = Recognise(archive="nixl", pip=_PROJECTS)
    selfcheck = SelfCheck(version=version_of_wheel("nixl"))
    file_names = (_OWN_VERBS, _OWN_UCX)
    rules = (transport,)
    from_wheels = FromWheels("nixl", ["nixl-cu13"], _row)
    # `ucx`: the release in its wheel, which its plugin is compiled against.
    sources = (
        "https://github.com/ai-dynamo/nixl/blob/v1.4.0/README.md",
        "https://github.com/ai-dynamo/nixl/blob/v1.4.0/src/plugins/libfabric/README.md",
        "https://github.com/ai-dynamo/nixl/blob/v1.4.0/src/core/nixl_plugin_manager.cpp",
    )

    def imply(self, context: Context) -> None:
        """On InfiniBand and RoCE, compile a UCX for it, where that can serve the GPUs too."""
        request, base = context.requests.get(self.name), context.base
        if not request or request.version in ("none", "base") or self.name in base.provides:
            return
        verbs = [each.name for each in context.wanted("verbs") if each.version != "base"]
        can_compile = verbs and "efa" not in verbs and (base.nvcc or not context.platform)
        has_other = "ucx" in base.provides or context.wanted("hpcx")
        if can_compile and not has_other and request.options["ucx"].text != "wheel":
            context.imply("ucx", "auto", request.location)

    def resolve(self, request: Request, context: Context) -> Component:
        held, at = context.base.provides, request.location
        if self.name in held and request.is_plain and request.version in ("auto", held[self.name]):
            return sources.from_base(request, context)
        cuda, ucx, asked = _cuda_of(context), _usable_ucx(context), request.options["ucx"]
        if cuda not in _CUDAS or accelerator(context) not in ("cuda", "cpu"):
            message = f"NIXL has wheels only for CUDA {' and '.join(_CUDAS)}"
            fix = "use a base with such a CUDA, or give `nixl` a `build` of your own"
            raise refuse("library-version", message, at, context.base.location, help=fix)
        ucx = None if asked.text == "wheel" else ucx
        rows = [row for row in context.catalog.releases(self.name) if not row.get("avoid")]
        fitting = next((row for row in rows if ucx and _serves(ucx, row)), None)
        if request.version == "auto" and fitting:
            choice = Choice(fitting["version"], "the newest for the stack's UCX")
        else:
            choice = choose(request, context)
        row = context.catalog.release(self.name, choice.version) or {}
        is_stacks = bool(ucx and (_serves(ucx, row) or (asked and "ucx" not in row)))
        if not is_stacks and (ucx or asked.text == "stack"):
            needed = f"a UCX {versions.series(row['ucx'])} or later" if "ucx" in row else "its UCX"
            message = f"NIXL {choice.version} needs {needed}, compiled here with verbs and CUDA"
            fix = "write `nixl: auto`, `ucx: auto` and `fabric: host`, on a `-devel-` base"
            if asked:
                raise refuse(_CODE, message, asked.location, help=fix)
            context.diagnostics.append(note(_CODE, f"{message}; it keeps its own", at, help=fix))
        options = {"cuda": cuda, "ucx": "stack" if is_stacks else "wheel"}
        return context.component(request, choice.version, choice.reason, options=options)

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        for wanted in requirements_of(context.spec.contents) if own.installs else ():
            is_it = re.fullmatch(_PROJECTS, wanted.project)
            if is_it and not admits(wanted, str(own.version), context):
                message = f"`{wanted.text}` would replace NIXL {own.version}"
                fix = "remove it, or give `nixl` that version"
                yield error(_CODE, message, wanted.location, own.location, help=fix)

    def pip_call(self, build: Build) -> PipCall:
        """The project `nixl` only chooses a wheel on import, and requires those for every CUDA."""
        cuda, at = build.options["cuda"], build.component.location
        wanted = (f"{project}=={build.version}" for project in (f"nixl-cu{cuda}", "nixl"))
        others = [f"nixl-cu{each}" for each in _CUDAS if each != cuda]
        return PipCall(self.name, [Requirement(text, at) for text in wanted], excluded=others)

    def block(self, build: Build) -> Block:
        stack, (first, words) = build.stack, pip_command(build.stack)
        wheel, chooser = (each.text for each in self.pip_call(build).requirements)
        pip = shell.join(words)
        run = Run([*first, with_words(pip, [wheel]), with_words(f"{pip} --no-deps", [chooser])])
        if pinned := pinned_install(stack, self.name):
            run = pinned.first
        install = Run([*run.commands, *_pip.check_imports(["nixl"], None), CLEAN_UP], run.files)
        # Its libfabric plugin links hwloc, and is passed over in silence without.
        has_libfabric = bool(stack.inventory.find("libfabric"))
        needs = HWLOC if has_libfabric else NOTHING
        is_needed = has_libfabric and stack.fabric and stack.fabric.name in _ON_LIBFABRIC
        choice = [_SGLANGS_CHOICE] if is_needed and stack.inventory.find("sglang") else []
        again = [] if has_own_python(stack) else [install]
        return Block([needs, install, *choice], [needs, *again, *choice])

    def closing(self, stack: Stack) -> Iterator[Section]:
        """This comes last, since a step may install the wheel, or install it again."""
        own, verbs = stack.inventory.find(self.name), stack.find("verbs")
        if not own or own.route not in ("system", "base"):
            return
        if own.details.get("ucx") == "stack":
            commands = link_ucx(str(stack.prefix("ucx")))
            yield Section("Put NIXL on the stack's UCX.", (Shell(tuple(commands)),))
        elif _takes_images_verbs(Machine(stack.host, stack.catalog), stack.inventory):
            commands = link_verbs(verbs.prefix if verbs and verbs.route == "source" else None)
            title = "Put NIXL's UCX on the image's verbs, since its own drive only mlx5 adapters."
            yield Section(title, (Shell(tuple(commands)),))

    def off_tcp(self, job: Job, fabric: FabricGuard) -> Mapping[str, str]:
        """NIXL leaves UCX_TLS alone, and needs `cuda_copy` in it, so TCP is only taken out.

        Beside libfabric, an MPI may need UCX's TCP to start, so only a known transfer is held.
        """
        return {"UCX_TLS": "^tcp"} if not fabric.provider or job.launcher.has_peers(job) else {}

    def implied(self, image: Inventory) -> Iterator[Installed]:
        return from_pip(image, self.name, _PROJECTS)

    def recipe_details(self, item: Installed, image: Inventory, text: str) -> Mapping[str, str]:
        is_linked = re.search(r"nixl_cu\S*\.libs", text)
        return {**item.details, "verbs": "stack"} if is_linked else item.details

    def read_files(self, scan: Scan) -> Iterator[Found]:
        projects = ("nixl-cu13", "nixl-cu12", "nixl")
        found = (own for each in projects for own in read_python_package(self.name, each, scan))
        if own := next(found, None):
            # Of the wheels for two CUDAs, either may be the one that is loaded.
            details = {
                name: "wheel"
                if any(_is_private(m[0], scan) for m in scan.tree.find(file))
                else "stack"
                for name, file in (("ucx", _OWN_UCX), ("verbs", _OWN_VERBS))
            }
            yield replace(own, details=details)


def _is_private(path: str, scan: Scan) -> bool:
    return ".libs/" in scan.tree.resolve(path)


def _cuda_of(context: Context) -> str:
    """Return the major release by which `import nixl` chooses its wheel."""
    torch = context.resolved.get("torch")
    variant = (torch and torch.options.get("variant")) or context.base.builds.get("torch")
    return (cuda_of_variant(variant) or context.base.cuda or _CUDAS[0]).partition(".")[0]


def _usable_ucx(context: Context) -> Component | None:
    """Return one that stackc compiles: for threads, the adapters and the GPUs."""
    ucx = context.resolved.get("ucx")
    if not ucx or ucx.route != "source" or "verbs" not in ucx.wiring:
        return None
    serves_gpus = GPU_TOOLKIT in ucx.wiring and ucx.options.get("cuda") is not False
    return ucx if serves_gpus or not context.platform else None


def _serves(ucx: Component, row: Row) -> bool:
    """A checkout of no known release is taken to be new."""
    return "ucx" in row and versions.at_least(ucx.version or "9", versions.series(row["ucx"]))
