"""Who may ask: the API key, and the host names that the service answers to."""

import hmac
import ipaddress
import re
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from litestar.types import ASGIApp, Receive, Scope, Send

from whytree.errors import MalformedError, UnauthorizedError, quoted
from whytree.http.settings import Settings

COOKIE = "whytree"
COOKIE_SECONDS = 12 * 3600
SIGN_IN = "/sign-in"
PROBES = ("/v2/health/live", "/v2/health/ready")
_TOKEN = re.compile(rf"(?:^|;)\s*{COOKIE}=([0-9]{{1,12}})\.([0-9a-f]{{64}})".encode())


class Key:
    """The API key. Programs send it as a bearer token; a browser trades it for a cookie."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._key)

    def new_token(self) -> str:
        """Returns a cookie's value: when it expires, signed. It never holds the key."""
        expiry = b"%d" % (time.time() + COOKIE_SECONDS)
        return (expiry + b"." + self._sign(expiry)).decode()

    def check(self, headers: dict[bytes, bytes]) -> None:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and self.matches(given.strip()):
            return
        for expiry, signature in _TOKEN.findall(headers.get(b"cookie", b"")):
            if hmac.compare_digest(signature, self._sign(expiry)) and time.time() < int(expiry):
                return
        raise UnauthorizedError(
            "This needs the API key. Send the header Authorization: Bearer KEY."
        )

    def _sign(self, expiry: bytes) -> bytes:
        return hmac.new(self._key, b"whytree page until " + expiry, "sha256").hexdigest().encode()


class AllowedHosts:
    """The names that a request's Host may be: local ones, and the operator's.

    Any other could be a web page's own name, pointed at this machine to read it (DNS rebinding).
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._patterns = ["localhost", "*.localhost", *map(_host_name, names)]
        self.check = lru_cache(64)(self._check)

    def _check(self, header: bytes) -> None:
        name = _host_name(header.decode("latin-1"))
        if not any(fnmatchcase(name, pattern) for pattern in self._patterns) and not is_loopback(
            name
        ):
            raise MalformedError(
                f"This service does not answer to the host {quoted(name)}. "
                "If that is its name, add it to --allowed-hosts."
            )


class Guard:
    """The checks on every request but the probes, which come by address and without a key."""

    def __init__(self, settings: Settings) -> None:
        self.key = Key(settings.api_key) if settings.api_key else None
        self._hosts = AllowedHosts(settings.allowed_hosts) if settings.allowed_hosts else None

    def check(self, path: str, headers: dict[bytes, bytes]) -> None:
        if self._hosts and b"host" in headers:  # a browser always sends one
            self._hosts.check(headers[b"host"])
        if self.key and path != SIGN_IN:
            self.key.check(headers)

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
