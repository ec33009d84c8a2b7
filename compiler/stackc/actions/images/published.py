"""What a registry holds under a target's name. `NetError` means that it cannot be asked."""

import re
from contextlib import suppress
from dataclasses import replace

from stackc.actions.images.record import Built, from_config, from_sif
from stackc.model.image import DIGEST, ImageRef
from stackc.model.stack import Stack
from stackc.system.images.remote import image_for
from stackc.system.images.sif import START_BYTES, read_sif
from stackc.system.images.tree import ImageError
from stackc.system.net.http import Client, read
from stackc.system.net.registry import NoImageError, Repository

_SECONDS = 10


def sif_name(stack: Stack) -> ImageRef:
    """Under the same tag, the SIF would replace the Docker image."""
    return replace(stack.image, tag=f"{stack.image.tag}-sif")


def _repository(image: ImageRef, stack: Stack) -> Repository:
    return Repository(image, Client(stack.site, _SECONDS))


def image(stack: Stack) -> Built | None:
    with suppress(NoImageError, ImageError):
        config = image_for(_repository(stack.image, stack), stack.arch)[1]
        return from_config(str(stack.image), config)
    return None


def sif(stack: Stack) -> Built | None:
    """Only the start of the file is downloaded."""
    with suppress(NoImageError, LookupError, TypeError):
        repository = _repository(sif_name(stack), stack)
        blob = repository.manifest()["layers"][0]["digest"]
        if re.fullmatch(DIGEST, blob):
            with repository.open(f"blobs/{blob}") as response:
                found = read_sif(read(response, START_BYTES))
            return from_sif(str(sif_name(stack)), found) if found else None
    return None


def tags(stack: Stack) -> list[str]:
    with suppress(NoImageError):
        return list(_repository(stack.image, stack).tags())
    return []
