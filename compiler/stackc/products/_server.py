"""The base of the inference servers, whose wheels are each built for one torch."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from packaging.requirements import Requirement as Parsed
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from stackc import shell, versions
from stackc.catalog import Catalog, Row
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.component import Component
from stackc.model.distro import system_of
from stackc.model.inventory import Installed, Inventory
from stackc.model.node import Node
from stackc.model.python import PipCall
from stackc.model.spec import Request
from stackc.model.steps import Requirement
from stackc.products.gpus.cuda.toolkits import cuda_of_variant
from stackc.products.jit_tools.needs import compiles_at_run_time
from stackc.products.torch.builds import python_span, series_row, the_wheel
from stackc.products.torch.extension import from_pip, version_of_wheel
from stackc.products.torch.in_image import default_variant, torch_requirements
from stackc.products.torch.wheels import accelerator, host_runs_wheel
from stackc.resolve.pip_requirements import admits, requirements_of
from stackc.sdk import sources
from stackc.sdk.build import Build
from stackc.sdk.choice import Choice, choose
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Dep, Option, Recognise
from stackc.sdk.package import Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import has_own_python, pip_command
from stackc.sdk.product import SelfCheck
from stackc.sdk.rule import CHECK_IMAGE, Case, Checked, Outcome, about, as_finding, not_judged, rule
from stackc.sdk.scan import Found, Scan, read_python_package
from stackc.sdk.wheel_rows import ARCHS, FromWheels, Published
from stackc_recipes import _pip
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._parts import Block, Run
from stackc_recipes._system import with_words

_CODE, _WHEEL = "server-torch", "server-wheel"
_PYTHONS = [f"3.{minor}" for minor in range(9, 18)]
_CUDA_ON_ARM_FROM = "2.11"  # Earlier Arm wheels of torch in pip's own index are for the CPU.


class Server(Package, interface=True):
    """Its rows say which `torch`, `cuda`, `python` and `glibc` a release's wheel is for."""

    order = 130
    provides = ("python-package", "gpu-user")
    depends = (Dep("torch", implied=True),)
    chooses_others = True
    definable = True
    route = "system"
    options = {
        "extras": Option(
            "The project's extras to install with it.",
            type="array",
            items=Option(
                type="string",
                pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$",
                error_help="write the name of an extra, without brackets",
            ),
        )
    }

    def __init__(self) -> None:
        self.projects = self.name
        self.recognise = Recognise(archive=self.name, pip=self.name)
        self.selfcheck = SelfCheck(version=version_of_wheel(self.name))
        self.from_wheels = FromWheels(self.name, [self.name], lambda each: _row(self.name, each))

    def resolve(self, request: Request, context: Context) -> Component:
        held = context.base.provides
        if self.name in held and request.is_plain and request.version in ("auto", held[self.name]):
            return sources.from_base(request, context, "the base's, built for its torch")
        if (kind := accelerator(context)) not in ("cuda", "cpu"):
            message = f"the wheels of {self.title} are for CUDA, and this stack is for {kind}"
            fix = f"start from its makers' image for these GPUs, and write `{self.name}: base`"
            raise refuse(_CODE, message, request.location, context.at("gpus"), help=fix)
        if request.version == "auto":
            rows = [row for row in context.catalog.releases(self.name) if not row.get("avoid")]
            best = max(rows, key=lambda row: _merit(row, context))
            reason = "the newest in the catalog" if best is rows[0] else "the newest that fits"
            choice = Choice(best["version"], reason)
        else:
            choice = choose(request, context)
        if not _row_of(self.name, choice.version, context.catalog) and not _stated_torch(context):
            message = f"stackc does not know which torch {self.title} {choice.version} is built for"
            fix = f"give `torch` that version, or run `stackc catalog update {self.name}`"
            raise refuse(_CODE, message, request.location, help=fix)
        options = {"extras": tuple(extras)} if (extras := request.options["extras"].texts) else {}
        return context.component(request, choice.version, choice.reason, options=options)

    def settle(self, own: Component, context: Context) -> None:
        """Ask for the torch that `pip install` would bring, unless the spec names another."""
        row = _row_of(self.name, own.version, context.catalog)
        torch, stated = context.requests.get("torch"), _stated_torch(context)
        if not own.installs or not row or "torch" in context.resolved:
            return
        if stated and not versions.same(stated, row["torch"]):
            return  # The rule says so.
        torch = torch or Request("torch", "auto", own.location, Node({}, own.location))
        if torch.version in ("none", "base", "bundled"):
            return
        entries, at = dict(torch.options.entries), own.location
        is_bases = context.base.provides.get("torch") == row["torch"]
        if not is_bases and entries.keys().isdisjoint(("variant", "index")):
            if context.arch == "x86_64" or versions.at_least(row["torch"], _CUDA_ON_ARM_FROM):
                entries["index"] = Node("default", at, at)
            elif variant := series_row(row["torch"], context.catalog).get("default"):
                entries["variant"] = Node(variant, at, at)
        options = replace(torch.options, value=entries)
        context.requests["torch"] = replace(torch, version=row["torch"], options=options)

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        for wanted in requirements_of(context.spec.contents) if own.installs else ():
            if wanted.project == self.name and not admits(wanted, str(own.version), context):
                message = f"`{wanted.text}` would replace {own.title} {own.version}"
                fix = f"remove it, or give `{self.name}` that version"
                yield error(_WHEEL, message, wanted.location, own.location, help=fix)

    def pip_call(self, build: Build) -> PipCall:
        extras = ",".join(build.options.get("extras", ()))
        text = f"{self.name}{f'[{extras}]' * bool(extras)}=={build.version}"
        return PipCall(self.name, [Requirement(text, build.component.location)])

    def block(self, build: Build) -> Block:
        stack = build.stack
        first, words = pip_command(stack)
        if index := stack.components["torch"].repository:  # for its torchvision and torchaudio
            words += ["--extra-index-url", index]
        asked = [each.text for each in self.pip_call(build).requirements]
        run = Run([*first, with_words(shell.join(words), asked)])
        if pinned := pinned_install(stack, self.name):
            run = pinned.first
        cuda = stack.base.toolkit if has_own_python(stack) or stack.stages == 1 else None
        parts = [Run([*run.commands, *_pip.check_imports([self.name], cuda), CLEAN_UP], run.files)]
        return Block(parts, [] if has_own_python(stack) else parts)

    def implied(self, image: Inventory) -> Iterator[Installed]:
        """Yield it, and the torch that pip takes for it where nothing else decides that."""
        for own in from_pip(image, self.name, self.name):
            yield own
            row, torch = _wheel_row(own, image.catalog), image.find("torch")
            is_open = not any(wanted.pin for wanted in torch_requirements(image))
            if row and is_open and (not torch or "floating" in torch.details):
                variant = default_variant(row["torch"], image)
                details = {"variant": variant} if variant else {}
                yield Installed("torch", row["torch"], "system", own.location, details)

    def read_files(self, scan: Scan) -> Iterator[Found]:
        for own in read_python_package(self.name, self.name, scan):
            is_tagged = any("+" in e.packages.get(self.name, "") for e in scan.environments)
            yield replace(own, route="wheel") if is_tagged else own


