"""The errors that whytree reports to its user. Each message names the cause.

All of them can be pickled, so that they reach the caller from a Dask or Spark worker.
"""

import json

_LONGEST_QUOTE = 80
_ELLIPSIS = "..."


class WhytreeError(Exception):
    """The base of every error whose message is meant for the user."""


class MalformedError(WhytreeError):
    """Bytes that are not in the format that they claim, such as broken JSON."""


class UnsupportedTypeError(WhytreeError):
    """A body in a format that the service does not read."""


class InputError(WhytreeError):
    """A wrong or absent value, with its row and column where they are known."""

    def __init__(self, problem: str, *, row: int | None = None, column: str | None = None) -> None:
        super().__init__(problem if row is None else f"Row {row}: {problem}")
        self.problem = problem
        self.row = row
        self.column = column

    def at(self, row: int) -> "InputError":
        """Returns the same error, placed in this row."""
        return InputError(self.problem, row=row, column=self.column)


class LimitError(WhytreeError):
    """More than a stated limit allows."""


class NotFoundError(WhytreeError):
    """No such model or version."""


class ModelFileError(WhytreeError):
    """A model file that is damaged, foreign or from a later release."""


class WriteError(WhytreeError, OSError):
    """A file that could not be written, such as on a full disk."""


class MissingExtraError(WhytreeError):
    """A feature whose optional dependencies are not installed."""


class UnauthorizedError(WhytreeError):
    """A request without the right key."""


class StalledError(WhytreeError):
    """An upload that stopped arriving."""


class OverloadedError(WhytreeError):
    """A request that the service has no room for, or cannot record, now. It can succeed later."""


def quoted(value: object) -> str:
    """Returns a user's value as JSON, shortened to fit in a message."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    if len(text) <= _LONGEST_QUOTE:
        return text
    return text[: _LONGEST_QUOTE - len(_ELLIPSIS)] + _ELLIPSIS


def how_to_install(extra: str) -> str:
    """Returns the remedy for a missing extra."""
    command = f'pip install ".[{extra}]"'
    return f"Install whytree[{extra}] from where you got whytree: in a clone, {command}."
