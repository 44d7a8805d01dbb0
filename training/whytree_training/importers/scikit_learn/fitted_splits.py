"""Looks up the splits of many trees by feature, and says which way they send a value."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree.model.tree_builder import NO_CHILD, NodeArrays


class SplitTest(NamedTuple):
    """What some splits ask of their feature."""

    threshold: float
    left_codes: tuple[float, ...] | None
    missing_left: bool

    def goes_left(self, values: Floats) -> np.ndarray:
        """Returns whether each of the feature's values goes left."""
        if self.left_codes is None:
            passes = values <= self.threshold
        else:
            passes = np.isin(values, self.left_codes)
        return np.where(np.isnan(values), self.missing_left, passes)


class FittedSplits:
    """The nodes of all the trees as they were fitted, numbered end to end."""

    def __init__(self, trees: Sequence[NodeArrays]) -> None:
        self.starts = np.cumsum([0, *(len(tree.left) for tree in trees)]).tolist()  # by tree
        self.thresholds = np.concatenate([tree.thresholds for tree in trees], dtype=float)
        self.missing_left = np.concatenate([tree.missing_left for tree in trees]).astype(bool)
        self.by_feature = _splits_by_feature(trees)
        self._left_is_larger = np.concatenate([_left_is_larger(tree) for tree in trees])

        # For each feature of categories, the splits that make each distinct test.
        self._category_tests: dict[int, dict[SplitTest, list[int]]] = {}
        for start, tree in zip(self.starts, trees, strict=False):
            for node, codes in tree.left_codes.items():
                tests = self._category_tests.setdefault(int(tree.features[node]), {})
                test = SplitTest(0.0, tuple(codes), bool(tree.missing_left[node]))
                tests.setdefault(test, []).append(start + node)

    def tests(
        self, feature: int, values: Floats | None = None
    ) -> Iterator[tuple[SplitTest, Indexes]]:
        """Yields each distinct test of a feature, with the splits that make it.

        If the feature has only some `values`, thresholds between the same two are one test.
        """
        if feature in self._category_tests:
            for test, alike in self._category_tests[feature].items():
                yield test, np.array(alike)
            return
        splits = self.by_feature[feature]
        for missing_left in (False, True):
            some = splits[self.missing_left[splits] == missing_left]
            thresholds = self.thresholds[some]
            if values is not None:
                known = np.unique(np.append(values[~np.isnan(values)], -np.inf))
                thresholds = known[np.searchsorted(known, thresholds, side="right") - 1]
            for threshold, places in _places_by_value(thresholds).items():
                yield SplitTest(threshold, None, missing_left), some[places]

    def goes_left(self, feature: int, row: Floats | None) -> np.ndarray:
        """Returns a row's way at each of a feature's splits: the larger branch, without a row."""
        splits = self.by_feature[feature]
        ways: np.ndarray = self._left_is_larger[splits]
        if row is not None:
            value = row[[feature]]
            for test, alike in self.tests(feature, value):
                ways[np.searchsorted(splits, alike)] = test.goes_left(value)
        return ways


def _splits_by_feature(trees: Sequence[NodeArrays]) -> dict[int, Indexes]:
    """Returns the splits on each tested feature, numbered through all the trees' nodes."""
    features = np.concatenate([tree.features for tree in trees])
    splits = np.flatnonzero(np.concatenate([tree.left != NO_CHILD for tree in trees]))
    by_feature = _places_by_value(features[splits])
    return {feature: splits[places] for feature, places in by_feature.items()}


def _places_by_value(values: np.ndarray) -> dict[Any, Indexes]:
    """Returns where each distinct value occurs."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def _left_is_larger(tree: NodeArrays) -> np.ndarray:
    """Returns for each node whether at least half of its training rows went left."""
    return np.asarray(tree.covers[tree.left] >= tree.covers[tree.right])
