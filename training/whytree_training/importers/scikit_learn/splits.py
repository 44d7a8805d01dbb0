"""Restates trees' splits on the sample's own columns.

The preprocessing is never inverted. Values are sent through the pipeline itself, to see which
way each split sends them. All the splits on one feature are worked on together.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes, NumberColumn
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.importers.scikit_learn.columns import UsedColumn
from whytree_training.importers.scikit_learn.fitted_splits import FittedSplits
from whytree_training.importers.scikit_learn.probe import REFUSALS, FeatureProbe
from whytree_training.importers.scikit_learn.steps import Origin
from whytree_training.importers.scikit_learn.stretches import Stretches, unfold
from whytree_training.importers.scikit_learn.thresholds import FeatureThresholds, column_thresholds
from whytree_training.learners.scikit_learn_trees import float32_boundaries

ROWS_PER_BATCH = 2_000
UNSEEN_TEXT = "\1unseen"
UNSEEN_NUMBER_OFFSET = 7919  # past the largest category; any odd distance would do
BELOW_ZERO = float(np.nextafter(0, -1))


class RestatedTree(NamedTuple):
    """A tree whose features are positions among the used columns. Unseen categories go right."""

    nodes: NodeArrays
    originals: Indexes  # each node's number in the tree as it was fitted


def restate_trees(
    trees: Sequence[NodeArrays],
    probe: FeatureProbe,
    origins: Sequence[Origin],
    used_columns: Sequence[UsedColumn],
) -> Iterator[RestatedTree]:
    """Yields the trees with their splits on the used columns, given each feature's origin."""
    restater = _Restater(trees, probe, origins)
    restater.restate(used_columns)
    number_of_position = {used.position: number for number, used in enumerate(used_columns)}
    column_numbers = np.array([number_of_position[origin.position] for origin in origins])
    return restater.trees(column_numbers)