def _row_of(name: str, version: str | None, catalog: Catalog) -> Row:
    row = catalog.release(name, version or "") or {}
    return row if "torch" in row else {}


def _wheel_row(item: Installed, catalog: Catalog) -> Row:
    """Return its row, if it is the wheel of pip's own index."""
    return _row_of(item.name, item.version, catalog) if item.route == "system" else {}


def _stated_torch(context: Context) -> str | None:
    request = context.requests.get("torch")
    if request and request.version == "base":
        return context.base.provides.get("torch")
    return request.version if request and request.version not in versions.KEYWORDS else None


def _merit(row: Row, context: Context) -> tuple[bool, ...]:
    """Rank a release for `auto`. Of equals, the newest is taken."""
    catalog, torch, cuda = context.catalog, row.get("torch", ""), row.get("cuda", "")
    stated, python = _stated_torch(context), context.requests.get("python")
    request = context.requests.get("torch")
    built_for = request and cuda_of_variant(request.options["variant"].text)
    glibc = system_of(context.base.os, catalog).get("glibc")
    asked = python.version if python and python.version not in versions.KEYWORDS else None
    asked = asked or context.base.provides.get("python")
    return (
        not stated or versions.same(stated, torch),
        not built_for or _same_major(built_for, cuda),
        row.get("arch", context.arch) == context.arch,
        not glibc or versions.at_least(glibc, row.get("glibc", "")),
        not asked or versions.within(asked, python_span(row)),
        not cuda or host_runs_wheel(torch, cuda, context),
        not context.base.cuda or _same_major(context.base.cuda, cuda),
        context.base.provides.get("torch") == torch,
        all(torch in known for known in _torches_of_extensions(context)),
        not series_row(torch, catalog).get("avoid"),
    )


def _torches_of_extensions(context: Context) -> Iterator[set[str]]:
    """Yield the torches with which each of the stack's other packages is known to build."""
    for request in context.wanted("python-package"):
        rows = context.catalog.releases(request.name)
        builds = (build for row in rows for build in row.get("built_with", ()))
        if known := {each for build in builds for each in build["parts"].get("torch", ())}:
            yield known


def _same_major(left: str, right: str) -> bool:
    return versions.key(left)[:1] == versions.key(right)[:1]


