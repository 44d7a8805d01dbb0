"""Finds a column that gives the target away, by predicting the target from that column alone."""

import numpy as np
from scipy.stats import rankdata

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import Column, Floats, Indexes, TextColumn
from whytree.model.values import tidy
from whytree_training.dataset.cells import Cells, take
from whytree_training.dataset.dataset import Dataset
from whytree_training.evaluation.sampling import sample_rows

FEWEST_ROWS = 40
MOST_BINS = 256
ROWS_PER_BIN = 6
ROUNDING_ERROR = 1e-9  # far below any row's weight

# The share of a constant's mistakes that a leak removes: as they are, or with every class counting
# the same. The second finds a leak of a rare class, but honest columns come closer to it.
MISTAKES_REMOVED = 0.75
BALANCED_MISTAKES_REMOVED = 0.8
FEWEST_ROWS_OF_CLASS = 10

# A number is given away if this share of the rows have this small a part of a constant's error.
MOST_ROWS = 0.6
ERROR_LEFT = 0.07
SQUARED_ERROR_REMOVED = 0.98  # or if nearly all its variance is explained


def gives_target_away(data: Dataset, position: int) -> bool:
    """Returns whether the column at this position alone tells the target in most rows."""
    rows = sample_rows(len(data.y))
    if len(rows) < FEWEST_ROWS:
        return False
    # A row is judged without its group: a copy of it would tell its target in any column.
    groups = rows if data.groups is None else data.groups[rows]
    _, groups = np.unique(groups, return_inverse=True)
    bins = _bins(data.columns[position], take(data.cells[position], rows), groups)
    if data.target.classes:
        return _tells_class(bins, groups, data.y[rows].astype(np.intp))
    return _tells_number(bins, groups, data.y[rows])


def _bins(column: Column, cells: Cells, groups: Indexes) -> Indexes:
    """Returns each row's bin: its category, a band of numbers, or whether its text is blank."""
    if isinstance(cells, FactorizedCells):
        if isinstance(column, TextColumn):
            is_filled = [bool(tidy(str(cell))) for cell in cells.distinct]
            return np.array(is_filled, np.intp)[cells.positions]
        return np.unique(cells.positions, return_inverse=True)[1]
    is_filled_row = ~np.isnan(cells)
    filled_count = int(is_filled_row.sum())
    cases = np.unique(np.column_stack([groups, cells])[is_filled_row], axis=0)  # copies count once
    bin_count = min(1 + len(cases) // ROWS_PER_BIN, MOST_BINS)
    bins = np.full(len(cells), bin_count)  # the blanks' own
    bins[is_filled_row] = (rankdata(cells[is_filled_row]) - 1) * bin_count // max(filled_count, 1)
    return bins


def _tells_class(bins: Indexes, groups: Indexes, y: Indexes) -> bool:
    """Returns whether the bins remove most of a constant's mistakes."""
    class_rows = np.bincount(y)
    mistakes = np.count_nonzero(_likeliest_classes(bins, groups, y, np.ones(len(y))) != y)
    if mistakes < (1 - MISTAKES_REMOVED) * (len(y) - class_rows.max()):
        return True
    is_counted = class_rows >= FEWEST_ROWS_OF_CLASS
    weights = is_counted[y] / class_rows[y]
    balanced_mistakes = weights @ (_likeliest_classes(bins, groups, y, weights) != y)
    return bool(balanced_mistakes < (1 - BALANCED_MISTAKES_REMOVED) * (is_counted.sum() - 1))


def _likeliest_classes(bins: Indexes, groups: Indexes, y: Indexes, weights: Floats) -> Indexes:
    """Returns for each row the heaviest class of the other groups' rows in its bin."""
    totals = np.zeros((bins.max() + 1, y.max() + 1))
    np.add.at(totals, (bins, y), weights)
    cases, case_of_row = np.unique(np.column_stack([bins, groups]), axis=0, return_inverse=True)
    others = totals[cases[:, 0]]
    np.subtract.at(others, (case_of_row, y), weights)
    others[others < ROUNDING_ERROR] = 0
    likeliest = np.where(others.any(axis=1), others.argmax(axis=1), np.bincount(y).argmax())
    return np.asarray(likeliest[case_of_row])


def _tells_number(bins: Indexes, groups: Indexes, y: Floats) -> bool:
    """Returns whether the bins' medians in half of the groups are close to most other rows."""
    is_scored = groups % 2 == 1
    if not is_scored.any():
        return False
    fit_bins = bins[~is_scored]
    fit_y = y[~is_scored]
    medians = np.full(bins.max() + 1, np.median(fit_y))
    for number in np.unique(fit_bins):
        medians[number] = np.median(fit_y[fit_bins == number])

    scored_y = y[is_scored]
    errors = np.abs(scored_y - medians[bins[is_scored]])
    constant_errors = np.abs(scored_y - np.median(fit_y))
    if np.quantile(errors, MOST_ROWS) < ERROR_LEFT * np.quantile(constant_errors, MOST_ROWS):
        return True
    return bool(np.mean(errors**2) < (1 - SQUARED_ERROR_REMOVED) * scored_y.var())
