"""What a base image is and holds, from its name and from what the spec says of it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from packaging.utils import canonicalize_name

from stackc import versions
from stackc.catalog import BUILT_IN, Catalog
from stackc.diagnostics import InputError, error
from stackc.model.base import Base, BaseRequest
from stackc.model.distro import CODE_NAMES, UNKNOWN_OS, Distro, parse_distro
from stackc.model.image import ImageRef
from stackc.model.spec import Spec
from stackc.model.steps import Remove
from stackc.sdk.hardware import all_platforms


def identify_base(request: BaseRequest, catalog: Catalog, arch: str | None) -> Base:
    """Describe a base that stackc can build on, and that of its second stage."""
    base = describe_base(request, catalog, arch)
    if base.os.is_buildable:
        return replace(base, runtime=_runtime_base(base, request, catalog, arch))
    image, cause = base.image, f"stackc cannot build on {base.os}"
    fix = (
        f"write `base: {{image: {image}, os: NAME}}`, where NAME is like ubuntu22.04, "
        "debian12, rocky9 or amzn2023; or run `stackc lock --online`, which reads the image"
    )
    if base.os == UNKNOWN_OS:
        cause = f"the name `{image}` does not tell its OS"
        platforms = all_platforms().values()
        for tagged in (name for each in platforms for name in each.tags_with_system(base, catalog)):
            fix = f"name the system in the tag, as in `{tagged}`; or {fix}"
    raise InputError([error("base-os", cause, request.location, help=fix)])


def as_set_up(base: Base, spec: Spec) -> Base:
    """Return the base as components find it.

    It lacks what `setup` removes, and has what a component installs ahead of all others.
    """
    base = _without(base, spec.contents.removed_from_base)
    for name, request in spec.components.items():
        base = BUILT_IN.package(name).amend_base(base, request)
    return base


def _without(base: Base, removed: Remove) -> Base:
    if not (gone := {name for name in base.provides if is_removed(name, removed)}):
        return base
    return replace(
        base,
        provides={name: v for name, v in base.provides.items() if name not in gone},
        builds={name: v for name, v in base.builds.items() if name not in gone},
        runtime=base.runtime and _without(base.runtime, removed),
    )


def is_removed(name: str, removed: Remove) -> bool:
    """Return whether a step takes a component away."""
    if not removed.projects and not removed.packages:
        return False
    package = BUILT_IN.package(name)
    if "python-package" in package.roles:
        return canonicalize_name(name) in removed.projects
    pattern = package.recognise.packages or "(?!)"
    libraries = (each for each in removed.packages if not re.search("-dev(el)?$", each))
    return any(each.startswith("lib") and re.fullmatch(pattern, each) for each in libraries)


def unknown_images(request: BaseRequest, catalog: Catalog, arch: str | None) -> Iterator[ImageRef]:
    """Yield the images that neither the catalog nor the spec describes."""
    base = describe_base(request, catalog, arch)
    if not base.is_known and (base.os == UNKNOWN_OS or not request.describes_contents):
        yield request.image
    runtime = request.runtime and BaseRequest(request.runtime, request.location)
    if runtime and not describe_base(runtime, catalog, arch).is_known:
        yield runtime.image


def _runtime_base(
    base: Base, request: BaseRequest, catalog: Catalog, arch: str | None
) -> Base | None:
    """None where the second stage starts from the same image."""
    if base.runtime_image == base.image:
        return None
    if not request.runtime:  # What the spec says of a devel image holds for its runtime image.
        return describe_base(replace(request, image=base.runtime_image, nvcc=False), catalog, arch)
    at = request.runtime_location or request.location
    runtime = BaseRequest(request.runtime, at, inspected=request.inspected)
    named = describe_base(runtime, catalog, arch)
    return replace(named, os=base.os, os_is_assumed=True) if named.os == UNKNOWN_OS else named


def describe_base(request: BaseRequest, catalog: Catalog, arch: str | None = None) -> Base:
    image = request.image
    base = Base(image, image, request.location, request.os or os_in_name(image) or UNKNOWN_OS)
    for platform in all_platforms().values():
        base = platform.describe(base, request, catalog, arch)
    if (found := request.inspected.get(str(image))) and not base.is_catalogued:
        # The spec's word comes first.
        has_compiler = found.nvcc if request.nvcc is None else request.nvcc
        os, cuda = request.os or found.os, request.cuda or found.cuda
        base = replace(base, os=os, cuda=cuda, nvcc=has_compiler, inspected=found)
        base = replace(base, provides=found.provides, prefixes=found.prefixes)
        base = replace(base, kind=found.kind or base.kind)
        base = base if request.toolkits else replace(base, other_toolkit=found.other_toolkit)
    stated = {name: None if v == "unknown" else v for name, v in request.provides.items()}
    provides = {name: v for name, v in {**base.provides, **stated}.items() if v != "none"}
    parts = {name: split_build(name, version or "") for name, version in provides.items()}
    return replace(
        base,
        runtime_image=request.runtime or base.runtime_image,
        is_described=base.is_described or bool(stated or request.toolkits),
        provides={name: version or None for name, (version, _) in parts.items()},
        builds={name: build for name, (_, build) in parts.items() if build},
    )


def split_build(name: str, version: str) -> tuple[str, str]:
    """Return the release and the build of a version such as `2.9.0+cu130`."""
    local = BUILT_IN.package(name).local_version if "+" in version else None
    match = local and re.fullmatch("(.+)[+]" + local.pattern, version)
    return (match[1], match[2]) if match else (version, "")


@lru_cache(maxsize=256)
def os_in_name(image: ImageRef) -> Distro | None:
    """The one distribution that the repository and the tag name. The registry never counts."""
    parts = image.repository.split("/")
    words = re.split(r"[-_]", image.tag or "")
    first = words[0].removeprefix("stream")
    candidates = [parts[-1] + first] if first[:1].isdigit() and parts[-1].isalpha() else []
    candidates += [word for word in words if word in CODE_NAMES or word[-1:].isdigit()]
    found = [distro for distro in map(parse_distro, candidates) if distro]
    if not found:
        found = [distro for distro in map(parse_distro, parts[-2:]) if distro]
        if found and found[0].name == "rhel" and first.startswith(f"{found[0].version}."):
            return parse_distro(f"rhel{first}")
    agree = (a.name == found[0].name and versions.same(a.version, found[0].version) for a in found)
    return found[0] if found and all(agree) else None
