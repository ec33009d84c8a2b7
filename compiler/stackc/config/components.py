"""Reading `components`, with those of one's own and the dependencies that a spec adds."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from stackc import versions
from stackc.catalog import BUILT_IN, Catalog
from stackc.config import values
from stackc.config.merge import merge
from stackc.config.schema import (
    Schema,
    built_in_names,
    component_schema,
    is_built_in,
    matches,
    own_name_schema,
    own_schema,
)
from stackc.diagnostics import Diagnostic, error
from stackc.model.node import Node
from stackc.model.site import Site
from stackc.model.spec import Request
from stackc.sdk.args import keyword_values, lift_options
from stackc.sdk.hardware import all_platforms
from stackc.sdk.own import Own, dependencies_in, placeholders_in
from stackc.sdk.package import Package
from stackc.sdk.roles import GPU_TOOLKIT, ROLES

_PLACEHOLDERS = ("version", "source", "prefix", "gpu_archs", "gpu_arch")
_FLAGS_OF_BUILD = {"cmake": "cmake", "autotools": "configure", "meson": "meson", "make": "make"}
_SOURCES = ("url", "file", "git")
# Words of `lock --upgrade`, and rows of the table. A stored spec may have any other name, so
# this list and the roles cannot grow, and a new component must be definable.
_RESERVED = ("all", "base", "git", "cpu", "gpu", "os", "fabric")


def with_definitions(components: Node, site: Site) -> Node:
    """Lay each entry over the site's definition of that name."""
    entries = {
        name: _with_definition(node, site.components[name]) if name in site.components else node
        for name, node in components.entries.items()
    }
    return replace(components, value=entries) if entries else components


def with_options_from_args(components: Node, problems: values.Problems) -> Node:
    entries = dict(components.entries)
    for name, node in entries.items():
        if node["args"].entries and not node["build"] and is_built_in(name):
            options = component_schema(name)["properties"]
            if "args" in options:
                entries[name] = lift_options(BUILT_IN.package(name), node, options, problems)
    return replace(components, value=entries) if entries else components


def schemas_of(components: Node, site: Site) -> dict[str, Schema]:
    """Return the schema of each entry. Where a name is unknown, also the names to choose from."""
    schemas = {}
    for name, node in components.entries.items():
        if is_built_in(name) and not node["build"]:
            schemas[name] = component_schema(name)
        elif not node.entries.keys().isdisjoint(("build", *_SOURCES)):
            schemas[name] = own_schema()
        elif name in site.components:  # It is `none` or `base`.
            schemas[name] = {}
    if len(schemas) < len(components.entries):
        return {name: {} for name in (*built_in_names(), *site.components)} | schemas
    return schemas


def read_requests(components: Node, problems: values.Problems) -> dict[str, Request]:
    """From entries that fit their schemas."""
    requests = (_request(name, node, problems) for name, node in components.entries.items())
    found = {request.name: request for request in requests if request}
    problems += (problem for request in found.values() for problem in _check_own(request))
    return found


def _request(name: str, node: Node, problems: values.Problems) -> Request | None:
    is_long = isinstance(node.value, dict)
    options = node if is_long else Node({}, node.location)
    stated = options["version"] if is_long else node
    _check_sources(name, options, problems)
    if options["args"]:
        keyword_values(BUILT_IN.package(name), options["args"], problems)
    if not stated:
        return Request(name, "auto", node.key_location or node.location, options)
    if options["build"]:
        return Request(name, stated.text, stated.location, options)
    stated, options = _split_local_version(name, stated, options, problems)
    version = values.read_version(name, stated, versions.KEYWORDS, problems)
    return Request(name, version, stated.location, options) if version else None


