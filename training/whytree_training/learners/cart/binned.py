"""Grows CART on a large table: bins its features, and restates the splits that are found."""

from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.cart import histograms
from whytree_training.learners.cart.histograms import BINS, NO_FEATURE, ROWS, SUMS, WEIGHT
from whytree_training.learners.cart.ranks import CategoryRanking, category_rankings
from whytree_training.learners.compilation import show_compiling
from whytree_training.learners.impurity import entropy
from whytree_training.learners.node import Cut, Groups, Split, TrainingNode

SAMPLED_ROWS = 20_000  # are enough to place the bins' edges
MOST_EDGES = BINS - 3  # the first and last bins are for blanks
FIRST_BIN = 0
LAST_BIN = BINS - 1


class _NumberColumn(NamedTuple):
    """An ordered feature's bins, with its blanks below or above them all."""

    feature: int
    edges: Floats
    missing_bin: int | None

    def fill(self, x: Features, bins: np.ndarray) -> np.ndarray:
        return histograms.fill_bins(x.values(self.feature), self.edges, self.missing_bin or 0, bins)

    def split(self, last_bin: int, threshold: float, larger_branch: int) -> Split:
        if np.isnan(threshold):
            threshold = -np.inf if last_bin == FIRST_BIN else float(self.edges[last_bin - 1])
        missing = larger_branch if self.missing_bin is None else int(self.missing_bin == LAST_BIN)
        return Cut(self.feature, threshold, missing)


class _CategoryColumn(NamedTuple):
    """One order of a feature's categories, with neighbours sharing a bin if they are too many."""

    feature: int
    bins_by_code: np.ndarray  # with a blank's last
    has_missing: bool

    def fill(self, x: Features, bins: np.ndarray) -> np.ndarray:
        bins[:] = self.bins_by_code[np.fmax(x.values(self.feature), -1).astype(np.intp)]
        return np.zeros(BINS, bool)

    def split(self, last_bin: int, threshold: float, larger_branch: int) -> Split:
        branches = (self.bins_by_code > last_bin).astype(np.int8)
        missing = int(branches[-1]) if self.has_missing else larger_branch
        return Groups(self.feature, branches[:-1], missing, unseen=larger_branch)


def grow_binned(x: Features, targets: Floats, limits: Limits, criterion: str) -> TrainingNode:
    """Grows a tree on one-hot classes or a column of numbers, and returns its root."""
    show_compiling()
    is_regression = targets.shape[1] == 1
    # Sums of squares would lose the differences between targets near 1e9.
    centre = targets.mean() if is_regression else 0.0
    scale = (targets.std() or 1.0) if is_regression else 1.0
    columns = _columns(x, targets)
    table = _binned_table(x, (targets - centre) / scale, columns)
    rules = histograms.Rules(
        most_leaves=min(limits.leaves or len(x), max(len(x) // limits.leaf_rows, 1)),
        most_depth=limits.depth,
        leaf_rows=min(limits.leaf_rows, len(x)),
        split_rows=min(max(limits.split_rows, 2 * limits.leaf_rows), len(x) + 1),
        is_entropy=criterion == "entropy",
    )
    grown = histograms.grow(table, rules)

    weights = grown.totals[:, WEIGHT]
    means = grown.totals[:, SUMS:] / weights[:, np.newaxis]
    impurities = np.maximum(grown.squares / weights - (means**2).sum(axis=1), 0) * scale**2
    if criterion == "entropy":
        impurities = np.array(list(map(entropy, means)))
    nodes = list(map(TrainingNode, weights.tolist(), means * scale + centre, impurities.tolist()))
    for number, node in enumerate(nodes):
        node.samples = int(grown.totals[number, ROWS])
        child = int(grown.first_children[number])
        if child:
            node.children = nodes[child : child + 2]
            larger_branch = int(nodes[child + 1].weight > nodes[child].weight)
            last_bin = int(grown.last_bins[number])
            threshold = float(grown.thresholds[number])
            node.split = columns[grown.columns[number]].split(last_bin, threshold, larger_branch)
    return nodes[0]


def _columns(x: Features, targets: Floats) -> list[_NumberColumn | _CategoryColumn]:
    """Returns a column for each ranking that `RankEncoder` would make."""
    columns: list[_NumberColumn | _CategoryColumn] = []
    for feature, category_count in enumerate(x.sizes):
        values = x.values(feature)
        has_missing = bool(np.isnan(values).any())
        if category_count:
            rankings = category_rankings(x, feature, targets)
            columns += [
                _CategoryColumn(feature, _category_bins(each), has_missing) for each in rankings
            ]
        else:
            edges = _edges(values)
            missing_bins = (FIRST_BIN, LAST_BIN) if has_missing else (None,)
            columns += [_NumberColumn(feature, edges, each) for each in missing_bins]
    return columns


def _edges(values: Floats) -> Floats:
    """Returns the upper edges of bins with similar numbers of rows, padded with infinity."""
    sample = np.sort(values[:: 1 + len(values) // SAMPLED_ROWS])
    sample = sample[~np.isnan(sample)]
    edges = np.unique(sample)
    if len(edges) > MOST_EDGES:
        edges = np.unique(sample[np.linspace(0, len(sample) - 1, MOST_EDGES).astype(np.intp)])
    return np.pad(edges, (0, BINS - 1 - len(edges)), constant_values=np.inf)


def _category_bins(ranking: CategoryRanking) -> np.ndarray:
    """Returns the bin of each category, and then of a blank."""
    ranks = np.append(ranking.category_ranks, ranking.missing_rank)
    return np.asarray(ranks * min(1, LAST_BIN / max(ranks.max(), 1)), np.uint8)


def _binned_table(
    x: Features, targets: Floats, columns: list[_NumberColumn | _CategoryColumn]
) -> histograms.Table:
    """Returns the rows as the compiled loops take them."""
    by_column = np.empty((len(columns), len(x)), np.uint8)
    is_mixed = [column.fill(x, bins) for column, bins in zip(columns, by_column, strict=True)]
    weights = x.row_weights()[:, np.newaxis]
    features = [each.feature if isinstance(each, _NumberColumn) else NO_FEATURE for each in columns]
    return histograms.Table(
        bins=np.ascontiguousarray(by_column.T),
        totals=np.hstack([np.ones_like(weights), weights, weights * targets]),
        squares=np.einsum("ij,ij->i", weights * targets, targets),
        values=np.ascontiguousarray(x.dense.T),
        features=np.array(features),
        is_mixed=np.array(is_mixed),
    )
