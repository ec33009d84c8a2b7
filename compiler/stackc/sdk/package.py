"""A component: what it is, what it depends on, and how it is chosen and built."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from stackc import versions
from stackc.diagnostics import Diagnostic
from stackc.sdk import facts
from stackc.sdk.product import Product
from stackc.sdk.wheel_rows import FromWheels

if TYPE_CHECKING:
    from stackc.catalog import Catalog
    from stackc.model.base import Base
    from stackc.model.component import Component, Route
    from stackc.model.inventory import Installed, Inventory
    from stackc.model.python import EnvironmentRequest, PipCall
    from stackc.model.spec import Request
    from stackc.sdk.build import Build
    from stackc.sdk.context import Context
    from stackc.sdk.job import Cache, Collective, Job, Launcher, Mpi
    from stackc_recipes._parts import Block

OptionGroup = Literal["archive", "args", "configure", "downloads", "eula", "repository", "source"]
Wiring = Mapping[str, str | None]


class Package(Product, interface=True):
    """The base of every component. One that is compiled extends a class of `build_systems`."""

    summary = ""
    sources: Sequence[str] = ()  # where the facts are from

    provides: Sequence[str] = ()  # its roles, beside its name
    exclusive = ""  # a role that it shares with no other component of a stack
    depends: Sequence[facts.Dep] = ()
    order = 94  # its place in the build, where the dependencies leave a choice
    joins_base = False  # whether it has `amend_base`, and so knows best what the base has
    bundles: Mapping[str, facts.Part] = {}
    chooses_others = False  # whether it has `settle`, and so is resolved ahead of the others
    platform = ""  # the GPU platform that it is for
    toolkits: Sequence[str] = ()  # those that it can be built with, if not all
    counterparts: Mapping[str, str | None] = {}  # what `auto` means on another platform

    # Where it comes from. Addresses may hold `{version}` and `{series}`.
    route: Route = "source"
    url = ""
    snapshot = ""  # the archive of a tag, for a release whose row has a `snapshot_sha256`
    git = ""
    tag = ""  # With one, releases come from `git`, since no archive has a published checksum.
    repository = ""
    key = ""  # that signs the repository
    fields = 3  # of its versions
    upstream: facts.Upstream | None = None
    from_wheels: FromWheels | None = None  # for rows that a tag does not give

    # What a spec can set.
    option_groups: Sequence[OptionGroup] = ()
    options: Mapping[str, facts.Option] = {}
    methods: Mapping[str, str] = {}  # the value of its option `method` for each route
    hpccm_keywords: Sequence[str] | None = None  # the `args` that reach the block, if not all
    is_hpccms = False  # whether it is hpccm's block as that comes, without a wrapper
    file_keyword = "file"  # the block's name for a local archive
    local_version: facts.LocalVersion | None = None
    unversioned: Sequence[str] = ()  # the options whose addresses do not name its version
    definable = False  # whether a spec may give it a `build`, although it is not compiled

    # How it is built.
    prefix: str | None = None
    base_prefix: str | None = None  # where a base has it
    home = ""  # names its prefix, also for a base's copy. A compiled one has NAME_HOME by default.
    gpu_code = False  # whether it is compiled for `gpu_archs`
    projects = ""  # a pattern of the projects that pip installs for it, if not its name
    extension_tools: Sequence[str] = ()  # the requirements for compiling anything against it
    arch_variables: Mapping[str, str] = {}  # by platform, one of its own that names them
    build_tool = False  # whether a second stage does without it
    fortran: bool | None = None  # the default of its option `fortran`, if it uses an MPI's bindings
    toolchain: Mapping[str, str] = {}  # of a compiler: CC and the like
    compiler_family = ""  # archspec's name for it, if it is not GCC
    # Of one that compiles for the builder's CPU by default: by architecture, what stops that.
    portable_flags: Mapping[str, str] | None = None
    rpm_headers = ""  # a package that it needs and that UBI's repositories lack
    upgrade: facts.Upgrade | None = None

    # How it is judged.
    follows_host: Literal["exact", "always"] | None = None  # when `auto` is the host's version
    host_fact = ""  # the key of that version in a host profile, if not its name
    kernel_module = ""
    is_provider = False  # whether it only adds a maker's own provider to the distribution's verbs
    abi = ""  # that an MPI shares with others
    has_row = True  # in the table, unless that of a fabric or a platform covers it
    known_issues: Sequence[facts.Issue] = ()
    opens: Sequence[facts.Opens] = ()
    recognise = facts.Recognise()
    files: facts.Files | None = None
    gpu_code_finding = "gpu-arch"  # the code under which a GPU that it has no code for is reported
    first_import = ""  # of a framework: the end of the path of the module that `import` loads

    # How it is run.
    mpi: Mpi | None = None
    launchers: Sequence[Launcher] = ()
    caches: Sequence[Cache] = ()  # of what it, or a library on top of it, compiles when it runs
    wrappers: Sequence[str] = ()  # commands that run the one after them, as `uv run` does
    smoke_rank = 0  # With one, it has `collectives`. The lowest runs first.

    @property
    def known(self) -> Package:
        """What stackc knows of the software, whoever has defined its build."""
        return self

    @property
    def roles(self) -> tuple[str, ...]:
        return (self.name, *self.provides)

    @property
    def is_framework(self) -> bool:
        """Whether it is a Python package that brings its own way to the GPUs and the fabric."""
        return {"python-package", "fabric-user"} <= {*self.provides}

    @property
    def optional_roles(self) -> set[str]:
        """Those that it is built against if the stack has them."""
        return {dep.role for dep in self.wired_roles() if dep.optional}

    def wired_roles(self, version: str | None = None) -> list[facts.Dep]:
        """Return the dependencies that a release is built against, without the mere limits."""
        linked = (dep for dep in self.depends if dep.kind != "limit")
        return [dep for dep in linked if not version or versions.within(version, dep.when)]

    def wants_toolkit(self, platform: str, own: Component) -> bool:
        """Return what the option of a platform's name says, or else its default."""
        option = self.options.get(platform)
        return bool(own.options.get(platform, not option or option.default is not False))

    def with_deps(self, added: Iterable[facts.Dep]) -> Package:
        other = copy.copy(self)
        other.depends = (*self.depends, *added)
        return other

    def release_at(self, ref: str, catalog: Catalog) -> str | None:
        """Return the version of the release whose tag or commit this is. A commit may be short."""
        for row in catalog.releases(self.name):
            tag = (self.tag or "v{version}").replace("{version}", row["version"])
            if ref == tag or is_same_ref(ref, row.get("ref", "")):
                return str(row["version"])
        return None

    def amend_base(self, base: Base, request: Request) -> Base:
        """Add it to the base, if it is installed ahead of all others and they take it for that."""
        return base

    def imply(self, context: Context) -> None:
        """Add the requests that follow from it, with `context.imply`."""

    def resolve(self, request: Request, context: Context) -> Component:
        """Choose its version and its source. Raises `RefusedError`."""
        raise NotImplementedError(f"{self.name} extends no build system, and has no `resolve`")

    def settle(self, own: Component, context: Context) -> None:
        """Narrow the requests of others to what its release was built for."""

    def bundled_part(self, name: str, own: Component, context: Context) -> facts.Part | None:
        """Return one of `bundles` as this release has it, if it does."""
        return None

    def wire(self, wiring: Wiring, context: Context) -> Wiring:
        """Adjust what it is built against: by role, a prefix."""
        return wiring

    def check(self, own: Component, context: Context) -> Iterable[Diagnostic]:
        """Report what in the spec keeps it from being built, once all components are chosen."""
        return ()

    def block(self, build: Build) -> Block:
        """Return the hpccm block that installs it."""
        raise NotImplementedError(f"{self.name} extends no build system, and has no `block`")

    def builder_flags(self, own: Component, arch: str, cpu: Collection[str]) -> Mapping[str, str]:
        """Return the compiler flags that its build takes from the builder's CPU.

        Each has its replacement, if any, for a CPU with those features.
        """
        return {}

    def pip_call(self, build: Build) -> PipCall | None:
        """Return what its block asks of pip, so that a lock can pin it."""
        return None

    def environment(self, build: Build) -> EnvironmentRequest | None:
        """Return what its block asks of micromamba, likewise."""
        return None

    def before_extension(self, build: Build) -> Sequence[str]:
        """Return the commands after which pip can compile a project against it."""
        return ()

    def try_extension(self, build: Build, modules: Sequence[str]) -> Sequence[str] | None:
        """Return what imports such a project's modules, if that takes more than for any other."""
        return None

    def implied(self, image: Inventory) -> Iterable[Installed] | None:
        """Return what an image's packages or requirements bring, if `recognise` cannot tell."""
        return None

    def recipe_details(self, item: Installed, image: Inventory, text: str) -> Mapping[str, str]:
        """Return what a hand-written recipe, whose `text` that is, tells of its build."""
        return item.details

    def collectives(self, job: Job) -> Iterable[Collective]:
        """Return its programs for `stackc verify --nodes`. `stackc job --smoke` runs the first."""
        return ()

    def check_job(self, job: Job, folder: Path) -> Iterable[Diagnostic]:
        """Judge any spec's `job`, since pip may bring it too. `folder` is the spec's."""
        return ()


class Unknown(Package):
    """A name that stackc knows nothing of, such as that of a part of a base."""

    def __init__(self, name: str) -> None:
        self.name = self.title = name


def is_same_ref(ref: str, known: str) -> bool:
    """Return whether a ref is the known one, or that commit in short."""
    is_commit = re.fullmatch(r"[0-9a-f]{7,}", ref) and re.fullmatch(r"[0-9a-f]{40}", known)
    return known.startswith(ref) if is_commit else bool(ref) and ref == known
