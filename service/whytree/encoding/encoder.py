"""Encodes cells as the float64 matrix that the tree reads."""

import struct
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from whytree.encoding.bulk import read_cells
from whytree.encoding.cells import Cells, FactorizedCells, RowCells
from whytree.errors import InputError, quoted
from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    DateColumn,
    Floats,
    NumberColumn,
    TextColumn,
)
from whytree.model.description import ModelDescription
from whytree.model.values import Cell, as_text

Unseen = dict[int, dict[str, str]]  # categories never seen in training, by row and then by column

_MOST_NEW_SPELLINGS = 1_000
_LONGEST_SPELLING = 100


class EncodedRows(Struct, gc=False):
    """A matrix with a feature for each column, date part and word, and what it cannot hold."""

    matrix: Floats
    unseen: Unseen

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def nbytes(self) -> int:
        """About how much memory the rows hold."""
        texts = [text for cells in self.unseen.values() for text in cells.values()]
        overhead = 250 * len(self.unseen) + 100 * len(texts)  # of Python's dicts and strings
        return self.matrix.nbytes + overhead + sum(map(len, texts))

    def take(self, rows: slice) -> "EncodedRows":
        """Returns a slice of the rows."""
        unseen = {}
        if self.unseen:
            taken = enumerate(range(len(self))[rows])
            unseen = {new: self.unseen[old] for new, old in taken if old in self.unseen}
        return EncodedRows(self.matrix[rows], unseen)

    def count_unseen(self) -> Counter[str]:
        """Returns how many rows have a category never seen in training, by column."""
        return Counter(name for cells in self.unseen.values() for name in cells)

    def refuse_unseen(self) -> None:
        """Raises InputError for the first category that was never seen in training."""
        if self.unseen:
            row = min(self.unseen)
            column, value = next(iter(self.unseen[row].items()))
            problem = f"{column} is {quoted(value)}, which was never seen in training."
            raise InputError(problem, row=row, column=column)


