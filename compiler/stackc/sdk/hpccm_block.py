"""The base of the packages that are one of hpccm's blocks as it comes."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import hpccm.building_blocks as upstream

from stackc.diagnostics import RefusedError, warning
from stackc.model.component import Component, Download, Route
from stackc.model.spec import Request
from stackc.sdk import adapter, sources
from stackc.sdk.build import Build, block_args, source_of
from stackc.sdk.choice import Choice, host_version
from stackc.sdk.context import Context, refuse, wired
from stackc.sdk.package import OptionGroup, Package, Wiring
from stackc_recipes import _from_source as common
from stackc_recipes._keywords import keywords_of
from stackc_recipes._parts import WORK_DIR, Block, Carry, Packages
from stackc_recipes._upstream import Fetches, UpstreamBlock, fetches_of, runtime_leaves

# Under the way in which stackc reads a block, these say nothing about the result.
_HARMLESS = re.compile("does not map into bash|unrecognized CPU target|unrecognized package format")
_TOOLS = {"cmake": common.CMAKE, "python": common.PYTHON, "fortran": common.FORTRAN_COMPILER}
_PYTHON_HEADERS = Packages(apt=["python3-dev"], rpm=["python3-devel"])
_GROUPS_OF_ROUTE: Mapping[Route, Sequence[OptionGroup]] = {
    "source": ("archive", "source", "downloads"),
    "installer": ("archive", "downloads"),
    "repository": ("repository",),
    "system": ("repository",),
}


@dataclass(frozen=True)
class Surroundings:
    wiring: Wiring
    gpu_archs: tuple[str, ...]
    args: Mapping[str, Any]  # the spec's


class HpccmBlock(Package, interface=True):
    """`auto` is the newest of its releases in the catalog, or else the block's own default."""

    is_hpccms = True
    keywords: Mapping[str, Any] = {}  # what the block gets unless `args` say otherwise
    tools: Sequence[Literal["cmake", "fortran", "python"]] = ()  # needed, and not installed by it
    licence = False  # whether it needs `eula: true`
    needs_file = False  # whether its maker offers no download
    arch = ""
    unusable = ""  # why it cannot work
    doubt = ""  # why it may not
    not_on: Sequence[str] = ()  # distributions that it mistakes for others
    fix = ""

    def __init__(self) -> None:
        self.summary = f"{self.title}, through hpccm's block."
        self.option_groups = ("eula", "args", *_GROUPS_OF_ROUTE[self.route])

    def wired_keywords(self, around: Surroundings) -> Mapping[str, Any]:
        """Return the keywords that follow from the rest of the stack."""
        return {}

    def resolve(self, request: Request, context: Context) -> Component:
        _check_usable(self, request, context)
        version, reason = _version(request, context)
        options = sources.own_options(request, context)
        if prefix := sources.prefix_of(request, None, context):
            options["prefix"] = prefix
        own_file = sources.download(request.options, "", None) if request.options["file"] else None
        component = context.component(request, version, reason, archive=own_file, options=options)
        fetches, carried = _try_block(self, wired(component, context), context)
        prefix = self.base_prefix or carried or prefix or _default(self.name, "prefix")
        return _with_fetches(replace(component, prefix=prefix), fetches, request, context)

    def block(self, build: Build) -> Block:
        component, args = build.component, build.options.get("args", {})
        around = Surroundings(build.wiring, build.stack.gpu_archs, args)
        tools = [_TOOLS[name] for name in self.tools if name not in build.wiring]
        tools += [_PYTHON_HEADERS] if args.get("python") else []
        is_compiled = component.route == "source"
        has_source = component.archive or "git" in component.options
        libraries = common.OPENMP + common.FORTRAN if "fortran" in self.tools else common.OPENMP
        further = map(source_of, component.downloads.values())
        return UpstreamBlock(
            self.make(component, around, build.compilers()),
            sources=[build.sources, *further] if has_source else [],
            key=source_of(component.key),
            repository=component.repository,
            build_packages=sum(tools, common.TOOLCHAIN if is_compiled else common.NOTHING),
            runtime_packages=libraries if is_compiled else common.NOTHING,
            is_compiled=is_compiled,
        )

    def make(self, component: Component, around: Surroundings, compilers: Mapping[str, str]) -> Any:
        """Return hpccm's block. Call it inside `adapter.configured`."""
        options, known = component.options, keywords_of(self.name)
        stated = {
            "version": component.version or _default(self.name, "version"),
            "prefix": options.get("prefix"),
            "eula": options.get("eula"),
        }
        keywords = {key: value for key, value in stated.items() if key in known}
        if self.file_keyword != "file" and component.archive and component.archive.file:
            keywords[self.file_keyword] = component.archive.file
        keywords |= {**self.keywords, **self.wired_keywords(around)}
        args = block_args(component, compilers if "toolchain" in known else {}, **keywords)
        return getattr(upstream, self.name)(**common.with_args(args, wd=WORK_DIR))


