"""The API key. Programs send it as a bearer token; a browser trades it once for a cookie."""

import hmac

from litestar.types import ASGIApp, Receive, Scope, Send

from whytree.errors import UnauthorizedError

COOKIE = "whytree"
SIGN_IN = "/sign-in"
_OPEN = frozenset(["/v2/health/live", "/v2/health/ready", SIGN_IN])


class Key:
    def __init__(self, key: str) -> None:
        self._key = key.encode()
        self.token = hmac.new(self._key, b"whytree page", "sha256").hexdigest()  # the cookie never holds the key

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._key)

    def guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["path"] not in _OPEN:
                self.check(dict(scope["headers"]))
            await app(scope, receive, send)

        return guarded

    def check(self, headers: dict[bytes, bytes]) -> None:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and self.matches(given.strip()):
            return
        cookies = (cookie.strip() for cookie in headers.get(b"cookie", b"").split(b";"))
        if not any(hmac.compare_digest(cookie, f"{COOKIE}={self.token}".encode()) for cookie in cookies):
            raise UnauthorizedError("This needs the API key. Send the header Authorization: Bearer KEY.")
