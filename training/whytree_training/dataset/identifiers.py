"""Finds the columns that only tell rows or people apart, which a tree would memorise and name."""

from collections import Counter

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import CategoryColumn, Column, Floats, NumberColumn
from whytree.model.values import fold
from whytree_training.dataset.cells import numbers

MANY_VALUES = 50
FEWEST_ROWS_EACH = 10  # on average, among many values
FEWEST_ROWS_TO_SHOW = 5  # a value of fewer rows could point at one person
FEWEST_ROWS_COUNTED = 30
FEWEST_ROWS_TO_JUDGE = 50  # in a smaller table, a few rows may be all there is to learn from


def rare_below(values: int, filled: int, rows: int) -> float:
    """The rows under which a category is rare. In a small, full column, few rows are ordinary."""
    if values >= MANY_VALUES or filled < rows / 2:
        return FEWEST_ROWS_TO_SHOW
    return min(FEWEST_ROWS_TO_SHOW, max(2, rows / 50))


def why_identifier(column: Column, cells: Floats | FactorizedCells) -> str | None:
    """Why the column looks like ids, names or addresses, if it does."""
    if not isinstance(column, CategoryColumn):
        return None
    assert isinstance(cells, FactorizedCells)
    counts = _rows_by_value(cells)
    values, filled = len(counts), sum(counts)
    if values >= 8 and values >= (0.9 if values >= 20 else 1) * filled:
        return "it is different in nearly every row, like an id or a name"
    if values >= MANY_VALUES and filled < FEWEST_ROWS_EACH * values:
        return f"it has {values:,} values in {filled:,} rows, like an id or a name"
    return None


def why_uninformative(
    column: Column, cells: Floats | FactorizedCells, written: pl.Series
) -> str | None:
    """Why the column is worth learning from only where there is no other, if it is.

    `written` is the column as the file has it, with the rows that have no target.
    """
    if isinstance(cells, FactorizedCells):
        if isinstance(column, CategoryColumn) and _has_only_rare_values(cells):
            return "each of its values is in too few rows to learn from"
        return None
    filled = np.count_nonzero(~np.isnan(cells))
    if len(cells) >= FEWEST_ROWS_TO_JUDGE and filled < FEWEST_ROWS_TO_SHOW:
        return "it is filled in too few rows to learn from"
    if isinstance(column, NumberColumn) and _counts_rows(column, cells, written):
        return "it only counts the rows"
    return None


def _has_only_rare_values(cells: FactorizedCells) -> bool:
    rows = len(cells.positions)
    counts = _rows_by_value(cells)
    return rows >= FEWEST_ROWS_TO_JUDGE and max(counts) < rare_below(len(counts), sum(counts), rows)


def _counts_rows(column: NumberColumn, cells: Floats, written: pl.Series) -> bool:
    if not (cells[1:] > cells[:-1]).all():
        return False
    whole = numbers(written, column)
    return _rises_by_one(cells) or _rises_by_one(whole[np.isfinite(whole)])


def _rises_by_one(values: Floats) -> bool:
    if len(values) < FEWEST_ROWS_COUNTED or values[0] not in (0, 1):
        return False
    return np.array_equal(values, values[0] + np.arange(len(values)))


def _rows_by_value(cells: FactorizedCells) -> list[int]:
    """How many rows each value has, whatever its case or spacing. A blank is no value."""
    counts: Counter[str] = Counter()
    for cell, rows in zip(cells.distinct, np.bincount(cells.positions).tolist(), strict=True):
        counts[fold(str(cell))] += rows
    return [rows for value, rows in counts.items() if value]
