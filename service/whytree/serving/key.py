"""The API key, which every door checks."""

import hmac

from whytree.errors import UnauthorizedError


class Key:
    """The API key. Programs send it as a bearer token."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._key)

    def is_bearer(self, authorization: bytes) -> bool:
        """Returns whether an Authorization header's value holds the key."""
        scheme, _, given = authorization.partition(b" ")
        return scheme.lower() == b"bearer" and self.matches(given.strip())

    def sign(self, message: bytes) -> bytes:
        """Returns a signature that only a holder of the key can make, in hexadecimal."""
        return hmac.new(self._key, message, "sha256").hexdigest().encode()


def key_needed() -> UnauthorizedError:
    """Returns the error for a request without the key."""
    return UnauthorizedError("This needs the API key. Send the header Authorization: Bearer KEY.")
