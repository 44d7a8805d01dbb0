"""The nearest changes to a row that lead an ensemble to another outcome.

A change of one column is found exactly. Where there is none, pairs are tried on a bounded grid.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from whytree.explain.change_options import varied_columns
from whytree.explain.changes import MOST_CHANGES, Moves, word_moves
from whytree.explain.ensembles.goal import Goal
from whytree.explain.ensembles.steps import ColumnSteps, reachable_splits
from whytree.explain.moves import Move, MoveFinder
from whytree.explain.wording import Wording
from whytree.model.columns import Floats, TextColumn
from whytree.model.ensemble import EnsembleDescription
from whytree.results.types import Change

MOST_PAIRED_COLUMNS = 6
GRID_PREDICTIONS = 30_000  # for all the pairs together

_FIRST_BATCH = 32  # of moves; each batch is twice the last, since a near move often works
_MOST_CELLS = 2**18  # in the rows that are predicted at once
_MOVE_SECONDS = 2e-5  # to work out one move
_WALK_SECONDS = 1e-4  # down one level of the trees


class _Trial(NamedTuple):
    """The nearest of a column's moves that meets the goal, or else the one that came closest."""

    move: Move | None
    works: bool
    shortfall: float


class EnsembleChangeFinder:
    """Searches by trying moves on `values`, which gives encoded rows' probabilities or numbers."""

    def __init__(
        self,
        description: EnsembleDescription,
        values: Callable[[Floats], Floats],
        towards: str,
        vary: Sequence[str],
    ) -> None:
        self._description = description
        self._trees = description.ensemble.trees
        self._values = values
        varied = varied_columns(description, vary)
        self._goal = Goal(description, towards)
        self._most_rows = 1 + _MOST_CELLS // max(len(description.features), 1)

        finder = MoveFinder(description)
        self._steps = {
            column.name: ColumnSteps(description, column.name, finder)
            for column in description.columns
            if column.name in varied
            and column.name in description.tested_columns
            and not isinstance(column, TextColumn)
        }

    @property
    def most_predictions(self) -> int:
        """The most rows that one search asks the model about."""
        counts = sorted(steps.most_moves for steps in self._steps.values())
        pairs = list(combinations(counts[-MOST_PAIRED_COLUMNS:], 2))
        on_grids = min(GRID_PREDICTIONS, sum(first * second for first, second in pairs))
        tightening = min(len(pairs), MOST_CHANGES) * sum(counts[-2:])
        return 1 + sum(counts) + on_grids + tightening + MOST_CHANGES

    @property
    def own_seconds(self) -> float:
        """About the most time that one search takes, apart from its predictions."""
        pair_count = math.comb(min(len(self._steps), MOST_PAIRED_COLUMNS), 2)
        walks = len(self._steps) + pair_count + 2 * min(pair_count, MOST_CHANGES)
        moves = sum(steps.most_moves for steps in self._steps.values())
        return walks * self._trees.depth * _WALK_SECONDS + moves * _MOVE_SECONDS

    def find(self, row: Floats, unseen: dict[str, str], wording: Wording) -> list[Change]:
        """Returns the nearest changes for an encoded row."""
        if self._goal.is_met(self._values(row[np.newaxis]))[0]:
            return []
        trials = {name: self._try_column(row, name) for name in self._steps}
        found = [{name: trial.move} for name, trial in trials.items() if trial.move and trial.works]
        if not found:
            found = self._try_pairs(row, trials)
        found.sort(key=_total_distance)
        changes = [self._verified(row, unseen, moves, wording) for moves in found[:MOST_CHANGES]]
        return [change for change in changes if change]

    def _try_column(self, row: Floats, name: str) -> _Trial:
        """Tries one column's steps, nearest first, until one meets the goal."""
        steps = self._steps[name]
        moves = steps.moves(row, reachable_splits(self._trees, row, steps.features))
        closest = _Trial(None, False, math.inf)
        size = _FIRST_BATCH
        while batch := list(islice(moves, size)):
            values = self._values_with(row, {name: _new_values(batch)})
            is_met = self._goal.is_met(values)
            if is_met.any():
                return _Trial(batch[is_met.argmax()], True, 0.0)
            shortfalls = self._goal.shortfall(values)
            if shortfalls.min() < closest.shortfall:
                closest = _Trial(batch[shortfalls.argmin()], False, float(shortfalls.min()))
            size = min(2 * size, self._most_rows)
        return closest

    def _try_pairs(self, row: Floats, trials: dict[str, _Trial]) -> list[Moves]:
        """Returns the nearest changes to pairs of the columns that came closest by themselves."""
        names = sorted(trials, key=lambda name: trials[name].shortfall)[:MOST_PAIRED_COLUMNS]
        names.sort(key=lambda name: self._steps[name].most_moves)
        pairs = list(combinations(names, 2))
        found = [
            self._try_grid(row, pair, trials, GRID_PREDICTIONS // len(pairs)) for pair in pairs
        ]
        nearest = sorted(filter(None, found), key=_total_distance)[:MOST_CHANGES]
        return [self._tightened(row, moves) for moves in nearest]

    def _try_grid(
        self, row: Floats, pair: tuple[str, str], trials: dict[str, _Trial], most_points: int
    ) -> Moves | None:
        """Returns the nearest point that works on a grid of two columns' moves."""
        first, second = pair
        features = self._steps[first].features + self._steps[second].features
        splits = reachable_splits(self._trees, row, features)

        def side(name: str, most: int) -> list[Move]:
            moves = self._steps[name].some_moves(row, splits, most - 1)
            closest = trials[name].move  # a coarse grid could pass over it
            if closest and closest not in moves and len(moves) < self._steps[name].most_moves:
                moves.append(closest)
            return moves

        firsts = side(first, math.isqrt(most_points))
        seconds = side(second, most_points // len(firsts)) if firsts else []
        if not seconds:
            return None
        grid = {
            first: np.repeat(_new_values(firsts), len(seconds)),
            second: np.tile(_new_values(seconds), len(firsts)),
        }
        is_met = self._goal.is_met(self._values_with(row, grid))
        if not is_met.any():
            return None
        distances = np.add.outer(_distances(firsts), _distances(seconds))
        nearest = int(np.where(is_met, distances.ravel(), np.inf).argmin())
        first_place, second_place = divmod(nearest, len(seconds))
        return {first: firsts[first_place], second: seconds[second_place]}

    def _tightened(self, row: Floats, moves: Moves) -> Moves:
        """Returns a pair's moves, each in turn made as small as the other allows."""
        moves = dict(moves)
        for name, other in (list(moves), list(reversed(moves))):
            half_moved = self._rows_with(row, {other: _new_values([moves[other]])})[0]
            trial = self._try_column(half_moved, name)
            if trial.move and trial.works:
                moves[name] = trial.move
        return moves

    def _verified(
        self, row: Floats, unseen: dict[str, str], moves: Moves, wording: Wording
    ) -> Change | None:
        """Returns a change with its sentence, if the model meets the goal given its very cells."""
        read_back = {}
        for name, move in moves.items():
            column = self._steps[name].column
            read_back[name] = np.array([column.read(column.write(move.value))])
        values = self._values_with(row, read_back)
        if not self._goal.is_met(values)[0]:
            return None
        outcome = int(self._description.decide(values)[0])
        answer = values[0].tolist()
        said = wording.answer(answer, outcome)
        new_values, text = word_moves(moves, row.tolist(), unseen, said, wording)
        classes = self._description.target.classes
        prediction = classes[outcome] if classes else answer[0]
        return Change(set=new_values, prediction=prediction, text=text)

    def _values_with(self, row: Floats, columns: dict[str, Floats]) -> Floats:
        """Returns the model's values for copies of a row that have these columns."""
        count = len(next(iter(columns.values())))
        parts = []
        for start in range(0, count, self._most_rows):
            part = {name: new[start : start + self._most_rows] for name, new in columns.items()}
            parts.append(self._values(self._rows_with(row, part)))
        return np.concatenate(parts)

    def _rows_with(self, row: Floats, columns: dict[str, Floats]) -> Floats:
        """Returns copies of a row that have these columns."""
        count = len(next(iter(columns.values())))
        matrix = np.tile(row, (count, 1))
        for name, new in columns.items():
            self._steps[name].put(matrix, new)
        return matrix


def _new_values(moves: Sequence[Move]) -> Floats:
    return np.array([move.value for move in moves])


def _distances(moves: Sequence[Move]) -> Floats:
    return np.array([move.distance for move in moves])


def _total_distance(moves: Moves) -> float:
    return sum(move.distance for move in moves.values())
