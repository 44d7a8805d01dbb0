"""Gauss-Legendre rules on the interval from 0 to 1, in blocks of LANES points."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from whytree.explain.shap.lanes import LANES
from whytree.model.columns import Floats, Indexes


class Quadrature(NamedTuple):
    """The points at which each tree's polynomials are evaluated, and their weights."""

    # By tree.
    first_blocks: Indexes
    block_counts: Indexes
    # Tables of lanes, with an entry for each block.
    points: Floats
    weights: Floats


def quadrature_for(path_players: Indexes) -> Quadrature:
    """Returns rules that are exact for trees whose paths test at most that many players.

    With d players on a path the integrand's degree is d - 1, and n points are exact to 2n - 1.
    """
    block_counts = np.ceil(path_players / (2 * LANES)).astype(np.intp).clip(min=1)
    sizes, rule_numbers = np.unique(block_counts, return_inverse=True)
    rules = [leggauss(size * LANES) for size in sizes.tolist()]  # these are from -1 to 1
    return Quadrature(
        first_blocks=(np.cumsum(sizes) - sizes)[rule_numbers],
        block_counts=block_counts,
        points=np.concatenate([(points + 1) / 2 for points, _ in rules]),
        weights=np.concatenate([weights / 2 for _, weights in rules]),
    )
