"""Restates a foreign tree's splits on the original columns, by asking the pipeline itself where values go."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.importers.scikit_learn.sample import Sample, objects
from whytree_training.learners.node import Cut, Groups, Split

FAR = 1e30  # thresholds are looked for within this, which float32 can hold
ROWS_AT_ONCE = 2_000


class Prober:
    def __init__(
        self, transform: Callable[[Any], Any], tree: Any, sample: Sample, origins: list[int]
    ) -> None:
        self._transform, self._tree, self._sample = transform, tree, sample
        self._tests = np.flatnonzero(tree.children_left >= 0)
        self._origins = np.array(origins, np.intp)[tree.feature[self._tests]]

    def splits(
        self, features: dict[int, int], categories: dict[int, list[Any]]
    ) -> dict[int, Split]:
        """Each testing node's split. Both arguments are by column: its feature, and its values if it has a list."""
        tree, splits = self._tree, dict[int, Split]()
        numeric = ~np.isin(self._origins, list(categories))
        thresholds = dict(
            zip(self._tests[numeric].tolist(), self._thresholds(numeric).tolist(), strict=True)
        )
        for column in np.unique(self._origins).tolist():
            nodes = self._tests[self._origins == column]
            larger = (
                tree.n_node_samples[tree.children_right[nodes]]
                > tree.n_node_samples[tree.children_left[nodes]]
            )
            missing, *others = (
                self._side_of(column, blank, nodes, larger) for blank in self._sample.blanks(column)
            )
            if any((other != missing).any() for other in others):
                raise WhytreeError(
                    f"The pipeline tells apart kinds of blank in {self._sample.names[column]}, such as None and NaN, "
                    "but a request has only null. Make them one kind, and fit again."
                )
            if column not in categories:
                for node, side in zip(nodes.tolist(), missing.tolist(), strict=True):
                    splits[node] = Cut(features[column], thresholds[node], int(side))
                continue
            known = categories[column]
            stranger = (
                "\1unseen"
                if any(isinstance(v, str) for v in known)
                else float(max(known, default=0)) + 7919
            )
            unseen = self._side_of(column, stranger, nodes, larger)
            runs = [
                known[start : start + ROWS_AT_ONCE] for start in range(0, len(known), ROWS_AT_ONCE)
            ]
            sides = np.vstack(
                [
                    np.empty((0, len(nodes)), bool),
                    *(self._sides(column, run, nodes) for run in runs),
                ]
            )
            for place, node in enumerate(nodes.tolist()):
                branches = sides[:, place].astype(np.int8)
                splits[node] = Groups(
                    features[column], branches, int(missing[place]), int(unseen[place])
                )
        return splits

    def features(self, changes: dict[int, np.ndarray]) -> np.ndarray:
        """What the tree is given for these rows: float32, as scikit-learn compares."""
        with warnings.catch_warnings(action="ignore"):  # about unknown categories, and overflow
            found = self._transform(self._sample.rows(changes))
            if hasattr(found, "iloc"):  # numpy cannot convert pandas' NA
                found = found.astype(np.float32)
            return np.asarray(found.toarray() if hasattr(found, "toarray") else found, np.float32)

    def as_column(self, column: int, values: list[Any]) -> np.ndarray:
        """The values in the column's own type, where that can hold them."""
        dtype = self._sample.columns[column].dtype
        if dtype.kind in "OU":
            return objects(values)
        return np.array(values, dtype if dtype.kind == "f" else None)

    def _sides(self, column: int, values: list[Any], nodes: np.ndarray) -> np.ndarray:
        """Whether each value (first axis) goes right at each node."""
        seen = self.features({column: self.as_column(column, values)})[:, self._tree.feature[nodes]]
        right = np.where(
            np.isnan(seen),
            self._tree.missing_go_to_left[nodes] == 0,
            seen > self._tree.threshold[nodes],
        )
        return np.asarray(right)

    def _side_of(
        self, column: int, value: Any, nodes: np.ndarray, otherwise: np.ndarray
    ) -> np.ndarray:
        try:
            return np.asarray(self._sides(column, [value], nodes)[0])
        except (
            ValueError,
            TypeError,
            pl.exceptions.PolarsError,
        ):  # the pipeline has no answer for it
            return otherwise

    def _thresholds(self, numeric: np.ndarray) -> Floats:
        """The largest float64 that goes left at each node, by bisection over the doubles in order."""
        all_nodes, all_origins, found = self._tests[numeric], self._origins[numeric], [np.empty(0)]
        for start in range(0, len(all_nodes), ROWS_AT_ONCE):
            nodes, origins = (
                all_nodes[start : start + ROWS_AT_ONCE],
                all_origins[start : start + ROWS_AT_ONCE],
            )
            end = int(np.float64(FAR).view(np.int64))
            low, high = np.full(len(nodes), -end), np.full(len(nodes), end)
            while (low + 1 < high).any():
                middle = (low >> 1) + (high >> 1) + (low & high & 1)
                values = _double(middle).tolist()
                seen = self.features(
                    {
                        column: self.as_column(column, values)
                        for column in np.unique(origins).tolist()
                    }
                )
                left = (
                    seen[np.arange(len(nodes)), self._tree.feature[nodes]]
                    <= self._tree.threshold[nodes]
                )
                low, high = np.where(left, middle, low), np.where(left, high, middle)
            found.append(
                np.where(high == end, np.inf, np.where(low == -end, -np.inf, _double(low)))
            )
        return np.concatenate(found)


def _double(position: np.ndarray) -> Floats:
    return np.asarray(np.sign(position) * np.abs(position).view(np.float64))
