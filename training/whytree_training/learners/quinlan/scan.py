"""Finds each feature's best split of a node: the inner loops of ID3 and C4.5, compiled by Numba.

A set of rows is summed up in an array of *totals*. For classes these are the weight, then the
weight of each class. For regression they are the weight, the targets' sum and their sum of squares.
"""

from typing import NamedTuple

import numpy as np

from whytree.compiled import compiled, compiled_helper
from whytree_training.learners.quinlan.entries import Entries

# Kinds of feature.
ORDERED = 0
CATEGORY = 1
WORD = 2

# Positions in an array of totals.
WEIGHT = 0
FIRST_CLASS = 1
SUM = 1
SQUARES = 2

EPSILON = 1e-9
# C4.5 wants each side of a threshold to have a tenth of the average class's rows, or 25 if fewer.
C45_SIDE_SHARE = 0.1
C45_MAX_SIDE_ROWS = 25.0


class ScanSettings(NamedTuple):
    """What the scan needs that is the same in every node of a tree."""

    kinds: np.ndarray  # by feature
    y: np.ndarray  # by row
    n_log_n_table: np.ndarray  # by whole number, since logarithms are the slowest step
    leaf_rows: float
    regression: bool
    c45: bool


class FeatureScores(NamedTuple):
    """Each feature's best split of a node."""

    gains: np.ndarray  # -inf where the feature cannot split it
    split_informations: np.ndarray  # the entropy of the branches' sizes
    cut_ranks: np.ndarray  # for a threshold, the highest rank on its left


class _BestSplit(NamedTuple):
    """One feature's best split of the rows in which its value is known."""

    candidates: int  # how many splits the limits allowed
    weighted_impurity: float  # summed over the branches
    sizes_n_log_n: float  # n log n of each branch's weight, summed
    cut_rank: int


def make_n_log_n_table(row_count: int) -> np.ndarray:
    """Returns n * log2(n) for every whole weight that a node can have."""
    numbers = np.arange(row_count + 2)
    return np.asarray(numbers * np.log2(numbers.clip(1)))


@compiled
def score_features(
    settings: ScanSettings,
    entries: Entries,
    weights: np.ndarray,
    totals: np.ndarray,
    row_count: int,
) -> FeatureScores:
    """Returns each feature's best split of a node, given the node's row weights and totals."""
    feature_count = len(settings.kinds)
    gains = np.full(feature_count, -np.inf)
    split_informations = np.zeros(feature_count)
    cut_ranks = np.zeros(feature_count, np.int32)

    table = settings.n_log_n_table
    weight = totals[WEIGHT]
    known = np.zeros(len(totals))  # the totals of the rows in which the feature is not missing
    running = np.zeros(len(totals))  # the totals of the branch that is being filled
    for feature in range(feature_count):
        start = entries.starts[feature]
        stop = entries.starts[feature + 1]
        if start == stop:
            continue
        kind = settings.kinds[feature]
        rows = entries.rows[start:stop]
        ranks = entries.ranks[start:stop]

        _start_totals(settings, kind, rows, weights, totals, row_count, known, running)
        if kind == CATEGORY:
            best = _split_by_category(settings, rows, ranks, weights, running)
        else:
            best = _split_at_threshold(settings, kind, rows, ranks, weights, known, running)
        if best.candidates == 0:
            continue

        impurity_before = _weighted_impurity(known, settings.regression, table)
        gain = (impurity_before - best.weighted_impurity) / weight
        if settings.c45 and kind != CATEGORY:
            gain -= np.log2(best.candidates) / weight  # release 8 charges for choosing a threshold
            if gain <= EPSILON:
                continue
        missing_n_log_n = _n_log_n(weight - known[WEIGHT], table)  # as one more branch
        information = _n_log_n(weight, table) - best.sizes_n_log_n - missing_n_log_n
        gains[feature] = gain
        split_informations[feature] = information / weight
        cut_ranks[feature] = best.cut_rank
    return FeatureScores(gains, split_informations, cut_ranks)


@compiled_helper
def _start_totals(
    settings: ScanSettings,
    kind: int,
    rows: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    row_count: int,
    known: np.ndarray,
    running: np.ndarray,
) -> None:
    """Sets `known` and `running` for the scan of one feature, whose entries have these rows."""
    for position in range(len(totals)):
        known[position] = totals[position]
        running[position] = 0.0
    if len(rows) == row_count:
        return

    for row in rows:
        _add_row(running, settings.y[row], weights[row], settings.regression)
    for position in range(len(totals)):
        if kind == WORD:  # rows without the word have the lowest value, so they start on the left
            running[position] = totals[position] - running[position]
        else:
            known[position] = running[position]
            running[position] = 0.0


