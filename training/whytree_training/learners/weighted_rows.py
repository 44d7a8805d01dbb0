"""Divides weighted rows among a split's branches.

C4.5 sends a row whose value is missing down every branch, with a part of its weight in each.
Growing and pessimistic pruning both do that here.
"""

from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import Split, group

SHARED = -1  # in place of a branch, for a row that is shared among the branches
# A smaller branch gets no part of a shared row, or 10,000 categories would copy it 10,000 times.
MIN_SHARE = 1e-3


class WeightedRows(NamedTuple):
    """Row numbers, each with the weight that the row has in one node."""

    rows: Indexes
    weights: Floats

    @classmethod
    def whole_table(cls, x: Features) -> "WeightedRows":
        """Returns every row that weighs anything, with its own weight or else 1."""
        if x.weights is None:
            return cls(np.arange(len(x)), np.ones(len(x)))
        rows = np.flatnonzero(x.weights)
        return cls(rows, x.weights[rows])

    @classmethod
    def concatenate(cls, parts: list["WeightedRows"]) -> "WeightedRows":
        """Returns the rows of all the parts together."""
        rows = np.concatenate([part.rows for part in parts])
        weights = np.concatenate([part.weights for part in parts])
        return cls(rows, weights)


class Division(NamedTuple):
    """How a node's rows were divided among its branches."""

    parts: list[WeightedRows]  # by branch
    taken: Indexes  # each row's branch, or SHARED
    sharing_branches: Indexes  # the branches that get a part of each shared row


def divide_rows(
    x: Features,
    weighted: WeightedRows,
    split: Split,
    branch_count: int,
    *,
    share_missing: bool,
    branch_weights: Floats | None = None,
) -> Division:
    """Divides rows among the split's branches.

    With `share_missing`, a row whose value is missing is shared in proportion to `branch_weights`,
    which by default are the weights of the other rows that take each branch.
    """
    rows, weights = weighted
    values = x.values(split.feature)[rows]
    taken = split.route(values)
    is_shared = np.isnan(values)
    if not share_missing or not is_shared.any():
        parts = _group_rows(rows, weights, taken, branch_count)
        return Division(parts, taken, sharing_branches=np.empty(0, np.intp))

    taken[is_shared] = SHARED
    is_known = ~is_shared
    parts = _group_rows(rows[is_known], weights[is_known], taken[is_known], branch_count)
    if branch_weights is None:
        known_weights = np.bincount(taken[is_known], weights[is_known], branch_count)
        branch_weights = known_weights.astype(float)
    shares = branch_weights / (branch_weights.sum() or 1)
    sharing_branches = np.flatnonzero(shares >= MIN_SHARE)

    shared_rows = rows[is_shared]
    shared_weights = weights[is_shared]
    for branch in sharing_branches:
        portion = WeightedRows(shared_rows, shared_weights * shares[branch])
        parts[branch] = WeightedRows.concatenate([parts[branch], portion])
    return Division(parts, taken, sharing_branches)


def _group_rows(
    rows: Indexes, weights: Floats, taken: Indexes, branch_count: int
) -> list[WeightedRows]:
    """Returns the rows that take each branch, with their whole weights."""
    rows_by_branch = group(rows, taken, branch_count)
    weights_by_branch = group(weights, taken, branch_count)
    return list(map(WeightedRows, rows_by_branch, weights_by_branch))
