"""The builder that Docker is told to use, which may be on another machine."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stackc.diagnostics import InputError, error
from stackc.system.engines import id_of, printed
from stackc.system.process import output_of


class Builder:
    def __init__(self, name: str | None, scratch: Callable[[], Path]) -> None:
        """Without a `name`, it is the one of $BUILDX_BUILDER or of `docker buildx use`."""
        self._name, self._scratch = name, scratch
        self._layouts: dict[str, str] = {}  # by an image's ID

    @cached_property
    def driver(self) -> str:
        said = printed("docker", "buildx", "inspect", *filter(None, [self._name]))
        found = re.search(r"^Driver: +(\S+)", said, re.MULTILINE)
        return found[1] if found else "docker"

    @property
    def is_apart(self) -> bool:
        """Whether it has a store of its own, and so sees none of the daemon's images."""
        return self.driver != "docker"

    def contexts_for(self, images: Iterable[str]) -> list[str]:
        """Return the options that send it images of the daemon's. Raises `InputError`."""
        names = [*images]
        own = (f"{name}={self._layout(name)}" for name in names if self.is_apart)
        return [word for context in own for word in ("--build-context", context)]

    def _layout(self, image: str) -> str:
        if (key := id_of("docker", image)) not in self._layouts:
            folder = Path(tempfile.mkdtemp(prefix="layout-", dir=self._scratch()))
            digest = ""
            with suppress(OSError, ValueError, LookupError, subprocess.CalledProcessError):
                with output_of(["docker", "save", image]) as saved:
                    subprocess.run(["tar", "-xf", "-", "-C", folder], stdin=saved, check=True)
                digest = json.loads((folder / "index.json").read_bytes())["manifests"][0]["digest"]
            if not digest:
                message = (
                    f"{image} cannot be sent to the builder: `docker save` gives no OCI layout"
                )
                fix = "that takes Docker 25 or later, and room in $TMPDIR"
                raise InputError([error("engine-missing", message, help=fix)])
            self._layouts[key] = f"oci-layout://{folder}@{digest}"
        return self._layouts[key]
