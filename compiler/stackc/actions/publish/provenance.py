"""What an image was made from, as a predicate of SLSA provenance v1."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from stackc.actions.images.record import Built
from stackc.actions.images.request import WantedImage
from stackc.formats import Format
from stackc.model.lock import TargetLock
from stackc.resolve.lock.text import pins_hash


def provenance(wanted: WantedImage, format: Format, built: Built) -> bytes:
    """The image's record has shown that it was built from this very spec and lock."""
    stack = wanted.stack
    asked = {
        "spec": stack.spec_file,
        "name": stack.name,
        "host": stack.host.name if stack.host else None,
        "arch": stack.arch,
        "format": format,
        "parent": str(stack.parent.image) if stack.parent else None,
    }
    predicate = {
        "buildDefinition": {
            "buildType": "urn:stackc:build:1",
            "externalParameters": {key: value for key, value in asked.items() if value},
            "internalParameters": {"lock": pins_hash(stack.pins), "record": str(built.record)},
            "resolvedDependencies": [*_dependencies(stack.all_pins)],
        },
        "runDetails": {"builder": {"id": "urn:stackc", "version": {"stackc": version("stackc")}}},
    }
    return (json.dumps(predicate, indent=2) + "\n").encode()


def _dependencies(pins: TargetLock) -> Iterator[dict[str, Any]]:
    for image in filter(None, [pins.base, pins.runtime_base, *pins.images]):
        algorithm, _, value = (image.digest or "").partition(":")
        yield _resource(image.image, f"docker://{image.image}", algorithm, value)
    for name, pin in pins.components.items():
        title = " ".join(filter(None, [name, pin.version]))
        yield _resource(title, pin.url or pin.repository, "sha256", pin.sha256)
        for part, download in pin.downloads.items():
            yield _resource(f"{title} {part}", download.url, "sha256", download.sha256)
    yield from (_resource("download", pin.url, "sha256", pin.sha256) for pin in pins.downloads)
    for checkout in pins.git:
        yield _resource(checkout.ref or "HEAD", checkout.url, "gitCommit", checkout.commit)


def _resource(name: str, uri: str | None, algorithm: str, value: str | None) -> dict[str, Any]:
    parts = {"name": name, "uri": uri, "digest": value and {algorithm: value}}
    return {key: part for key, part in parts.items() if part}