def _check_sources(name: str, options: Node, problems: values.Problems) -> None:
    for source in (options, *options["downloads"].entries.values()):
        given = [key for key in _SOURCES if source[key]]
        if given[1:]:
            message = f"`{name}` has both `{given[0]}` and `{given[1]}`"
            values.invalid(source[given[1]], message, "keep one of them", problems)
        for key in ("sha256", "key_sha256", "new_key_sha256"):
            if source[key] and len(source[key].text) < 64:
                fix = "write the 64 hexadecimal digits that `sha256sum` prints"
                values.invalid(source[key], "this is not a SHA-256 checksum", fix, problems)
    mounted: dict[str, str] = {}
    for file in files_of(options):
        path = values.read_context_path(file, problems)
        if "," in path:
            message = "a Dockerfile cannot mount a file with a comma in its name"
            values.invalid(file, message, "rename the file", problems)
        elif path == "." and not (options["build"] and file.text == options["file"].text):
            message, fix = "this cannot be the spec's folder itself", "name a file in it"
            values.invalid(file, message, fix, problems)
        elif mounted.setdefault(posixpath.basename(path), path) != path:
            message = f"`{name}` has two files named {posixpath.basename(path)}"
            values.invalid(file, message, "rename one of them", problems)


def files_of(options: Node) -> list[Node]:
    """Return the files of the build context that a component's options name."""
    sources = (options, *options["downloads"].entries.values())
    named = [*(each["file"] for each in sources), options["environment"], *options["patches"].items]
    version = options["version"].text
    return [replace(n, value=n.text.replace("{version}", version)) for n in named if n]


def _split_local_version(
    name: str, stated: Node, options: Node, problems: values.Problems
) -> tuple[Node, Node]:
    """Move what follows a version's `+` to the option that it stands for."""
    local = BUILT_IN.package(name).local_version
    if not local or not (match := re.fullmatch("(.+)[+]" + local.pattern, stated.text.strip())):
        return stated, options
    key = local.option
    if options[key].text not in ("", match[2]):
        message = f"the version names the build {match[2]}, and `{key}` another"
        values.invalid(options[key], message, "keep one of them", problems)
    entries = {**options.entries, key: Node(match[2], stated.location, stated.location)}
    return replace(stated, value=match[1]), replace(options, value=entries)


def _with_definition(entry: Node, definition: Node) -> Node:
    """Lay a spec's entry over a site's definition."""
    if entry.text.lower() in ("none", "base") or isinstance(entry.value, list):
        return entry
    entries = dict(entry.entries) if not entry.text else {"version": entry}
    if "version" in entries and entries["version"].text == "auto":
        del entries["version"]
    gone: tuple[str, ...] = ()
    if not entries.keys().isdisjoint(_SOURCES):
        gone = (*_SOURCES, "ref", "sha256")
    elif "version" in entries and entries["version"].text != definition["version"].text:
        gone = ("sha256",)  # A checksum belongs to one release.
    if "{version}" not in entries.get("ref", entry).text and entries.keys() & {"git", "ref"}:
        gone += ("version",)  # Another checkout is not that release.
    kept = {key: node for key, node in definition.entries.items() if key not in gone}
    return merge(replace(definition, value=kept), replace(entry, value=entries))


def _check_own(request: Request) -> Iterator[Diagnostic]:
    if request.options["build"]:
        yield from _check_name(request)
        yield from _check_options(request)
    yield from _check_placeholders(request)


def _related(options: Node) -> list[Node]:
    return [*options["needs"].items, *options["uses"].items]


def _check_name(request: Request) -> Iterator[Diagnostic]:
    name, at, rule = request.name, request.options.key_location, own_name_schema()
    package = BUILT_IN.package(name)
    is_compiled = "source" in package.option_groups or package.definable
    is_compiled |= name not in BUILT_IN.component_names
    default_platform = (key for key, each in all_platforms().items() if each.is_default)
    if not matches(rule["pattern"], name):
        message = f"`{name}` cannot name a component"
        yield error("invalid-value", message, at, help=rule["errorHelp"])
    elif name in (*_RESERVED, *ROLES, *default_platform) or not is_compiled:
        message = f"`{name}` has a meaning of its own in stackc, which a definition cannot replace"
        yield error("invalid-value", message, at, help="give the component another name")


