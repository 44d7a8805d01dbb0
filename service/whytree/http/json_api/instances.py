"""Reads {"instances": [...]} into cells, laid row after row."""

import math
import re
import sys
import threading
from functools import reduce
from operator import iadd
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct, defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from whytree.errors import InputError, LimitError, MalformedError, quoted
from whytree.http.settings import MAX_ROW_BYTES
from whytree.model.columns import Column, NumberColumn
from whytree.model.values import Cell, fold, tidy

_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_SHAPE = 'Send {"instances": [{"column": value, ...}, ...]}.'
UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)


class _Rows(Struct):
    instances: list[Raw]


_allowance = threading.local()


class _CountedRow(Struct, gc=False):
    def __post_init__(self) -> None:
        _allowance.left -= 1
        if _allowance.left < 0:
            raise too_many_rows(_allowance.rows)


class _CountedRows(Struct):
    instances: list[_CountedRow]


class InstanceReader:
    """A decoder typed for the model takes ordinary requests. What it refuses is read again value by value."""

    def __init__(self, columns: tuple[Column, ...], max_rows: int) -> None:
        self._columns, self._max_rows = columns, max_rows
        self._decode = _typed_decoder(columns)
        self._decode_row = Decoder(dict[str, Any], float_hook=float).decode

    def split(self, body: bytes, part_rows: int) -> list[tuple[int, bytes]]:
        """Returns the body as bodies of at most `part_rows` rows, each with its first row's number."""
        if most_rows(body) <= min(part_rows, self._max_rows):
            return [(0, body)]
        self._count_rows(body)
        rows = msgspec.json.decode(body, type=_Rows).instances
        starts = range(0, len(rows), part_rows)
        return [
            (start, msgspec.json.encode(_Rows(rows[start : start + part_rows]))) for start in starts
        ]

    def read(self, body: bytes, first_row: int = 0) -> list[Any]:
        """Returns the cells of a body that is too small to pass the row limit, or of a part."""
        if self._decode is None:
            return self._read_each_value(body, first_row)
        try:
            rows = self._decode(body).instances
        except UNREADABLE:
            return self._read_each_value(body, first_row)
        return reduce(iadd, map(astuple, rows), [])

    def _count_rows(self, body: bytes) -> None:
        """Checks the body's shape, and stops at the row limit before any memory is spent."""
        _allowance.rows = _allowance.left = self._max_rows
        try:
            msgspec.json.decode(body, type=_CountedRows)
        except UNREADABLE as error:
            raise malformed(error, _SHAPE) from None

    def _read_each_value(self, body: bytes, first_row: int) -> list[Any]:
        self._count_rows(body)
        cells: list[Any] = []
        for number, raw in enumerate(msgspec.json.decode(body, type=_Rows).instances):
            if len(raw) > MAX_ROW_BYTES:
                raise LimitError(
                    f"Row {first_row + number} is larger than {MAX_ROW_BYTES >> 20} MB."
                )
            try:
                cells += read_row(self._columns, self._decode_row(raw))
            except InputError as error:
                raise error.at(number) from None
            except UNREADABLE as error:
                raise malformed(error, f"See row {first_row + number}.") from None
        return cells


def most_rows(body: bytes) -> int:
    """Returns a bound on the rows in a body, without parsing it: each opens with a brace."""
    if len(body) < 4096:  # numpy is faster only once it has started
        return body.count(b"{") - 1
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("{"))) - 1


def read_row(columns: tuple[Column, ...], row: dict[str, Any]) -> list[Cell]:
    cells: list[Cell] = []
    tidied: dict[str, Any] | None = None
    for column in columns:
        name = column.name
        if name in row:
            cell = row[name]
        else:
            tidied = tidied or {tidy(key): value for key, value in row.items()}
            if (cell := tidied.get(name)) is None and name not in tidied and not column.optional:
                near = next(
                    (f"The row has {quoted(key)}. " for key in row if fold(key) == fold(name)), ""
                )
                raise InputError(
                    f"{name} is absent. {near}Send every column, with null for no value.",
                    column=name,
                )
        if (kind := type(cell)) is list or kind is dict:
            got = "a list" if kind is list else "an object"
            raise InputError(f"{name} must be a single value, got {got}.", column=name)
        if kind is float and math.isinf(cell):
            raise InputError(f"{name} is too large to be a number.", column=name)
        cells.append(column.read(cell) if type(column) is NumberColumn else cell)
    return cells


def too_many_rows(limit: int) -> LimitError:
    return LimitError(
        f"A request to this model may have at most {limit:,} rows. Send them in several."
    )


def malformed(error: Exception, remedy: str) -> MalformedError:
    if isinstance(error, RecursionError):
        return MalformedError("The body is nested too deeply.")
    if isinstance(error, UnicodeError):
        return MalformedError("The body is not UTF-8 text.")
    if isinstance(error, msgspec.ValidationError):
        return MalformedError(f"The body has the wrong shape: {str(error)[:200]}. {remedy}")
    return MalformedError(
        f"The body is not valid JSON: {error}. {remedy} A missing value is null, never NaN."
    )


def _typed_decoder(columns: tuple[Column, ...]) -> Any:
    # msgspec cannot name a field with a quote or a backslash in it, so such a model always takes the careful way.
    if any(re.search(r'["\\\x00-\x1f]', column.name) for column in columns):
        return None
    fields: list[Any] = []
    for place, column in enumerate(columns):
        kind = _Finite | None if isinstance(column, NumberColumn) else Cell
        fields.append((f"c{place}", kind, None) if column.optional else (f"c{place}", kind))
    names = {f"c{place}": column.name for place, column in enumerate(columns)}
    # Where a column may be left out, an unknown key could be that column spelt with a stray space.
    wary = any(column.optional for column in columns)
    row = defstruct("Row", fields, rename=names, kw_only=True, gc=False, forbid_unknown_fields=wary)
    # Lax decoding reads "90" as 90, but would read "1.400" against the grain of a table with decimal commas.
    strict = any(isinstance(column, NumberColumn) and column.mark == "," for column in columns)
    return Decoder(defstruct("Request", [("instances", list[row])], gc=False), strict=strict).decode  # type: ignore[valid-type]
