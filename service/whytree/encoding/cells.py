"""Rows as a door hands them over."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from whytree.errors import InputError
from whytree.model.columns import Column, Floats, Indexes, TextColumn
from whytree.model.values import Cell, as_text


class FactorizedCells(Struct):
    """A column as its distinct cells and each row's position among them, so that each is read once."""

    distinct: Sequence[Cell]
    positions: Indexes

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "FactorizedCells":
        found: dict[Cell, int] = {}  # True and 1 would be one key, so both become text
        positions = [
            found.setdefault(c if type(c) in (str, float) else as_text(c), len(found))
            for c in cells
        ]
        return cls(list(found), np.array(positions, np.intp))

    def part(self, start: int, stop: int) -> "FactorizedCells":
        """Some of the rows, with only the cells that they have."""
        used, positions = np.unique(self.positions[start:stop], return_inverse=True)
        return FactorizedCells([self.distinct[position] for position in used.tolist()], positions)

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
