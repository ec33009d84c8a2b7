"""CycloneDX bills of materials: of what specs and their locks declare, or of a built image.

None has a serial number or a time, so each changes only with what it describes.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version as version_of
from typing import Any
from urllib.parse import quote

from packageurl import PackageURL
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from stackc.actions.output.holdings import Held, held_by_image
from stackc.catalog import Catalog
from stackc.detect.image.scan import scan_image
from stackc.hashes import short_hash
from stackc.model.component import Component, Download
from stackc.model.image import in_full, parse_image
from stackc.model.lock import BasePin, GitPin, Pin
from stackc.model.site import Site
from stackc.model.spec import Contents
from stackc.model.stack import Stack
from stackc.model.steps import Patch, Pip
from stackc.sdk.hardware import all_platforms
from stackc.sdk.scan import Scan
from stackc.system.net.download import Progress

Json = dict[str, Any]

_SOURCE = {"deb": "source", "rpm": "src"}  # what a purl has for a source package's CPU
_DECLARED = (
    "This lists declared parts only: what the spec and its lock name. It is not a scan, and lacks "
    "the contents of the base image, dependencies that are not locked, and whatever steps install."
)
_SCANNED = (
    "This lists the packages of the distribution, of Python and of conda, and the components that "
    "stackc knows or has built. It lacks other software that steps have installed."
)


def of_stack(stack: Stack) -> str:
    facts = {"scope": _DECLARED, "arch": stack.arch, "host": stack.host and stack.host.name}
    return _document(_image(stack, "image"), "pre-build", facts, {"image": _parts(stack)})


def of_stacks(stacks: Sequence[Stack], name: str) -> str:
    """Each image is a part, which depends on its own. A part that several hold is there once."""
    images = {f"image:{stack.image}": stack for stack in stacks}
    parts = {ref: map(_shared, _parts(stack)) for ref, stack in images.items()}
    own = (_image(stack, ref) for ref, stack in images.items())
    subject = {"type": "platform", "bom-ref": "specs", "name": name}
    return _document(subject, "pre-build", {"scope": _DECLARED}, {"specs": own, **parts})


def sbom_of_image(
    name: str, arch: str | None, site: Site, catalog: Catalog, progress: Progress
) -> str:
    """Raises `InputError`."""
    return of_scan(scan_image(name, arch or "x86_64", site, catalog, progress))


def of_scan(scan: Scan) -> str:
    subject = {"type": "container", "bom-ref": "image", "name": scan.name}
    facts = {"scope": _SCANNED, "arch": scan.arch}
    return _document(subject, "post-build", facts, {"image": _scanned(scan)})


def _document(subject: Json, phase: str, facts: Json, parts: Mapping[str, Iterable[Json]]) -> str:
    """`parts` are by the reference of what holds them."""
    held = {ref: {part["bom-ref"]: part for part in listed} for ref, listed in parts.items()}
    every = {ref: part for listed in held.values() for ref, part in listed.items()}
    tool = {"type": "application", "name": "stackc", "version": version_of("stackc")}
    document = {
        "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "lifecycles": [{"phase": phase}],
            "tools": {"components": [tool]},
            "component": subject,
            "properties": _properties(facts),
        },
        "components": [{key: value for key, value in p.items() if value} for p in every.values()],
        "dependencies": [{"ref": ref, "dependsOn": [*listed]} for ref, listed in held.items()],
        "compositions": [
            {"aggregate": "incomplete", "assemblies": [*held], "dependencies": [*held]}
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _image(stack: Stack, ref: str) -> Json:
    return {
        "type": "container",
        "bom-ref": ref,
        "name": stack.image.name,
        "version": stack.image.tag,
    }


def _shared(part: Json) -> Json:
    return part | {"bom-ref": f"{part['bom-ref']}:{short_hash(json.dumps(part), 8)}"}


def _purl(kind: str, name: str, version: str | None, space: str = "", **more: str | None) -> str:
    """Scanners match a wheel's build, such as 2.6.0+cu124, by its release alone."""
    version = version.partition("+")[0] if version and kind == "pypi" else version
    qualifiers = {key: value for key, value in more.items() if value}
    return str(PackageURL(kind, space or None, name, version, qualifiers))


