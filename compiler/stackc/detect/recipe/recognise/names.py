"""The names under which each component is published, and all else that the catalog says of it."""

import re
from collections.abc import Callable

from stackc import versions
from stackc.catalog import BUILT_IN
from stackc.detect.recipe.text import Text
from stackc.sdk.facts import Recognise


def _patterns(kind: Callable[[Recognise], str]) -> dict[str, str]:
    return {each.name: kind(each.recognise) for each in BUILT_IN.packages if kind(each.recognise)}


_PROJECTS = _patterns(lambda own: "" if own.folder else own.archive)
_FOLDERS = _patterns(lambda own: own.folder)
FILES = _patterns(lambda own: own.files)
PACKAGES = _patterns(lambda own: own.packages)
REPOSITORIES = _patterns(lambda own: own.repository)
VERBS_COMPONENTS = tuple(BUILT_IN.providers("verbs"))
ARCHIVE = r"\.(?:tar(?:\.\w+)?|tgz|tbz2?|txz|zip)$"
_OFED_VERSION = r"^(\d+\.\d+-\d+(?:\.\d+)*)(?:-|$)"
_RELEASE = r"(?:v?\d|py\d|\0|latest|linux|master|release-).*"  # what follows a project's name
_HOSTED = (
    r"/([^/]+)/(?:-/)?(?:archive|tarball|tar\.gz)/(?:refs/(?:tags|heads)/)?((?:release/)?[^/]+)"
)


def title_of(name: str) -> str:
    return name if name == "conda" else BUILT_IN.package(name).title


def usual_prefix(name: str) -> str:
    """Return where stackc installs a component that it builds."""
    return BUILT_IN.package(name).prefix or f"/usr/local/{name}"


def version_in(written: str, name: str, *, is_git: bool) -> str | None:
    """Return the version that a tag, a commit or a part of a file's name stands for."""
    package = BUILT_IN.package(name)
    if is_git and (release := package.release_at(written, BUILT_IN)):
        return release
    written = re.sub(f"^{package.recognise.tag_prefix}", "", written)
    # A commit such as 1234567 or 3abc would pass for a version.
    is_plausible = re.match(r"v?\d+\.\d|v\d+$", written) or name in REPOSITORIES
    return versions.normalise(name, written) if is_plausible else None


def project(name: str) -> str | None:
    """The component that a repository of this name holds."""
    return next((c for c, known in _PROJECTS.items() if re.fullmatch(known, name, re.I)), None)


def part_of(name: str | None, folder: str) -> str | None:
    """Return the other component that a folder of this one's sources holds."""
    parts = (part for part, own in _FOLDERS.items() if own == folder)
    return next(
        (p for p in parts if BUILT_IN.package(p).recognise.archive == _PROJECTS.get(name or "")),
        None,
    )


def package_component(name: str) -> str | None:
    return next((c for c, known in PACKAGES.items() if re.fullmatch(known, name)), None)


def named_in(path: Text) -> tuple[str | None, Text | None]:
    """The component and the version that a URL, an archive or a folder is named after."""
    if "micromamba" in path.value:
        return "conda", path.find(r"(?:micromamba-|/)(\d+\.\d+\.\d+)(?:[-/]|$)")
    path = path.find(r"^([^?#]*)") or path
    path = path.find(rf"^(.*?)(?:{ARCHIVE}|\.sh$)") or path
    hosted = re.search(_HOSTED, path.value)
    if hosted and (component := project(hosted[1])):
        tag = path.group(hosted, 2)
        return component, tag.find(rf"(?i)^{re.escape(hosted[1])}-(.*)") or tag
    name = path.find(r"([^/]*)/?$") or path
    for component, known in _PROJECTS.items():
        if match := re.fullmatch(f"(?:{known})(?:[-_]({_RELEASE}))?", name.value, re.I):
            return component, _version_part(component, name.group(match, 1)) if match[1] else None
    return None, None


def _version_part(component: str, rest: Text) -> Text | None:
    if component == "mlnx_ofed":
        return rest.find(_OFED_VERSION)
    if component == "conda":
        return None  # The component's version is micromamba's, and these are other installers.
    return rest.find(r"^(v?[\d.]+)-(?:1\+cuda|gcc-)") or rest
