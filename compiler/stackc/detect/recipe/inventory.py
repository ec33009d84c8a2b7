"""A hand-written file's final image, as the rules see it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackc.catalog import BUILT_IN
from stackc.check.implied import with_implied
from stackc.detect.recipe.findings import hazards_in, unchecked_downloads
from stackc.detect.recipe.image import ListedPackage, RecipeSoftware, Requirements, Unread
from stackc.detect.recipe.native import native_flags
from stackc.detect.recipe.recipe import ParsedRecipe
from stackc.detect.recipe.recognise.builds import torch_archs
from stackc.detect.recipe.recognise.names import VERBS_COMPONENTS, title_of
from stackc.detect.recipe.recognise.python import index_details
from stackc.detect.recipe.text import Text, split_at_gaps
from stackc.diagnostics import Location
from stackc.model.inventory import Checkout, Installed, Inventory
from stackc.model.steps import Requirement
from stackc.model.value import Reference, Setting
from stackc.sdk.rule import CHECK_IMAGE, not_judged

# The rules know these by their packages, and which release each distribution has.
_FROM_PACKAGE_NAMES = ("rdma_core", "libfabric", "openmpi", "mpich")
# These depend on libibverbs and its providers.
_NEED_VERBS = ("libopenmpi-dev", "perftest")


def inventories_of(recipe: ParsedRecipe) -> list[Inventory]:
    """Return the image once for each build's GPU architectures, since each is judged alone."""
    image = with_implied(replace(_inventory(recipe), native_flags=native_flags(recipe)))
    implied = (item for item in image.items if item.found_by == "name")
    image = image.with_items([_with_details(item, image, recipe) for item in implied])
    builds = compiled_for(recipe)
    return [replace(image, gpu_archs=a, gpu_archs_location=at) for a, at in builds] or [image]


def inventory_of_steps(recipe: ParsedRecipe) -> Inventory:
    """Return what a spec's steps add to its image. What they only may add is not judged."""
    whole, certain = _inventory(recipe), _inventory(recipe.certain_part())
    hazards = [
        # A spec's author is told, and its build goes on.
        replace(each, code="private-key-in-image", severity="warning")
        if each.code == "private-key"
        else each
        for each in (*hazards_in(recipe), *unchecked_downloads(recipe))
    ]
    unsure = [item for item in whole.items if item.route != "base" and item not in certain.items]
    for item in unsure:
        message = f"only the build decides whether this step installs {title_of(item.name)}"
        hazards.append(not_judged(message, item.location, help=CHECK_IMAGE))
    return replace(
        whole,
        items=tuple(item for item in certain.items if item.route != "base"),
        pip=certain.pip,
        hazards=tuple(hazards),
        has_unread_parts=whole.has_unread_parts or bool(unsure),
    )


def _inventory(recipe: ParsedRecipe) -> Inventory:
    image, locate = recipe.image, recipe.file.locate
    packages = [p for p in image.in_order(ListedPackage) if not p.is_gone and p.at.is_known]
    pip = [(Requirement(p.at.value, locate(p.at)), p.index) for p in packages if p.is_python]
    for file in image.in_order(Requirements):
        if listed := recipe.requirements(file):
            index = index_details([each.url for each in listed.indexes]) or file.index
            pip += ((requirement, index) for requirement in listed.requirements)
    components = image.components()
    if not image.installed(*VERBS_COMPONENTS, "efa"):
        users = [p for p in packages if p.name in _NEED_VERBS and not p.is_python]
        packages += [replace(p, at=Text.at("libibverbs-dev", p.at.start)) for p in users]
    provides = {s.name: s.version for s in components if s.name and s.route == "base"}
    base = replace(image.base, provides=provides)
    if toolkit := image.toolkit_package():
        base = replace(base, cuda=toolkit[1], nvcc=True, location=locate(toolkit[0].at))
    found = Inventory(
        catalog=recipe.catalog,
        base=base,
        arch=image.arch,
        items=tuple(
            Installed(s.name, s.version, s.route, locate(s.version_at), s.details, None, "recipe")
            for s in components
            if s.name and not (s.route == "system" and s.name in _FROM_PACKAGE_NAMES)
        ),
        env=tuple(_setting(name, v, locate(image.env_at[name])) for name, v in image.env.items()),
        packages=tuple(Requirement(p.at.value, locate(p.at)) for p in packages if not p.is_python),
        pip=tuple(requirement for requirement, _ in pip),
        checkouts=tuple(
            Checkout(str(s.url), str(s.ref) if s.ref else None, locate(s.ref or s.at))
            for s in image.in_order(RecipeSoftware)
            if s.is_git and (s.ref or Text()).is_known and (s.installed_at or not s.is_gone)
        ),
        source="recipe",
        has_unread_parts=any(image.each(Unread)),
    )
    found = replace(found, items=tuple(_with_details(i, found, recipe) for i in found.items))
    # A local version names the build, whatever the index.
    indexes = {r.location: index for r, index in pip if index and "+" not in r.text}
    return found.with_items(_torch_of_index(found, indexes, recipe))


def _torch_of_index(
    image: Inventory, indexes: Mapping[Location, Mapping[str, str]], recipe: ParsedRecipe
) -> Iterator[Installed]:
    """Correct the build of a required torch, which is otherwise that of pip's default index."""
    if not indexes or ((held := image.find("torch")) and not held.version):
        return  # The torch that is there, such as a spec's component, may satisfy it.
    torch = with_implied(image).find("torch")
    if not torch or torch.route != "system" or torch.location not in indexes:
        return
    version = None if "floating" in torch.details else torch.version
    asked = Installed("torch", version, "repository", torch.location, indexes[torch.location])
    details = _with_details(asked, image, recipe).details
    if details.get("variant") != torch.details.get("variant"):
        yield replace(torch, version=version, details=details)


def compiled_for(recipe: ParsedRecipe) -> Iterator[tuple[tuple[str, ...], Location]]:
    """The list of architectures of each build in the image."""
    image = recipe.image
    in_effect = image.components()
    for software in image.in_order(RecipeSoftware):
        is_there = software in in_effect or not (software.name or software.is_gone)
        if is_there and software.archs and software.archs_are_known:
            names = tuple(arch.value for arch in software.archs)
            yield names, recipe.file.locate(software.archs[0])
    # Extensions that are compiled at their first use follow it too.
    if archs := torch_archs(image.env.get("TORCH_CUDA_ARCH_LIST", Text())):
        yield tuple(arch.value for arch in archs), recipe.file.locate(archs[0])


def _setting(name: str, value: Text, location: Location) -> Setting:
    parts = split_at_gaps(value.value)
    parsed = (Reference(part) if n % 2 else part for n, part in enumerate(parts))
    return Setting(name, tuple(part for part in parsed if part != ""), location)


def _with_details(item: Installed, image: Inventory, recipe: ParsedRecipe) -> Installed:
    package = BUILT_IN.package(item.name)
    return replace(item, details=package.recipe_details(item, image, recipe.file.text.value))
