"""Gauss-Legendre rules on the interval from 0 to 1, with enough points for each tree."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from whytree.explain.shap.lanes import LANES
from whytree.model.columns import Floats, Indexes


class Quadrature(NamedTuple):
    """The points at which each tree's polynomials are evaluated, and their weights."""

    # By tree.
    first_points: Indexes
    point_counts: Indexes
    # By point. Points with no weight fill each rule up to a multiple of LANES.
    points: Floats
    weights: Floats


def quadrature_for(path_players: Indexes) -> Quadrature:
    """Returns rules that are exact for trees whose paths test at most that many players.

    With d players on a path the integrand's degree is d - 1, and n points are exact to 2n - 1.
    """
    needed = np.maximum((path_players + 1) // 2, 1)
    # Long rules are slow to make, so trees share them.
    point_counts = np.where(needed < LANES, needed, _round_up(needed))
    sizes, rule_numbers = np.unique(point_counts, return_inverse=True)
    rooms = _round_up(sizes)
    starts = np.cumsum(rooms) - rooms

    points = np.full(rooms.sum(), 0.5)
    weights = np.zeros(rooms.sum())
    for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
        rule_points, rule_weights = leggauss(size)  # from -1 to 1
        points[start : start + size] = (rule_points + 1) / 2
        weights[start : start + size] = rule_weights / 2
    return Quadrature(starts[rule_numbers], point_counts, points, weights)


def _round_up(counts: Indexes) -> Indexes:
    """Returns the least multiple of LANES that is at least each count."""
    return (counts + LANES - 1) // LANES * LANES
