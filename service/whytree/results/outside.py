"""Finds rows that are unlike every training row in a column that their path tests."""

from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np

from whytree.model.columns import Floats, Indexes, NumberColumn, TextColumn
from whytree.model.description import ModelDescription

Outside = dict[int, tuple[str, ...]]  # the columns, by row


class OutsideFinder:
    """Flags a number beyond the training range, and a blank where training had none."""

    def __init__(
        self, description: ModelDescription, tested_columns: Callable[[int | None], Collection[str]]
    ) -> None:
        """`tested_columns` gives the columns that are tested on the way to a leaf."""
        self._tested_columns = tested_columns
        self._description = description
        columns = description.columns
        self._width = len(columns)
        # Shaped as a row, since NumPy compares arrays of one shape much sooner.
        self._low = np.full((1, self._width), -np.inf)
        self._high = np.full((1, self._width), np.inf)
        self._never_blank = np.array([column.never_blank for column in columns])
        for place, column in enumerate(columns):
            if isinstance(column, NumberColumn):
                self._low[0, place] = -np.inf if "-inf" in column.reaches else column.low
                self._high[0, place] = np.inf if "inf" in column.reaches else column.high
            elif isinstance(column, TextColumn) and column.never_blank:
                self._low[0, place] = 1  # its own feature is its length in words
        self._tested_among = lru_cache(4096)(self._find_tested)

    def find(self, matrix: Floats, leaves: Indexes | None) -> Outside:
        """Returns the flagged columns of each row that has any."""
        values = matrix[:, : self._width]
        # This is on every request's path, and nearly always finds nothing.
        within = (values >= self._low) & (values <= self._high)
        if 0 not in within.tobytes():  # faster than `all`
            return {}
        unusual = ~within & (self._never_blank | (values == values))
        rows = np.unique(np.flatnonzero(unusual) // self._width)
        flagged = {}
        for row in rows.tolist():
            leaf = None if leaves is None else int(leaves[row])
            names = self._tested_among(leaf, unusual[row].tobytes())
            if names:
                flagged[row] = names
        return flagged

    def _find_tested(self, leaf: int | None, marks: bytes) -> tuple[str, ...]:
        """Returns the marked columns that are tested on the way to a leaf."""
        tested = self._tested_columns(leaf)
        marked = zip(self._description.by_name, marks, strict=True)
        return tuple(name for name, is_marked in marked if is_marked and name in tested)
