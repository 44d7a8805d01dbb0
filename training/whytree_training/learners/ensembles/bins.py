"""Encodes features as numbered bins for scikit-learn, and turns its splits back into ours.

Bins keep apart the timestamps and large amounts that float32 would merge. Their edges are round
numbers at the column's own precision, so those are the thresholds that people read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.model.columns import UNSEEN, CategoryColumn, Floats, Indexes
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.learners.cart.ranks import count_categories, target_orders
from whytree_training.learners.finishing.rounding import round_between

MOST_BINS = 255  # as histogram boosting has
MOST_CATEGORY_ORDERS = 4  # one for each of the commonest classes
MOST_WORDS = 500
MOST_WORD_CELLS = 50_000_000  # scikit-learn takes them as a dense matrix


class _NumberBins(NamedTuple):
    """The bins of a number, a date, a month, an hour or a word's weight."""

    feature: int
    edges: Floats  # a bin includes its upper edge

    def of(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, np.searchsorted(self.edges, values))

    def thresholds(self, bin_thresholds: Floats) -> Floats:
        """Returns, for each threshold on the bins' numbers, the highest value within it."""
        upper_edges = np.concatenate([[-np.inf], self.edges, [np.inf]])
        last_bins = np.floor(bin_thresholds.clip(-1, len(self.edges))).astype(np.intp)
        return np.asarray(upper_edges[last_bins + 1])


class _CategoryBins(NamedTuple):
    """One order of a column's categories, or of the weekdays."""

    feature: int
    codes: Indexes  # every code that a row can have, in rising order
    bins: Floats  # for each of them

    def of(self, values: Floats) -> Floats:
        places = np.searchsorted(self.codes, np.nan_to_num(values))
        return np.where(np.isnan(values), np.nan, self.bins[places])

    def left_codes(self, bin_threshold: float) -> list[int]:
        """Returns the codes whose bins are within a threshold."""
        return list(self.codes[self.bins <= bin_threshold].tolist())


class BinEncoder:
    """Has an input for each feature, or for each order of its categories. Blanks stay NaN."""

    def __init__(self, x: Features, targets: Floats, encoder: TableEncoder) -> None:
        """Learns the bins from some rows. `targets` has one-hot classes, or a column of numbers."""
        columns = dict(enumerate(encoder.described_columns))
        decimals = encoder.decimals
        self._inputs: list[_NumberBins | _CategoryBins] = []
        for feature in [*range(x.column_count), *_telling_words(x, targets)]:
            column = columns.get(feature)
            if isinstance(column, CategoryColumn):
                self._inputs += _category_bins(x, feature, targets, column)
            elif not x.is_word(feature) and x.sizes[feature]:
                self._inputs += _weekday_bins(x, feature, targets)
            else:
                edges = _round_edges(x.values(feature), decimals[feature])
                self._inputs.append(_NumberBins(feature, edges))
        self.features = np.array([bins.feature for bins in self._inputs])
        """The feature behind each input."""
        # scikit-learn cannot bin an input that is blank in every row.
        self._all_blank = [np.isnan(x.values(feature)).all() for feature in self.features]

    def transform(self, x: Features) -> np.ndarray:
        """Returns the matrix that scikit-learn fits on, or answers for."""
        matrix = np.zeros((len(x), len(self._inputs)), np.float32, order="F")
        for position, bins in enumerate(self._inputs):
            if not self._all_blank[position]:
                matrix[:, position] = bins.of(x.values(bins.feature))
        return matrix

    def directions(self, x: Features) -> list[int] | None:
        """Returns `x.monotone` for each input, as scikit-learn's `monotonic_cst`."""
        if not x.monotone:
            return None
        return [x.monotone.get(feature, 0) for feature in self.features.tolist()]

    def tested_features(self, trees: Sequence[NodeArrays]) -> set[int]:
        """Returns the features behind the inputs that some split tests."""
        inputs = np.concatenate([tree.features[tree.left != NO_CHILD] for tree in trees])
        return set(self.features[inputs].tolist())

    def original_tree(self, tree: NodeArrays, positions: Mapping[int, int]) -> NodeArrays:
        """Returns a tree on the inputs as one on the features, which move to these positions."""
        is_split = tree.left != NO_CHILD
        features = np.zeros(len(is_split), np.intp)
        thresholds = np.zeros(len(is_split))
        left_codes = {}
        for tested in np.unique(tree.features[is_split]):
            bins = self._inputs[tested]
            nodes = np.flatnonzero(is_split & (tree.features == tested))
            features[nodes] = positions[bins.feature]
            if isinstance(bins, _NumberBins):
                thresholds[nodes] = bins.thresholds(tree.thresholds[nodes])
            else:
                for node in nodes.tolist():
                    left_codes[node] = bins.left_codes(tree.thresholds[node])
        return replace(tree, features=features, thresholds=thresholds, left_codes=left_codes)


