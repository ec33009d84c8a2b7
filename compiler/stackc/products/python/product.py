"""Python."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stackc import versions
from stackc.diagnostics import Diagnostic, RefusedError, error, note
from stackc.markers import admits_python
from stackc.model.component import Component, with_role
from stackc.model.distro import system_name
from stackc.model.plan import Section, Shell
from stackc.model.python import EnvironmentRequest
from stackc.model.spec import Request
from stackc.model.stack import Stack
from stackc.model.steps import Requirement
from stackc.products.conda.product import (
    CHANNEL,
    conda_package,
    micromamba_archive,
    pinned_packages,
)
from stackc.products.jit_tools.needs import FILES, compiles_at_run_time, tools_in
from stackc.products.jit_tools.needs import NAME as JIT_TOOLS
from stackc.products.python.job import Ray
from stackc.products.torch.builds import python_span
from stackc.products.torch.under_pip import under_pip
from stackc.products.torch.wheels import choose_wheel
from stackc.resolve.pip_requirements import locked_steps
from stackc.sdk import sources
from stackc.sdk.build import Block, Build, source_of
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Recognise
from stackc.sdk.package import Package
from stackc.sdk.product import SelfCheck
from stackc.sdk.scan import Found, Scan
from stackc.sdk.signature import end
from stackc_recipes.python import python, python_standalone, usable_pip

# The interpreters that a distribution packages, in the order in which `auto` tries them.
# An empty list: only Pythons that today's pip and wheels have left behind.
_PACKAGED: Mapping[str, Sequence[str]] = {
    "ubuntu16.04": (),
    "ubuntu18.04": (),
    "ubuntu20.04": ("3.8", "3.9"),
    "ubuntu22.04": ("3.10",),
    "ubuntu24.04": ("3.12",),
    "ubuntu26.04": ("3.14",),
    "debian10": (),
    "debian11": ("3.9",),
    "debian12": ("3.11",),
    "debian13": ("3.13",),
    "el7": (),
    "el8": ("3.12", "3.11"),
    "el9": ("3.9", "3.12", "3.11"),
    "el10": ("3.12",),
    "amzn2023": ("3.9", "3.11"),
}
# The one that RPM names plain `python3`.
_UNVERSIONED_RPM = {"el9": "3.9", "el10": "3.12", "amzn2023": "3.9"}
# What `auto` takes from conda-forge, in order. pip-installed stacks have the most wheels for 3.11.
_PREFERRED = ("3.11", "3.12", "3.10", "3.13", "3.14", "3.9", "3.8", "3.7")
_STANDALONE_OPTIONS = ("channel", *sources.ARCHIVE_OPTIONS)
_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "pixi", "conda", "mamba", "micromamba")
_SIGNATURES = (
    end(
        "Ray did not start.", "", "the job's nodes did not form a Ray cluster",
        "read what `ray start` printed above it",
    ),
)  # fmt: skip


class Python(Package):
    title = "Python"
    summary = "A virtual environment, on the distribution's Python or on conda-forge's."
    order = 100
    provides = ("python-environment",)
    has_row = False
    unversioned = ("url", "file")
    recognise = Recognise(archive="python|cpython")
    selfcheck = SelfCheck(version="python3 -V")
    prefix = "/opt/venv"
    route = "system"
    # For an interpreter from conda-forge. The archive is micromamba's, which installs it.
    option_groups = ("archive", "args")
    hpccm_keywords = ()
    options = {
        "channel": replace(
            CHANNEL,
            description="Take the interpreter from this conda channel, by name or URL, even if the "
            "distribution has it.",
        )
    }
    wrappers = (*(f"{manager} run" for manager in _MANAGERS), "env")
    launchers = (Ray(),)
    signatures = _SIGNATURES
    file_names = tuple(FILES.values())
    rules = (compiles_at_run_time,)
    sources = (
        "https://docs.python.org/3/library/venv.html",
        "https://docs.redhat.com/en/documentation/red_hat_enterprise_linux/9/html/installing_and_using_dynamic_programming_languages/assembly_introduction-to-python_installing-and-using-dynamic-programming-languages",
        "https://developers.redhat.com/articles/2025/03/13/how-rhel-provides-secure-and-stable-python-streams",
    )

    def imply(self, context: Context) -> None:
        """Have a second stage keep the compilers, unless it was locked without them."""
        is_locked_without = self.name in context.locked and JIT_TOOLS not in context.locked
        may_compile = context.platform or context.wanted("deepspeed")
        if context.spec.stages == 2 and may_compile and not is_locked_without:
            for request in context.wanted(self.name):
                context.imply(JIT_TOOLS, "auto", request.location)

    def resolve(self, request: Request, context: Context) -> Component:
        asked = _asked(request)
        python = Component("python", self.title, asked, "system", "", request.location)
        if (conda := context.resolved.get("conda")) and not conda.installs:
            return sources.from_base(request, context)
        if conda:
            return _in_conda(python, request, context)
        if "python" in context.base.provides:
            return _keep_base(asked, request, context)
        os = context.base.os
        system = system_name(os)
        packaged = _PACKAGED.get(system)
        version = asked or _best(packaged, context)
        python = replace(python, version=version, prefix=self.prefix)
        if version is None or (version in (packaged or ()) and not request.options["channel"]):
            sources.refuse_options(request, _STANDALONE_OPTIONS, "Python is the distribution's")
            is_unversioned = version and _UNVERSIONED_RPM.get(system) == version
            options = {"rpm": "python3"} if is_unversioned else {}
            options |= {"assumed": packaged[0]} if packaged and not version else {}
            return replace(python, reason="the system's, in a virtual environment", options=options)
        if not asked:
            cause = f"{os} has none that serves this stack"
            message = f"Python {version} comes from conda-forge: {cause}"
            fix = f"write `python: {version}` to say so, or use a newer base"
            context.diagnostics.append(note("python-version", message, request.location, help=fix))
        elif versions.compare(asked, newest := max(_PREFERRED, key=versions.key)) > 0:
            message = f"Python {asked} is newer than the catalog's {newest}"
            fix = "check that conda-forge has it"
            context.diagnostics.append(note("unknown-version", message, request.location, help=fix))
        micromamba = context.catalog.releases("conda")[0]["version"]
        return replace(
            python,
            route="installer",
            reason="conda-forge's, in a virtual environment",
            archive=micromamba_archive(replace(request, name="conda"), micromamba, context),
            options={"channel": request.options["channel"].text or "conda-forge"},
        )

    def check(self, own: Component, context: Context) -> Iterator[Diagnostic]:
        for limit in _limits(context):
            if own.version and not _admits(limit, own.version):
                message = f"the lock needs {limit.text}, and the stack has Python {own.version}"
                fix = "write `python: auto`, or lock again"
                yield error("python-version", message, limit.location, own.location, help=fix)
        yield from under_pip(context)

    def opening(self, stack: Stack) -> Iterator[Section]:
        base, own = stack.base, stack.own_components
        is_kept = "python" in own and own["python"].route == "base"
        needs_pip = is_kept or any(each.route == "wheel" for each in own.values())
        if needs_pip and (is_kept or "python" in base.provides) and not base.versions_are_rough:
            version = base.provides.get("python")
            commands = usable_pip(version and versions.series(version))
            yield Section("Let pip install into the base's Python.", (Shell(tuple(commands)),))

    def read_files(self, scan: Scan) -> Iterator[Found]:
        """Without pip, it is only there for the distribution's own programs."""
        if (first := next(iter(scan.environments), None)) and first.packages:
            at, tools = first.prefix, tools_in(scan)
            yield scan.found(self.name, first.version, "system", at, at, details=tools)

    def environment(self, build: Build) -> EnvironmentRequest | None:
        if not build.component.archive:
            return None
        channels, at = [build.options["channel"]], build.component.location
        return EnvironmentRequest(channels, [f"python={build.version}"], at, is_visible=False)

    def block(self, build: Build) -> Block:
        prefix = build.prefix
        if build.component.archive:
            return python_standalone(
                version=build.version,
                micromamba=source_of(build.component.archive),
                channel=build.options["channel"],
                prefix=prefix,
                pinned=pinned_packages(build.stack),
            )
        return python(version=build.component.version, rpm=build.options.get("rpm"), prefix=prefix)


