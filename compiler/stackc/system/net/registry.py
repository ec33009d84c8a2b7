"""Reading from a registry."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

from stackc.model.image import DIGEST, DOCKER_HUB, ImageRef
from stackc.system.net import enroot, http
from stackc.system.net.challenge import answer, choose_challenge
from stackc.system.net.http import Client, NetError, StatusError
from stackc.system.net.logins import Login, find_login

# An index covers all architectures, so its digest is the one to pin where there is one.
_ACCEPT = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_MAX_BYTES = 4 * 2**20
_MAX_PAGES = 200
_MAX_REASON = 200


class NoImageError(NetError):
    def __init__(self, reason: str = "") -> None:
        super().__init__(f"the registry has no such image{reason}", "check its name and tag")


class DeniedError(NetError):
    """The registry wants a login, or another."""


class ImageRepository:
    """One repository of a registry. Each method raises `NetError`."""

    actions = "pull"  # that it asks a token for

    def __init__(self, image: ImageRef, client: Client) -> None:
        self.client, self.reference = client, image.digest or image.tag or "latest"
        self.registry, self.name = image.registry or DOCKER_HUB[0], image.repository
        if self.registry in DOCKER_HUB:
            self.registry = "registry-1.docker.io"
            self.name = self.name if "/" in self.name else f"library/{self.name}"
        self._url = f"{_origin(self.registry, client)}/v2/{self.name}/"
        self._authorization: str | None = None
        self._login: Login | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it is reached without TLS."""
        return self._url.startswith("http:")

    def digest(self, tag: str | None = None) -> str:
        """Return what the tag points to. Docker Hub counts a GET against its quota, and no HEAD."""
        reference = tag or self.reference
        with self.open(f"manifests/{reference}", "HEAD") as response:
            stated: str = response.headers.get("Docker-Content-Digest", "")
        is_digest = re.fullmatch(DIGEST, stated)
        return stated if is_digest else self._fetch("manifests", reference)[1]

    def manifest(self, reference: str | None = None) -> Any:
        return self._fetch("manifests", reference or self.reference)[0]

    def config(self, digest: str) -> Any:
        return self._fetch("blobs", digest)[0]

    def tags(self) -> Iterator[str]:
        path = "tags/list?n=1000"
        for _ in range(_MAX_PAGES):
            with self.open(path) as response:
                listed, link = (
                    _json(http.read(response, _MAX_BYTES)),
                    response.headers.get("Link", ""),
                )
            yield from map(str, listed.get("tags") or ())
            if not (following := re.match(r"<[^?>]*(\?[^>]*)>", link)):
                return
            path = urljoin("tags/list", following[1])

    def open(
        self,
        path: str,
        method: str | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Any:
        headers = {"Accept": ", ".join(_ACCEPT), **(headers or {})}
        try:
            try:
                return self._request(path, method, headers, body)
            except StatusError as refusal:
                if refusal.status != 401:
                    raise
                offered = refusal.headers.get_all("WWW-Authenticate") or []
            challenge = choose_challenge(offered, self._url)
            self._login = find_login(self.registry, self.name, challenge.host)
            self._authorization = answer(
                challenge, self.name, self._login, self.client, self.actions
            )
            return self._request(path, method, headers, body)
        except StatusError as refusal:
            raise self._explained(refusal) from None

    def _request(
        self, path: str, method: str | None, headers: Mapping[str, str], body: bytes | None = None
    ) -> Any:
        """A redirect's target must not say which token service gets the login."""
        try:
            return self.client.open(self._url + path, headers, self._authorization, body, method)
        except StatusError as refusal:
            has_token = (self._authorization or "").startswith("Bearer")
            if method == "HEAD" and (refusal.status != 401 or has_token):
                # Some registries know no HEAD, and none can give its reason in reply to one.
                return self._request(path, None, headers)
            if refusal.status not in (401, 403) or http.is_same_server(refusal.url, self._url):
                raise
            cause = f"the registry redirects to {urlsplit(refusal.url).hostname}, and {refusal}"
            fix = "that server gets no login of the registry's; tell the registry's operator"
            raise NetError(cause, fix) from None

    def _explained(self, refusal: StatusError) -> NetError:
        sent = [self._authorization, self._login and http.basic(*self._login)]
        secrets = [each.partition(" ")[2] for each in sent if each] + [*(self._login or ())[1:]]
        reason = _reason(refusal.body, secrets)
        if refusal.status == 404:
            return NoImageError(reason)
        if refusal.status in (401, 403):
            cause = "refuses your login" if self._login else "wants a login, and none is stored"
            fix = f"check its name, and run `docker login` or `podman login` for {self.registry}"
            unused = "" if self._login else enroot.why_unused(self.registry)
            return DeniedError(f"the registry {cause}{reason}", unused or fix)
        refusal.args = (f"{refusal}{reason}",)
        if reason and not refusal.may_pass:
            refusal.fix = refusal.fix or "do as it says, or ask the registry's operator"
        return refusal

    def _fetch(self, kind: str, reference: str) -> tuple[Any, str]:
        """Return a JSON document and its digest."""
        if not re.fullmatch(rf"{DIGEST}|[\w.-]+", reference):
            raise NetError("the manifest holds a digest of an unknown kind")
        with self.open(f"{kind}/{reference}") as response:
            data, stated = (
                http.read(response, _MAX_BYTES),
                response.headers["Docker-Content-Digest"],
            )
        wanted = reference if ":" in reference else stated or "sha256"
        algorithm = "sha512" if wanted.startswith("sha512") else "sha256"
        digest, document = f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}", _json(data)
        is_manifest = kind != "manifests" or document.get("schemaVersion") == 2
        if not is_manifest and ("schemaVersion" in document or "mediaType" in document):
            fix = "if it is an image, pull it and push it again with a current engine"
            raise NetError("its manifest is neither OCI's nor of Docker's schema 2", fix)
        if not is_manifest or wanted not in (digest, algorithm):
            raise NetError("the reply is not an intact image manifest", may_pass=True)
        return document, digest


def _json(data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise NetError("the reply is not an intact image manifest", may_pass=True)
    return document


def _reason(body: bytes, secrets: list[str]) -> str:
    """Return the `errors` of a refusal as one short line, to go on from a message.

    https://github.com/opencontainers/distribution-spec/blob/main/spec.md#error-codes
    """
    try:
        said = [each.get("message") or each.get("code") for each in json.loads(body)["errors"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    text = "; ".join(dict.fromkeys(each for each in said if isinstance(each, str)))
    for secret in filter(None, secrets):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    text = text if len(text) <= _MAX_REASON else f"{text[:_MAX_REASON]} ..."
    return f' (it says "{text}")' if text else ""


def _origin(registry: str, client: Client) -> str:
    """As with Docker, only a registry on loopback may do without TLS."""
    secure = f"https://{registry}"
    if http.is_loopback(secure):
        try:
            client.open(f"{secure}/v2/").close()
        except NetError as problem:
            if problem.may_pass and not isinstance(problem, StatusError):
                return f"http://{registry}"
    return secure
