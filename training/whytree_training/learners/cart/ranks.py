"""Encodes features as scikit-learn's trees can use them: float32 ranks, with nothing missing.

Ranks keep apart the timestamps and large amounts that float32 would merge. A column can have
several rankings. One with blanks has two, with the blanks lowest and highest, so that a split may
send them either way. A categorical column has one for each promising order of its categories.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import Cut, Groups, Split

MAX_SINGLED_OUT = 12  # a column's commonest categories are each ranked against all the rest
MAX_CLASS_ORDERS = 8  # categories are ordered by their share of each of the commonest classes
PRIOR_ROWS = 2  # pulls a rare category's mean toward the table's before ordering


class _NumberRanking(NamedTuple):
    """The ranks of an ordered column's values."""

    feature: int
    distinct: Floats  # sorted, so that a value's position is its rank
    missing_rank: float

    def ranks(self, values: Floats) -> np.ndarray:
        return np.where(np.isnan(values), self.missing_rank, np.searchsorted(self.distinct, values))

    def threshold_value(self, rank_threshold: float) -> float:
        """Returns the highest value whose rank is within the threshold."""
        if rank_threshold < 0:  # only missing values are
            return -np.inf
        return float(self.distinct[min(int(rank_threshold), len(self.distinct) - 1)])


class CategoryRanking(NamedTuple):
    """One order of a column's categories."""

    feature: int
    category_ranks: Floats  # by code
    missing_rank: float

    def ranks(self, values: Floats) -> np.ndarray:
        with_missing_last = np.append(self.category_ranks, self.missing_rank)
        return with_missing_last[np.nan_to_num(values, nan=-1).astype(np.intp)]


class RankEncoder:
    """Turns features into a matrix of ranks, and splits on that matrix back into splits on them."""

    def __init__(self, x: Features, targets: Floats) -> None:
        self._column_count = x.column_count
        self._has_missing = [bool(np.isnan(column).any()) for column in x.dense.T]
        self._rankings: list[_NumberRanking | CategoryRanking] = []
        for feature, category_count in enumerate(x.sizes):
            if category_count:
                self._rankings += category_rankings(x, feature, targets)
            else:
                self._rankings += _number_rankings(x, feature)

    def transform(self, x: Features) -> np.ndarray | sparse.csc_array:
        """Returns a column for each ranking, then one for each word; sparse if there are words."""
        ranks = np.empty((len(x), len(self._rankings)), np.float32, order="F")
        for position, ranking in enumerate(self._rankings):
            ranks[:, position] = ranking.ranks(x.values(ranking.feature))
        if not x.word_count:
            return ranks
        matrix = sparse.hstack([sparse.csc_array(ranks), x.words], format="csc", dtype=np.float32)
        # scikit-learn's trees take only 32-bit indexes.
        matrix.indices = matrix.indices.astype(np.int32)
        matrix.indptr = matrix.indptr.astype(np.int32)
        return matrix

    def directions(self, x: Features) -> list[int] | None:
        """Returns `x.monotone` for each column of the matrix, as scikit-learn's `monotonic_cst`."""
        if not x.monotone:
            return None
        of_rankings = [x.monotone.get(ranking.feature, 0) for ranking in self._rankings]
        return of_rankings + [0] * x.word_count

    def sum_by_column(self, amounts: Floats) -> np.ndarray:
        """Adds up an amount for each ranking, such as its importance, into one for each column."""
        features = [ranking.feature for ranking in self._rankings]
        return np.bincount(features, amounts[: len(features)], self._column_count)

    def original_split(self, position: int, threshold: float, larger_branch: int) -> Split:
        """Returns a threshold on one column of the matrix as a split on the original feature.

        The larger branch takes the values of which training had no example.
        """
        if position >= len(self._rankings):
            word = position - len(self._rankings)
            return Cut(self._column_count + word, threshold, missing=0)

        ranking = self._rankings[position]
        missing = larger_branch
        if self._has_missing[ranking.feature]:
            missing = int(ranking.missing_rank > threshold)
        if isinstance(ranking, _NumberRanking):
            return Cut(ranking.feature, ranking.threshold_value(threshold), missing)
        branches = (ranking.category_ranks > threshold).astype(np.int8)
        return Groups(ranking.feature, branches, missing, unseen=larger_branch)


def _number_rankings(x: Features, feature: int) -> list[_NumberRanking]:
    """Returns a ranking with missing values lowest and, if there are any, one with them highest."""
    values = x.values(feature)
    is_missing = np.isnan(values)
    distinct = np.unique(values[~is_missing])
    rankings = [_NumberRanking(feature, distinct, missing_rank=-1)]
    if is_missing.any():
        rankings.append(_NumberRanking(feature, distinct, missing_rank=len(distinct)))
    return rankings


def category_rankings(x: Features, feature: int, targets: Floats) -> list[CategoryRanking]:
    """Returns the orders of a column's categories to try. A missing value is one more category."""
    codes, counts = count_categories(x, feature)
    orders = _one_against_rest_orders(counts)
    if np.count_nonzero(counts) > 3:  # with fewer, every split sets one against the rest
        orders += target_orders(codes, counts, targets, x.weights)
    return [CategoryRanking(feature, ranks[:-1], missing_rank=ranks[-1]) for ranks in orders]


def count_categories(x: Features, feature: int) -> tuple[Indexes, np.ndarray]:
    """Returns each row's code, with a blank as one more category, and each code's weight."""
    missing_code = x.sizes[feature]
    codes = np.nan_to_num(x.values(feature), nan=missing_code).astype(np.intp)
    return codes, np.bincount(codes, x.weights, missing_code + 1)


def _one_against_rest_orders(counts: np.ndarray) -> list[Floats]:
    """Returns, for each of the commonest categories, ranks that put it above all the others."""
    present = int(np.count_nonzero(counts))
    order_count = min(present, MAX_SINGLED_OUT) if present > 2 else 1
    commonest = np.argsort(-counts, kind="stable")[:order_count]
    return [(np.arange(len(counts)) == code).astype(float) for code in commonest]


def target_orders(
    codes: np.ndarray, counts: np.ndarray, targets: Floats, weights: Floats | None
) -> list[Floats]:
    """Returns the categories' ranks by mean target, so that one cut finds the best set of them."""
    table_means = np.average(targets, axis=0, weights=weights)
    order_count = MAX_CLASS_ORDERS if len(table_means) > 2 else 1
    orders = []
    for output in np.argsort(-table_means, kind="stable")[:order_count]:
        deviations = targets[:, output] - table_means[output]
        if weights is not None:
            deviations = deviations * weights
        mean_deviations = np.bincount(codes, deviations, len(counts)) / (counts + PRIOR_ROWS)
        _, ranks = np.unique(mean_deviations, return_inverse=True)
        orders.append(ranks.astype(float))
    return orders
