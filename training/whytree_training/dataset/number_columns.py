"""Recognises a column of numbers, and reads it."""

import numpy as np
import polars as pl

from whytree.errors import quoted
from whytree.model.columns import Floats, NumberColumn
from whytree.model.values import BLANK_WORDS, SYMBOLS, DecimalMark, fold, read_number, tidy
from whytree_training.dataset.cells import numbers, sample_texts
from whytree_training.dataset.strays import CELLS_PER_SLIP, is_all_read
from whytree_training.files.table import Table

EXACT_INTEGER_LIMIT = 2**53  # of a float64
FEWEST_ROWS_TO_DOUBT_A_CODE = 20
_LEADING_ZERO = r"^\s*0\d+\s*$"


def as_numbers(
    table: Table, header: str, mark: DecimalMark, remedy: str
) -> tuple[NumberColumn, Floats] | None:
    """Returns the column and its numbers, or None if it is not a column of numbers.

    `remedy` ends the error for a column that is nearly all numbers.
    """
    series = table.with_decimal_mark(header, mark)
    if series.dtype == pl.String:
        if not _may_be_numbers(series, mark) or _has_zero_padded_codes(table, header, remedy):
            return None
    elif not series.dtype.is_numeric():
        return None

    column = NumberColumn(name=tidy(header), mark=mark, symbol=_unit_symbol(table, header))
    values = numbers(series, column)
    if not is_all_read(table, header, values, "number", remedy):
        return None
    if _has_long_codes(series, values):
        return None
    return column, values


def _may_be_numbers(series: pl.Series, mark: DecimalMark) -> bool:
    """Returns whether at least a third of a sample of the filled cells are numbers."""
    filled = [cell for cell in sample_texts(series) if fold(cell) not in BLANK_WORDS]
    readable = sum(read_number(cell, mark) is not None for cell in filled)
    return readable > 0 and readable >= len(filled) / 3


def _has_zero_padded_codes(table: Table, header: str, remedy: str) -> bool:
    """Returns whether the column holds codes such as 007. An odd one among numbers is an error."""
    series = table.frame[header]
    padded_rows = series.str.contains(_LEADING_ZERO).arg_true()
    if padded_rows.is_empty():
        return False
    row = padded_rows[0]
    lengths = series.str.strip_chars().str.len_chars()
    has_usual_length = lengths[row] in lengths.mode()
    are_many = len(padded_rows) > max(1, len(series) // CELLS_PER_SLIP)
    if are_many or has_usual_length or len(series) < FEWEST_ROWS_TO_DOUBT_A_CODE:
        return True
    problem = f"{quoted(series[row])} looks like a code, but the rest of the column is numbers."
    raise table.error(row, header, f"{problem} Remove its leading zero, or {remedy}.")


def _has_long_codes(series: pl.Series, values: Floats) -> bool:
    """Returns whether the column repeats codes that are too long for a float to tell apart."""
    if np.nanmax(np.abs(values), initial=0) < EXACT_INTEGER_LIMIT:
        return False
    distinct_cells = series.n_unique()
    return len(np.unique(values)) < distinct_cells <= len(series) / 2


def _unit_symbol(table: Table, header: str) -> str:
    """Returns the currency or percent sign of the column's numbers, or "". Two are an error."""
    series = table.frame[header]
    if series.dtype != pl.String or not series.str.contains(f"[{SYMBOLS}]").any():
        return ""
    symbols = series.str.extract(f"([{SYMBOLS}])")
    symbol = str(symbols.drop_nulls()[0])
    other_rows = (symbols != symbol).arg_true()
    if len(other_rows):
        row = other_rows[0]
        problem = f"{quoted(series[row])} is in another unit than the rest. Use one unit."
        raise table.error(row, header, problem)
    return symbol
