"""Finds columns that only tell rows or people apart, which a tree would memorise and name."""

from collections import Counter

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import CategoryColumn, Column, Floats, NumberColumn
from whytree.model.values import fold
from whytree_training.dataset.cells import Cells, numbers

MANY_VALUES = 50
FEWEST_ROWS_EACH = 10  # on average, among many values
FEWEST_ROWS_TO_SHOW = 5  # a value of fewer rows could point at one person
FEWEST_ROWS_COUNTED = 30
FEWEST_ROWS_TO_JUDGE = 50  # in a smaller table, a few rows may be all there is to learn from
FEWEST_ROWS_IN_COMMON = 2  # a category of one row is always rare
RARE_PERCENT = 2  # of the rows of a small table

# A column is an identifier if this many values are all different, or this many nearly all.
FEWEST_ALL_DIFFERENT = 8
FEWEST_NEARLY_ALL_DIFFERENT = 20
NEARLY_ALL = 0.9


def rare_below(values: int, filled: int, rows: int) -> float:
    """Returns the number of rows under which a category is rare.

    The column has `values` categories, in `filled` of its `rows`. If it is small and mostly
    filled, a few rows are ordinary.
    """
    if values >= MANY_VALUES or filled < rows / 2:
        return FEWEST_ROWS_TO_SHOW
    return min(FEWEST_ROWS_TO_SHOW, max(FEWEST_ROWS_IN_COMMON, rows * RARE_PERCENT / 100))


def why_identifier(column: Column, cells: Cells) -> str | None:
    """Returns why the column looks like ids, names or addresses, or None if it does not."""
    if not isinstance(column, CategoryColumn):
        return None
    assert isinstance(cells, FactorizedCells)
    counts = _rows_by_value(cells)
    values = len(counts)
    filled = sum(counts)
    all_different = values >= FEWEST_ALL_DIFFERENT and values == filled
    # One value may be a stand-in for a blank, such as "unknown".
    others_filled = filled - max(counts, default=0) + 1
    nearly_all_different = values >= max(FEWEST_NEARLY_ALL_DIFFERENT, NEARLY_ALL * others_filled)
    if all_different or nearly_all_different:
        return "it is different in nearly every row, like an id or a name"
    if values >= MANY_VALUES and filled < FEWEST_ROWS_EACH * values:
        return f"it has {values:,} values in {filled:,} rows, like an id or a name"
    return None


def why_uninformative(column: Column, cells: Cells, written: pl.Series) -> str | None:
    """Returns why the column is worth learning from only if there is no other, or None.

    `written` is the column as the table has it, with the rows that have no target.
    """
    if isinstance(cells, FactorizedCells):
        if isinstance(column, CategoryColumn) and _has_only_rare_values(cells):
            return "each of its values is in too few rows to learn from"
        return None
    filled = np.count_nonzero(~np.isnan(cells))
    if len(cells) >= FEWEST_ROWS_TO_JUDGE and filled < FEWEST_ROWS_TO_SHOW:
        return "it is filled in too few rows to learn from"
    if isinstance(column, NumberColumn) and _is_row_number(column, cells, written):
        return "it only counts the rows"
    return None


def _has_only_rare_values(cells: FactorizedCells) -> bool:
    """Returns whether every category is rare, in a table that is large enough to tell."""
    rows = len(cells.positions)
    if rows < FEWEST_ROWS_TO_JUDGE:
        return False
    counts = _rows_by_value(cells)
    return max(counts) < rare_below(len(counts), sum(counts), rows)


def _is_row_number(column: NumberColumn, cells: Floats, written: pl.Series) -> bool:
    """Returns whether the column numbers the rows, with or without those that have no target."""
    is_rising = (cells[1:] > cells[:-1]).all()
    if not is_rising:
        return False
    all_rows = numbers(written, column)
    return _rises_by_one(cells) or _rises_by_one(all_rows[np.isfinite(all_rows)])


def _rises_by_one(values: Floats) -> bool:
    """Returns whether the values count up from 0 or 1, for too long to be chance."""
    if len(values) < FEWEST_ROWS_COUNTED or values[0] not in (0, 1):
        return False
    return np.array_equal(values, values[0] + np.arange(len(values)))


def _rows_by_value(cells: FactorizedCells) -> list[int]:
    """Returns how many rows each value has, whatever its case or spacing. A blank is no value."""
    counts: Counter[str] = Counter()
    for cell, rows in zip(cells.distinct, np.bincount(cells.positions).tolist(), strict=True):
        counts[fold(str(cell))] += rows
    return [rows for value, rows in counts.items() if value]
