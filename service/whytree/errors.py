"""Everything that a user can get wrong. Each message is a sentence that names the cause."""

import json


class WhytreeError(Exception):
    pass


class MalformedError(WhytreeError):
    """Bytes that are not what they claim to be."""


class InputError(WhytreeError):
    """A wrong or absent value."""

    def __init__(self, problem: str, *, row: int | None = None, column: str | None = None) -> None:
        super().__init__(problem if row is None else f"Row {row}: {problem}")
        self.problem, self.row, self.column = problem, row, column

    def at(self, row: int) -> "InputError":
        return InputError(self.problem, row=row, column=self.column)


class LimitError(WhytreeError):
    """More than a stated limit allows."""


class NotFoundError(WhytreeError):
    """No such model or version."""


class ModelFileError(WhytreeError):
    """A file that is damaged, foreign or from a later release."""


class WriteError(WhytreeError, OSError):
    """A file that could not be written, such as on a full disk."""


class UnauthorizedError(WhytreeError):
    """A request without the right key."""


class StalledError(WhytreeError):
    """An upload that stopped arriving."""


class OverloadedError(WhytreeError):
    """The same request can succeed later."""


def quoted(value: object) -> str:
    """A user's value for a message, short enough to read."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else text[:77] + "..."
