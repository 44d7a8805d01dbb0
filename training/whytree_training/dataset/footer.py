"""Finds and removes what spreadsheets have under a table: notes, and a row of totals."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from whytree.model.columns import NumberColumn
from whytree.model.values import INFINITE, DecimalMark, as_text, read_any_number, tidy
from whytree_training.dataset.cells import numbers
from whytree_training.files.shapes import ROWS_COMPARED, column_shape, shape
from whytree_training.files.table import MOST_FOOTER_ROWS, Table, concatenate

FEWEST_ADDENDS = 5
TOTAL_TOLERANCE = 1e-3  # relative; the cells above a total may be rounded
MOST_EXTRA_MISMATCHES = 3  # past this, the rest of a row is not worth adding up
_TOTAL_LABEL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


def without_footer(table: Table, marks: dict[str, DecimalMark], scoring: bool = False) -> Table:
    """Returns the table without its footer, and with a notice for each row that was removed.

    When `scoring`, a row that is empty or has only its first cell may be one to answer. So it
    stays unless it is clearly part of a footer.
    """
    if table.records or table.path is None:  # records and frames have no footer
        return table
    height = table.frame.height
    notices: list[str] = []
    end = height
    for row in reversed(range(max(1, height - MOST_FOOTER_ROWS), height)):
        cells = _texts(table, row)
        if any(cells):
            if _is_note(table, row, cells, scoring):
                reason = "it is a note under the table"
            elif _is_total(table, row, cells, marks):
                reason = "it is the total of the rows above it"
            else:
                break
            notices.insert(0, f"Left out row {table.rows[row]}: {reason}.")
        if notices or not scoring:
            end = row
    if end == height:
        return table
    return replace(table.keep(np.arange(end)), notices=(*table.notices, *notices))


def parts_without_footer(parts: Iterator[Table], marks: dict[str, DecimalMark]) -> Iterator[Table]:
    """Yields the parts of a table that is being scored. The last one has all the notices."""
    latest = next(parts)
    for following in parts:
        if following.frame.height <= 2 * MOST_FOOTER_ROWS:  # the footer may start before it
            latest = concatenate([latest, following])
        else:
            yield latest
            latest = following
    yield without_footer(latest, marks, scoring=True)


def _texts(table: Table, row: int) -> list[str]:
    return [tidy(as_text(cell)) for cell in table.frame.row(row)]


def _is_note(table: Table, row: int, cells: list[str], scoring: bool) -> bool:
    """Returns whether a row has words in its first cell alone, unlike the rows above it."""
    first = cells[0]
    if not _has_only_a_remark(cells) or not table.frame[:, 0].is_unique()[row]:
        return False
    if len(cells) > 2 and not scoring:
        return True

    above = [_texts(table, each)[:1] for each in range(min(row, ROWS_COMPARED))]
    if shape(first) != "word":  # such as "40 records" or the day of the export, under plain numbers
        is_among_numbers = all(read_any_number(cell) is not None for (cell,) in above)
        is_odd_one = is_among_numbers and read_any_number(first) is None
        return len(cells) > 1 and is_odd_one and _follows_a_gap(table, row)

    is_among_words = column_shape(above, 0) == "word"
    if len(cells) == 1 and is_among_words:  # a column of texts, perhaps with empty lines between
        return False
    if _follows_a_gap(table, row):
        return True
    if not is_among_words:  # a lone word in a narrow table is likelier a slip
        return len(cells) > 2 or " " in first
    return first.endswith(":") or (": " in first and not any(": " in cell for (cell,) in above[:3]))


def _has_only_a_remark(cells: list[str]) -> bool:
    """Returns whether a row fills only its first cell, or a label such as Source: and one more."""
    first, *others = cells
    return bool(first) and sum(map(bool, others)) <= first.endswith(":")


def _follows_a_gap(table: Table, row: int) -> bool:
    """Returns whether an empty row parts this row, and any notes above it, from the table."""
    for below in range(row, max(0, row - MOST_FOOTER_ROWS), -1):
        above = _texts(table, below - 1)
        if table.rows[below] - table.rows[below - 1] > 1:
            is_double_spaced = below > 1 and table.rows[1] - table.rows[0] > 1
            return not is_double_spaced
        if not any(above):
            return True
        if not _has_only_a_remark(above) or shape(above[0]) != "word":
            return False
    return False


def _is_total(table: Table, row: int, cells: list[str], marks: dict[str, DecimalMark]) -> bool:
    """Returns whether a row is called a total, or has the sums of the numbers above it."""
    if row < FEWEST_ADDENDS:
        return False
    is_called_total = _TOTAL_LABEL.fullmatch(cells[0]) and table.frame[:, 0].is_unique()[row]
    return bool(is_called_total and not all(cells)) or _has_sums(table, row, marks)


def _has_sums(table: Table, row: int, marks: dict[str, DecimalMark]) -> bool:
    """Returns whether at least half of a row's numbers are sums. The others may be averages."""
    sums = 0
    mismatches = 0
    for header, dtype in table.frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
            continue
        column = NumberColumn(name=header, mark=marks.get(header, "."))
        series = table.with_decimal_mark(header, column.mark)
        value = numbers(series[row : row + 1], column)[0]
        if not abs(value) < INFINITE:
            continue
        above = numbers(series[:row], column)
        above = above[np.abs(above) < INFINITE]
        if not np.isclose(above.sum(), value, rtol=TOTAL_TOLERANCE):
            mismatches += 1
        elif np.count_nonzero(above) >= FEWEST_ADDENDS and abs(value) > np.abs(above).max():
            sums += 1
        if mismatches > sums + MOST_EXTRA_MISMATCHES:
            break
    return sums >= max(mismatches, 1)
