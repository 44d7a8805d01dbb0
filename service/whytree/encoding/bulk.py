"""Reads many cells of a column at once: the vectorised twin of the column's own `read`.

A cell's shape is its JSON with every digit as 9. A column has few shapes, so if the column reads
each shape as plain digits would be read, then all its cells can be read that way in one step.
"""

import math
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from whytree.errors import InputError
from whytree.model.calendar import DAY
from whytree.model.columns import CategoryColumn, DateColumn, NumberColumn
from whytree.model.values import Cell

FEWEST_CELLS = 40  # fewer are sooner read one by one
MOST_SHAPES = 200

_DIGITS = b"0123456789"
_TO_SHAPE = bytes.maketrans(_DIGITS, b"9" * 10)
_TO_JSON_LIST = bytes.maketrans(b",\n", b".,")
# By decimal mark, all that is no part of a plain number.
_DECORATION = {
    mark: bytes(set(range(256)) - set(_DIGITS + b"-\n" + mark.encode())) for mark in ".,"
}
_ISO_SHAPE = re.compile(rb'null|"9999-99-99([T ]99:99(:99(\.9{1,9})?)?Z?)?"')
_YEAR_1 = np.datetime64("0001-01-01")

_encode_lines = msgspec.json.Encoder().encode_lines
_decode_lines = msgspec.json.Decoder().decode_lines
_decode_numbers = msgspec.json.Decoder(list[float | None]).decode


def read_cells(
    column: NumberColumn | DateColumn | CategoryColumn, cells: Sequence[Cell]
) -> list[float | None]:
    """Returns each cell's value, with NaN or None for a blank. An error names its position."""
    values = None
    if len(cells) >= FEWEST_CELLS and not isinstance(column, CategoryColumn) and not column.missing:
        values = _read_at_once(column, cells)
    if values is not None:
        return values

    values = []
    try:
        for cell in cells:
            values.append(column.read(cell))
    except InputError as error:
        raise error.at(len(values)) from None
    return values


def _read_at_once(
    column: NumberColumn | DateColumn, cells: Sequence[Cell]
) -> list[float | None] | None:
    """Returns the values if every cell has a plain shape, or else None."""
    try:
        lines = _encode_lines(cells)
        shapes = set(lines[:-1].translate(_TO_SHAPE).split(b"\n"))
        # JSON has no infinity, so it writes one as null.
        if len(shapes) > MOST_SHAPES or (b"null" in shapes and {math.inf, -math.inf} & set(cells)):
            return None
        if isinstance(column, DateColumn):
            return _iso_dates(column, lines) if all(map(_ISO_SHAPE.fullmatch, shapes)) else None
        if all(_is_plain(column, shape) for shape in shapes):
            return _plain_numbers(column, lines)
    except (InputError, ValueError):  # such as a wrong cell, a leading zero or 30 February
        pass
    return None


def _is_plain(column: NumberColumn, shape: bytes) -> bool:
    """Returns whether the column reads cells of this shape as their digits alone."""
    (plain,) = _plain_numbers(column, shape + b"\n")
    value = column.read(msgspec.json.decode(shape))
    return math.isnan(value) if plain is None else value == plain


def _plain_numbers(column: NumberColumn, lines: bytes) -> list[float | None]:
    """Returns each line's digits as a number, or None for a line that has none."""
    items = b"," + lines.translate(_TO_JSON_LIST, _DECORATION[column.mark])
    if b",," in items:
        items = items.replace(b",,", b",null,").replace(b",,", b",null,")
    return _decode_numbers(b"[%b]" % items[1:-1])


def _iso_dates(column: DateColumn, lines: bytes) -> list[float | None] | None:
    """Returns each line's day or second. A time in UTC is the same without its Z."""
    moments = np.array(_decode_lines(lines.replace(b"Z", b"")), "datetime64[s]")
    if (moments < _YEAR_1).any():
        return None
    seconds = np.where(np.isnat(moments), np.nan, moments.astype(float))
    return list((seconds if column.timed else seconds // DAY).tolist())