def _scanned(scan: Scan) -> Iterator[Json]:
    name, release = scan.os_release
    yield {
        "type": "operating-system",
        "bom-ref": "os",
        "name": name or "unknown",
        "version": release,
    }
    distro = f"{name}-{release}" if release else name
    for own in scan.system_packages:
        source = own.source if own.source != own.name else None
        purl = _purl(
            own.kind, own.name, own.version, name, arch=own.arch, distro=distro, upstream=source
        )
        yield _library(purl, own.name, own.version)
        if source:  # Advisories name the source package, and some scanners ignore `upstream`.
            purl = _purl(
                own.kind, source, own.source_version, name, arch=_SOURCE[own.kind], distro=distro
            )
            yield _library(purl, source, own.source_version)
    for held in (each for each in held_by_image(scan) if each.kind not in ("deb", "rpm")):
        yield from _of_held(held, scan)


def _of_held(held: Held, scan: Scan) -> Iterator[Json]:
    if held.kind == "component" and "python-package" in scan.catalog.roles_of(held.name):
        return  # Its Python package is listed.
    kind = {"component": "generic", "python": "pypi"}.get(held.kind, held.kind)
    part = _library(_purl(kind, held.name, held.version), held.name, held.version)
    part["bom-ref"] += f" {held.where}" * bool(held.where)
    yield part | {"properties": _properties({"prefix": held.where})}


def _library(purl: str, name: str, version: str | None) -> Json:
    return {"type": "library", "bom-ref": purl, "name": name, "version": version, "purl": purl}


def _parts(stack: Stack) -> Iterator[Json]:
    pins = stack.all_pins
    if stack.parent:
        yield _base(BasePin(str(stack.parent.image)), "parent")
    yield _base(pins.runtime_base or pins.base, "base")
    if pins.runtime_base:
        yield _base(pins.base, "build-base") | {"scope": "excluded"}
    os = stack.base.os
    yield {"type": "operating-system", "bom-ref": "os", "name": os.name, "version": os.version}
    if (toolkit := stack.base.gpu_toolkit) and toolkit.version:
        title = all_platforms()[toolkit.platform].title
        yield _component(toolkit.platform, title, Pin(version=toolkit.version, route="base"))
    locked = {name: v for layer in stack.chain for name, v in layer.python_versions.items()}
    yield from (_library(_purl("pypi", name, v), name, v) for name, v in locked.items())
    for layer in stack.chain:
        for name, pin in layer.pins.components.items():
            yield from _of_component(layer.components[name], pin, layer)
        yield from _of_contents(layer.contents, locked, stack)
        for each in layer.environment:
            part = _library(_purl("conda", each.name, each.version), each.name, each.version)
            yield part | {"hashes": _sha256(each.sha256)}
    yield from map(_checkout, pins.git)
    yield from map(_file, pins.downloads)


def _of_component(component: Component, pin: Pin, stack: Stack) -> Iterator[Json]:
    name, part = component.name, _component(component.name, component.title, pin)
    if "python-package" in stack.catalog.roles_of(name) and pin.version:
        part["purl"] = _purl("pypi", _project_of(component, stack), pin.version)
    if patches := component.options.get("patches"):
        part["properties"] += _properties({"patches": ", ".join(patches)})
    yield part | {"scope": "excluded" if stack.leaves_behind(component) else None}
    for label, each in pin.downloads.items():
        version = pin.options.get(f"version_{label}")
        more = Pin(version=version, route=pin.route, url=each.url, sha256=each.sha256)
        yield _component(f"{name}-{label}", f"{component.title}: {label}", more)


def _project_of(component: Component, stack: Stack) -> str:
    """Return pip's name for it, which is the first that the package's pattern admits."""
    pattern = stack.catalog.package(component.name).recognise.pip
    return str(component.options.get("project") or pattern.partition("(")[0] or component.name)


