"""Serves a Python caller: checks keyword arguments, and names them in place of the flags."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text
from whytree.render.printable import printable
from whytree_training.options import Options, flag_of

_TYPES = get_type_hints(Options)
_COLUMN_OPTIONS = ("target", "time", "group", "weight")
_TYPE_NAMES = {int: "a whole number", float: "a number", str: "a string", bool: "True or False"}
# A quoted text, which is the user's own and stays as it is; or a flag and the word after it.
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_FLAG = re.compile(
    rf"{_QUOTED}|(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?: (?P<word>{_QUOTED}|\w+(?:[.-]\w+)*))?"
)

KEYWORDS_BY_FLAG = {flag_of(name): name for name in _TYPES}

log = logging.getLogger("whytree")


def with_keywords(message: str, keywords: Mapping[str, str] = KEYWORDS_BY_FLAG) -> str:
    """Returns a message with `max_leaves` for --max-leaves, and `prune="none"` for --prune none."""

    def reworded(match: re.Match[str]) -> str:
        if match["flag"] not in keywords:
            return match[0]
        keyword = keywords[match["flag"]]
        word = match["word"]
        if word is None:
            return f"`{keyword}`"
        value = _as_python_value(keyword, word)
        return f"`{keyword}` {word}" if value is None else f"`{keyword}={value}`"

    return _FLAG.sub(reworded, message)


@contextmanager
def errors_with_keywords() -> Iterator[None]:
    """Rewords the errors of a block, or of a function that it decorates, by `with_keywords`."""
    try:
        yield
    except WhytreeError as error:
        error.args = (with_keywords(str(error)),)
        raise


def log_notices(*lines: str) -> None:
    """Sends notices to the `whytree` logger, since the Python API prints nothing."""
    for line in lines:
        log.info("%s", printable(with_keywords(line)))


def _as_python_value(keyword: str, word: str) -> str | None:
    """Returns the word after a flag as Python writes it, or None if it is not the flag's value."""
    if word.startswith('"') or word.replace(".", "").isdigit():
        return word
    choices = get_args(_without_none(_TYPES.get(keyword)))
    is_codec = keyword == "encoding" and any(map(str.isdigit, word))  # such as cp1252
    return quoted(word) if word in choices or is_codec else None


def options_from_keywords(keywords: Mapping[str, Any], other_names: Iterable[str] = ()) -> Options:
    """Returns the options that the keywords name. None stands for an option's default.

    `other_names` are the caller's own parameters, which a misspelt keyword may have meant.
    """
    checked = {}
    for name, value in keywords.items():
        if name not in _TYPES:
            known = [*_TYPES, *other_names]
            raise WhytreeError(
                f"There is no option {quoted(name)}. {_suggestion(name, known)}"
                f"The options are: {', '.join(sorted(known))}."
            )
        if value is not None:
            checked[name] = _checked_value(name, value)
    if "target" not in checked:
        raise WhytreeError("Name the column to predict with target.")
    return Options(**checked)


def _checked_value(name: str, value: Any) -> Any:
    """Returns the value as its option's type, or raises an error that says what that is."""
    expected = _without_none(_TYPES[name])
    if isinstance(value, np.generic):
        value = value.item()
    if name in _COLUMN_OPTIONS:
        return _column_name(name, value)
    if name == "positive" and isinstance(value, int | float):  # a class may be a number or a bool
        return as_text(value)
    if expected == list[str]:
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        return [_column_name(name, column) for column in (value if is_several else [value])]
    if expected is Path:
        return checked_path(name, value)
    if get_origin(expected) is Literal:
        return _checked_choice(name, value, get_args(expected))
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError:
        raise WhytreeError(
            f"{name} must be {_TYPE_NAMES[expected]}, got {quoted(value)}."
        ) from None


def checked_path(name: str, value: Any) -> Path:
    """Returns a string or a path as a `Path`."""
    if not isinstance(value, str | os.PathLike):
        raise WhytreeError(f"{name} must be a path, got {type(value).__name__}.")
    return Path(value)


def _without_none(annotation: Any) -> Any:
    """Returns `int` for `int | None`, and any other type as it is."""
    members = get_args(annotation)
    return members[0] if type(None) in members else annotation


def _column_name(option: str, value: Any) -> str:
    """Returns a column's name as a table has it. A pandas column may be named by a number."""
    if isinstance(value, Iterable) and not isinstance(value, str | tuple):
        raise WhytreeError(f"{option} takes a column's name, got {type(value).__name__}.")
    return str(value)


def _checked_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise WhytreeError(
        f"{name} cannot be {quoted(value)}. {_suggestion(str(value), choices)}"
        f"Choose from: {', '.join(choices)}."
    )


def _suggestion(given: str, known: Iterable[str]) -> str:
    """Returns a question that offers the nearest known name, or "" if none is near."""
    nearest = get_close_matches(given.lower(), known, n=1)
    return f"Did you mean {quoted(nearest[0])}? " if nearest else ""
