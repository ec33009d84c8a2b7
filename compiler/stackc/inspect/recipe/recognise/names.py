"""The names under which each component is published."""

import re

from stackc.catalog import BUILT_IN
from stackc.inspect.recipe.text import Text


def _patterns(kind: str) -> dict[str, str]:
    everywhere = BUILT_IN.of_all_components("recognise")
    return {name: own[kind] for name, own in everywhere.items() if kind in own}


_PROJECTS = _patterns("archive")  # repositories, archives and source folders
READY_BUILT = _patterns("ready_built").keys()  # whose archive needs only to be unpacked
FILES = _patterns("files")  # libraries and programs, for a copy that picks single files
PACKAGES = _patterns("packages")  # the distributions' and the vendors'
CHANNELS = _patterns("repository")  # a repository's address, whose group is the version
VERBS_COMPONENTS = tuple(BUILT_IN.providers("verbs"))
ARCHIVE = r"\.(?:tar(?:\.\w+)?|tgz|tbz2?|txz|zip)$"
_OFED_VERSION = r"^(\d+\.\d+-\d+(?:\.\d+)*)(?:-|$)"
_HOSTED = (
    r"/([^/]+)/(?:-/)?(?:archive|tarball|tar\.gz)/(?:refs/(?:tags|heads)/)?((?:release/)?[^/]+)"
)


def project(name: str) -> str | None:
    """The component that a repository of this name holds."""
    return next((c for c, known in _PROJECTS.items() if re.fullmatch(known, name, re.I)), None)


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
        match = re.fullmatch(
            rf"(?:{known})(?:[-_]((?:v?\d|py\d|\0|latest|linux|master|release-).*))?",
            name.value,
            re.I,
        )
        if match:
            return component, _version_part(component, name.group(match, 1)) if match[1] else None
    return None, None


def _version_part(component: str, rest: Text) -> Text | None:
    if component == "mlnx_ofed":
        return rest.find(_OFED_VERSION)
    if component == "conda":
        return None  # The component's version is micromamba's, and these are other installers.
    return rest.find(r"^(v?[\d.]+)-(?:1\+cuda|gcc-)") or rest
