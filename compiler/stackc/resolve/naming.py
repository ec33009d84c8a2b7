"""The names of a target's image and image files."""

import re
from dataclasses import replace

from stackc.diagnostics import InputError, error
from stackc.model.image import ImageRef, parse_image
from stackc.model.spec import Spec
from stackc.model.stack import Stack


def name_outputs(stack: Stack, spec: Spec, *, in_list: bool, lock: str = "unlocked") -> Stack:
    """Fill in `image`, `sif` and `sqsh`. Hosts of a list never share one."""
    host = stack.host.name if stack.host else "any"

    def fill(template: str, host_name: str = host) -> str:
        return template.replace("{host}", host_name).replace("{lock}", lock)

    def file(template: str | None, suffix: str) -> str:
        template = template or stack.name + suffix
        if in_list and "{host}" not in template:
            template = template.removesuffix(suffix) + "-{host}" + suffix
        return fill(template)

    template = spec.image or _as_repository(stack.name)
    image = parse_image(fill(template, _as_repository(host)))
    if image and in_list and "{host}" not in template:
        image = parse_image(str(replace(image, tag=f"{image.tag}-{host}" if image.tag else host)))
    if not image:
        message = f"`{template}` gives no valid image name for host `{host}`"
        at = spec.document["image"].location
        raise InputError([error("invalid-value", message, at, help="shorten the tag")])
    tagged = ImageRef(image.registry, image.repository, image.tag or "latest")
    return replace(stack, image=tagged, sif=file(spec.sif, ".sif"), sqsh=file(spec.sqsh, ".sqsh"))


def _as_repository(name: str) -> str:
    return re.sub(r"[._-]{2,}", "-", name.lower())
