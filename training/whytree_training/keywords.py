"""Checks a Python caller's keyword arguments, as the command line checks its flags."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text
from whytree_training.options import Options

_TYPES = get_type_hints(Options)
_COLUMN_OPTIONS = ("target", "time", "group", "weight")
_TYPE_NAMES = {int: "a whole number", float: "a number", str: "a string", bool: "True or False"}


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
