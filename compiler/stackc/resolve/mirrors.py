"""Where a build gets things: at the lock's digests and commits, from the site's mirrors."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from stackc.hashes import short_hash
from stackc.model.component import Component, Download
from stackc.model.image import ImageRef, in_full
from stackc.model.lock import BasePin, TargetLock
from stackc.model.site import Site
from stackc.model.spec import Contents
from stackc.model.steps import Action, AddFile, AddRepository, Git, ImageCopy, Patch, Pip, Step


def mirrored_url(url: str, site: Site) -> str:
    return _replace_prefix(url, site.url_mirrors) or url


def mirrored_image(image: ImageRef, site: Site) -> ImageRef:
    if mirrored := _replace_prefix(in_full(image.name), site.registry_mirrors):
        registry, _, repository = mirrored.partition("/")
        return replace(image, registry=registry, repository=repository)
    return image


def _replace_prefix(text: str, mirrors: Mapping[str, str]) -> str | None:
    """The longest prefix wins. It ends at a slash, so example.org is not example.org.uk."""
    for prefix in sorted(mirrors, key=len, reverse=True):
        stem = prefix.removesuffix("/")
        if text == stem or text.startswith(f"{stem}/"):
            return mirrors[prefix].rstrip("/") + text.removeprefix(stem)
    return None


def fetched_path(url: str) -> str:
    """Where a download lies in a fetched folder: under its server's name, as it does there."""
    written = url.partition("://")[2].split("/")
    parts = [re.sub(r"[^A-Za-z0-9._+~-]|^\.|^$", "_", part)[:100] for part in written]
    if parts != written or len(parts) == 1:  # Two addresses must never share a file.
        parts.insert(1, short_hash(url))
    return "/".join(parts)


def image_to_pull(image: ImageRef, pin: BasePin | None, site: Site) -> ImageRef:
    return mirrored_image(replace(image, digest=image.digest or (pin and pin.digest) or None), site)


def _commit(url: str, ref: str | None, pins: TargetLock) -> str | None:
    return next((pin.commit for pin in pins.git if (pin.url, pin.ref) == (url, ref)), None)


def contents_to_fetch(contents: Contents, pins: TargetLock, site: Site) -> Contents:
    def action_of(action: Action) -> Action:
        if isinstance(action, Git):
            ref = _commit(action.url, action.ref, pins) or action.ref
            return replace(action, url=mirrored_url(action.url, site), ref=ref)
        if isinstance(action, Pip):
            urls = ("index", "extra_index", "find_links")
            return replace(action, **{key: _option(getattr(action, key), site) for key in urls})
        if isinstance(action, AddRepository):
            url, key = mirrored_url(action.url, site), download_to_fetch(action.key, site)
            return replace(action, url=url, key=key or action.key, upstream_key=action.key.url)
        if isinstance(action, AddFile | Patch):
            own = action.source
            locked = (pin.sha256 for pin in pins.downloads if pin.url == own.url)
            checked = replace(own, sha256=own.sha256 or next(locked, None))
            return replace(action, source=download_to_fetch(checked, site) or checked)
        if isinstance(action, ImageCopy):
            pin = next((pin for pin in pins.images if pin.image == str(action.image)), None)
            return replace(action, image=image_to_pull(action.image, pin, site))
        return action

    def steps_of(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(replace(step, action=action_of(step.action)) for step in steps)

    return replace(contents, setup=steps_of(contents.setup), steps=steps_of(contents.steps))


def component_to_fetch(component: Component, pins: TargetLock, site: Site) -> Component:
    if component.is_inherited:
        return component
    options = dict(component.options)
    if commit := _commit(options.get("git", ""), options.get("ref"), pins):
        options["ref"] = commit
    return replace(
        component,
        archive=download_to_fetch(component.archive, site),
        key=download_to_fetch(component.key, site),
        new_key=download_to_fetch(component.new_key, site),
        downloads={
            name: download_to_fetch(d, site) or d for name, d in component.downloads.items()
        },
        repository=_option(component.repository, site),
        options={key: _option(value, site) for key, value in options.items()},
    )


def download_to_fetch(download: Download | None, site: Site) -> Download | None:
    if not download or not download.url:
        return download
    if site.fetched:
        return replace(download, url=None, file=f"{site.fetched}/{fetched_path(download.url)}")
    return replace(download, url=mirrored_url(download.url, site))


def _option(value: Any, site: Site) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_option(item, site) for item in value)
    return mirrored_url(value, site) if isinstance(value, str) else value
