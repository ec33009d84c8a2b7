"""From the name of an image to what it holds."""

import inspect
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from stackc.catalog import Catalog
from stackc.detect.binary import root
from stackc.detect.binary.elf import read_binary
from stackc.detect.image import own_lock, owners, python, software, split_scheme, system
from stackc.detect.recipe.limits import within_limits
from stackc.diagnostics import InputError, Location, error, warning
from stackc.hashes import digest
from stackc.model.binary import Binary
from stackc.model.image import parse_image
from stackc.model.site import Site
from stackc.resolve.mirrors import mirrored_image
from stackc.sdk.hardware import all_platforms, all_products
from stackc.sdk.product import Product
from stackc.sdk.scan import Scan
from stackc.system.images.cache import Cache
from stackc.system.images.layers import DAMAGE, read_layer
from stackc.system.images.local import read_from_engine, read_path
from stackc.system.images.remote import read_remote
from stackc.system.images.tree import ImageError, Store, Tree, damaged
from stackc.system.net.download import Progress
from stackc.system.net.http import Client, NetError

_ENGINES = {"podman": "podman", "buildah": "buildah", "docker-daemon": "docker"}


def scan_image(name: str, arch: str, site: Site, catalog: Catalog, progress: Progress) -> Scan:
    """`arch` chooses among the images of an index. Raises `InputError`."""
    products = all_products(catalog)
    names, contents = software.wanted_files(catalog)
    names += (*python.NAMES, *(p for each in products for p in each.file_names))
    contents += (
        *system.CONTENTS,
        *python.CONTENTS,
        *own_lock.CONTENTS,
        *root.CONTENTS,
        *owners.CONTENTS,
    )
    contents += (pattern for each in products for pattern in each.file_contents)
    try:
        with tempfile.TemporaryDirectory(prefix="stackc-") as folder, within_limits(Path(name)):
            store = make_store(names, contents, Path(folder))
            tree = _open(name, store, arch, site, progress)
            return _read(Scan(name, tree, catalog), products)
    except DAMAGE as problem:
        failure = damaged(problem)
    except NetError as problem:
        fix = problem.fix or "try again"
        failure = ImageError(f"cannot be read: {problem}", fix, "lookup-failed")
    except OSError as problem:
        fix = "check its path and permissions, and that TMPDIR has room"
        cause = problem.strerror or problem
        failure = ImageError(f"cannot be read: {cause}", fix, "unreadable-file")
    except ImageError as problem:
        failure = problem
    raise InputError([error(failure.code, f"{name} {failure}", Location(name), help=failure.fix)])


def make_store(names: list[str], contents: list[str], folder: Path) -> Store:
    """Return room for the files that the patterns name, and for all binaries."""
    readers = {n: r for each in all_platforms().values() for n, r in each.section_readers.items()}
    # What another release of these has read is not taken from the cache.
    parts: list[Any] = [Binary, Store, read_binary, read_layer, *readers.values()]
    code = (Path(inspect.getfile(each)).read_text("utf-8") for each in parts)
    cache = Cache(digest([*names, "", *contents, *code]))
    return Store(names, contents, partial(read_binary, sections=readers), folder, cache)


def _open(name: str, store: Store, arch: str, site: Site, progress: Progress) -> Tree:
    scheme, rest = split_scheme(name)
    if scheme in _ENGINES:
        return read_from_engine(_ENGINES[scheme], rest, store, arch)
    if scheme not in ("docker", "oras"):
        if not Path(rest).exists() and ":" in rest and parse_image(rest):
            fix = f"for a registry's image write docker://{rest}; for an engine's, podman:// or docker-daemon://"
            raise ImageError("is no file", fix, "unreadable-file")
        return read_path(Path(rest), store, arch)
    if not (image := parse_image(rest.replace("#", "/", 1))):  # enroot's form
        fix = "write docker://REGISTRY/NAME:TAG"
        raise ImageError("is not an image's name", fix, "invalid-value")
    tree = read_remote(mirrored_image(image, site), store, arch, Client(site), progress)
    tree.name = str(image)
    return tree


def _read(scan: Scan, products: list[Product]) -> Scan:
    rpms = system.read_system(scan)
    if not (scan.os_name or scan.arch):
        fix = "name an image's root, or the image itself"
        raise ImageError("has no system that stackc can read: no os-release, and no C library", fix)
    software.find_software(scan)
    scan.environments = python.read_environments(scan)
    scan.conda_packages = python.read_conda_packages(scan)
    # That with a framework is the one to judge, though a job may have to activate it.
    frameworks = {each.name for each in scan.catalog.packages if each.is_framework}
    scan.environments.sort(key=lambda each: frameworks.isdisjoint(each.packages))
    scan.owners = owners.read_owners(scan, rpms)
    software.find_wheels_copies(scan, scan.owners)
    for product in products:
        for found in [*product.read_files(scan)]:
            scan.add(found)
    if closed := scan.tree.unread:
        message = f"stackc could not read {', '.join(sorted(closed)[:5])} in {scan.name}"
        fix = "if that is for want of permission, open it to its users, or run this as its owner"
        scan.diagnostics.append(warning("stack-not-seen", message, scan.location, help=fix))
    own_lock.compare_with_lock(scan)
    return scan
