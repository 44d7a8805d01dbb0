"""Finds the thresholds on rescaled features in their columns' own units.

A rescaling is never inverted, since that would round otherwise than the pipeline does. Each
threshold is the largest float64 that the pipeline itself sends left, found by bisection.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes, NumberColumn
from whytree_training.importers.scikit_learn.probe import FeatureProbe

SEARCH_LIMIT = 1e30  # thresholds are looked for within this of zero, which float32 can hold
CELLS_PER_BATCH = 5_000_000
ROUNDING_ERROR = 4 * np.finfo(float).eps  # of a straight line's estimate, relative to the range


class FeatureThresholds(NamedTuple):
    """Some thresholds, each on a feature that rises with one and the same column."""

    column: NumberColumn
    features: Indexes
    thresholds: Floats


def column_thresholds(
    probe: FeatureProbe, wanted: Mapping[int, FeatureThresholds]
) -> dict[int, Floats]:
    """Returns the thresholds in their columns' units. Both are by position in the sample."""
    found = {position: np.empty(len(each.features)) for position, each in wanted.items()}
    batch_size = 1 + CELLS_PER_BATCH // probe.sample_inputs.shape[1]
    for start in range(0, max(map(len, found.values()), default=0), batch_size):
        batch = slice(start, start + batch_size)
        searches = {
            position: _Search(probe, position, column, features[batch], thresholds[batch])
            for position, (column, features, thresholds) in wanted.items()
            if start < len(features)
        }
        _run_together(probe, searches)
        for position, search in searches.items():
            found[position][batch] = search.result()
    return found


class _Search:
    """A bisection over all doubles, for each of some thresholds on one column."""

    def __init__(
        self,
        probe: FeatureProbe,
        position: int,
        column: NumberColumn,
        features: Indexes,
        thresholds: Floats,
    ) -> None:
        self._features = features
        self._thresholds = thresholds
        lowest = -SEARCH_LIMIT if column.minimum is None else column.minimum
        self._limits = _rank(np.array([lowest, SEARCH_LIMIT]))
        self._low = np.full(len(features), self._limits[0])
        self._high = np.full(len(features), self._limits[1])
        self.unsettled = np.arange(len(features))

        # Most rescalings are straight lines, and for those these guesses save most of the steps.
        ends = probe.sample.as_column(position, [column.low, column.high])
        at_low, at_high = probe.features({position: ends})[:, features]
        with np.errstate(all="ignore"):
            share = np.nan_to_num((thresholds - at_low) / (at_high - at_low)).clip(0, 1)
        estimates = column.low + share * (column.high - column.low)
        error = ROUNDING_ERROR * (abs(column.low) + abs(column.high))
        self._first_guesses = [estimates - error, estimates + error]

    def guesses(self) -> Floats:
        """Returns the next value to try for each unsettled threshold."""
        low = self._low[self.unsettled]
        high = self._high[self.unsettled]
        if self._first_guesses:
            ranks = _rank(self._first_guesses.pop()[self.unsettled]).clip(low + 1, high - 1)
        else:
            ranks = (low >> 1) + (high >> 1) + (low & high & 1)  # the mean, without overflow
        return _nth_double(ranks)

    def narrow(self, guesses: Floats, features: Floats) -> None:
        """Takes in the features that the pipeline made, a row for each guess."""
        unsettled = self.unsettled
        tested = features[np.arange(len(unsettled)), self._features[unsettled]]
        goes_left = tested <= self._thresholds[unsettled]
        self._low[unsettled[goes_left]] = _rank(guesses[goes_left])
        self._high[unsettled[~goes_left]] = _rank(guesses[~goes_left])
        self.unsettled = unsettled[self._low[unsettled] + 1 < self._high[unsettled]]

    def result(self) -> Floats:
        """Returns the largest value that goes left of each threshold."""
        thresholds = _nth_double(self._low)
        thresholds[self._low == self._limits[0]] = -np.inf  # no number goes left
        thresholds[self._high == self._limits[1]] = np.inf  # every number does
        return thresholds


def _run_together(probe: FeatureProbe, searches: Mapping[int, _Search]) -> None:
    """Runs the searches to their end. Each row that is probed has a guess in every column."""
    while searches:
        guesses = {position: search.guesses() for position, search in searches.items()}
        row_count = max(map(len, guesses.values()))
        columns = {
            position: probe.sample.as_column(position, np.resize(values, row_count))
            for position, values in guesses.items()
        }
        features = probe.features(columns)
        for position, search in searches.items():
            search.narrow(guesses[position], features)
        searches = {position: each for position, each in searches.items() if len(each.unsettled)}


def _rank(numbers: Floats) -> np.ndarray:
    """Returns how many representable steps each double lies above or below zero."""
    steps = np.abs(numbers).view(np.int64)
    return np.where(numbers < 0, -steps, steps)


def _nth_double(ranks: np.ndarray) -> Floats:
    """Returns the doubles that lie so many representable steps above or below zero."""
    return np.asarray(np.sign(ranks) * np.abs(ranks).view(np.float64))
