"""Features as scikit-learn's trees can use them: float32 ranks, with nothing missing.

Ranks keep apart the timestamps and large amounts that float32 would merge. A column with blanks is shown twice,
with them lowest and highest, so that a split may send them either way.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.node import Cut, Groups, Split

SINGLED_OUT = 12  # a column's commonest categories each get a view of their own
CLASS_ORDERS = 8
PRIOR_ROWS = 2  # pulls a rare category's mean toward the table's before ordering


class _View(NamedTuple):
    feature: int
    levels: Floats  # the sorted distinct values; for categories, each one's rank
    blank: float  # the rank of a missing value


class RankEncoder:
    def __init__(self, x: Features, targets: Floats) -> None:
        self._sizes = x.sizes
        self._views: list[_View] = []
        self._complete = [not np.isnan(column).any() for column in x.dense.T]
        for feature, size in enumerate(x.sizes):
            values = x.values(feature)
            if size:
                codes = np.nan_to_num(values, nan=size).astype(np.intp)
                self._views += [
                    _View(feature, ranks[:-1], ranks[-1])
                    for ranks in _orders(codes, size + 1, targets)
                ]
            else:
                levels = np.unique(values[~np.isnan(values)])
                blanks = [-1] if self._complete[feature] else [-1, len(levels)]
                self._views += [_View(feature, levels, blank) for blank in blanks]

    def matrix(self, x: Features) -> np.ndarray | sparse.csc_array:
        ranks = np.empty((len(x), len(self._views)), np.float32, order="F")
        for place, (feature, levels, blank) in enumerate(self._views):
            values = x.values(feature)
            if self._sizes[feature]:
                ranks[:, place] = np.append(levels, blank)[
                    np.nan_to_num(values, nan=-1).astype(np.intp)
                ]
            else:
                ranks[:, place] = np.where(np.isnan(values), blank, np.searchsorted(levels, values))
        if not x.words.shape[1]:
            return ranks
        matrix = sparse.hstack([sparse.csc_array(ranks), x.words], format="csc", dtype=np.float32)
        matrix.indices, matrix.indptr = (
            matrix.indices.astype(np.int32),
            matrix.indptr.astype(np.int32),
        )
        return matrix

    def by_column(self, amounts: Floats) -> np.ndarray:
        """Adds up an amount for each view, such as its importance, into one for each column."""
        return np.bincount(
            [view.feature for view in self._views], amounts[: len(self._views)], len(self._sizes)
        )

    def split(self, view: int, threshold: float, larger: int) -> Split:
        """A threshold on one view as a split on its feature. `larger` takes what training gave no example of."""
        if view >= len(self._views):
            return Cut(view - len(self._views) + len(self._sizes), threshold, 0)
        feature, levels, blank = self._views[view]
        missing = larger if self._complete[feature] else int(blank > threshold)
        if self._sizes[feature]:
            return Groups(feature, (levels > threshold).astype(np.int8), missing, larger)
        return Cut(
            feature,
            levels[min(int(threshold), len(levels) - 1)] if threshold >= 0 else -np.inf,
            missing,
        )


def _orders(codes: np.ndarray, size: int, targets: Floats) -> list[Floats]:
    """Rankings of a column's categories. Ordered by the target, one cut finds the best set of them."""
    counts = np.bincount(codes, minlength=size)
    present = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[
        : min(present, SINGLED_OUT) if present > 2 else 1
    ]
    orders = [(np.arange(size) == code).astype(float) for code in commonest]
    if present > 3:
        prior = targets.mean(axis=0)
        for output in np.argsort(-prior, kind="stable")[: CLASS_ORDERS if len(prior) > 2 else 1]:
            lifts = np.bincount(codes, targets[:, output] - prior[output], size) / (
                counts + PRIOR_ROWS
            )
            orders.append(np.unique(lifts, return_inverse=True)[1].astype(float))
    return orders
