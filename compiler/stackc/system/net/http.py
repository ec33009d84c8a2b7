"""Requests, with the user's proxy settings and the site's authorities."""

import base64
import http.client
import ipaddress
import netrc
import os
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import IO, Any, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from stackc.model.site import Site

TRIES = 5
PAUSE = 1.0  # seconds before the second try; it doubles
TIMEOUT = 60
LONGEST_PAUSE = 60  # that a server may ask for
_MAX_REFUSAL = 2**14  # the bytes that are read of its body

_Result = TypeVar("_Result")


class NetError(Exception):
    """A look-up or a download failed. Its text holds no secret."""

    def __init__(self, cause: str, fix: str = "", *, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.fix, self.may_pass = fix, may_pass
        self.retry_after = 0.0


class StatusError(NetError):
    """`url` is the one that answered, after any redirects."""

    def __init__(self, status: int, headers: Message, url: str, body: bytes = b"") -> None:
        fixes = {
            401: "put the login for this server in ~/.netrc",
            403: "check that your login may read it",
            407: "put the proxy's login in https_proxy or http_proxy",
        }
        cause = f"the server answered {status} {http.client.responses.get(status, '')}".strip()
        may_pass = status in (408, 429) or status >= 500
        super().__init__(cause, fixes.get(status, ""), may_pass=may_pass)
        self.status, self.headers, self.url, self.body = status, headers, url, body
        self.retry_after = _seconds(headers.get("Retry-After", ""))
        if self.may_pass and self.retry_after > LONGEST_PAUSE:
            self.may_pass, self.fix = False, f"it asks to wait {self.retry_after:.0f} seconds"


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    if date := parsedate_tz(retry_after):
        return max(0.0, mktime_tz(date) - time.time())
    return float(retry_after) if retry_after.strip().isdecimal() else 0.0


def retried(
    action: Callable[[], _Result], on_retry: Callable[[str], None], tries: int = TRIES
) -> _Result:
    for number in range(1, tries):
        try:
            return action()
        except NetError as problem:
            if not problem.may_pass:
                raise
            on_retry(f"{problem}; try {number + 1} of {tries}")
            time.sleep(max(PAUSE * 2 ** (number - 1), problem.retry_after))
    return action()


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_same_server(url: str, other: str) -> bool:
    def server(address: str) -> tuple[str, str]:
        scheme, host = urlsplit(address.lower())[:2]
        return scheme, host.removesuffix(":443" if scheme == "https" else ":80")

    return server(url) == server(other)


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def netrc_login(url: str) -> str | None:
    """Only a `machine` entry counts: `default` would send a password to every vendor."""
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(url).hostname or "")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, netrc.NetrcParseError):
        # The parser's own message quotes the file.
        fix = "check its form, and give it mode 600"
        raise NetError("the netrc file cannot be read", fix) from None
    return basic(entry[0], entry[2] or "") if entry else None


class _Redirects(HTTPRedirectHandler):
    def http_error_308(self, req: Any, fp: Any, code: int, msg: str, headers: Any) -> Any:
        """Python 3.10 does not know this status, which is 307 made permanent."""
        return self.http_error_307(req, fp, 307, msg, headers)

    def redirect_request(self, req: Any, *response: Any) -> Any:
        new = super().redirect_request(req, *response)
        before, after = urlsplit(req.full_url), urlsplit(response[-1])
        if before.scheme == "https" and after.scheme != "https":
            raise NetError("the server redirects from https to a connection without TLS")
        login = req.unredirected_hdrs.get("Authorization")
        if new and login and is_same_server(req.full_url, new.full_url):
            new.add_unredirected_header("Authorization", login)
        if new:
            # urllib copies it, although the next server may be one that is reached directly.
            new.remove_header("Proxy-authorization")
        return new


class Client:
    def __init__(self, site: Site, timeout: float | None = None) -> None:
        self.site, self.timeout = site, timeout or TIMEOUT
        context = ssl.create_default_context()
        if site.certificates:
            context.load_verify_locations(cadata="".join(site.certificates))
            # From Python 3.13 on, it would refuse a CA from a plain `openssl req -x509`.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._direct = build_opener(HTTPSHandler(context=context), _Redirects, ProxyHandler({}))
        self._usual = build_opener(HTTPSHandler(context=context), _Redirects)

    def open(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        login: str | None = None,
        body: bytes | IO[bytes] | None = None,
        method: str | None = None,
    ) -> Any:
        """The response. `login` is an Authorization header, which no other server gets to see."""
        try:
            headers = {"User-Agent": "stackc", **(headers or {})}
            request = Request(url, body, headers, method=method)
            if login:
                request.add_unredirected_header("Authorization", login)
            opener = self._direct if is_loopback(url) else self._usual
            return opener.open(request, timeout=self.timeout)
        except HTTPError as problem:
            said = b""
            with closing(problem), suppress(NetError):
                said = read(problem, _MAX_REFUSAL)
            raise StatusError(problem.code, problem.headers, problem.filename, said) from None
        except (ValueError, http.client.InvalidURL):
            # Their messages quote the value, which may be a proxy's password or a token.
            raise NetError("an address, the proxy setting or the login is malformed") from None
        except (OSError, http.client.HTTPException) as problem:
            raise _connection_error(problem) from None


def read(response: Any, size: int, *, at_once: bool = False) -> bytes:
    """`at_once` returns what has arrived, which a failure would otherwise take with it."""
    try:
        data: bytes = response.read1(size) if at_once else response.read(size)
    except (OSError, http.client.HTTPException) as problem:
        raise _connection_error(problem) from None
    return data


def _connection_error(problem: Exception) -> NetError:
    cause = problem.reason if isinstance(problem, URLError) else problem
    if isinstance(cause, ssl.SSLCertVerificationError):
        fix = "if a private authority signed it, name its certificate as `ca` in the site file"
        return NetError(f"the server's certificate is not trusted: {cause.verify_message}", fix)
    if isinstance(cause, http.client.HTTPException):
        return NetError("the reply was cut short", may_pass=True)
    fix = "check the network and https_proxy, or name a mirror in the site file"
    return NetError(str(getattr(cause, "strerror", None) or cause), fix, may_pass=True)
