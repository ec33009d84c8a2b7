"""References that mean something else tomorrow."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, Location, warning
from stackc.model.image import ImageRef
from stackc.model.inventory import Checkout
from stackc.rules.case import Case, for_any_version

_MOVING_TAG = re.compile(r"(latest|nightly|stable|rolling|devel|testing|main|master)(-.*)?")
_BRANCH = re.compile(r"(refs/heads/.*|(origin/)?(main|master|trunk|dev|devel|develop|HEAD))")
_PIP_GIT = re.compile(r"git\+(\w+://(?:[^/@\s]*@)?[^@#\s]+)(?:@([^#\s;]+))?")


def base_tag(case: Case) -> Iterator[Diagnostic]:
    base = case.image.base
    yield from _moving(base.image, base.location)


def copied_tags(case: Case) -> Iterator[Diagnostic]:
    for image, at in case.image.images.items():
        yield from _moving(image, at)


def _moving(image: ImageRef, at: Location) -> Iterator[Diagnostic]:
    if image.digest or image.repository in ("", "scratch"):
        return
    if _MOVING_TAG.fullmatch(image.tag or "latest"):
        message = f"`{image}` will be another image tomorrow"
        fix = "name a release's tag, or add `@sha256:` and the digest"
        yield warning("floating-tag", message, at, help=fix)


@for_any_version
def git_refs(case: Case) -> Iterator[Diagnostic]:
    checkouts = list(case.image.checkouts)
    for requirement in case.image.pip:
        if match := _PIP_GIT.search(requirement.text):
            checkouts.append(Checkout(match[1], match[2], requirement.location))
    for checkout in checkouts:
        if not checkout.ref or _BRANCH.fullmatch(checkout.ref):
            what = f"`{checkout.ref}`" if checkout.ref else "the default branch"
            message = f"{what} of {checkout.url} moves, so two builds can differ"
            yield warning("floating-ref", message, checkout.location, help="name a tag or a commit")


BASE_RULES = [base_tag]
RULES = [base_tag, copied_tags, git_refs]
