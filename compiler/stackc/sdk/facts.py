"""The records in which a `Package` states what is known of it. A span is FIRST:LAST."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from stackc.catalog import Catalog
    from stackc.model.component import Route
    from stackc.model.lock import Release
    from stackc.sdk.rule import Case

ANY_RELEASE, NO_RELEASE = ":", "none"


@dataclass(frozen=True)
class Dep:
    """A dependency on a role, on a component by its name, or on a GPU platform's toolkit.

    It puts the other first in the build, wires it in, and has its version judged against `span`.
    A `build` dependency counts only where the package is compiled. A `limit` only has the `span`.
    """

    role: str
    kind: Literal["link", "build", "limit"] = "link"
    optional: bool = False  # It is used if the stack has it.
    implied: bool = False  # The stack gets it as `auto`, unless the spec or the base has it.
    when: str = ANY_RELEASE  # the package's own releases that it holds for
    span: str = ANY_RELEASE  # the other's releases that will do
    # Of the finding where `span` is not met.
    code: str = "library-version"
    effect: str = ""  # what goes wrong
    doubt: str = ""  # why that is not sure, which makes the finding a warning
    # The builds of the package that `span` holds for, if not all.
    routes: Sequence[Route] = ()
    details: Mapping[str, str] = field(default_factory=dict)


def limit(
    role: str,
    span: str,
    *,
    when: str = ANY_RELEASE,
    code: str = Dep.code,
    effect: str = "",
    doubt: str = "",
    routes: Sequence[Route] = (),
    details: Mapping[str, str] = {},
) -> Dep:
    """Return a dependency that only limits the other's version, where an image has both."""
    return Dep(role, "limit", True, False, when, span, code, effect, doubt, routes, details)


@dataclass(frozen=True, kw_only=True)
class Issue:
    """Releases that are known to be bad on some hosts. Each stated condition must hold."""

    when: str
    effect: str
    fix: str
    source: str
    rare: bool = False  # Then it is a note.
    on_host: bool = False  # It is in the host's release, as that of a kernel module is.
    capability: str = ""
    models: Sequence[str] = ()
    several_gpus: bool = False
    arch: str = ""
    driver: str = ""
    fabric: str = ""
    routes: Sequence[Route] = ()
    beside: Mapping[str, str] = field(default_factory=dict)  # by other library, a span
    unless_built_with: str = ""  # a span of the toolkit


@dataclass(frozen=True)
class Opens:
    """A library that is opened by name at run time, and that `ldd` therefore cannot see."""

    library: str
    of: str  # the component or the GPU platform that has it
    when: str = ANY_RELEASE
    routes: Sequence[Route] = ()
    flag: str = ""  # one of `configure` without which it is not opened


@dataclass(frozen=True)
class Option:
    """A key of the component's entry in a spec, in the terms of JSON Schema."""

    description: str = ""
    type: str | Sequence[str] | None = None
    use: str | None = None  # a piece of the shared schemas, as FILE/KEY
    enum: Sequence[str] | None = None
    pattern: str | None = None
    error_help: str | None = None
    items: Option | None = None
    min_items: int | None = None
    minimum: int | None = None
    maximum: int | None = None
    default: bool | None = None

    def schema(self) -> dict[str, Any]:
        renamed = {"error_help": "errorHelp", "min_items": "minItems"}
        stated = {**vars(self), "items": self.items and self.items.schema()}
        return {
            renamed.get(key, key): list(value) if isinstance(value, tuple) else value
            for key, value in stated.items()
            if value not in (None, "")
        }


def switch(description: str, *, default: bool | None = None) -> Option:
    return Option(description, "boolean", default=default)


@dataclass(frozen=True, kw_only=True)
class Part:
    """A component that another one bundles."""

    prefix: str | None = None
    version: str | None = None
    optional: bool = False  # Only some releases have it.
    unless: Sequence[str] = ()  # Beside these, `auto` builds its own.


@dataclass(frozen=True, kw_only=True)
class Recognise:
    """Patterns by which a component is known in a hand-written recipe and in lists of packages."""

    archive: str = ""  # the name of its archive or repository, without the version
    folder: str = ""  # its own in those sources, if they are another component's too
    files: str = ""
    packages: str = ""  # the distribution's
    pip: str = ""
    repository: str = ""  # a vendor's package folder, with the version as a group
    tag_prefix: str = ""
    ready_built: bool = False  # whether its archive needs no build


@dataclass(frozen=True, kw_only=True)
class VersionIn:
    """Where a built image tells a version: in a symbol or a text of the file, or of another."""

    symbol: str = ""
    text: str = ""  # a pattern, with the version as a group
    file: str = ""


@dataclass(frozen=True)
class Files:
    """The file that shows a component in a built image."""

    name: str  # a pattern of the end of its path. A group is the version.
    version: Sequence[VersionIn] = ()  # where else to look, in turn
    unversioned: bool = False
    # Text in the file, where several products share the name.
    having: str = ""
    lacking: str = ""
    route: Route | None = None
    in_wheel: str = ""  # the pattern of its library's name in a wheel, if programs may load that
    # By component, the file that it has if it was built against that one.
    plugins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Plugin:
    """A library that another opens when it runs, and does without if it cannot load."""

    name: str  # a pattern of the end of its path
    opener: str  # the soname of the library that opens it
    # Whether a job on this host needs the file with this path.
    is_needed: Callable[[Case, str], bool] = lambda case, path: False
    effect: str = ""  # if it is needed and cannot load
    code: str = ""  # With one, that is an error.
    is_lazy: bool = False  # whether it is opened with RTLD_LAZY
    is_beside: bool = True  # whether the opener looks in its own folders, and not on the path


def on(*names: str) -> Callable[[Case, str], bool]:
    """Return `is_needed` for these fabrics, or for these GPU platforms if the image is for them."""

    def is_needed(case: Case, path: str) -> bool:
        gpus = (each for each in case.platforms if each in case.image.platforms)
        return any(each.name in names for each in (*case.fabrics, *gpus))

    return is_needed


@dataclass(frozen=True, kw_only=True)
class Upstream:
    """Where `stackc catalog update` finds releases: among the tags of a repository or an image."""

    tags: str = r"v(\d+\.\d+\.\d+)"  # a pattern, with the version as its first group
    git: str = ""
    image: str = ""
    rolling: bool = False  # whether a new major release is as safe as any other


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    """How a newer release takes an older one's place, for `stackc lock --keep-builds`."""

    # Why programs that were built against the first release may not run on the second.
    obstacle: Callable[[Release, Release, Catalog], str | None]
    libraries: Sequence[str]  # patterns of the names between `lib` and `.so`
    folders: Sequence[str]  # those that it writes to, beside its prefix
    packages: Sequence[str] = ()  # those that its installer writes anew


@dataclass(frozen=True)
class LocalVersion:
    """The option that a version's suffix after `+` stands for."""

    option: str
    pattern: str
