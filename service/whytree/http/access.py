"""Who may ask: the API key, and the host names that the service answers to."""

import hmac
import ipaddress
import re
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from litestar.types import ASGIApp, Receive, Scope, Send

from whytree.errors import MalformedError, quoted
from whytree.serving.key import Key, key_needed

COOKIE = "whytree"
COOKIE_SECONDS = 12 * 3600
SIGN_IN = "/sign-in"
SIGN_OUT = "/sign-out"
PROBES = ("/v2/health/live", "/v2/health/ready")
_TOKEN = re.compile(rf"(?:^|;)\s*{COOKIE}=([0-9]{{1,12}})\.([0-9a-f]{{64}})".encode())


def new_token(key: Key) -> str:
    """Returns the cookie that a browser trades the key for: when it expires, signed."""
    expiry = b"%d" % (time.time() + COOKIE_SECONDS)
    return (expiry + b"." + _signature(key, expiry)).decode()


def _has_token(key: Key, cookies: bytes) -> bool:
    return any(
        hmac.compare_digest(signature, _signature(key, expiry)) and time.time() < int(expiry)
        for expiry, signature in _TOKEN.findall(cookies)
    )


def _signature(key: Key, expiry: bytes) -> bytes:
    return key.sign(b"whytree page until " + expiry)


class AllowedHosts:
    """The names that a request's Host may be: local ones, and the operator's.

    Any other could be a web page's own name, pointed at this machine to read it (DNS rebinding).
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._patterns = ["localhost", "*.localhost", *map(_host_name, names)]
        self.check = lru_cache(64)(self._check)

    def _check(self, header: bytes) -> None:
        name = _host_name(header.decode("latin-1"))
        is_listed = any(fnmatchcase(name, pattern) for pattern in self._patterns)
        if not is_listed and not is_loopback(name):
            raise MalformedError(
                f"This service does not answer to the host {quoted(name)}. "
                "If that is its name, add it to --allowed-hosts."
            )


class Guard:
    """The checks on every request but the probes, which come by address and without a key."""

    def __init__(self, key: Key | None, allowed_hosts: Sequence[str]) -> None:
        self._key = key
        self._hosts = AllowedHosts(allowed_hosts) if allowed_hosts else None

    def check(self, path: str, headers: dict[bytes, bytes]) -> None:
        if self._hosts and b"host" in headers:  # a browser always sends one
            self._hosts.check(headers[b"host"])
        if not self._key or path in (SIGN_IN, SIGN_OUT):
            return
        is_bearer = self._key.is_bearer(headers.get(b"authorization", b""))
        if not is_bearer and not _has_token(self._key, headers.get(b"cookie", b"")):
            raise key_needed()

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["path"] not in PROBES:
                self.check(scope["path"], dict(scope["headers"]))
            await app(scope, receive, send)

        return guarded


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _host_name(host: str) -> str:
    """Returns a host without its scheme, port, brackets, last dot or capitals."""
    host = re.sub(r"^https?://|/$", "", host.lower())
    if host.startswith("["):
        return host[1:].partition("]")[0]
    if host.count(":") == 1:  # more would be an IPv6 address
        host = host.partition(":")[0]
    return host.removesuffix(".")