@compiled_helper
def _split_by_category(
    settings: ScanSettings,
    rows: np.ndarray,
    ranks: np.ndarray,
    weights: np.ndarray,
    branch: np.ndarray,
) -> _BestSplit:
    """Scores the split with a branch for each category. `branch` is zeroed room for totals."""
    table = settings.n_log_n_table
    weighted_impurity = 0.0
    sizes_n_log_n = 0.0
    large_branches = 0
    small_branches = 0
    for entry in range(len(rows)):
        row = rows[entry]
        _add_row(branch, settings.y[row], weights[row], settings.regression)
        ends_category = entry + 1 == len(rows) or ranks[entry + 1] != ranks[entry]
        if ends_category:
            weighted_impurity += _weighted_impurity(branch, settings.regression, table)
            sizes_n_log_n += _n_log_n(branch[WEIGHT], table)
            if branch[WEIGHT] >= settings.leaf_rows - EPSILON:
                large_branches += 1
            else:
                small_branches += 1
            branch[:] = 0.0

    # C4.5 asks only that two branches are large enough.
    is_allowed = large_branches >= 2 and (settings.c45 or small_branches == 0)
    return _BestSplit(int(is_allowed), weighted_impurity, sizes_n_log_n, 0)


@compiled_helper
def _split_at_threshold(
    settings: ScanSettings,
    kind: int,
    rows: np.ndarray,
    ranks: np.ndarray,
    weights: np.ndarray,
    known: np.ndarray,
    left: np.ndarray,
) -> _BestSplit:
    """Finds the best threshold, by moving the rows one by one into the `left` totals."""
    y = settings.y
    table = settings.n_log_n_table
    min_side = settings.leaf_rows
    if settings.c45 and kind == ORDERED:
        classes = len(known) - FIRST_CLASS
        min_side = max(min_side, min(C45_MAX_SIDE_ROWS, C45_SIDE_SHARE * known[WEIGHT] / classes))

    candidates = 0
    best_impurity = np.inf
    best_left_weight = 0.0
    best_rank = 0
    previous_rank = 0
    for entry in range(len(rows)):
        smaller_side = min(left[WEIGHT], known[WEIGHT] - left[WEIGHT])
        if ranks[entry] != previous_rank and smaller_side >= min_side - EPSILON:
            candidates += 1
            if settings.regression:
                impurity = _variance_of_sides(left, known)
            else:
                impurity = _entropy_of_sides(left, known, table)
            if impurity < best_impurity - EPSILON:
                best_impurity = impurity
                best_left_weight = left[WEIGHT]
                best_rank = previous_rank
        previous_rank = ranks[entry]
        row = rows[entry]
        _add_row(left, y[row], weights[row], settings.regression)

    best_right_weight = known[WEIGHT] - best_left_weight
    sizes_n_log_n = _n_log_n(best_left_weight, table) + _n_log_n(best_right_weight, table)
    return _BestSplit(candidates, best_impurity, sizes_n_log_n, best_rank)


@compiled_helper
def _add_row(totals: np.ndarray, target: float, weight: float, regression: bool) -> None:
    """Adds one row to the totals."""
    totals[WEIGHT] += weight
    if regression:
        totals[SUM] += weight * target
        totals[SQUARES] += weight * target * target
    else:
        totals[FIRST_CLASS + int(target)] += weight


@compiled_helper
def _weighted_impurity(totals: np.ndarray, regression: bool, table: np.ndarray) -> float:
    """Returns the rows' weight times their entropy, or times their sample variance."""
    if regression:
        return _weighted_variance(totals[WEIGHT], totals[SUM], totals[SQUARES])
    impurity = _n_log_n(totals[WEIGHT], table)
    for position in range(FIRST_CLASS, len(totals)):
        impurity -= _n_log_n(totals[position], table)
    return impurity


@compiled_helper
def _entropy_of_sides(left: np.ndarray, both: np.ndarray, table: np.ndarray) -> float:
    """Returns weight times entropy, summed over the two sides of a threshold."""
    impurity = _n_log_n(left[WEIGHT], table) + _n_log_n(both[WEIGHT] - left[WEIGHT], table)
    for position in range(FIRST_CLASS, len(left)):
        on_right = both[position] - left[position]
        impurity -= _n_log_n(left[position], table) + _n_log_n(on_right, table)
    return impurity


@compiled_helper
def _variance_of_sides(left: np.ndarray, both: np.ndarray) -> float:
    """Returns weight times sample variance, summed over the two sides of a threshold."""
    on_left = _weighted_variance(left[WEIGHT], left[SUM], left[SQUARES])
    on_right = _weighted_variance(
        both[WEIGHT] - left[WEIGHT], both[SUM] - left[SUM], both[SQUARES] - left[SQUARES]
    )
    return on_left + on_right


@compiled_helper
def _weighted_variance(weight: float, total: float, squares: float) -> float:
    """Returns weight times sample variance, from the targets' sum and their sum of squares."""
    if weight <= 1:
        return 0.0
    return (squares - total * total / weight) * weight / (weight - 1)


@compiled_helper
def _n_log_n(n: float, table: np.ndarray) -> float:
    """Returns n * log2(n), from the table if n is a whole number."""
    whole = int(n)
    if whole == n and whole >= 0:
        return float(table[whole])
    return n * np.log2(n) if n > EPSILON else 0.0
