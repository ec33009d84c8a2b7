"""Putting an image of one layer into a registry, on a machine that may have no engine for that."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any
from urllib.parse import urljoin

from stackc.system.net import http
from stackc.system.net.http import NetError, StatusError
from stackc.system.net.registry import ImageRepository

_OCI = "application/vnd.oci.image"


class WritableRepository(ImageRepository):
    """https://github.com/opencontainers/distribution-spec/blob/main/spec.md#push"""

    actions = "pull,push"

    def push(
        self, tag: str, layer: Path, digest: str, config: Any, annotations: Mapping[str, str]
    ) -> None:
        """`digest` is that of the layer, a tar.gz. The tag appears last. Raises `NetError`."""
        settings, size = json.dumps(config).encode(), layer.stat().st_size
        own = f"sha256:{hashlib.sha256(settings).hexdigest()}"
        with layer.open("rb") as file:
            self._upload(file, size, digest)
        self._upload(settings, len(settings), own)
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_OCI}.manifest.v1+json",
            "config": {"mediaType": f"{_OCI}.config.v1+json", "digest": own, "size": len(settings)},
            "layers": [{"mediaType": f"{_OCI}.layer.v1.tar+gzip", "digest": digest, "size": size}],
            "annotations": dict(annotations),
        }
        headers = {"Content-Type": str(manifest["mediaType"])}
        self.open(f"manifests/{tag}", "PUT", headers, json.dumps(manifest).encode()).close()

    def _upload(self, body: bytes | IO[bytes], size: int, digest: str) -> None:
        with self.open("blobs/uploads/", "POST", body=b"") as response:
            url = urljoin(f"{self._url}blobs/uploads/", response.headers.get("Location", ""))
        if self._url.startswith("https:") and not url.startswith("https:"):
            raise NetError("the registry asks for the upload without TLS")
        url += f"{'&' if '?' in url else '?'}digest={digest}"
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
        login = self._authorization if http.is_same_server(url, self._url) else None
        try:
            self.client.open(url, headers, login, body, "PUT").close()
        except StatusError as refusal:
            raise self._explained(refusal) from None
