"""The values of a column that are worth trying.

Along one column an ensemble is a step function, so the nearest value of each step stands for all.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from whytree.explain.moves import Move, MoveFinder, move_to, nearest_among, start_of
from whytree.model.calendar import PART_VALUES
from whytree.model.columns import (
    CategoryColumn,
    DateColumn,
    Floats,
    Indexes,
    OrderedColumn,
    TextColumn,
)
from whytree.model.conditions import Range
from whytree.model.ensemble import EnsembleDescription
from whytree.model.trees import Trees

_Item = TypeVar("_Item")
_MOST_DECIMALS = 30  # with more, a column's values are too many to be worth counting


class ColumnSteps:
    """Lists the allowed moves of one column, one for each step that a row can reach."""

    def __init__(self, description: EnsembleDescription, name: str, finder: MoveFinder) -> None:
        split_counts = description.split_counts
        column = description.by_name[name]
        assert not isinstance(column, TextColumn)
        self.column = column
        self._trees = description.ensemble.trees
        self._finder = finder
        self._feature = description.features[name, None]
        parts = column.parts if isinstance(column, DateColumn) else ()
        self._parts = {part: description.features[name, part] for part in parts}
        self._tested_parts = [part for part in parts if split_counts[self._parts[part]]]
        self.features = [self._feature, *self._parts.values()]
        self.most_moves = self._count_moves(int(split_counts[self._feature]))

    def moves(self, row: Floats, splits: Indexes) -> Iterator[Move]:
        """Returns a move to each step that these splits make, nearest first."""
        return self._moves(float(row[self._feature]), self._cuts(splits))

    def some_moves(self, row: Floats, splits: Indexes, most: int) -> list[Move]:
        """Returns all of `moves` or, if they are over `most`, so many from near to far."""
        cuts = self._cuts(splits)
        if self.most_moves > most:
            cuts = _spread(cuts, most)
        return _spread(list(self._moves(float(row[self._feature]), cuts)), most)

    def put(self, matrix: Floats, values: Floats) -> None:
        """Sets the column in encoded rows, and with a date its parts."""
        matrix[:, self._feature] = values
        if isinstance(self.column, DateColumn):
            for part, feature in self._parts.items():
                matrix[:, feature] = self.column.part(values, part)

    def _count_moves(self, cut_count: int) -> int:
        """Returns the most moves that any row can have."""
        column = self.column
        if isinstance(column, CategoryColumn):
            return len(column.categories)
        steps = (cut_count + 1) * math.prod(len(PART_VALUES[part]) for part in self._tested_parts)
        if column.decimals > _MOST_DECIMALS:
            return steps
        written = (column.high - column.low) * 10.0**column.decimals
        return math.ceil(min(steps, written + 3))  # the ends may have more decimals

    def _cuts(self, splits: Indexes) -> list[float]:
        """Returns the distinct thresholds of the splits on the column itself, in order."""
        own = splits[self._trees.features[splits] == self._feature]
        cuts = np.unique(self._trees.thresholds[own])
        return list(cuts[np.isfinite(cuts)].tolist())

    def _moves(self, old: float, cuts: list[float]) -> Iterator[Move]:
        column = self.column
        if isinstance(column, CategoryColumn):
            return iter(self._category_moves(column, old))
        if isinstance(column, DateColumn) and self._tested_parts:
            return iter(self._calendar_moves(column, old, cuts))
        return self._ordered_moves(column, old, cuts)

    def _category_moves(self, column: CategoryColumn, old: float) -> list[Move]:
        """Returns a move to each other category. Among equally near ones the commonest is first."""
        # Many trees name almost every category, so being named does not make a rare one public.
        rare = set(column.rare)
        names = [name for name in column.categories if name not in rare]
        names.sort(key=lambda name: name != column.typical)
        codes = [column.codes[name] for name in names]
        moves = [nearest_among(column, [code], old) for code in codes if code != old]
        return sorted(filter(None, moves), key=lambda move: move.distance)

    def _ordered_moves(
        self, column: OrderedColumn, old: float, cuts: list[float]
    ) -> Iterator[Move]:
        """Returns the moves of a number or a date, each worked out only once it is asked for."""
        start = start_of(column, old)
        own_step = int(np.searchsorted(cuts, start))

        def moves_to(steps: Iterable[int]) -> Iterator[Move]:
            for step in steps:
                move = self._finder.nearest((self._step_range(cuts, step),), old)
                if move:
                    yield move

        first_above = own_step if math.isnan(old) else own_step + 1
        above = moves_to(range(first_above, len(cuts) + 1) if column.change != "down" else ())
        below = moves_to(reversed(range(own_step)) if column.change != "up" else ())
        return heapq.merge(below, above, key=lambda move: abs(move.value - start))

    def _calendar_moves(self, column: DateColumn, old: float, cuts: list[float]) -> list[Move]:
        """Returns the nearest date between each two cuts for each weekday, month and hour."""
        start = start_of(column, old)
        found: list[float] = []
        for step in range(len(cuts) + 1):
            bounds = self._step_range(cuts, step)
            dates = self._finder.dates_near(column, bounds, self._tested_parts, old)
            dates = dates[np.argsort(np.abs(dates - start), kind="stable")]
            kinds = np.zeros(len(dates))
            for part in self._tested_parts:
                kinds = kinds * PART_VALUES[part].stop + column.part(dates, part)
            _, firsts = np.unique(kinds, return_index=True)
            found += dates[firsts].tolist()
        found.sort(key=lambda new: (abs(new - start), new))
        return [move_to(column, old, new) for new in found if new != old]

    def _step_range(self, cuts: list[float], step: int) -> Range:
        """Returns the values of a step. Step 0 ends at the first cut."""
        above = cuts[step - 1] if step else None
        at_most = cuts[step] if step < len(cuts) else None
        return Range(self.column.name, above, at_most, False)


def reachable_splits(trees: Trees, row: Floats, free_features: list[int]) -> Indexes:
    """Returns the splits on some features that a row can meet, if only those features change."""
    is_free = np.zeros(len(row), bool)
    is_free[free_features] = True
    found = [np.empty(0, np.intp)]
    splits = trees.roots[trees.roots >= 0].astype(np.intp)
    while len(splits):
        features = trees.features[splits]
        goes_either_way = is_free[features]
        goes_left = trees.goes_left(splits, row[features])
        found.append(splits[goes_either_way])
        on_left = trees.left[splits[goes_either_way | goes_left]]
        on_right = trees.right[splits[goes_either_way | ~goes_left]]
        children = np.concatenate([on_left, on_right])
        splits = children[children >= 0].astype(np.intp)
    return np.concatenate(found)


def _spread(items: list[_Item], most: int) -> list[_Item]:
    """Returns at most so many items, evenly spaced from the first to the last."""
    if len(items) <= most:
        return items
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, most).tolist()]
