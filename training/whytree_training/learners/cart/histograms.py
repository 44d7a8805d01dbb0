"""The compiled loops that grow CART on a large table.

Each column's values are sorted into at most 256 bins once, so a node's best split comes from one
pass over its rows. The threshold is then made exact, among the values in the two bins beside it.
"""

import heapq
from typing import NamedTuple

import numpy as np

from whytree.compiled import compiled, compiled_helper, compiled_step

BINS = 256
NO_FEATURE = -1
LEAST_GAIN = 1e-12  # as a share of a node's squares; less is a rounding error
# The slots of a set of rows' totals. The sums of its targets follow them.
ROWS, WEIGHT, SUMS = 0, 1, 2


class Table(NamedTuple):
    """The rows to grow on. A binned column is one ranking of a feature."""

    bins: np.ndarray  # by row, then by binned column
    totals: np.ndarray  # what each row adds to a set's totals
    squares: np.ndarray  # each row's weight times its squared targets
    values: np.ndarray  # by feature, then by row
    features: np.ndarray  # each binned column's, or NO_FEATURE if its bins are all there is to know
    is_mixed: np.ndarray  # by binned column, then by bin: whether it holds several values


class Rules(NamedTuple):
    """How the tree may grow."""

    most_leaves: int
    most_depth: int
    leaf_rows: int  # the fewest in a leaf
    split_rows: int  # the fewest in a node that is split
    is_entropy: bool  # or else squared error, which for classes is Gini's


class Nodes(NamedTuple):
    """A tree, with its root first and each node's children side by side."""

    totals: np.ndarray
    squares: np.ndarray
    first_children: np.ndarray  # 0 for a leaf
    columns: np.ndarray
    last_bins: np.ndarray  # the last that goes left, unless there is a threshold
    thresholds: np.ndarray  # NaN where the bins decide


@compiled
def fill_bins(
    values: np.ndarray, edges: np.ndarray, missing_bin: int, bins: np.ndarray
) -> np.ndarray:
    """Writes each value's bin, from 1, and returns which bins hold several values.

    `edges` has BINS - 1 entries, padded with infinity. A bin includes its upper edge.
    """
    lowest = np.full(BINS, np.inf)
    highest = np.full(BINS, -np.inf)
    for row, value in enumerate(values):
        if np.isnan(value):
            bins[row] = missing_bin
            continue
        below = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):  # a binary search without branches
            below += step * (edges[below + step - 1] < value)
        bins[row] = below + 1
        lowest[below + 1] = min(lowest[below + 1], value)
        highest[below + 1] = max(highest[below + 1], value)
    return lowest < highest


@compiled
def grow(table: Table, rules: Rules) -> Nodes:
    """Returns the tree that always makes the split which gains most, until a limit stops it."""
    size = 2 * rules.most_leaves - 1
    width = table.totals.shape[1]
    nodes = Nodes(
        np.zeros((size, width)),
        np.zeros(size),
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
        np.zeros(size),
    )
    order = np.arange(len(table.bins))  # each node's rows are a run of this
    histogram = np.zeros((table.bins.shape[1], BINS, width))
    splittable = [(0.0, 0, 0, 0, 0)][:0]  # an empty heap, written so that Numba knows its type
    new_nodes = [(0, 0, len(order), 0)]  # each one's number, run of rows and depth
    count = 1
    while True:
        for node, start, stop, depth in new_nodes:
            rows = order[start:stop]
            _add_up(table, rows, nodes, node)
            may_split = depth < rules.most_depth and len(rows) >= rules.split_rows
            if may_split and count < size:
                gain = _find_split(table, rows, histogram, nodes, node, rules)
                if gain > LEAST_GAIN * nodes.squares[node]:
                    heapq.heappush(splittable, (-gain, node, start, stop, depth))
        if not splittable or count >= size:
            break
        _, node, start, stop, depth = heapq.heappop(splittable)
        middle = start + _partition(table, order[start:stop], nodes, node)
        nodes.first_children[node] = count
        new_nodes = [(count, start, middle, depth + 1), (count + 1, middle, stop, depth + 1)]
        count += 2
    return Nodes(
        nodes.totals[:count],
        nodes.squares[:count],
        nodes.first_children[:count],
        nodes.columns[:count],
        nodes.last_bins[:count],
        nodes.thresholds[:count],
    )


@compiled_step
def _add_up(table: Table, rows: np.ndarray, nodes: Nodes, node: int) -> None:
    """Writes a node's totals."""
    for row in rows:
        nodes.squares[node] += table.squares[row]
        for slot in range(table.totals.shape[1]):
            nodes.totals[node, slot] += table.totals[row, slot]


