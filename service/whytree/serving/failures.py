"""What a failure means to a client, whichever door it came through."""

import logging
from typing import NamedTuple

from whytree import errors

# HTTP's statuses name the kinds of failure in metrics and traces, for every protocol.
STATUSES: dict[type[Exception], int] = {
    errors.MalformedError: 400,
    errors.UnauthorizedError: 401,
    errors.NotFoundError: 404,
    errors.StalledError: 408,
    errors.LimitError: 413,
    errors.UnsupportedTypeError: 415,
    errors.InputError: 422,
    errors.MissingExtraError: 501,
    errors.OverloadedError: 503,
}

log = logging.getLogger("whytree")


class Failure(NamedTuple):
    """What a client is told."""

    status: int
    message: str


def failure_of(error: Exception, path: str) -> Failure:
    """Returns what to tell the client. An unexpected error is logged instead."""
    status = STATUSES.get(type(error))
    if status:
        return Failure(status, str(error))
    log.error("Unexpected error.", exc_info=error, extra={"fields": {"path": path}})
    return Failure(500, "An unexpected error occurred. The server's log has it.")
