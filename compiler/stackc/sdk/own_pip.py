"""Components of one's own that pip builds."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from stackc import shell
from stackc.model.node import Node
from stackc.model.python import Open, PipCall
from stackc.model.steps import Requirement
from stackc.sdk.build import Build
from stackc.sdk.build_systems import exports, project_folder
from stackc.sdk.package import Package
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import config_flags, has_own_python, pip_command
from stackc.sdk.programs import beside_python, beside_wheel
from stackc.sdk.wheels import WheelBuild
from stackc_recipes import _pip as pip
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import Block, Packages, Part, Run


def declared_in(options: Node, folder: Path) -> Mapping[str, Any]:
    """Return what the pyproject.toml of a folder of the spec's says that it needs.

    One that cannot be read is left for pip to report.
    """
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    path = folder / options["file"].text / options["directory"].text / "pyproject.toml"
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stated = tomllib.loads(path.read_text("utf-8-sig")) if options["file"] else {}
        project, to_build = stated["project"], stated.get("build-system", {}).get("requires", ())
        if "dependencies" not in project.get("dynamic", ()) and not options["patches"]:
            return {
                "project": canonicalize_name(project["name"]),
                "to_run": tuple(map(str.strip, project.get("dependencies", ()))),
                "to_build": tuple(map(str.strip, to_build)),
            }
    return {}


def _under(build: Build) -> list[Package]:
    """Return the packages that it must be compiled against as the image has them."""
    wired = (build.stack.catalog.package(name) for name in build.wiring)
    return [each for each in wired if "python-package" in each.roles]


def call_of(build: Build) -> PipCall:
    own, options, under = build.component, build.options, _under(build)
    listed = (Requirement(text, own.location) for text in options.get("to_build", ()) if under)
    texts = [each.text for each in listed if each.project not in build.wiring]
    texts += (text for each in under for text in each.known.extension_tools)
    texts += () if options.get("no_deps") else options.get("to_run", ())
    texts += options.get("pip", ())
    reason = "only its build can tell that"
    fix = f"list all that it needs to build and to run under `{own.name}.pip`, if need be as `[]`"
    left = Open(f"what `{own.name}` depends on", reason, own.location, fix)
    return PipCall(
        own.name,
        requirements=[Requirement(text, own.location) for text in texts],
        from_source=["mpi4py"] * build.stack.holds("mpi"),
        excluded=[options.get("project") or canonicalize_name(own.name)],
        open=[] if options.keys() & {"pip", "to_run"} else [left],
    )


def block_of(build: Build) -> Block:
    stack, source, modules = build.stack, build.sources, build.options.get("imports", ())
    under, folder = _under(build), project_folder(build)
    programs = build.options.get("programs", ())
    pinned = pinned_install(stack, build.component.name, as_wheel=True)
    is_open = not pinned or bool(call_of(build).open)
    commands, after = [*source.unpack("", build.folder), *exports(build, mpi=False)], []
    if under and is_open:  # Without isolation, pip does not install them.
        install = shell.join(pip_command(stack, mpi="mpi" in build.wiring)[1])
        commands += pip.install_build_requirements(folder, install, [each.name for each in under])
        after.append(pip.keep_build_requirements(install))
    commands += (command for each in under for command in each.known.before_extension(build))
    ways = (each.known.try_extension(build, modules) for each in under)
    after += next(filter(None, ways), pip.check_imports(modules, None) if modules else [])
    # An older pip would run a lone setup.py without the package that makes wheels.
    isolation = ["-v", "--no-build-isolation"] if under else ["--use-pep517"]
    tools = (text for each in under for text in each.known.extension_tools)
    has_more = is_open and not build.options.get("no_deps")
    wheel = WheelBuild(
        sources=Run(commands, source.files),
        arguments=[*isolation, *config_flags(build.options.get("config_settings", {})), folder],
        pinned=pinned,
        tools=[*build.options.get("pip", ()), *tools],
        dependencies=["--no-build-isolation"] * bool(under) if has_more else None,
        after_build=beside_wheel(programs, folder),
        after_install=[*after, *beside_python(programs)],
    )
    packages = Packages.named(*build.options.get("packages", ()))
    parts: list[Part] = [TOOLCHAIN + source.tools + packages, *wheel.parts(build)]
    return Block(parts, [packages] if has_own_python(stack) else parts)