def _asked(request: Request) -> str | None:
    version = request.version
    if version == "auto":
        return None
    key = versions.key(version)
    if len(key) < 2 or key[0] != 3 or key[1] < 6 or not version.replace(".", "").isdigit():
        message = f"`{version}` names no release of Python from 3.6 on"
        fix = "write `auto`, or a release such as 3.12"
        raise refuse("python-version", message, request.location, help=fix)
    return version


def _best(packaged: Sequence[str] | None, context: Context) -> str | None:
    """None stands for whichever `python3` the image has."""
    torch = context.requests.get("torch")
    preferred = _admitted(_PREFERRED, context) or _PREFERRED
    packaged = packaged and _admitted(packaged, context)
    if not torch or torch.version in ("none", "base", "bundled"):
        if packaged is None or (packaged and _may_have_own_python(context)):
            return None
        return (packaged or preferred)[0]
    try:
        wheel = choose_wheel(torch, context, packaged or preferred)
    except RefusedError:  # It is reported when torch is resolved.
        return packaged[0] if packaged else None
    return next(filter(wheel.runs_on, [*(packaged or ()), *preferred]), None)


def _admitted(pythons: Sequence[str], context: Context) -> list[str]:
    limits, catalog = _limits(context), context.catalog
    # Only a package that chooses others is resolved ahead of Python.
    packages = with_role(context.resolved, ["python-package"], catalog)
    spans = [python_span(catalog.release(each.name, each.version or "") or {}) for each in packages]
    locked = (each for each in pythons if all(_admits(limit, each) for limit in limits))
    return [each for each in locked if all(versions.within(each, span) for span in spans)]


