"""Turns every failure into the documented JSON error, and counts it."""

import logging
from typing import Any

from litestar import Response
from litestar.exceptions import HTTPException
from msgspec.json import encode

from whytree import errors
from whytree.serving.metrics import Metrics

STATUSES: dict[type[Exception], int] = {
    errors.MalformedError: 400,
    errors.UnauthorizedError: 401,
    errors.NotFoundError: 404,
    errors.StalledError: 408,
    errors.LimitError: 413,
    errors.InputError: 422,
    errors.OverloadedError: 503,
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    503: {"retry-after": "1"},
}

log = logging.getLogger("whytree")


def refusal(
    error: Exception, scope: Any, metrics: Metrics, model: tuple[str, str] = ("", "")
) -> Response[bytes]:
    """`model` is the name and version that the request reached. Names that it only asked for never become labels."""
    status = STATUSES.get(type(error), 500)
    body: dict[str, Any] = {"error": str(error)}
    headers = _HEADERS.get(status)
    if isinstance(error, errors.InputError):
        body |= {
            key: value
            for key, value in (("row", error.row), ("column", error.column))
            if value is not None
        }
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, headers = error.status_code, error.headers
        body["error"] = (
            f"{error.detail}: {scope['method']} {errors.quoted(scope['path'])}. /docs lists the routes."
        )
    elif status == 500:
        log.error("Unexpected error.", exc_info=error, extra={"fields": {"path": scope["path"]}})
        body["error"] = "An unexpected error occurred. The server's log has it."
    metrics.errors.labels(*model, status).inc()
    return Response(
        encode(body), status_code=status, headers=headers, media_type="application/json"
    )
