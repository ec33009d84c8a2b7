"""The software that comes with an image's installers, packages and pip requirements."""

import posixpath
import re
from collections.abc import Iterator

from stackc import products
from stackc.model.component import Route
from stackc.model.distro import system_of
from stackc.model.inventory import Inventory, Item
from stackc.model.steps import Requirement
from stackc.rules.pip import pip_requirements


def package_name(package: Requirement) -> str:
    text = (
        posixpath.basename(package.text)
        if package.text.endswith((".deb", ".rpm"))
        else package.text
    )
    return re.split(r"=|:|-(?=\d+\.\d)|_(?=[\d*].*\.deb$)|\.(?:x86_64|aarch64)$", text)[0]


def packages_of(image: Inventory, component: str) -> list[Requirement]:
    """Return the distribution's packages that hold a component."""
    if not image.packages:
        return []
    pattern = image.catalog.component(component).get("recognise", {}).get("packages", "(?!)")
    return [package for package in image.packages if re.fullmatch(pattern, package_name(package))]


def with_implied(image: Inventory) -> Inventory:
    """Add each component that something in the image brings. Its `in_image.implied` may say how."""
    bundlers = [i.name for i in image.items if "bundles" in image.catalog.component(i.name)]
    for name in (*bundlers, *_recognised(image)):
        own = products.hook(f"components.{name}", "in_image.implied")
        image = image.with_items(own(image) if own else _from_packages(image, name))
        image = image.with_items(_from_pip(image, name))
    return image


def _recognised(image: Inventory) -> Iterator[str]:
    listed = {
        "packages": [*map(package_name, image.packages)],
        "pip": [r.project for r in image.pip],
    }
    patterns = image.catalog.of_all_components("recognise") if any(listed.values()) else {}
    for name, own in patterns.items():
        if any(
            re.fullmatch(own[k], text) for k in own.keys() & listed.keys() for text in listed[k]
        ):
            yield name


def _from_packages(image: Inventory, name: str) -> Iterator[Item]:
    if not image.rival_of(name) and (packages := packages_of(image, name)):
        version = system_of(image.base.os, image.catalog).get(name)
        yield Item(name, version, "system", packages[0].location)


def _from_pip(image: Inventory, name: str) -> Iterator[Item]:
    data = image.catalog.component(name)
    if "extension" not in data or image.find(name):
        return
    pattern = data["recognise"]["pip"]
    for wanted in [*pip_requirements(image, lambda r: bool(re.fullmatch(pattern, r.project)))][:1]:
        route: Route = "wheel" if "+" in wanted.pin or wanted.parsed.url else "system"
        yield Item(name, wanted.release or None, route, wanted.requirement.location)