def _round_edges(values: Floats, decimals: int) -> Floats:
    """Returns a round number between each two neighbouring values, or between bands of them."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    last_in_bins = np.arange(len(distinct))
    if len(distinct) > MOST_BINS:
        rows_so_far = np.linspace(0, counts.sum(), MOST_BINS, endpoint=False)[1:]
        last_in_bins = np.unique(np.searchsorted(counts.cumsum(), rows_so_far))
    below = last_in_bins[last_in_bins < len(distinct) - 1]
    gaps = zip(distinct[below].tolist(), distinct[below + 1].tolist(), strict=True)
    return np.array([round_between(low, high, decimals) for low, high in gaps])


def _category_bins(
    x: Features, feature: int, targets: Floats, column: CategoryColumn
) -> list[_CategoryBins]:
    """Returns the orders of a column's categories.

    Pooled categories share a bin with unseen ones, so that no split lists them. Without a pool, an
    unseen category goes with the commonest.
    """
    category_count = len(column.categories)
    if not category_count:
        return [_CategoryBins(feature, np.array([UNSEEN], np.intp), np.zeros(1))]
    codes = np.arange(int(UNSEEN), category_count)
    stand_ins = codes.copy()
    stand_ins[0] = column.read(column.typical) if column.typical in column.categories else 0
    if feature in x.pools:
        pool = x.pools[feature]
        stand_ins[np.isin(codes, [*pool, UNSEEN])] = pool[0]
    orders = [np.arange(category_count, dtype=float)]
    if not column.ordered:
        orders = _orders_by_target(x, feature, targets)
    return [_CategoryBins(feature, codes, order[stand_ins]) for order in orders]


def _weekday_bins(x: Features, feature: int, targets: Floats) -> list[_CategoryBins]:
    """Returns the orders of the weekdays, which are numbered from 1."""
    codes = np.arange(1, x.sizes[feature])
    orders = _orders_by_target(x, feature, targets)
    return [_CategoryBins(feature, codes, order[codes]) for order in orders]


def _orders_by_target(x: Features, feature: int, targets: Floats) -> list[Floats]:
    """Returns the codes' ranks by mean target, so that one cut finds a good set of them."""
    codes, counts = count_categories(x, feature)
    # Two codes that have equal means may still differ beside another column, so ties are broken.
    orders = target_orders(codes, counts, targets, x.weights)[:MOST_CATEGORY_ORDERS]
    return [order.argsort(kind="stable").argsort().astype(float) for order in orders]


def _telling_words(x: Features, targets: Floats) -> list[int]:
    """Returns the features of the words that go most strongly with the target."""
    if not x.word_count:
        return []
    is_present = (x.words != 0).astype(float)
    deviations = targets - targets.mean(axis=0)
    deviations /= np.abs(deviations).max() or 1
    rows = is_present.sum(axis=0)
    spreads = rows * (len(x) - rows) + 1
    strengths = ((is_present.T @ deviations) ** 2).sum(axis=1) / spreads
    count = min(MOST_WORDS, 1 + MOST_WORD_CELLS // len(x))
    strongest = np.sort(np.argsort(-strengths, kind="stable")[:count])
    return list((strongest + x.column_count).tolist())
