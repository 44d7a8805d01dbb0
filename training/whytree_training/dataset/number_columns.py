"""Recognises a column of numbers, and reads it."""

import re

import numpy as np
import polars as pl
from msgspec.structs import replace

from whytree.errors import quoted
from whytree.model.columns import Floats, NumberColumn
from whytree.model.values import INFINITE, SECONDS, DecimalMark, read_number, tidy
from whytree_training.dataset.cells import filled_sample, numbers
from whytree_training.dataset.strays import CELLS_PER_SLIP, is_all_read
from whytree_training.dataset.units import (
    are_durations,
    currency_or_percent,
    has_bare_numbers,
    units_in,
)
from whytree_training.dataset.versions import are_versions
from whytree_training.files.python_values import EXACT_INTEGER_LIMIT
from whytree_training.files.table import Table

FEWEST_ROWS_TO_DOUBT_A_CODE = 20
_LEADING_ZERO = r"^\s*0\d+\s*$"
_LEADING_ZERO_BEFORE_UNIT = r"^\s*0\d+\p{L}"
_DECADE = re.compile(r"(?:1[89]|20)?\d0s")
_MONTH_DOT_YEAR = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)\d\d")


def as_numbers(
    table: Table, header: str, mark: DecimalMark, remedy: str, missing: tuple[str, ...] = ()
) -> tuple[NumberColumn, Floats] | None:
    """Returns the column and its numbers, or None if it is not a column of numbers.

    `remedy` ends the error for a column that is nearly all numbers.
    """
    series = table.with_decimal_mark(header, mark)
    column = NumberColumn(name=tidy(header), mark=mark, missing=missing)
    if series.dtype in (pl.String, pl.Time, pl.Duration):
        sample = filled_sample(series, column)
        if series.dtype == pl.Duration or are_durations(sample):
            return _with_one_unit(series, replace(column, symbol=SECONDS, duration=True))
        if are_periods(sample):
            return None
        units = units_in(sample)
        if units:
            return _with_one_unit(series, replace(column, symbol=units[0]))
        if not _may_be_numbers(sample, mark) or are_versions(sample):
            return None
        if _has_zero_padded_codes(table, header, remedy):
            return None
    elif not series.dtype.is_numeric():
        return None

    column = replace(column, symbol=currency_or_percent(table, header))
    values = numbers(series, column)
    if not is_all_read(table, header, values, "number", remedy):
        return None
    if _has_long_codes(series, values):
        return None
    return column, values


def are_periods(sample: list[str]) -> bool:
    """Returns whether some filled cells are all decades, as 1990s is, or months, as 03.2024 is."""
    cells = [cell.strip() for cell in sample]
    if all(map(_DECADE.fullmatch, cells)):
        return True
    return all(map(_MONTH_DOT_YEAR.fullmatch, cells)) and any(cell[0] == "0" for cell in cells)


def _with_one_unit(series: pl.Series, column: NumberColumn) -> tuple[NumberColumn, Floats] | None:
    """Returns the column and its numbers if every cell has its unit, or else None."""
    if not column.duration and series.str.contains(_LEADING_ZERO_BEFORE_UNIT).any():  # as in 007A
        return None
    values = numbers(series, column)
    if np.isinf(values).any():
        return None
    if series.dtype == pl.String and _lacks_unit(series, values, column):
        return None
    return column, values


def _lacks_unit(series: pl.Series, values: Floats, column: NumberColumn) -> bool:
    """Returns whether some number could be in another unit, since it has none."""
    is_clock = series.str.contains(":", literal=True).fill_null(False).to_numpy()
    return has_bare_numbers(series, np.where(is_clock, 0, values) if column.duration else values)


def _may_be_numbers(sample: list[str], mark: DecimalMark) -> bool:
    """Returns whether at least a third of some filled cells are finite numbers."""
    read = [read_number(cell, mark) for cell in sample]
    readable = sum(number is not None and abs(number) < INFINITE for number in read)
    return readable > 0 and readable >= len(sample) / 3


def _has_zero_padded_codes(table: Table, header: str, remedy: str) -> bool:
    """Returns whether the column holds codes such as 007. An odd one among numbers is an error."""
    series = table.frame[header]
    decorated = table.decorated_rows(header)
    padded_rows = decorated[series.gather(decorated).str.contains(_LEADING_ZERO).to_numpy()]
    if not len(padded_rows):
        return False
    row = int(padded_rows[0])
    lengths = series.str.strip_chars().str.len_chars()
    has_usual_length = lengths[row] in lengths.mode()
    are_many = len(padded_rows) > max(1, len(series) // CELLS_PER_SLIP)
    if are_many or has_usual_length or len(series) < FEWEST_ROWS_TO_DOUBT_A_CODE:
        return True
    problem = f"{quoted(series[row])} looks like a code, but the rest of the column is numbers."
    raise table.error(row, header, f"{problem} Remove its leading zero, or {remedy}.")


def _has_long_codes(series: pl.Series, values: Floats) -> bool:
    """Returns whether the column repeats codes that are too long for a float to tell apart."""
    sizes = np.abs(values)
    if np.nanmax(sizes, initial=0, where=sizes != INFINITE) < EXACT_INTEGER_LIMIT:
        return False
    distinct_cells = series.n_unique()
    return len(np.unique(values)) < distinct_cells <= len(series) / 2
