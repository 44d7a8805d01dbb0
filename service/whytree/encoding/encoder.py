"""Cells to the float64 matrix that the tree reads."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from whytree.encoding.cells import FactorizedCells
from whytree.errors import InputError, quoted
from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    DateColumn,
    Floats,
    TextColumn,
)
from whytree.model.description import ModelDescription
from whytree.model.values import Cell, as_text


class EncodedRows(Struct, gc=False):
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

    def part(self, start: int, stop: int) -> "EncodedRows":
        rows = range(start, stop) if self.unseen else ()
        return EncodedRows(
            self.matrix[start:stop],
            {row - start: self.unseen[row] for row in rows if row in self.unseen},
        )

    def refuse_unseen(self) -> None:
        if self.unseen:
            row = min(self.unseen)
            column, value = next(iter(self.unseen[row].items()))
            raise InputError(
                f"{column} is {quoted(value)}, which was never seen in training.",
                row=row,
                column=column,
            )


class Encoder:
    def __init__(self, description: ModelDescription) -> None:
        self._columns = description.columns
        self.width = len(description.features)
        placed = list(enumerate(description.columns))
        self._categories = [
            (i, c.name, _Codes(c).__getitem__) for i, c in placed if isinstance(c, CategoryColumn)
        ]
        self._dates = [(i, c) for i, c in placed if isinstance(c, DateColumn)]
        self._texts = {i: c for i, c in placed if isinstance(c, TextColumn)}
        self._first_term = {
            i: description.features[c.name, c.terms[0]] if c.terms else 0
            for i, c in self._texts.items()
        }

    def encode_rows(self, cells: list[Any]) -> EncodedRows:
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
            cells[place::step] = FactorizedCells.of(cells[place::step]).read(column).tolist()
        if not self._texts:
            return EncodedRows(_as_floats(cells).reshape(-1, step), unseen)

        matrix = np.zeros((len(cells) // step, self.width))
        for place in range(step):
            if place in self._texts:
                self._put_words(matrix, place, cells[place::step])
            else:
                matrix[:, place] = cells[place::step]
        return EncodedRows(matrix, unseen)

    def encode_columns(self, columns: Sequence[Floats | FactorizedCells], rows: int) -> EncodedRows:
        """Encodes whole columns, in the model's order. An array is taken as numbers that need no reading."""
        matrix = np.zeros((rows, self.width))
        unseen: dict[int, dict[str, str]] = {}
        for place, (column, given) in enumerate(zip(self._columns, columns, strict=True)):
            if not isinstance(given, FactorizedCells):
                matrix[:, place] = given
            elif isinstance(column, TextColumn):
                self._put_words(matrix, place, given.cells())
            else:
                matrix[:, place] = numbers = given.read(column)
                for row in (
                    np.flatnonzero(numbers == UNSEEN).tolist()
                    if isinstance(column, CategoryColumn)
                    else ()
                ):
                    unseen.setdefault(row, {})[column.name] = as_text(
                        given.distinct[given.positions[row]]
                    )
        return EncodedRows(matrix, unseen)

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