def _limits(context: Context) -> list[Requirement]:
    return [lock.python for _, lock in locked_steps(context.spec.contents) if lock.python]


def _admits(limit: Requirement, version: str) -> bool:
    return admits_python(limit.text.removeprefix("python"), version)


def _may_have_own_python(context: Context) -> bool:
    """As the python and pytorch images have. The distribution's would hide what it holds."""
    base = context.base
    is_bare = base.image.repository.rpartition("/")[2].startswith((base.os.name, "ubi", "amazon"))
    # EL 8's plain `python3` is 3.6.
    return base.kind == "other" and not is_bare and not (base.os.is_el and base.os.major == 8)


def _keep_base(asked: str | None, request: Request, context: Context) -> Component:
    """The base's programs would not see packages in a virtual environment."""
    base, has = context.base, context.base.provides["python"]
    if asked and not (has and versions.same(asked, has)):
        message = f"{base.image} has Python {has or 'of its own'}, which its packages are built for"
        fix = "write `python: auto`; or, to leave them behind, `base: {provides: {python: none}}`"
        raise refuse("python-version", message, request.location, base.location, help=fix)
    return sources.from_base(request, context)


def _in_conda(python: Component, request: Request, context: Context) -> Component:
    sources.refuse_options(request, _STANDALONE_OPTIONS, "Python is the conda environment's")
    conda = context.requests["conda"]
    python = replace(python, route="bundled", reason="the conda environment's")
    if listed := conda_package(conda, "python"):
        if python.version and listed.version and not versions.same(python.version, listed.version):
            message = f"`python` is {python.version}, but conda's packages ask for {listed.version}"
            at = request.location, listed.location
            raise refuse("python-version", message, *at, help="keep one")
        if listed.version or not python.version:
            return replace(python, version=listed.version, location=listed.location)
    version = python.version
    # conda would take the newest Python, for which there may be no wheel of torch.
    solver_knows = conda.options["environment"] or conda_package(conda, "pytorch")
    if not version and "torch" in context.requests and not solver_knows:
        version = _best(None, context)
    return replace(python, version=version, options={"pinned": True} if version else {})