class Encoder:
    """Encodes rows for one model. Dicts do this faster than the graph's own operators."""

    def __init__(self, description: ModelDescription) -> None:
        self.width = len(description.features)
        self._columns = description.columns
        self._categories = []
        self._dates = []
        self._texts = {}
        self._first_term = {}
        self._parts = []
        numbers = [
            (place, column)
            for place, column in enumerate(description.columns)
            if isinstance(column, NumberColumn)
        ]
        self._limited = [(place, column) for place, column in numbers if column.has_limits]
        self._with_blanks = [(place, column) for place, column in numbers if column.missing_numbers]
        for place, column in enumerate(description.columns):
            if isinstance(column, CategoryColumn):
                self._categories.append((place, column.name, _CategoryCodes(column).__getitem__))
            elif isinstance(column, DateColumn):
                self._dates.append((place, column))
                for part in column.parts:
                    self._parts.append(
                        (description.features[column.name, part], place, column, part)
                    )
            elif isinstance(column, TextColumn):
                self._texts[place] = column
                features = (description.features[column.name, term] for term in column.terms)
                self._first_term[place] = next(features, 0)

    def encode(self, cells: Cells, strict: bool = False) -> EncodedRows:
        """Encodes rows in either layout. Raises InputError for a cell that is not allowed.

        With `strict`, a category never seen in training is not allowed.
        """
        if isinstance(cells, RowCells):
            rows = self.encode_rows(cells.cells)
        else:
            rows = self.encode_columns(cells.columns, cells.row_count)
        if self._with_blanks:
            rows.matrix = self._without_missing_numbers(rows.matrix)
        for place, column in self._limited:
            column.check_limits(rows.matrix[:, place])
        if strict:
            rows.refuse_unseen()
        return rows

    def encode_rows(self, cells: list[Any]) -> EncodedRows:
        """Encodes rows laid end to end, by replacing each cell in the list with its value."""
        stride = len(self._columns)
        unseen: Unseen = {}
        for place, name, code_of in self._categories:
            given = cells[place::stride]
            codes = list(map(code_of, given))
            cells[place::stride] = codes
            if UNSEEN in codes:
                for row, code in enumerate(codes):
                    if code == UNSEEN:
                        unseen.setdefault(row, {})[name] = as_text(given[row])
        for place, column in self._dates:
            cells[place::stride] = _read_dates(column, cells[place::stride])
        if not self._texts and not self._parts:
            return EncodedRows(_as_floats(cells).reshape(-1, stride), unseen)

        matrix = np.zeros((len(cells) // stride, self.width))
        for place in range(stride):
            if place in self._texts:
                self._put_words(matrix, place, cells[place::stride])
            else:
                matrix[:, place] = cells[place::stride]
        self._put_date_parts(matrix)
        return EncodedRows(matrix, unseen)

    def encode_columns(
        self, columns: Sequence[Floats | FactorizedCells], row_count: int
    ) -> EncodedRows:
        """Encodes whole columns."""
        matrix = np.zeros((row_count, self.width))
        unseen: Unseen = {}
        for place, (column, given) in enumerate(zip(self._columns, columns, strict=True)):
            if not isinstance(given, FactorizedCells):
                matrix[:, place] = given
            elif isinstance(column, TextColumn):
                self._put_words(matrix, place, given.cells())
            else:
                values = given.read(column)
                matrix[:, place] = values
                if isinstance(column, CategoryColumn):
                    for row in np.flatnonzero(values == UNSEEN).tolist():
                        cell = given.distinct[given.positions[row]]
                        unseen.setdefault(row, {})[column.name] = as_text(cell)
        self._put_date_parts(matrix)
        return EncodedRows(matrix, unseen)

    def _without_missing_numbers(self, matrix: Floats) -> Floats:
        """Returns the matrix with NaN for each number that stands for a blank, such as -999."""
        matrix = matrix.copy()  # it may be a view of a request's bytes
        for place, column in self._with_blanks:
            for number in column.missing_numbers:
                matrix[matrix[:, place] == number, place] = np.nan
        return matrix

    def _put_date_parts(self, matrix: Floats) -> None:
        """Writes the weekdays, months and hours of the dates that the matrix has."""
        for feature, place, column, part in self._parts:
            matrix[:, feature] = column.part(matrix[:, place], part)

    def _put_words(self, matrix: Floats, place: int, texts: Sequence[Cell]) -> None:
        """Writes a text column's lengths and word weights into the matrix."""
        rows, terms, weights, lengths = self._texts[place].weigh(texts)
        matrix[:, place] = lengths
        matrix[rows, self._first_term[place] + terms] = weights


def _read_dates(column: DateColumn, cells: list[Cell]) -> list[Any]:
    """Returns the dates' values. Days repeat, so each is read once; times seldom do."""
    if column.timed or len(cells) == 1:
        return read_cells(column, cells)
    return list(FactorizedCells.of(cells).read(column).tolist())


def _as_floats(cells: list[Any]) -> Floats:
    """Returns the floats as an array, with NaN for None."""
    try:
        # Twice as fast as numpy, but it stops at the first None.
        return np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells))
    except struct.error:
        return np.fromiter(cells, np.float64, len(cells))


class _CategoryCodes(dict[Cell, float]):
    """A column's codes by spelling. Only so many new spellings are kept, however many are sent."""

    def __init__(self, column: CategoryColumn) -> None:
        super().__init__(column.codes.items())
        self[None] = np.nan
        self._read = column.read
        self._most = len(self) + _MOST_NEW_SPELLINGS

    def __missing__(self, cell: Cell) -> float:
        code = self._read(cell)
        # As keys, 1 and True would be one. An unseen value may be a person's, and is not kept.
        is_spelling = type(cell) is str and len(cell) <= _LONGEST_SPELLING and code != UNSEEN
        if is_spelling and len(self) < self._most:
            self[cell] = code
        return code
