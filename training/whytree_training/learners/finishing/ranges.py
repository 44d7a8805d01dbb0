"""Gives each leaf of a regression tree a range that holds most new rows."""

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.validation import OutOfFold

COVERAGE = 0.8
PARENT_ROWS = 30  # a node's typical error counts its parent's as this many more rows


def set_ranges(root: TrainingNode, x: Features, y: Floats, out_of_fold: OutOfFold) -> None:
    """Sets each leaf's spread, from the errors of trees that had not seen the rows.

    All ranges have one shape, which is stretched by the typical error of the leaf's own rows.
    A leaf with too few rows to show gets none.
    """
    scored_x = x[out_of_fold.rows]
    errors = y[out_of_fold.rows] - out_of_fold.values[:, 0]
    typical_errors = _typical_errors(root, scored_x, errors)
    by_row = np.array([typical_errors[node] for node in root.nodes()])[root.apply(scored_x)]
    relative_errors = np.divide(errors, by_row, out=np.zeros(len(errors)), where=by_row > 0)

    tail = (1 - COVERAGE) / 2
    below, above = np.quantile(
        relative_errors, [tail, 1 - tail], weights=scored_x.row_weights(), method="inverted_cdf"
    )
    lowest, highest = natural_bounds(y)
    for node, typical_error in typical_errors.items():
        if node.is_leaf and node.samples >= FEWEST_ROWS_TO_SHOW:
            estimate = float(node.value[0])
            low = max(lowest, float(estimate + below * typical_error))
            high = min(highest, float(estimate + above * typical_error))
            node.spread = (low, high)
    widen_to_estimates(root)


def widen_to_estimates(root: TrainingNode) -> None:
    """Widens each spread that would leave out its own node's estimate."""
    for node in root.nodes():
        node.widen_spread()


def natural_bounds(y: Floats) -> tuple[float, float]:
    """Returns limits within the targets' own, such as 0 for amounts that are often 0.

    Each is halfway between the two most extreme targets, so that it restates no single row.
    """
    ordered = np.sort(y)
    return float(ordered[:2].mean()), float(ordered[-2:].mean())


def _typical_errors(root: TrainingNode, x: Features, errors: Floats) -> dict[TrainingNode, float]:
    """Returns each node's mean absolute error, drawn toward its parent's.

    A node with too few rows to show has its parent's.
    """
    sizes = np.abs(errors)
    weights = x.row_weights()
    rows_by_node = dict(root.visit(x))
    typical = {root: float(np.average(sizes, weights=weights))}
    for parent in root.nodes():
        for node in parent.children:
            typical[node] = typical[parent]
            rows = rows_by_node.get(node)
            if rows is not None and len(rows) >= FEWEST_ROWS_TO_SHOW:
                own = float(np.average(sizes[rows], weights=weights[rows]))
                own_part = len(rows) / (len(rows) + PARENT_ROWS)
                typical[node] = own_part * own + (1 - own_part) * typical[parent]
    return typical
