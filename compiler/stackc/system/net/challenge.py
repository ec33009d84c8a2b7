"""Answering a registry that asks for a login. RFC 9110, section 11, has the header's grammar."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from stackc.system.net import http
from stackc.system.net.http import Client, NetError
from stackc.system.net.logins import TOKEN_USER, Login

# A scheme, or a parameter with a value that is quoted or bare.
_WORD = re.compile(r'([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?')
_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Challenge:
    realm: str = ""  # the token service. Without one, the registry takes the login itself.
    service: str = ""

    @property
    def host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.realm).hostname or ""
        return ""


def choose_challenge(headers: Sequence[str], registry_url: str) -> Challenge:
    """Take Bearer, or else Basic. Raises `NetError`."""
    offered: dict[str, dict[str, str]] = {}
    for header in headers:
        given: dict[str, str] = {}
        for name, has_value, quoted, bare in _WORD.findall(header):
            if has_value:
                given[name.lower()] = re.sub(r"\\(.)", r"\1", quoted) or bare
            else:
                offered.setdefault(name.lower(), given := {})
    if "bearer" in offered:
        realm = offered["bearer"].get("realm", "")
        is_local = http.is_loopback(realm) and http.is_loopback(registry_url)
        if not (realm.startswith("https://") or (realm.startswith("http://") and is_local)):
            raise NetError("the registry's token service has no TLS, so it gets no login")
        return Challenge(realm, offered["bearer"].get("service", ""))
    if offered and "basic" not in offered:
        fix = "pull the image with an engine, and name that copy"
        raise NetError("the registry takes neither a Bearer nor a Basic login", fix)
    return Challenge()


def answer(
    challenge: Challenge,
    repository: str,
    login: Login | None,
    client: Client,
    actions: str = "pull",
) -> str | None:
    """Return the Authorization header for the registry. Raises `NetError`."""
    if not (realm := challenge.realm):
        return http.basic(*login) if login else None
    query = {"service": challenge.service, "scope": f"repository:{repository}:{actions}"}
    if login and login[0] == TOKEN_USER:
        form = {"grant_type": "refresh_token", "client_id": "stackc", "refresh_token": login[1]}
        response = client.open(realm, body=urlencode(query | form).encode())
    else:
        url = realm + ("&" if "?" in realm else "?") + urlencode(query)
        response = client.open(url, login=http.basic(*login) if login else None)
    with response:
        try:
            given = json.loads(http.read(response, _MAX_BYTES))
            return f"Bearer {given.get('token') or given['access_token']}"
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise NetError("the registry's token service gave no token", may_pass=True) from None
