"""How a column's values fall into bins, and how far other rows have drifted from that.

Distributions are stored in the model file, so no bin is named after one person's value.
"""

import math
from collections.abc import Sequence

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import CategoryColumn, Column, Floats, Indexes, TextColumn
from whytree.model.description import Distribution
from whytree_training.dataset.cells import Cells

MOST_BANDS = 10
ROWS_PER_BAND = 40  # with fewer, chance alone would look like drift
MOST_CATEGORIES = 20
FEWEST_ROWS_TO_NAME = 10  # a value that fewer rows have is not stored
MOST_TEXTS = 20_000  # counting words is slow, and this many settle the shares
LEAST_SHARE = 1e-4  # stands in for an empty bin, whose logarithm would be infinite
SHARE_DECIMALS = 6


def distributions(columns: Sequence[Column], cells: Sequence[Cells]) -> dict[str, Distribution]:
    """Returns each column's distribution. The columns are the model's, with their categories."""
    return {
        column.name: _distribution(column, _encoded(column, column_cells))
        for column, column_cells in zip(columns, cells, strict=True)
    }


def count_bins(column: Column, distribution: Distribution, values: Floats) -> Indexes:
    """Returns how many of a column's encoded values fall in each of the distribution's bins."""
    is_blank = _is_blank(column, values)
    present = values[~is_blank]
    if isinstance(column, CategoryColumn):
        rest = len(distribution.categories)
        bin_of_code = np.full(len(column.categories) + 1, rest)  # the last is for UNSEEN, or -1
        for position, category in enumerate(distribution.categories):
            bin_of_code[int(column.codes[category])] = position
        counts = np.bincount(bin_of_code[present.astype(np.intp)], minlength=rest + 1)
    else:
        # A bin includes its upper edge. With so few edges, this is quicker than searching them.
        up_to = [np.count_nonzero(present <= edge) for edge in distribution.edges]
        counts = np.diff([0, *up_to, len(present)])
    return np.append(counts, np.count_nonzero(is_blank))


def stability_index(distribution: Distribution, counts: Indexes) -> float:
    """Returns the population stability index of rows with these counts in the bins."""
    rows = counts.sum()
    expected = np.maximum(distribution.shares, LEAST_SHARE)
    # An empty bin gets half a row, or its expected share if that is less, so that a small table
    # has not drifted merely by missing a small bin.
    actual = np.where(counts > 0, counts / rows, np.minimum(expected, 0.5 / rows))
    actual = np.maximum(actual, LEAST_SHARE)
    return float(np.sum((actual - expected) * np.log(actual / expected)))


def band_edges(values: Floats, bands: int) -> list[float]:
    """Returns round numbers that cut values, which have no blanks, into bands of similar size.

    An edge is chosen for its roundness from the span of many rows, so it tells no row's value.
    Where those rows all have one value, that value gets a band of its own.
    """
    ordered = np.sort(values)
    reach = max(len(ordered) // (8 * bands), FEWEST_ROWS_TO_NAME // 2)
    edges = set()
    for band in range(1, bands):
        middle = len(ordered) * band // bands
        if middle < reach or middle + reach > len(ordered):
            continue
        low = float(ordered[middle - reach])
        high = float(ordered[middle + reach - 1])
        if low == high:
            edges |= {math.nextafter(low, -math.inf), low}
        else:
            edges.add(_roundest_between(low, high))
    return sorted(edge for edge in edges if math.isfinite(edge))


def _distribution(column: Column, values: Floats) -> Distribution:
    """Returns the distribution of one column's encoded values."""
    present = values[~_is_blank(column, values)]
    if isinstance(column, CategoryColumn):
        bins = Distribution(categories=_common_categories(column, present), shares=())
    else:
        bands = min(max(len(present) // ROWS_PER_BAND, 2), MOST_BANDS)
        bins = Distribution(edges=tuple(band_edges(present, bands)), shares=())
    shares = (count_bins(column, bins, values) / len(values)).round(SHARE_DECIMALS)
    return Distribution(edges=bins.edges, categories=bins.categories, shares=tuple(shares.tolist()))


def _encoded(column: Column, cells: Cells) -> Floats:
    """Returns the cells as the model reads them. A text is its length in words."""
    if not isinstance(cells, FactorizedCells):
        return cells
    if not isinstance(column, TextColumn):
        return cells.read(column)
    sampled = np.random.default_rng(0).permutation(cells.positions)[:MOST_TEXTS]
    used, positions = np.unique(sampled, return_inverse=True)
    lengths = column.count([cells.distinct[position] for position in used]).lengths
    return lengths[positions]


def _is_blank(column: Column, values: Floats) -> np.ndarray:
    """Returns which encoded values are blank. A text is blank if it has no words."""
    is_blank: np.ndarray = values == 0 if isinstance(column, TextColumn) else np.isnan(values)
    return is_blank


def _common_categories(column: CategoryColumn, codes: Floats) -> tuple[str, ...]:
    """Returns the commonest categories, without any that could point at one person."""
    counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(column.categories))
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    names = [column.categories[code] for code in commonest if counts[code] >= FEWEST_ROWS_TO_NAME]
    return tuple(name for name in names if name not in column.rare)


def _roundest_between(low: float, high: float) -> float:
    """Returns the number with the fewest digits that is strictly between two others."""
    if low < 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    for digits in range(17):
        rounded = float(f"{middle:.{digits}e}")
        if low < rounded < high:
            return rounded
    return middle