def _default(name: str, keyword: str) -> Any:
    known = keywords_of(name)
    return known[keyword].default if keyword in known else None


def _unusable(request: Request, title: str, cause: str, fix: str) -> RefusedError:
    message = f"hpccm's block for {title} cannot work: {cause}"
    return refuse("block-unusable", message, request.location, help=fix)


def _check_usable(package: HpccmBlock, request: Request, context: Context) -> None:
    title = package.title
    if package.unusable:
        raise _unusable(request, title, package.unusable, package.fix)
    if package.arch not in ("", context.arch):
        cause = f"it is for {package.arch}, and the image for {context.arch}"
        raise _unusable(request, title, cause, "give it only to such hosts, under `per_host`")
    if context.base.os.name in package.not_on:
        cause = f"it asks {context.base.os} for another system's packages"
        raise _unusable(request, title, cause, package.fix)
    if package.needs_file and not request.options["file"]:
        fix = "put the archive in the spec's folder, and name it in `file`"
        raise _unusable(request, title, "its maker offers no download", fix)
    if package.licence:
        sources.require_licence(request, title)
    if package.doubt:
        message = f"hpccm's block for {title} may not build: {package.doubt}"
        fix = "try it, and waive this if it builds"
        context.diagnostics.append(warning("block-unusable", message, request.location, help=fix))


def _version(request: Request, context: Context) -> tuple[str | None, str]:
    name, asked, given, catalog = request.name, request.version, request.options, context.catalog
    if asked == "host":
        host_version(request, name, context)  # It refuses: no profile states such a version.
    if asked != "auto":
        if not ("version" in keywords_of(name) or given["git"] or given["file"]):
            message = f"hpccm's block `{name}` takes no version"
            raise refuse("unused-option", message, request.location, help=f"write `{name}: auto`")
        row = catalog.release(name, asked) or catalog.newest(name, asked)
        choice = Choice(row["version"] if row else asked, "as the spec asks")
    elif rows := [row for row in catalog.releases(name) if not row.get("avoid")]:
        choice = Choice(rows[0]["version"], "the newest with a known checksum")
    else:
        choice = Choice(_default(name, "version") or "", "hpccm's default")
    if given["git"]:
        return sources.version_in_git(request, choice, context)
    return choice.version or None, choice.reason


def _try_block(
    package: HpccmBlock, component: Component, context: Context
) -> tuple[Fetches, str | None]:
    """Return what the block downloads, and the one folder that a second stage takes from it."""
    request = context.requests[component.name]
    args = component.options.get("args", {})
    around = Surroundings(component.wiring, context.gpu_archs, args)
    with adapter.configured(context.base.os, context.arch) as warnings:
        try:
            block = package.make(component, around, {})
            has_runtime = runtime_leaves(package.make(component, around, {})) is not None
            runtime = UpstreamBlock(block).runtime_parts
        except Exception as problem:  # A block raises whatever its keywords happen to cause.
            raise _unusable(request, package.title, str(problem), "see its docstring") from None
    if causes := [text for text in warnings if not _HARMLESS.search(text)]:
        raise _unusable(request, package.title, causes[0], "see its docstring")
    if context.spec.stages == 2 and not has_runtime:
        cause = "its runtime half installs another product"
        raise _unusable(request, package.title, cause, "use one stage")
    carried = [part.path for part in runtime if isinstance(part, Carry) and not part.to]
    return fetches_of(block), carried[0] if len(carried) == 1 else None


def _with_fetches(
    component: Component, fetches: Fetches, request: Request, context: Context
) -> Component:
    """Record the block's downloads, so that the lock, the mirrors and the rules see them."""
    given, options = request.options, dict(component.options)
    archive = component.archive
    if fetches.checkouts and not given["url"] and not given["file"]:
        sources.refuse_options(request, ("sha256",), "a checkout is pinned by its commit")
        url, ref = fetches.checkouts[0]
        # A ref of one repository means nothing in another.
        options = {"git": url, **({"ref": ref} if ref and not given["git"] else {}), **options}
    elif not sources.from_git(request) and (fetches.files or given["url"]):
        row = context.catalog.release(request.name, component.version or "") or {}
        upstream = fetches.files[0] if fetches.files else ""
        upstream = sources.fill(row["url"], row["version"]) if "url" in row else upstream
        archive = sources.download(given, upstream, row.get("sha256"))
    elif not archive and not given["git"]:
        sources.refuse_options(request, sources.ARCHIVE_OPTIONS, "the block downloads no archive")
    if not fetches.repository:
        sources.refuse_options(request, sources.REPOSITORY_OPTIONS, "the block adds no repository")
    key_url = fetches.key and (context.catalog.package(request.name).key or fetches.key)
    more = {posixpath.basename(url): Download(url) for url in fetches.files[1:]}
    return replace(
        component,
        archive=archive,
        downloads=sources.further_downloads(request, more),
        key=sources.signing_key(request, key_url) if key_url else None,
        repository=fetches.repository and (given["repository"].text or fetches.repository),
        options=options,
    )