def _row(name: str, release: Published) -> dict[str, Any]:
    """Read a release's row from its wheel's metadata."""
    wheels = {each: own for each in _PYTHONS if (own := release.wheel(name, ARCHS[0], each))}
    wheel = next(iter(wheels.values()))
    metadata = release.metadata(wheel)
    admitted = SpecifierSet(metadata["Requires-Python"] or "")
    pins = {
        canonicalize_name(each.name): limit.version
        for each in map(Parsed, metadata.get_all("Requires-Dist") or ())
        if not each.marker or each.marker.evaluate({"extra": "", "platform_machine": ARCHS[0]})
        for limit in each.specifier
        if limit.operator == "=="
    }
    torch = pins[canonicalize_name("torch")]
    pythons = [each for each in wheels if each in admitted]
    # A wheel that admits any Python is still bound to those of its torch.
    bound = release.other(torch)
    pythons = [each for each in pythons if bound.wheel("torch", ARCHS[0], each)]
    # Its kernels link the CUDA that this torch brings, since it requires no other.
    brought = release.resolve(f"torch=={torch}")
    cuda = next(v for n, v in brought.items() if n.startswith("nvidia-cuda-runtime"))
    glibc = re.match(r"manylinux_(\d+)_(\d+)", wheel.platform)
    row = {
        "torch": torch,
        "cuda": versions.series(cuda),
        "python": [pythons[0], pythons[-1]],
        "glibc": glibc and f"{glibc[1]}.{glibc[2]}",
        "arch": None if release.wheel(name, ARCHS[1], pythons[0]) else ARCHS[0],
        "flashinfer": pins.get(canonicalize_name("flashinfer-python")),
    }
    if not release.resolve(f"{name}=={release.version}"):
        row["avoid"] = "pip's own index has no wheels for all that it requires"
    return {key: value for key, value in row.items() if value}


def _servers(case: Case) -> Iterator[Installed]:
    items = (item for item in case.image.items if item.route != "base")
    return (item for item in items if isinstance(case.catalog.package(item.name), Server))


@rule()
def built_for(case: Case) -> Iterator[Outcome]:
    for item in _servers(case):
        if row := _wheel_row(item, case.catalog):
            yield from _against_torch(case, item, row)
            yield from (about(item.name, found) for found in _installs(case, item, row))


def _against_torch(case: Case, item: Installed, row: Row) -> Iterator[Outcome]:
    torch = case.image.find("torch")
    if not torch or not torch.version or "floating" in torch.details:
        return
    yield Checked(item.name)
    # Only a spec holds its torch. Elsewhere pip may replace it, or the wheel may be a site's own.
    report = error if case.image.source == "spec" else warning
    at, variant = (item.location, torch.location), torch.details.get("variant")
    cuda = cuda_of_variant(variant)
    if not versions.same(torch.version, row["torch"]):
        message = (
            f"{case.named(item)} is built for torch {row['torch']}, "
            f"and the image has {case.described(torch)}"
        )
        fix = f"use torch {row['torch']}, or another release of {case.title(item.name)}"
        yield as_finding(report(_CODE, message, *at, help=fix), subject=item.name, other="torch")
    elif variant and "cuda" in row and not _same_major(cuda or "", row["cuda"]):
        message = (
            f"{case.named(item)} loads CUDA {versions.key(row['cuda'])[0]}, "
            f"which {the_wheel(torch)} does not bring"
        )
        default = series_row(torch.version, case.catalog).get("default", "default")
        fix = f"take torch's {default} build, or another release of {case.title(item.name)}"
        yield as_finding(report(_CODE, message, *at, help=fix), subject=item.name, other="torch")


def _installs(case: Case, item: Installed, row: Row) -> Iterator[Diagnostic]:
    """Report what makes pip pass over its wheel, and compile for hours or fail."""
    image, python = case.image, case.image.find("python")
    if image.source == "files":
        return
    other, span = f"another release of {case.title(item.name)}", python_span(row)
    if python and python.version and not versions.within(python.version, span):
        wanted = f"Python {versions.in_words(span)}"
        message = f"{case.named(item)} is for {wanted}, and the image has {case.described(python)}"
        at = item.location, python.location
        yield error(_WHEEL, message, *at, help=f"use {wanted}, or {other}")
    glibc = system_of(image.base.os, case.catalog).get("glibc")
    if glibc and not versions.at_least(glibc, row.get("glibc", "")):
        message = f"{case.named(item)} needs glibc {row['glibc']}, and {image.base.os} has {glibc}"
        at = item.location, image.base.location
        yield error(_WHEEL, message, *at, help=f"use a newer base, or {other}")
    if image.arch and row.get("arch", image.arch) != image.arch:
        message = f"{case.named(item)} has no wheel for {image.arch}"
        yield error(_WHEEL, message, item.location, help=f"use {other}")


@rule(any_version=True, before_build=True)
def unread_kernels(case: Case) -> Iterator[Diagnostic]:
    """Its kernels, and those of its dependencies, are for the GPUs that their files name."""
    for item in _servers(case) if case.gpu_names and not case.image.binaries else ():
        message = f"the GPU code that {case.named(item)} brings was not judged for {case.the_host}"
        fix = case.fix("run `stackc lock --online`, which reads the wheels", CHECK_IMAGE)
        yield about(item.name, not_judged(message, item.location, help=fix))


SERVER_RULES = (built_for, unread_kernels, compiles_at_run_time)
