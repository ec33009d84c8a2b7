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
from stackc.sdk.programs import beside_python
from stackc_recipes import _pip as pip
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import Block, Packages, Part, Run
from stackc_recipes._system import with_words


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
    arguments = [*config_flags(build.options.get("config_settings", {})), project_folder(build)]
    commands = [*source.unpack("", build.folder), *exports(build, mpi=False)]
    (first, words), under = pip_command(stack), _under(build)
    pinned = pinned_install(stack, build.component.name)
    before = [*first]
    if not pinned and (listed := build.options.get("pip")):
        before.append(with_words(shell.join(words), listed))
    is_whole = pinned and not call_of(build).open
    if is_whole or build.options.get("no_deps"):
        arguments.insert(0, "--no-deps")
    if under and not is_whole:  # Without isolation, pip does not install them.
        names = [each.name for each in under]
        before += pip.install_build_requirements(project_folder(build), shell.join(words), names)
    ways = (each.known.build_extension(build, arguments, modules) for each in under)
    if special := next(filter(None, ways), None):
        commands += [*(before if before != first else []), *special]
    else:
        commands += [
            *before,
            shell.join([*words, *["--no-build-isolation"] * bool(under), *arguments]),
        ]
        commands += [*(pip.check_imports(modules, None) if modules else []), CLEAN_UP]
    # The last command removes the sources.
    commands[-1:-1] = beside_python(build.options.get("programs", ()), project_folder(build))
    packages = Packages.named(*build.options.get("packages", ()))
    parts: list[Part] = [TOOLCHAIN + source.tools + packages, *(pinned.before if pinned else ())]
    parts.append(Run(commands, source.files))
    return Block(parts, [packages] if has_own_python(stack) else parts)
