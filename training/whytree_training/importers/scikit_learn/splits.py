"""Restates a scikit-learn tree's splits on the sample's own columns.

The preprocessing is never inverted. Values are sent through the pipeline itself, to see which
way each node sends them.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes
from whytree_training.importers.scikit_learn.columns import UsedColumn
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.importers.scikit_learn.steps import Origin
from whytree_training.learners.node import Cut, Groups, Split

SEARCH_LIMIT = 1e30  # thresholds are looked for within this of zero, which float32 can hold
ROWS_PER_BATCH = 2_000
UNSEEN_TEXT = "\1unseen"
UNSEEN_NUMBER_OFFSET = 7919  # past the largest category; any odd distance would do


class SplitProber:
    """Finds each node's split by running chosen values through the preprocessing steps."""

    def __init__(
        self, transform: Callable[[Any], Any], tree: Any, sample: Sample, origins: Sequence[Origin]
    ) -> None:
        self._transform = transform
        self._tree = tree
        self._sample = sample
        self._split_nodes = np.flatnonzero(tree.children_left >= 0)
        # For each of those nodes, the position in the sample of the column that it tests.
        feature_positions = np.array([origin.position for origin in origins], np.intp)
        self._tested_positions = feature_positions[tree.feature[self._split_nodes]]

    def splits(self, used_columns: Sequence[UsedColumn]) -> dict[int, Split]:
        """Returns each inner node's split, by its number. Features index `used_columns`."""
        numeric = [used.position for used in used_columns if used.categories is None]
        thresholds = self._thresholds(numeric)
        splits: dict[int, Split] = {}
        for feature, used in enumerate(used_columns):
            nodes = self._split_nodes[self._tested_positions == used.position]
            if not len(nodes):
                continue
            missing = self._missing_branches(used.position, nodes)
            if used.categories is None:
                for index, node in enumerate(nodes.tolist()):
                    splits[node] = Cut(feature, thresholds[node], int(missing[index]))
                continue
            unseen = self._branches_of_value(used.position, _unseen_value(used.categories), nodes)
            branches = self._category_branches(used.position, used.categories, nodes)
            for index, node in enumerate(nodes.tolist()):
                splits[node] = Groups(
                    feature=feature,
                    branches=branches[:, index].astype(np.int8),
                    missing=int(missing[index]),
                    unseen=int(unseen[index]),
                )
        return splits

    def tree_inputs(self, replaced: dict[int, np.ndarray]) -> np.ndarray:
        """Returns the float32 matrix that the tree is given for rows with these columns."""
        with warnings.catch_warnings(action="ignore"):  # about unknown categories, and overflow
            transformed = self._transform(self._sample.make_rows(replaced))
            if hasattr(transformed, "iloc"):  # numpy cannot convert pandas' NA
                transformed = transformed.astype(np.float32)
            if hasattr(transformed, "toarray"):
                transformed = transformed.toarray()
            return np.asarray(transformed, np.float32)

    def _goes_right(self, position: int, values: list[Any], nodes: Indexes) -> np.ndarray:
        """Returns whether each of a column's values (first axis) goes right at each node."""
        tree = self._tree
        inputs = self.tree_inputs({position: self._sample.as_column(position, values)})
        tested = inputs[:, tree.feature[nodes]]
        missing_goes_right = tree.missing_go_to_left[nodes] == 0
        is_above = tested > tree.threshold[nodes]
        return np.asarray(np.where(np.isnan(tested), missing_goes_right, is_above))

    def _branches_of_value(self, position: int, value: Any, nodes: Indexes) -> np.ndarray:
        """Returns one value's branch at each node: the larger one, if the pipeline refuses it."""
        try:
            return np.asarray(self._goes_right(position, [value], nodes)[0])
        except (ValueError, TypeError, pl.exceptions.PolarsError):
            left_rows = self._tree.n_node_samples[self._tree.children_left[nodes]]
            right_rows = self._tree.n_node_samples[self._tree.children_right[nodes]]
            return np.asarray(right_rows > left_rows)

    def _missing_branches(self, position: int, nodes: Indexes) -> np.ndarray:
        """Returns a blank's branch at each node, and raises if kinds of blank go different ways."""
        blanks = self._sample.blanks(position)
        first, *others = [self._branches_of_value(position, blank, nodes) for blank in blanks]
        if any((other != first).any() for other in others):
            raise WhytreeError(
                f"The pipeline tells apart kinds of blank in {self._sample.names[position]}, "
                "such as None and NaN, but a request has only null. "
                "Make them one kind, and fit again."
            )
        return first

    def _category_branches(
        self, position: int, categories: list[Any], nodes: Indexes
    ) -> np.ndarray:
        """Returns each category's (first axis) branch at each node."""
        branches = np.empty((len(categories), len(nodes)), bool)
        for start in range(0, len(categories), ROWS_PER_BATCH):
            batch = slice(start, start + ROWS_PER_BATCH)
            branches[batch] = self._goes_right(position, categories[batch], nodes)
        return branches

    def _thresholds(self, numeric_positions: list[int]) -> dict[int, float]:
        """Returns the threshold of each node that tests one of these columns, in its units."""
        is_numeric = np.isin(self._tested_positions, numeric_positions)
        nodes = self._split_nodes[is_numeric]
        positions = self._tested_positions[is_numeric]
        thresholds = np.empty(len(nodes))
        for start in range(0, len(nodes), ROWS_PER_BATCH):
            batch = slice(start, start + ROWS_PER_BATCH)
            thresholds[batch] = self._bisect(nodes[batch], np.unique(positions[batch]).tolist())
        return dict(zip(nodes.tolist(), thresholds.tolist(), strict=True))

    def _bisect(self, nodes: Indexes, positions: list[int]) -> Floats:
        """Returns the largest float64 that goes left at each node, by bisection over all doubles.

        The nodes are searched together: each has one row, with its guess in every tested column.
        """
        limit = int(np.float64(SEARCH_LIMIT).view(np.int64))
        low = np.full(len(nodes), -limit)
        high = np.full(len(nodes), limit)
        while (low + 1 < high).any():
            middle = (low >> 1) + (high >> 1) + (low & high & 1)  # the mean, without overflow
            guesses = _nth_double(middle).tolist()
            columns = {
                position: self._sample.as_column(position, guesses) for position in positions
            }
            tested = self.tree_inputs(columns)[np.arange(len(nodes)), self._tree.feature[nodes]]
            goes_left = tested <= self._tree.threshold[nodes]
            low = np.where(goes_left, middle, low)
            high = np.where(goes_left, high, middle)

        thresholds = _nth_double(low)
        thresholds[low == -limit] = -np.inf  # no number goes left
        thresholds[high == limit] = np.inf  # every number does
        return thresholds


def _unseen_value(categories: list[Any]) -> str | float:
    """Returns a value of the categories' own type that is none of them."""
    if any(isinstance(category, str) for category in categories):
        return UNSEEN_TEXT
    return float(max(categories, default=0)) + UNSEEN_NUMBER_OFFSET


def _nth_double(ranks: np.ndarray) -> Floats:
    """Returns the doubles that lie so many representable steps above or below zero."""
    return np.asarray(np.sign(ranks) * np.abs(ranks).view(np.float64))
