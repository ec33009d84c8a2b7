"""Components of one's own, which a spec or a site file defines as data."""

from collections.abc import Iterator
from dataclasses import replace

from stackc.catalog import BUILT_IN
from stackc.model.component import Component
from stackc.model.node import Node
from stackc.model.python import PipCall
from stackc.model.spec import Request
from stackc.sdk import own_pip, sources
from stackc.sdk.build import FLAG_OPTIONS, PLACEHOLDER, Build
from stackc.sdk.build_systems import Autotools, CMake, Make, Meson
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import ANY_RELEASE, Dep
from stackc.sdk.hardware import all_platforms
from stackc.sdk.package import Package, Unknown
from stackc.sdk.roles import GPU_TOOLKIT
from stackc_recipes._parts import Block

_AFTER_ALL_OTHERS = 125
_SYSTEMS = {"autotools": Autotools, "cmake": CMake, "make": Make, "meson": Meson}


class Own(Package):
    """One that has the name of a built-in component keeps what is true of any build of that."""

    def __init__(self, name: str, options: Node) -> None:
        is_built_in = name in BUILT_IN.component_names
        self._known = known = BUILT_IN.package(name) if is_built_in else Unknown(name)
        self._system = system = options["build"].text
        self.name, self.title, self.home = name, known.title, known.home
        self.order = known.order if is_built_in else _AFTER_ALL_OTHERS
        self.recognise, self.has_row = known.recognise, known.has_row
        self.known_issues = known.known_issues
        self.provides = (*known.provides, *options["provides"].texts)
        self.provides += ("python-package",) * (system == "pip")
        self.exclusive = known.exclusive or "mpi" * ("mpi" in self.provides)
        self.prefix = None if system == "pip" else known.prefix or f"/usr/local/{name}"
        self.fortran = options["fortran"].flag
        self.toolkits = [platform for platform in all_platforms() if options[platform].flag]
        self.gpu_code = bool(self.toolkits) or not any(map(options.__getitem__, all_platforms()))
        stated = dependencies_in(options)
        # Its configure finds those of a built-in component through the search paths.
        usual = [d.role for d in known.wired_roles() if d.optional and d.role != GPU_TOOLKIT]
        usual += ["compiler", *[GPU_TOOLKIT] * self.gpu_code]
        usual += {"cmake": ["cmake"], "pip": ["python-environment"]}.get(system, [])
        self.depends = (
            *(dep for dep in stated if not dep.optional),
            *[Dep(GPU_TOOLKIT)] * bool(self.toolkits),
            *(dep for dep in stated if dep.optional),
            *(Dep(role, optional=True) for role in usual),
            *(replace(dep, kind="limit") for dep in known.depends if dep.span != ANY_RELEASE),
        )

    @property
    def known(self) -> Package:
        return self._known

    def resolve(self, request: Request, context: Context) -> Component:
        name, given = request.name, request.options
        version, reason = _version(request, context)
        filled = {}
        for key in filter(given.__getitem__, ("url", "file", "ref")):
            if "{version}" in given[key].text and not version:
                message = f"`{name}.{key}` has `{{version}}`, and `{name}` has no version"
                raise refuse("missing-key", message, given[key].location, help="add `version`")
            filled[key] = given[key].text.replace("{version}", version or "")
        options, archive = sources.own_options(request, context), None
        switches = ("fortran", "no_deps", *all_platforms())
        options |= {key: given[key].flag for key in switches if given[key]}
        if given["gpu_archs"]:
            options["gpu_archs"] = _gpu_archs(given["gpu_archs"], context)
        if self._system == "pip":
            options |= own_pip.declared_in(given, context.spec.path.parent)
        if sources.from_git(request):
            options |= {"ref": filled["ref"]} if "ref" in filled else {}
            reason = f"from git, at {filled.get('ref', 'HEAD')}"
        else:
            row = context.catalog.release(name, version or "") or {}
            nodes = {key: Node(text, given.location) for key, text in filled.items()}
            own = Node({**given.entries, **nodes}, given.location)
            archive = sources.download(own, filled.get("url") or filled["file"], row.get("sha256"))
        prefix = sources.prefix_of(request, self.prefix, context)
        return context.component(
            request, version, reason, prefix=prefix, archive=archive, options=options
        )

    def pip_call(self, build: Build) -> PipCall | None:
        return own_pip.call_of(build) if self._system == "pip" else None

    def block(self, build: Build) -> Block:
        if self._system == "pip":
            return own_pip.block_of(build)
        system = _SYSTEMS[self._system]()
        system.trim = False  # Its examples may be what it is wanted for.
        return system.block(build)


def dependencies_in(options: Node) -> list[Dep]:
    """Return what a spec's `needs` and `uses` say."""
    needs, uses = options["needs"].texts, options["uses"].texts
    return [*map(Dep, needs), *(Dep(role, optional=True) for role in uses)]


def placeholders_in(options: Node) -> Iterator[tuple[Node, str]]:
    flags = (node for key in FLAG_OPTIONS for node in options[key].items)
    for node in (*flags, *options["build_env"].entries.values()):
        yield from ((node, word) for word in PLACEHOLDER.findall(node.text))


def _gpu_archs(node: Node, context: Context) -> tuple[str, ...]:
    """Return those for the stack's GPUs, since one list may serve the hosts of several makers."""
    found = []
    for item in node.items:
        text = item.text.strip().lower()
        if not any(platform.read_arch(text) for platform in all_platforms().values()):
            message = f"`{item.text}` is not a GPU architecture"
            fix = "write a list such as [sm_80, sm_90] or [gfx942]"
            raise refuse("invalid-value", message, item.location, help=fix)
        found.append(context.platform.read_arch(text) if context.platform else None)
    return tuple(dict.fromkeys(filter(None, found)))


def _version(request: Request, context: Context) -> tuple[str | None, str]:
    if request.version != "auto":
        return request.version, "as the spec asks"
    rows = [row for row in context.catalog.releases(request.name) if not row.get("avoid")]
    if rows and not request.options["git"]:
        return rows[0]["version"], "the newest in the site's catalog"
    return None, "as the spec defines it"
