"""Cells to the float64 matrix that the tree reads."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from whytree.errors import InputError, quoted
from whytree.model.card import Card
from whytree.model.columns import UNSEEN, CategoryColumn, Column, DateColumn, Floats, Indexes, TextColumn
from whytree.model.values import Cell, as_text


class Batch(Struct, gc=False):
    """Encoded rows. `unseen` has, for each row with a category never seen in training, those cells by column."""

    matrix: Floats
    unseen: dict[int, dict[str, str]]

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def nbytes(self) -> int:
        """About how much memory the batch holds."""
        texts = [text for cells in self.unseen.values() for text in cells.values()]
        return self.matrix.nbytes + 250 * len(self.unseen) + 100 * len(texts) + sum(map(len, texts))

    def part(self, start: int, stop: int) -> "Batch":
        rows = range(start, stop) if self.unseen else ()
        return Batch(self.matrix[start:stop], {row - start: self.unseen[row] for row in rows if row in self.unseen})

    def refuse_unseen(self) -> None:
        if self.unseen:
            row = min(self.unseen)
            column, value = next(iter(self.unseen[row].items()))
            raise InputError(f"{column} is {quoted(value)}, which was never seen in training.", row=row, column=column)


class Repeated(Struct):
    """A column as its distinct cells and each row's position among them, so that each is read once."""

    distinct: Sequence[Cell]
    positions: Indexes

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Repeated":
        found: dict[Cell, int] = {}  # True and 1 would be one key, so both become text
        positions = [found.setdefault(c if type(c) in (str, float) else as_text(c), len(found)) for c in cells]
        return cls(list(found), np.array(positions, np.intp))

    def part(self, start: int, stop: int) -> "Repeated":
        """Some of the rows, with only the cells that they have."""
        used, positions = np.unique(self.positions[start:stop], return_inverse=True)
        return Repeated([self.distinct[position] for position in used.tolist()], positions)

    def cells(self) -> list[Cell]:
        return [self.distinct[position] for position in self.positions.tolist()]

    def read(self, column: Column) -> Floats:
        assert not isinstance(column, TextColumn)
        numbers = np.empty(len(self.distinct))
        for position, cell in enumerate(self.distinct):
            try:
                numbers[position] = column.read(cell)
            except InputError as error:
                raise error.at(int(np.argmax(self.positions == position))) from None
        return numbers[self.positions]


class Encoder:
    def __init__(self, card: Card) -> None:
        self._columns = card.columns
        self.width = len(card.features)
        placed = list(enumerate(card.columns))
        self._categories = [(i, c.name, _Codes(c).__getitem__) for i, c in placed if isinstance(c, CategoryColumn)]
        self._dates = [(i, c) for i, c in placed if isinstance(c, DateColumn)]
        self._texts = {i: c for i, c in placed if isinstance(c, TextColumn)}
        self._first_term = {i: card.features[c.name, c.terms[0]] if c.terms else 0 for i, c in self._texts.items()}

    def encode_rows(self, cells: list[Any]) -> Batch:
        """Encodes rows laid end to end, whose number cells are floats or None already. Uses the list up."""
        step = len(self._columns)
        unseen: dict[int, dict[str, str]] = {}
        for place, name, code_of in self._categories:
            given = cells[place::step]
            cells[place::step] = codes = list(map(code_of, given))
            if UNSEEN in codes:
                for row, code in enumerate(codes):
                    if code == UNSEEN:
                        unseen.setdefault(row, {})[name] = as_text(given[row])
        for place, column in self._dates:
            cells[place::step] = Repeated.of(cells[place::step]).read(column).tolist()
        if not self._texts:
            return Batch(_as_floats(cells).reshape(-1, step), unseen)

        matrix = np.zeros((len(cells) // step, self.width))
        for place in range(step):
            if place in self._texts:
                self._put_words(matrix, place, cells[place::step])
            else:
                matrix[:, place] = cells[place::step]
        return Batch(matrix, unseen)

    def encode_columns(self, columns: Sequence[Floats | Repeated], rows: int) -> Batch:
        """Encodes whole columns, in the model's order. An array is taken as numbers that need no reading."""
        matrix = np.zeros((rows, self.width))
        unseen: dict[int, dict[str, str]] = {}
        for place, (column, given) in enumerate(zip(self._columns, columns, strict=True)):
            if not isinstance(given, Repeated):
                matrix[:, place] = given
            elif isinstance(column, TextColumn):
                self._put_words(matrix, place, given.cells())
            else:
                matrix[:, place] = numbers = given.read(column)
                for row in np.flatnonzero(numbers == UNSEEN).tolist() if isinstance(column, CategoryColumn) else ():
                    unseen.setdefault(row, {})[column.name] = as_text(given.distinct[given.positions[row]])
        return Batch(matrix, unseen)

    def _put_words(self, matrix: Floats, place: int, texts: Sequence[Cell]) -> None:
        rows, terms, weights, matrix[:, place] = self._texts[place].weigh(texts)
        matrix[rows, self._first_term[place] + terms] = weights


def _as_floats(cells: list[Any]) -> Floats:
    try:  # twice as fast as numpy, but it stops at the first None
        return np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells))
    except struct.error:
        return np.fromiter(cells, np.float64, len(cells))


class _Codes(dict[Cell, float]):
    """Known spellings at the speed of a dict. Others are read each time, so that requests cannot fill it."""

    def __init__(self, column: CategoryColumn) -> None:
        super().__init__(column.codes.items())
        self[None] = np.nan
        self._read = column.read

    def __missing__(self, cell: Cell) -> float:
        return self._read(cell)
