"""Components of one's own, and the catalog's rows for the components that have no folder."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from stackc import products
from stackc.catalog import BUILT_IN, Catalog, Row
from stackc.diagnostics import Diagnostic, closest, error
from stackc.load.merge import merge
from stackc.load.schema import built_in_names, matches, own_name_schema
from stackc.load.values import Problems
from stackc.model.node import Node
from stackc.model.site import Site
from stackc.model.spec import Request

# A `$` before the brace makes it a variable of make's or CMake's.
PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z][\w-]*)\}")
_PLACEHOLDERS = ("version", "source", "prefix", "gpu_archs", "gpu_arch")
_FLAGS_OF_BUILD = {"cmake": "cmake", "autotools": "configure", "meson": "meson", "make": "make"}
_SOURCES = ("url", "file", "git")
# Words of `lock --upgrade`, and rows of the table.
_RESERVED = ("all", "base", "git", "cpu", "gpu", "os", "cuda", "fabric")
# Of a built-in component, what stays true of another build of it.
_KEPT = (
    "title", "order", "provides", "exclusive", "home", "recognise", "row", "starts_like",
    "requires", "known_issues",
)  # fmt: skip
_AFTER_ALL_OTHERS = 125


def with_site_definition(entry: Node, definition: Node) -> Node:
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
    under = replace(
        definition, value={k: n for k, n in definition.entries.items() if k not in gone}
    )
    return merge(under, replace(entry, value=entries))


def check_own(requests: Mapping[str, Request], site: Site, problems: Problems) -> None:
    own = {name: request for name, request in requests.items() if request.options["build"]}
    for request in own.values():
        problems += _check_name(request)
        problems += _check_options(request)
    needs = {name: [*_related(request.options)] for name, request in own.items()}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        message = "these components need each other: " + " -> ".join(reversed(cycle.args[1]))
        at = own[cycle.args[1][0]].options["needs"].location
        problems.append(error("invalid-value", message, at, help="remove one of the needs"))


def _related(options: Node) -> tuple[str, ...]:
    return (*options["needs"].texts, *options["uses"].texts)


def _check_name(request: Request) -> Iterator[Diagnostic]:
    name, at, rule = request.name, request.options.key_location, own_name_schema()
    built_in = BUILT_IN.component(name)
    is_compiled = not built_in or "source" in built_in.get("option_groups", ())
    is_compiled |= "definable" in built_in
    if not matches(rule["pattern"], name):
        yield error(
            "invalid-value", f"`{name}` cannot name a component", at, help=rule["errorHelp"]
        )
    elif name in (*_RESERVED, *BUILT_IN.vocabulary["roles"]) or not is_compiled:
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
    used = {_FLAGS_OF_BUILD.get(build), "programs" if build == "make" else None}
    idle = [key for key in (*_FLAGS_OF_BUILD.values(), "programs") if key not in used]
    idle += ["prefix"] if build == "pip" else ["config_settings", "imports"]
    for key in filter(options.__getitem__, idle):
        message = f"`{name}.{key}` has no effect, because `build` is {build}"
        yield error("unused-option", message, options[key].key_location, help="remove it")
    known = (*_PLACEHOLDERS, *_related(options))
    for node, word in placeholders_in(options):
        if word not in known:
            listed = ", ".join(f"{{{each}}}" for each in known)
            fix = f"the placeholders here are {listed}; a name under `needs` becomes one"
            yield error("invalid-value", f"`{{{word}}}` is not filled in", node.location, help=fix)


def placeholders_in(options: Node) -> Iterator[tuple[Node, str]]:
    flags = options[_FLAGS_OF_BUILD.get(options["build"].text, "")].items
    for node in (*flags, *options["build_env"].entries.values()):
        yield from ((node, word) for word in PLACEHOLDER.findall(node.text))


def check_roles(
    requests: Mapping[str, Request], catalog: Catalog, site: Site
) -> Iterator[Diagnostic]:
    """Report what an own component needs or uses that nothing could provide."""
    for request in (each for each in requests.values() if each.options["build"]):
        provided = (
            role for roles in catalog.of_all_components("provides").values() for role in roles
        )
        known = {*catalog.vocabulary["roles"], *provided, *catalog.component_names}
        known |= {*built_in_names(), *site.components, *requests}
        for key in ("needs", "uses"):
            for node in (item for item in request.options[key].items if item.text not in known):
                guess = closest(node.text, sorted(known))
                fix = (
                    f"did you mean `{guess}`?"
                    if guess
                    else "name a component, or a role such as `mpi`"
                )
                if node.text in products.names("gpus"):
                    fix = "the toolkit is the base's; `cuda: true` insists on it"
                message = f"there is no component or role `{node.text}`"
                yield error("invalid-value", message, node.location, help=fix)


def catalog_for(requests: Mapping[str, Request], catalog: Catalog) -> Catalog:
    """Add the components that the requests define, and the blocks that they name."""
    defined: dict[str, Row] = {}
    for name, request in requests.items():
        if request.options["build"]:
            defined[name] = _definition(name, request.options)
        elif name not in catalog.component_names:
            block = BUILT_IN.blocks.get(name)
            defined[name] = {**block, "builder": "hpccm"} if block else {"title": name}
    return catalog.with_components(defined)


def _definition(name: str, options: Node) -> Row:
    build, built_in = options["build"].text, BUILT_IN.component(name)
    provides = [*built_in.get("provides", ()), *options["provides"].texts]
    has_gpu_code = options["cuda"].flag or not options["cuda"]
    # Its configure finds those of a built-in component through the search paths.
    usual = (role for role in built_in.get("uses", ()) if role != "gpu-toolkit")
    uses = [*options["uses"].texts, *usual, "compiler", *["gpu-toolkit"] * has_gpu_code]
    return {
        "title": name,
        "order": _AFTER_ALL_OTHERS,
        **({"exclusive": "mpi"} if "mpi" in provides else {}),
        **{key: built_in[key] for key in _KEPT if key in built_in},
        "builder": "own",
        "provides": provides + ["python-package"] * (build == "pip"),
        "needs": [*options["needs"].texts, *["gpu-toolkit"] * options["cuda"].flag],
        "uses": uses + {"cmake": ["cmake"], "pip": ["python-environment"]}.get(build, []),
        "prefix": None if build == "pip" else built_in.get("prefix", f"/usr/local/{name}"),
        "gpu_code": has_gpu_code,
        "toolkits": ["cuda"] * options["cuda"].flag,
        "fortran": options["fortran"].flag,
    }
