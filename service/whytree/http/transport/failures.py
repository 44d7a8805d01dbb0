"""Turns every failure into the documented JSON error, and counts it."""

from typing import Any

import msgspec
from litestar import Response
from litestar.exceptions import HTTPException

from whytree import errors
from whytree.serving.failures import failure_of
from whytree.serving.metrics import Metrics

UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)  # what decoding JSON can raise
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    503: {"retry-after": "1"},
}


class Error(msgspec.Struct, omit_defaults=True):
    """The body of a refusal."""

    error: str
    row: int | None = None
    column: str | None = None


def refusal(
    error: Exception, scope: Any, metrics: Metrics, labels: tuple[str, str] = ("", "")
) -> Response[bytes]:
    """Returns the response to a failure.

    `labels` are the model and version that the request reached. A name that it only asked for is
    the client's text, and never becomes a label.
    """
    if isinstance(error, HTTPException) and error.status_code < 500:
        status = error.status_code
        headers = error.headers
        asked = f"{scope['method']} {errors.quoted(scope['path'])}"
        body = Error(f"{error.detail}: {asked}. /docs lists the routes.")
    else:
        status, message = failure_of(error, scope.get("path", ""))
        headers = _HEADERS.get(status)
        body = Error(message)
        if isinstance(error, errors.InputError):
            body = Error(message, error.row, error.column)
    metrics.errors.labels(*labels, status).inc()
    content = msgspec.json.encode(body)
    return Response(content, status_code=status, headers=headers, media_type="application/json")


def malformed(error: Exception, remedy: str) -> errors.MalformedError:
    """Returns the error for a body that raised one of UNREADABLE."""
    if isinstance(error, RecursionError):
        problem = "is nested too deeply."
    elif isinstance(error, UnicodeError):
        problem = "is not UTF-8 text."
    elif isinstance(error, msgspec.ValidationError):
        problem = f"has the wrong shape: {str(error)[:200]}. {remedy}"
    else:
        problem = f"is not valid JSON: {error}. {remedy}"
    return errors.MalformedError(f"The body {problem}")