class _Restater:
    """Holds the restated nodes of all the trees, numbered as in `FittedSplits`."""

    def __init__(
        self, trees: Sequence[NodeArrays], probe: FeatureProbe, origins: Sequence[Origin]
    ) -> None:
        self._trees = trees
        self._probe = probe
        self._origins = origins
        self._fitted = FittedSplits(trees)
        self._splits = self._fitted.by_feature

        self._new_thresholds = self._fitted.thresholds.copy()
        self._new_missing_left = self._fitted.missing_left.copy()
        node_count = len(self._new_thresholds)
        self._is_mirrored = np.zeros(node_count, bool)  # its branches change sides
        # For a split that is no plain cut: its place in `_forms`, which many splits share.
        self._form_numbers = np.full(node_count, -1, np.int32)
        self._forms: list[Stretches | list[int]] = []

    def restate(self, used_columns: Sequence[UsedColumn]) -> None:
        """Works out every split's test on its column."""
        features_by_position: dict[int, list[int]] = {}
        for feature in self._splits:
            features_by_position.setdefault(self._origins[feature].position, []).append(feature)

        rising: dict[int, UsedColumn] = {}  # by feature
        for used in used_columns:
            features = features_by_position.get(used.position)
            if not features:
                continue
            self._restate_blanks(used, features)
            if used.categories is not None:
                self._restate_categories(used, used.categories, features)
                continue
            for feature in features:
                if self._origins[feature].edges is None:
                    rising[feature] = used
                else:
                    self._restate_bins(used, feature)
        self._restate_thresholds(rising)

    def trees(self, column_numbers: Indexes) -> Iterator[RestatedTree]:
        """Yields each tree as restated. `column_numbers` are by feature."""
        for start, tree in zip(self._fitted.starts, self._trees, strict=False):
            nodes = slice(start, start + len(tree.left))
            is_mirrored = self._is_mirrored[nodes]
            form_numbers = self._form_numbers[nodes]
            left_codes: dict[int, Collection[float]] = {}
            stretches = {}
            for node in np.flatnonzero(form_numbers >= 0).tolist():
                form = self._forms[form_numbers[node]]
                if isinstance(form, Stretches):
                    stretches[node] = form
                else:
                    left_codes[node] = form
            restated = replace(
                tree,
                left=np.where(is_mirrored, tree.right, tree.left),
                right=np.where(is_mirrored, tree.left, tree.right),
                features=column_numbers[np.where(tree.left == NO_CHILD, 0, tree.features)],
                thresholds=self._new_thresholds[nodes],
                missing_left=self._new_missing_left[nodes] != is_mirrored,
                left_codes=left_codes,
            )
            if stretches:
                yield RestatedTree(*unfold(restated, stretches))
            else:
                yield RestatedTree(restated, np.arange(len(tree.left)))

    def _restate_blanks(self, used: UsedColumn, features: list[int]) -> None:
        """Finds a blank's way at each split, and raises if kinds of blank go different ways."""
        blanks = self._probe.sample.blanks(used.position)
        rows = [self._features_unless_refused(used.position, blank) for blank in blanks]
        for feature in features:
            first, *others = [self._fitted.goes_left(feature, row) for row in rows]
            if any((other != first).any() for other in others):
                raise WhytreeError(
                    f"The pipeline tells apart kinds of blank in {used.column.name}, "
                    "such as None and NaN, but a request has only null. "
                    "Make them one kind, and fit again."
                )
            self._new_missing_left[self._splits[feature]] = first

    def _restate_categories(
        self, used: UsedColumn, categories: list[Any], features: list[int]
    ) -> None:
        """Lists at each split the categories that go the other way from an unseen one."""
        unseen_row = self._features_unless_refused(used.position, _unseen_value(categories))
        table = np.empty((len(categories), len(features)))
        for start in range(0, len(categories), ROWS_PER_BATCH):
            batch = slice(start, start + ROWS_PER_BATCH)
            table[batch] = self._probe.features_of(used.position, categories[batch])[:, features]

        for feature, values in zip(features, table.T, strict=True):
            self._is_mirrored[self._splits[feature]] = self._fitted.goes_left(feature, unseen_row)
            for test, splits in self._fitted.tests(feature, values):
                goes_left = test.goes_left(values)
                is_mirrored = self._is_mirrored[splits]
                self._set_form(splits[~is_mirrored], np.flatnonzero(goes_left).tolist())
                self._set_form(splits[is_mirrored], np.flatnonzero(~goes_left).tolist())

    def _restate_bins(self, used: UsedColumn, feature: int) -> None:
        """Restates the splits on a feature that has one value for each bin of a column."""
        assert isinstance(used.column, NumberColumn)
        cuts = np.nextafter(np.array(self._origins[feature].edges, float), -np.inf)
        if self._probe.sample.is_narrowed(used.position):
            cuts = float32_boundaries(cuts)
        in_last_bin = np.nextafter(cuts[-1], np.inf) if len(cuts) else used.column.typical
        values = self._probe.features_of(used.position, [*cuts, in_last_bin])[:, feature]
        for test, splits in self._fitted.tests(feature, values):
            self._set_stretches(splits, cuts.tolist(), test.goes_left(values).tolist())

    def _restate_thresholds(self, rising: dict[int, UsedColumn]) -> None:
        """Restates the splits on features that never fall as their column rises."""
        asked = {feature: self._fitted.thresholds[self._splits[feature]] for feature in rising}
        for feature, thresholds in self._in_column_units(rising, asked).items():
            self._new_thresholds[self._splits[feature]] = thresholds
        if self._probe.absent_is_blank:
            around_zero = dict.fromkeys(rising, np.array([BELOW_ZERO, 0]))
            for feature, (above, at_most) in self._in_column_units(rising, around_zero).items():
                row = self._features_unless_refused(rising[feature].position, at_most)
                if row is not None and np.isnan(row[feature]):  # some steps do store their zeros
                    self._send_as_blank(feature, above, at_most)

    def _in_column_units(
        self, rising: dict[int, UsedColumn], asked: dict[int, Floats]
    ) -> dict[int, Floats]:
        """Returns each feature's thresholds in its column's units."""
        distinct: dict[int, dict[int, Floats]] = {}  # by position in the sample, then by feature
        for feature, used in rising.items():
            if self._origins[feature].rescaled or self._probe.sample.is_narrowed(used.position):
                distinct.setdefault(used.position, {})[feature] = np.unique(asked[feature])

        wanted = {}
        for position, by_feature in distinct.items():
            column = rising[next(iter(by_feature))].column
            assert isinstance(column, NumberColumn)
            features = np.repeat(list(by_feature), list(map(len, by_feature.values())))
            thresholds = np.concatenate(list(by_feature.values()))
            wanted[position] = FeatureThresholds(column, features, thresholds)

        restated = dict(asked)
        for position, found in column_thresholds(self._probe, wanted).items():
            for feature, thresholds in distinct[position].items():
                of_feature = found[wanted[position].features == feature]
                restated[feature] = of_feature[np.searchsorted(thresholds, asked[feature])]
        return restated

    def _send_as_blank(self, feature: int, above: float, at_most: float) -> None:
        """Makes a stretch of a column's numbers go the way of a missing feature."""
        for test, splits in self._fitted.tests(feature):
            threshold = float(self._new_thresholds[splits[0]])
            cuts = sorted(cut for cut in {above, at_most, threshold} if np.isfinite(cut))
            goes_left = [
                test.missing_left if above < end <= at_most else end <= threshold
                for end in [*cuts, np.inf]
            ]
            self._set_stretches(splits, cuts, goes_left)

    def _features_unless_refused(self, position: int, value: Any) -> Floats | None:
        """Returns the features for one value of a column, or None if the pipeline raises."""
        try:
            return np.asarray(self._probe.features_of(position, [value])[0])
        except REFUSALS:
            return None

    def _set_stretches(self, splits: Indexes, cuts: list[float], goes_left: list[bool]) -> None:
        """Restates some splits by the way that each stretch goes, as a plain cut where possible."""
        stretches = Stretches.of(cuts, goes_left)
        if len(stretches.cuts) > 1:
            self._set_form(splits, stretches)
        elif stretches.cuts:
            self._new_thresholds[splits] = stretches.cuts[0]
            self._is_mirrored[splits] = not stretches.starts_left
        else:
            self._new_thresholds[splits] = np.inf if stretches.starts_left else -np.inf

    def _set_form(self, splits: Indexes, form: Stretches | list[int]) -> None:
        if len(splits):
            self._form_numbers[splits] = len(self._forms)
            self._forms.append(form)


def _unseen_value(categories: list[Any]) -> str | float:
    """Returns a value of the categories' own type that is none of them."""
    if any(isinstance(category, str) for category in categories):
        return UNSEEN_TEXT
    return float(max(categories, default=0)) + UNSEEN_NUMBER_OFFSET
