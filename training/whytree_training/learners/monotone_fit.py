"""Isotonic regression over a partial order, by recursive partitioning.

In the best fit, the values that end above a group's mean are the upper set with the greatest total
excess over that mean. So each group is divided there, until it is in order or cannot be divided.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from whytree.model.columns import Floats, Indexes


def isotonic_fit(values: Floats, weights: Floats, pairs: Indexes) -> Floats:
    """Returns the nearest values, by weighted squares, with no pair's first above its second.

    `pairs` has a row of two positions for each constraint.
    """
    fitted = values.copy()
    # Each group comes with bounds, so that rounding cannot undo the order between groups.
    pending = [(np.arange(len(values)), pairs, -np.inf, np.inf)]
    while pending:
        members, own_pairs, floor, ceiling = pending.pop()
        own_pairs = own_pairs[np.isin(own_pairs, members).all(axis=1)]
        lower, higher = own_pairs.T
        if (values[lower] <= values[higher]).all():
            fitted[members] = values[members].clip(floor, ceiling)
            continue

        mean = float(np.average(values[members], weights=weights[members]).clip(floor, ceiling))
        excess = weights[members] * (values[members] - mean)
        is_upper = _best_upper_set(excess, np.searchsorted(members, own_pairs))
        if is_upper.all() or not is_upper.any():
            fitted[members] = mean
            continue
        pending.append((members[~is_upper], own_pairs, floor, mean))
        pending.append((members[is_upper], own_pairs, mean, ceiling))
    return fitted


def _best_upper_set(excess: Floats, pairs: Indexes) -> np.ndarray:
    """Marks the set with the most excess, of those that hold a pair's second with its first."""
    identity = sparse.eye_array(len(excess), format="csr")
    first_minus_second = identity[pairs[:, 0]] - identity[pairs[:, 1]]
    costs = -excess / np.abs(excess).max()
    # Every corner of this linear program is whole, and the simplex method ends at a corner.
    solution = linprog(
        costs, first_minus_second, np.zeros(len(pairs)), bounds=(0, 1), method="highs-ds"
    )
    return np.asarray(solution.x > 0.5)
