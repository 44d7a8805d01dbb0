"""C4.5's pessimistic pruning.

A leaf's errors are estimated by the upper confidence limit of its errors on the training rows.
A subtree is replaced by a leaf, or by its largest branch, where that is estimated to err no more.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.weighted_rows import WeightedRows, divide_rows

CONFIDENCE = 0.25
Z_SCORE = NormalDist().inv_cdf(1 - CONFIDENCE)
ALLOWED_EXTRA_ERRORS = 0.1  # that a simpler tree may add
NEGLIGIBLE_WEIGHT = 1e-9


def prune_pessimistic(
    root: TrainingNode,
    x: Features,
    y: Floats,
    *,
    share_missing: bool,
    class_weights: Floats | float = 1.0,
) -> None:
    """Prunes a classification tree by its estimated errors on the rows that it was grown on.

    `share_missing` shares a row whose value is missing among the branches, as C4.5 does.
    `class_weights` is how many ordinary rows one row of each class counts for.
    """
    _Pruner(x, y, len(root.value), share_missing, class_weights).prune(root)


class _Visit(NamedTuple):
    """A node that waits to be pruned, with its rows."""

    node: TrainingNode
    weighted: WeightedRows
    parts: list[WeightedRows] | None = None  # its rows by branch, once its children are queued


class _Pruner:
    """The state of one pruning: the training rows, and each subtree's estimated errors."""

    def __init__(
        self,
        x: Features,
        y: Floats,
        classes: int,
        share_missing: bool,
        class_weights: Floats | float,
    ) -> None:
        self._x = x
        self._labels = y.astype(np.intp)
        self._classes = classes
        self._share_missing = share_missing
        self._class_weights = class_weights
        self._errors: dict[TrainingNode, float] = {}

    def prune(self, root: TrainingNode) -> None:
        """Measures each node on the way down, and simplifies it once its children are pruned."""
        stack = [_Visit(root, WeightedRows.whole_table(self._x))]
        while stack:
            node, weighted, parts = stack.pop()
            if parts is None:
                self._measure_as_leaf(node, weighted)
                if node.children:
                    parts = self._divide(node, weighted)
                    stack.append(_Visit(node, weighted, parts))
                    stack.extend(map(_Visit, node.children, parts))
            else:
                was_raised = self._simplify(node, parts)
                if was_raised:  # the branch has new rows, so it is pruned again
                    stack.append(_Visit(node, weighted))

    def _measure_as_leaf(self, node: TrainingNode, weighted: WeightedRows) -> None:
        """Sets the node's weight, value and estimated errors from its rows."""
        counts = self._class_counts(weighted)
        node.weight = float(counts.sum())
        if node.weight:
            node.value = counts / node.weight
        self._errors[node] = self._leaf_errors(counts)

    def _simplify(self, node: TrainingNode, parts: list[WeightedRows]) -> bool:
        """Keeps the subtree, collapses it or raises its largest branch; returns whether raised."""
        leaf_errors = self._errors[node]
        subtree_errors = sum(self._errors[child] for child in node.children)
        error_limit = subtree_errors + ALLOWED_EXTRA_ERRORS

        largest = max(range(len(parts)), key=lambda branch: node.children[branch].weight)
        branch = node.children[largest]
        raised_errors = leaf_errors
        if branch.children:
            other_rows = WeightedRows.concatenate(parts[:largest] + parts[largest + 1 :])
            raised_errors = self._errors_if_raised(branch, other_rows, error_limit)

        if leaf_errors <= min(subtree_errors, raised_errors) + ALLOWED_EXTRA_ERRORS:
            node.collapse()
            return False
        if raised_errors <= error_limit:
            node.split = branch.split
            node.children = branch.children
            return True
        self._errors[node] = subtree_errors
        return False

    def _errors_if_raised(
        self, branch: TrainingNode, other_rows: WeightedRows, limit: float
    ) -> float:
        """Returns the branch's estimated errors once it has its siblings' rows too.

        More rows only add errors, so the count stops when it passes the limit.
        """
        total = self._errors[branch]
        pending = [(branch, other_rows)]
        while pending and total <= limit:
            node, added = pending.pop()
            if node.is_leaf:
                counts = node.value * node.weight + self._class_counts(added)
                total += self._leaf_errors(counts) - self._errors[node]
                continue
            branch_weights = np.array([child.weight for child in node.children])
            parts = self._divide(node, added, branch_weights)
            for child, part in zip(node.children, parts, strict=True):
                if len(part.rows):
                    pending.append((child, part))
        return total

    def _divide(
        self, node: TrainingNode, weighted: WeightedRows, branch_weights: Floats | None = None
    ) -> list[WeightedRows]:
        """Returns the rows that take each of the node's branches."""
        assert node.split
        division = divide_rows(
            self._x,
            weighted,
            node.split,
            len(node.children),
            share_missing=self._share_missing,
            branch_weights=branch_weights,
        )
        return division.parts

    def _class_counts(self, weighted: WeightedRows) -> np.ndarray:
        return np.bincount(self._labels[weighted.rows], weighted.weights, self._classes)

    def _leaf_errors(self, counts: np.ndarray) -> float:
        """Returns the estimated errors of a leaf with these class counts."""
        by_class = (counts * self._class_weights).tolist()
        rows = sum(by_class)
        if rows <= NEGLIGIBLE_WEIGHT:
            return 0.0
        return _upper_error_limit(rows, errors=rows - max(by_class))


def _upper_error_limit(rows: float, errors: float) -> float:
    """Returns the upper confidence limit of the errors in so many rows, as C4.5 computes it."""
    if errors < 1:
        # The binomial limit is exact for no errors. A fraction of one is interpolated.
        limit_for_none: float = rows * (1 - CONFIDENCE ** (1 / rows))
        limit_for_one = max(_upper_error_limit(rows, 1), 1)
        return limit_for_none + errors * (limit_for_one - limit_for_none)
    if errors + 0.5 >= rows:
        return rows
    # Wilson's score interval, with half an error added as a continuity correction.
    rate = (errors + 0.5) / rows
    correction = Z_SCORE**2 / rows
    margin = Z_SCORE * math.sqrt((rate - rate**2 + correction / 4) / rows)
    return rows * (rate + correction / 2 + margin) / (1 + correction)