def _check_options(request: Request) -> Iterator[Diagnostic]:
    name, options, build = request.name, request.options, request.options["build"].text
    if request.version in ("host", "bundled", "base"):
        message = f"`{name}` has `build`, so its version cannot be `{request.version}`"
        yield error("invalid-value", message, request.location, help="write its version")
    if not any(options[key] for key in _SOURCES):
        message, fix = f"`{name}` has nothing to build", "add `url`, `file`, or `git` and `ref`"
        yield error("missing-key", message, options.key_location, help=fix)
    idle = [key for system, key in _FLAGS_OF_BUILD.items() if system != build]
    idle += ["prefix"] if build == "pip" else ["config_settings", "imports", "no_deps", "pip"]
    for key in filter(options.__getitem__, idle):
        message = f"`{name}.{key}` has no effect, because `build` is {build}"
        yield error("unused-option", message, options[key].key_location, help="remove it")


def _check_placeholders(request: Request) -> Iterator[Diagnostic]:
    own = (each for each in _PLACEHOLDERS if request.options["build"] or each != "source")
    known = (*own, *(node.text for node in _related(request.options)))
    for node, word in placeholders_in(request.options):
        if word not in known:
            listed = ", ".join(f"{{{each}}}" for each in known)
            fix = f"the placeholders here are {listed}; a name under `needs` becomes one"
            yield error("invalid-value", f"`{{{word}}}` is not filled in", node.location, help=fix)


def check_roles(
    requests: Mapping[str, Request], catalog: Catalog, site: Site
) -> Iterator[Diagnostic]:
    """Report what a component needs or uses that nothing could provide, and cycles."""
    named = [node for each in requests.values() for node in _related(each.options)]
    if not named:
        return
    known = {*ROLES, *built_in_names(), *site.components, *requests}
    known |= {role for package in catalog.defined.values() for role in package.roles}
    for node in (node for node in named if node.text not in known):
        fix = values.did_you_mean(
            node.text, sorted(known), "name a component, or a role such as `mpi`"
        )
        if node.text in all_platforms():
            fix = f"the toolkit is the base's; `{GPU_TOOLKIT}` names it"
        message = f"there is no component or role `{node.text}`"
        yield error("invalid-value", message, node.location, help=fix)
    yield from _cycles(requests, catalog)


def _cycles(requests: Mapping[str, Request], catalog: Catalog) -> Iterator[Diagnostic]:
    """Report one in which the spec has a part. What a component uses unasked gives way."""

    def under(name: str) -> list[str]:
        package, options = catalog.package(name), requests[name].options
        stated = {node.text for node in _related(options)}
        needed = (dep.role for dep in package.wired_roles() if not dep.optional)
        roles = stated if options["build"] else {*stated, *needed}
        providers = (other for other in wanted if roles & {*catalog.roles_of(other)})
        return [other for other in providers if other != name or stated & {*package.roles}]

    wanted = [name for name, request in requests.items() if request.version != "none"]
    try:
        TopologicalSorter({name: under(name) for name in wanted}).prepare()
    except CycleError as cycle:
        message = "these components need each other: " + " -> ".join(reversed(cycle.args[1]))
        places = (n.location for name in cycle.args[1] for n in _related(requests[name].options))
        yield error("invalid-value", message, next(places, None), help="remove one of the needs")


def catalog_for(requests: Mapping[str, Request], catalog: Catalog) -> Catalog:
    """Add the packages that the requests define or change, and the blocks that they name."""
    defined: dict[str, Package] = {}
    for name, request in requests.items():
        if request.options["build"]:
            defined[name] = Own(name, request.options)
        elif added := dependencies_in(request.options):
            defined[name] = catalog.package(name).with_deps(added)
        elif name not in catalog.component_names:
            defined[name] = catalog.package(name)
    return catalog.with_packages(defined)
