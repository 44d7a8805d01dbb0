"""Makes a column from Python values of any mix of types, as records and object columns hold."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import polars as pl

from whytree.model.values import as_text

INT64_LIMIT = 2**63
EXACT_INTEGER_LIMIT = 2**53  # of a float64
_DTYPES: list[tuple[set[type], type[pl.DataType]]] = [
    ({bool}, pl.Boolean),
    ({int}, pl.Int64),
    ({int, float}, pl.Float64),
]


def stored_type(value: Any) -> type:
    """Returns the value's type, or `str` for an integer too long for a column of integers."""
    if type(value) is int and abs(value) >= INT64_LIMIT:
        return str
    return type(value)


def typed_series(name: str, values: Sequence[Any], types: set[type]) -> pl.Series:
    """Returns a column of booleans or numbers if `types` has nothing else, or else of text."""
    present = types - {type(None)}
    for allowed, dtype in _DTYPES:
        if present and present <= allowed:
            return pl.Series(name, values, dtype, strict=False)
    return text_series(name, values)


def text_series(name: str, values: Iterable[Any]) -> pl.Series:
    """Returns a column of the values as text, with lists and dicts as JSON."""
    return pl.Series(name, [_text_or_none(value) for value in values], pl.String)


def real_number_flags(
    series: pl.Series, values: Sequence[Any], types: set[type]
) -> list[pl.Series]:
    """Returns the column's entry for `Table.real_numbers`, or no entry if it needs none."""
    if series.dtype != pl.String or float not in types:
        return []
    return [pl.Series(series.name, [type(value) is float for value in values], pl.Boolean)]


def _text_or_none(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, list | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return as_text(value) if isinstance(value, str | float | bool) else str(value)