@compiled_step
def _find_split(
    table: Table,
    rows: np.ndarray,
    histogram: np.ndarray,
    nodes: Nodes,
    node: int,
    rules: Rules,
) -> float:
    """Writes a node's best split, and returns how much it lowers the weighted impurity."""
    whole = nodes.totals[node]
    _fill_histogram(table, rows, histogram)
    best_score = -np.inf
    beside = (0, 0)  # the bins on each side of the best cut
    for column in range(len(histogram)):
        counted = np.array([each for each in range(BINS) if histogram[column, each, ROWS]])
        score, place = _best_cut(histogram[column], counted, np.zeros(len(whole)), whole, rules)
        threshold = np.nan
        if len(counted) <= 2:  # then the best cut is likelier inside a bin than between two
            searched = (counted[0], counted[-1])
            score, threshold = _exact_cut(
                table, rows, histogram, column, searched, whole, rules, score
            )
        if score > best_score:
            best_score = score
            beside = (counted[place], counted[min(place + 1, len(counted) - 1)])
            nodes.columns[node] = column
            nodes.last_bins[node] = counted[place]
            nodes.thresholds[node] = threshold

    if best_score > -np.inf and np.isnan(nodes.thresholds[node]):
        best_score, nodes.thresholds[node] = _exact_cut(
            table, rows, histogram, nodes.columns[node], beside, whole, rules, best_score
        )
    _clear_histogram(table, rows, histogram)
    return best_score - _purity(whole, rules.is_entropy)


@compiled_step
def _fill_histogram(table: Table, rows: np.ndarray, histogram: np.ndarray) -> None:
    """Adds each row to the totals of its bin in every column."""
    bins = table.bins
    totals = table.totals
    for row in rows:
        for slot in range(totals.shape[1]):
            amount = totals[row, slot]
            if amount != 0:  # a row adds to only one of many classes
                for column in range(bins.shape[1]):
                    histogram[column, bins[row, column], slot] += amount


@compiled_step
def _clear_histogram(table: Table, rows: np.ndarray, histogram: np.ndarray) -> None:
    """Empties the histogram. For a few rows, it is quicker to empty only their bins."""
    if len(rows) > BINS // 4:
        histogram.fill(0)
        return
    for row in rows:
        for column in range(len(histogram)):
            for slot in range(histogram.shape[2]):
                histogram[column, table.bins[row, column], slot] = 0


@compiled_step
def _best_cut(
    totals: np.ndarray,
    order: np.ndarray,
    left: np.ndarray,
    whole: np.ndarray,
    rules: Rules,
) -> tuple[float, int]:
    """Moves sets of rows to `left` in this order, and returns the best score and the last moved."""
    right = np.empty(len(whole))
    best_score = -np.inf
    best_place = 0
    for place, moved in enumerate(order):
        for slot in range(len(whole)):
            left[slot] += totals[moved, slot]
            right[slot] = whole[slot] - left[slot]
        if min(left[ROWS], right[ROWS]) >= rules.leaf_rows and min(left[WEIGHT], right[WEIGHT]) > 0:
            score = _purity(left, rules.is_entropy) + _purity(right, rules.is_entropy)
            if score > best_score:
                best_score = score
                best_place = place
    return best_score, best_place


@compiled_helper
def _purity(totals: np.ndarray, is_entropy: bool) -> float:
    """Returns a constant for these rows, less their weight times their impurity."""
    purity = 0.0
    for slot in range(SUMS, len(totals)):
        if not is_entropy:
            purity += totals[slot] * totals[slot]
        elif totals[slot] > 0:
            purity += totals[slot] * np.log2(totals[slot] / totals[WEIGHT])
    return purity if is_entropy else purity / totals[WEIGHT]


@compiled_step
def _exact_cut(
    table: Table,
    rows: np.ndarray,
    histogram: np.ndarray,
    column: int,
    searched: tuple[int, int],
    whole: np.ndarray,
    rules: Rules,
    score_to_beat: float,
) -> tuple[float, float]:
    """Returns the best score and threshold inside two bins, if that is better; else NaN."""
    first, last = searched
    first = first if table.is_mixed[column, first] else last
    last = last if table.is_mixed[column, last] else first
    if table.features[column] == NO_FEATURE or not table.is_mixed[column, first]:
        return score_to_beat, np.nan
    values = table.values[table.features[column]]
    inside = np.array([row for row in rows if first <= table.bins[row, column] <= last])
    inside = inside[np.argsort(values[inside], kind="mergesort")]

    # Rows of one value move together.
    distinct = np.empty(len(inside))
    totals = np.zeros((len(inside), len(whole)))
    count = 0
    for row in inside:
        count += count == 0 or values[row] != distinct[count - 1]
        distinct[count - 1] = values[row]
        for slot in range(len(whole)):
            totals[count - 1, slot] += table.totals[row, slot]
    below = np.zeros(len(whole))
    for earlier in range(first):
        for slot in range(len(whole)):
            below[slot] += histogram[column, earlier, slot]
    score, place = _best_cut(totals, np.arange(count), below, whole, rules)
    return (score, distinct[place]) if score > score_to_beat else (score_to_beat, np.nan)


@compiled_step
def _partition(table: Table, rows: np.ndarray, nodes: Nodes, node: int) -> int:
    """Puts the rows that go left first, keeping their order, and returns how many they are."""
    column = nodes.columns[node]
    threshold = nodes.thresholds[node]
    values = table.values[table.features[column]]
    right = np.empty_like(rows)
    left_count = 0
    right_count = 0
    for row in rows:
        if np.isnan(threshold):
            goes_left = table.bins[row, column] <= nodes.last_bins[node]
        else:  # a blank is in the first bin or the last
            goes_left = values[row] <= threshold or table.bins[row, column] == 0
        rows[left_count] = row
        right[right_count] = row
        left_count += goes_left
        right_count += not goes_left
    for place in range(right_count):  # assigning to a slice would take seconds to compile
        rows[left_count + place] = right[place]
    return left_count
