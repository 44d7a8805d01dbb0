"""The two layouts in which a door hands rows to the model: by row, or by column."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec import Struct

from whytree.encoding.bulk import read_cells
from whytree.errors import InputError
from whytree.model.columns import Column, Floats, Indexes, NumberColumn, TextColumn
from whytree.model.values import Cell, as_text


class FactorizedCells(Struct):
    """A column as its distinct cells and each row's position among them, so each is read once."""

    distinct: Sequence[Cell]
    positions: Indexes

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "FactorizedCells":
        """Factorizes a list of cells."""
        # True and 1 would be one key, so both become text.
        keys = [cell if type(cell) in (str, float) else as_text(cell) for cell in cells]
        return cls(*factorize(keys))

    @classmethod
    def of_array(cls, numbers: np.ndarray) -> "FactorizedCells":
        """Factorizes an array of numbers or booleans."""
        distinct, positions = np.unique(numbers, return_inverse=True)
        return cls(distinct.tolist(), positions)

    @classmethod
    def blank(cls, rows: int) -> "FactorizedCells":
        """Returns a column of missing values."""
        return cls([None], np.zeros(rows, np.intp))

    def take(self, rows: slice) -> "FactorizedCells":
        """Returns some of the rows, with only the cells that they have."""
        used, positions = np.unique(self.positions[rows], return_inverse=True)
        return FactorizedCells([self.distinct[position] for position in used.tolist()], positions)

    def cells(self) -> list[Cell]:
        """Returns each row's cell."""
        return [self.distinct[position] for position in self.positions.tolist()]

    def read(self, column: Column) -> Floats:
        """Returns each row's encoded value. A cell that the column refuses names its first row."""
        assert not isinstance(column, TextColumn)
        try:
            values = read_cells(column, self.distinct)
        except InputError as error:
            raise error.at(int(np.argmax(self.positions == error.row))) from None
        return np.array(values, float)[self.positions]


class RowCells(Struct, gc=False):
    """Rows laid end to end, in the model's column order. Number cells are floats or None already.

    Encoding overwrites the list.
    """

    cells: list[Any]


class ColumnCells(Struct):
    """Whole columns, in the model's order. An array holds values that need no reading."""

    columns: Sequence[Floats | FactorizedCells]
    row_count: int

    def part(self, start: int, stop: int) -> "ColumnCells":
        """Returns a run of the rows."""
        stop = min(stop, self.row_count)
        if stop - start == self.row_count:
            return self
        rows = slice(start, stop)
        columns = [
            column.take(rows) if isinstance(column, FactorizedCells) else column[rows]
            for column in self.columns
        ]
        return ColumnCells(columns, stop - start)


Cells = RowCells | ColumnCells


def number_cells(column: Column, numbers: np.ndarray) -> Floats | FactorizedCells:
    """Returns an array as it is if the column would not change it, or else as cells to read."""
    is_plain = isinstance(column, NumberColumn) and numbers.dtype != bool
    if is_plain and not np.isinf(numbers).any():
        return numbers
    return FactorizedCells.of_array(numbers)


def spell_infinity(cell: Cell) -> Cell:
    """Returns a cell as JSON can hold it: an infinity as its text, since null would be a blank."""
    return as_text(cell) if type(cell) is float and math.isinf(cell) else cell


def factorize(values: Sequence[Any]) -> tuple[list[Any], Indexes]:
    """Returns the distinct values in order of appearance, and each value's position among them."""
    distinct = list(dict.fromkeys(values))
    position_of = {value: position for position, value in enumerate(distinct)}
    return distinct, np.fromiter(map(position_of.__getitem__, values), np.intp, len(values))


@contextmanager
def rows_counted_from(first_row: int) -> Iterator[None]:
    """Makes an error in a run of rows name its row in the whole."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        raise error.at(first_row + error.row) from None
