"""Serves behind a path prefix, whether or not the proxy takes the prefix off."""

from typing import Any
from urllib.parse import quote

# What a path of ours can start with. So a prefix such as /models is not taken off twice.
OWN_STARTS = (
    *("", "models", "v1", "v2", "docs", "openapi.json", "metrics"),
    *("page.js", "docs.js", "viewer.js", "sign-in", "sign-out"),
)


def without_prefix(scope: Any, prefix: str) -> Any:
    """Returns the request's scope with our own path, which starts with a slash."""
    path = scope["path"]
    if path != prefix and not path.startswith(f"{prefix}/"):
        return scope
    rest = path.removeprefix(prefix) or "/"
    if rest.split("/")[1] not in OWN_STARTS:
        return scope
    return scope | {"path": rest, "raw_path": quote(rest).encode()}
