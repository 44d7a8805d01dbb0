"""The inner loops of ID3 and C4.5, compiled by Numba.

A node's entries are its rows once for each feature, sorted by that feature's rank. A missing value, or an absent
word, has no entry. Totals are [weight, weight by class...], or for regression [weight, sum, sum of squares].
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

ORDERED, CATEGORY, WORD = 0, 1, 2
_EPSILON = 1e-9
_Function = TypeVar("_Function", bound=Callable[..., Any])
Array = np.ndarray


def _compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@_compiled
def _n_log_n(n: float, table: Array) -> float:
    whole = int(n)
    if whole == n and whole >= 0:
        return table[whole]  # type: ignore[no-any-return]
    return n * np.log2(n) if n > _EPSILON else 0.0


@_compiled
def _sample_squares(weight: float, total: float, squares: float) -> float:
    return (squares - total * total / weight) * weight / (weight - 1) if weight > 1 else 0.0


@_compiled
def _disorder(totals: Array, regression: bool, table: Array) -> float:
    """Weight times entropy, or times sample variance."""
    if regression:
        return _sample_squares(totals[0], totals[1], totals[2])
    disorder = _n_log_n(totals[0], table)
    for place in range(1, len(totals)):
        disorder -= _n_log_n(totals[place], table)
    return disorder


@_compiled
def _add(totals: Array, y: float, weight: float, regression: bool) -> None:
    totals[0] += weight
    if regression:
        totals[1] += weight * y
        totals[2] += weight * y * y
    else:
        totals[1 + int(y)] += weight


@_compiled
def scan(
    starts: Array, rows: Array, ranks: Array, kinds: Array, y: Array, weights: Array, totals: Array,
    size: int, regression: bool, least: float, c45: bool, table: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Each feature's best gain (-inf if it cannot split), its split information, and the last rank to the left."""
    features, width, weight = len(kinds), len(totals), totals[0]
    gains, informations, cuts = (
        np.full(features, -np.inf),
        np.zeros(features),
        np.zeros(features, np.int32),
    )
    known, left = np.zeros(width), np.zeros(width)
    for feature in range(features):
        start, stop, kind = starts[feature], starts[feature + 1], kinds[feature]
        if start == stop:
            continue
        for place in range(width):
            known[place], left[place] = totals[place], 0.0
        if stop - start < size:
            for entry in range(start, stop):
                _add(left, y[rows[entry]], weights[rows[entry]], regression)
            for place in range(width):
                if kind == WORD:  # rows without the word are the lowest, not unknown
                    left[place] = totals[place] - left[place]
                else:
                    known[place], left[place] = left[place], 0.0

        after, sizes, choices = 0.0, 0.0, 0
        if kind == CATEGORY:
            large = small = 0
            for entry in range(start, stop):
                _add(left, y[rows[entry]], weights[rows[entry]], regression)
                if entry + 1 == stop or ranks[entry + 1] != ranks[entry]:
                    after += _disorder(left, regression, table)
                    sizes += _n_log_n(left[0], table)
                    large, small = (
                        (large + 1, small) if left[0] >= least - _EPSILON else (large, small + 1)
                    )
                    for place in range(width):
                        left[place] = 0.0
            choices = int(large >= 2 and (c45 or small == 0))
        else:
            floor = least
            if c45 and kind == ORDERED:
                floor = max(least, min(25.0, 0.1 * known[0] / (width - 1)))
            after, previous, best_left = np.inf, 0, 0.0
            for entry in range(start, stop):
                on_left, on_right = left[0], known[0] - left[0]
                if ranks[entry] != previous and min(on_left, on_right) >= floor - _EPSILON:
                    choices += 1
                    if regression:
                        disorder = _sample_squares(on_left, left[1], left[2])
                        disorder += _sample_squares(
                            on_right, known[1] - left[1], known[2] - left[2]
                        )
                    else:
                        disorder = _n_log_n(on_left, table) + _n_log_n(on_right, table)
                        for place in range(1, width):
                            disorder -= _n_log_n(left[place], table) + _n_log_n(
                                known[place] - left[place], table
                            )
                    if disorder < after - _EPSILON:
                        after, best_left, cuts[feature] = disorder, on_left, previous
                previous, row = ranks[entry], rows[entry]
                _add(left, y[row], weights[row], regression)
            sizes = _n_log_n(best_left, table) + _n_log_n(known[0] - best_left, table)

        if choices:
            gain = (_disorder(known, regression, table) - after) / weight
            if c45 and kind != CATEGORY:  # release 8 charges for the choice of threshold
                gain -= np.log2(choices) / weight
                if gain <= _EPSILON:
                    continue
            gains[feature] = gain
            informations[feature] = (
                _n_log_n(weight, table) - sizes - _n_log_n(weight - known[0], table)
            ) / weight
    return gains, informations, cuts


@_compiled
def partition(
    starts: Array, rows: Array, ranks: Array, taken: Array, branches: int, shared: Array
) -> tuple[Array, Array, Array]:
    """Deals entries out to branches, keeping their order. A row that has `taken` -1 goes to each of `shared`."""
    features = len(starts) - 1
    ends = np.zeros(branches * features + 1, np.int64)
    for feature in range(features):
        for entry in range(starts[feature], starts[feature + 1]):
            branch = taken[rows[entry]]
            if branch >= 0:
                ends[branch * features + feature + 1] += 1
            else:
                for branch in shared:
                    ends[branch * features + feature + 1] += 1
    new_starts = np.cumsum(ends)
    places = new_starts.copy()
    new_rows, new_ranks = np.empty(places[-1], np.int32), np.empty(places[-1], np.int32)
    for feature in range(features):
        for entry in range(starts[feature], starts[feature + 1]):
            row = rows[entry]
            for copy in range(1 if taken[row] >= 0 else len(shared)):
                slot = (taken[row] if taken[row] >= 0 else shared[copy]) * features + feature
                new_rows[places[slot]], new_ranks[places[slot]] = row, ranks[entry]
                places[slot] += 1
    return new_starts, new_rows, new_ranks