def _of_contents(contents: Contents, locked: Mapping[str, str], stack: Stack) -> Iterator[Json]:
    for package in contents.packages:
        name, _, version = package.partition("=")
        exact, os = None if "*" in version else version, stack.base.os
        kind, distro = "deb" if os.uses_apt else "rpm", f"{os.name}-{os.version}"
        purl = exact and _purl(kind, name, exact, os.name, distro=distro)
        yield _declared("package", package, name, exact) | {"purl": purl}
    for patch in (step.action for step in contents.all_steps if isinstance(step.action, Patch)):
        # A fetched one is among the lock's downloads.
        file = patch.source.file or ""
        if file and not file.startswith(f"{stack.site.fetched}/"):
            part = _file(patch.source)
            yield part | {"properties": _properties({"patches": patch.module or patch.folder})}
    steps = [step.action for step in contents.all_steps if isinstance(step.action, Pip)]
    for wanted in (*contents.pip, *(r for pip in steps for r in (*pip.packages, *pip.listed))):
        yield from [] if wanted.project in locked else [_python(wanted.text)]


def _properties(values: dict[str, Any]) -> list[Json]:
    return [{"name": f"stackc:{name}", "value": value} for name, value in values.items() if value]


def _sha256(digits: str | None) -> list[Json]:
    return [{"alg": "SHA-256", "content": digits.removeprefix("sha256:")}] if digits else []


def _reference(kind: str, url: str | None) -> list[Json]:
    # git's short form, user@host:path, is no URL.
    is_url = url and "://" in url
    return [{"type": kind, "url": quote(url, safe="%/:@?&=+~#,;")}] if url and is_url else []


def _base(pin: BasePin, ref: str) -> Json:
    image = parse_image(pin.image)
    assert image
    digest = image.digest or pin.digest
    part = {"type": "container", "bom-ref": ref, "name": image.name, "version": image.tag or digest}
    if not digest:
        return part
    where = in_full(image.name)
    purl = _purl("oci", where.rpartition("/")[2], digest, repository_url=where, tag=image.tag)
    return part | {"hashes": _sha256(digest), "purl": purl}


def _component(name: str, title: str, pin: Pin) -> Json:
    return {
        "type": "library",
        "bom-ref": f"component:{name}",
        "name": name,
        "version": pin.version,
        "description": title,
        "hashes": _sha256(pin.sha256),
        "purl": pin.version and _purl("generic", name, pin.version),
        "externalReferences": _reference("distribution", pin.url or pin.repository),
        "properties": _properties({"route": pin.route, **pin.options}),
    }


def _declared(kind: str, text: str, name: str, version: str | None) -> Json:
    part = {"type": "library", "bom-ref": f"{kind}:{text}", "name": name, "version": version}
    return part | {"properties": _properties({kind: text})}


def _python(text: str) -> Json:
    try:
        wanted = Requirement(text)
    except InvalidRequirement:  # A path or a URL.
        return _declared("pip", text, text, None)
    exact = [s.version for s in wanted.specifier if s.operator == "==" and "*" not in s.version]
    name, version = canonicalize_name(wanted.name), min(exact, default=None)
    purl = _purl("pypi", name, version)
    return _declared("pip", text, name, version) | {"purl": None if wanted.url else purl}


def _file(download: Download) -> Json:
    place = download.url or download.file or ""
    return {
        "type": "file",
        "bom-ref": f"file:{place}",
        "name": place.partition("?")[0].rpartition("/")[2] or place,
        "hashes": _sha256(download.sha256),
        "externalReferences": _reference("distribution", download.url),
    }


def _checkout(git: GitPin) -> Json:
    name = git.url.rstrip("/").rpartition("/")[2].removesuffix(".git") or git.url
    part = _declared("git", f"{git.url}@{git.ref or 'HEAD'}", name, git.commit or git.ref)
    return part | {"externalReferences": _reference("vcs", git.url)}
