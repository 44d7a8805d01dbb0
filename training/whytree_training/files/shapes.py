"""Tells a row of data from a row of names, by the shapes of its cells and of those under them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

from whytree.model.values import is_blank_word, read_any_number, read_moment, split_unit

Row = Sequence[str]
Shape = Literal["blank", "year", "number", "word"]  # a date counts as a number

ROWS_COMPARED = 20
_BOUNDS = "<>=≤≥~ "  # as in <0.5
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")
_WHOLE_NUMBER = re.compile(r"\d{1,9}")


def shape(cell: str) -> Shape:
    """Returns what a cell looks like."""
    if is_blank_word(cell):
        return "blank"
    if not any(map(str.isdigit, cell)):
        return "word" if read_any_number(cell) is None else "number"  # as inf is
    if _YEAR.fullmatch(cell):
        return "year"
    readings = (
        read_any_number(split_unit(cell.lstrip(_BOUNDS)).number),
        read_moment(cell, "dmy"),
        read_moment(cell, "mdy"),
    )
    return "word" if all(reading is None for reading in readings) else "number"


def cell_at(row: Row, place: int) -> str:
    """Returns a row's cell without spaces around it, or "" past the row's end."""
    return row[place].strip() if place < len(row) else ""


def column_shape(body: Sequence[Row], place: int) -> Shape:
    """Returns the commonest shape among a column's first filled cells."""
    shapes = Counter(shape(cell_at(row, place)) for row in body[:ROWS_COMPARED])
    del shapes["blank"]
    return shapes.most_common(1)[0][0] if shapes else "blank"


def recurs(row: Row, body: Sequence[Row], place: int) -> bool:
    """Returns whether a row's cell occurs again in its column, other than in a copy of the row."""
    cell = cell_at(row, place)
    return any(cell_at(other, place) == cell and other != row for other in body)


def looks_like_data(row: Row, body: Sequence[Row], named: Iterable[int] = ()) -> bool:
    """Returns whether a row is like those under it, and is so in each of the `named` places."""
    if _numbers_the_columns(row):
        return False
    if any(shape(row[place]) == "word" and not recurs(row, body, place) for place in named):
        return False

    over_numbers = []
    recurring = 0
    for place, cell in enumerate(row):
        below = column_shape(body, place)
        if below in ("number", "year"):
            if shape(cell) == "word":
                return False
            over_numbers.append(shape(cell) == below)  # a year over amounts is a name
        elif shape(cell) == "word":
            recurring += recurs(row, body, place)
    if over_numbers:
        return any(over_numbers)
    return len(row) > 1 and recurring >= max(2, len(row) * 0.75)


def _numbers_the_columns(row: Row) -> bool:
    """Returns whether the row rises in equal steps, as pandas's 0, 1, 2 and wavelengths do."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if cells == ["0", "1"]:
        return True
    if len(cells) < 3 or not all(map(_WHOLE_NUMBER.fullmatch, cells)):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(cells)}
    return len(steps) == 1 and min(steps) > 0
