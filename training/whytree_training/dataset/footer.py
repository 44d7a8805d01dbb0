"""Finds and removes what spreadsheets have under a table: notes, and a row of totals."""

import numpy as np
import polars as pl

from whytree.model.columns import NumberColumn
from whytree.model.values import DecimalMark, as_text, tidy
from whytree_training.dataset.cells import numbers
from whytree_training.files.table import Table

MOST_FOOTER_ROWS = 10
FEWEST_ADDENDS = 5
TOTAL_TOLERANCE = 1e-3  # relative; the cells above a total may be rounded
MOST_EXTRA_MISMATCHES = 3  # past this, the rest of a row is not worth adding up


def without_footer(table: Table, marks: dict[str, DecimalMark]) -> tuple[Table, list[str]]:
    """Returns the table without its footer, and a notice for each row that was removed."""
    if table.records or table.path is None:  # records and frames have no footer
        return table, []
    height = table.frame.height
    first_candidate = max(FEWEST_ADDENDS, height - MOST_FOOTER_ROWS)
    notices = []
    end = height
    for row in reversed(range(first_candidate, height)):
        filled = [bool(tidy(as_text(cell))) for cell in table.frame.row(row)]
        if any(filled):
            if _is_note(table.frame, row, filled):
                reason = "it is a note under the table"
            elif _is_total(table, row, marks):
                reason = "it is the total of the rows above it"
            else:
                break
            notices.append(f"Left out row {table.rows[row]}: {reason}.")
        end = row
    if end < height:
        table = table.keep(np.arange(end))
    return table, notices


def _is_note(frame: pl.DataFrame, row: int, filled: list[bool]) -> bool:
    """Returns whether a row of three or more cells fills only its first, with a unique value."""
    if len(filled) <= 2 or any(filled[1:]):
        return False
    return bool(frame[:, 0].is_unique()[row])


def _is_total(table: Table, row: int, marks: dict[str, DecimalMark]) -> bool:
    """Returns whether at least half of a row's numbers are the sums of the numbers above them.

    The others may be averages.
    """
    sums = 0
    mismatches = 0
    for header, dtype in table.frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
            continue
        column = NumberColumn(name=header, mark=marks.get(header, "."))
        series = table.with_decimal_mark(header, column.mark)
        value = numbers(series[row : row + 1], column)[0]
        if not np.isfinite(value):
            continue
        above = numbers(series[:row], column)
        above = above[np.isfinite(above)]
        if not np.isclose(above.sum(), value, rtol=TOTAL_TOLERANCE):
            mismatches += 1
        elif np.count_nonzero(above) >= FEWEST_ADDENDS and abs(value) > np.abs(above).max():
            sums += 1
        if mismatches > sums + MOST_EXTRA_MISMATCHES:
            break
    return sums >= max(mismatches, 1)
