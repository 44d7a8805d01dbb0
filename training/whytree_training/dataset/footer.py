"""Finds what spreadsheets have under a table: notes, and a row of totals."""

import numpy as np

from whytree.model.columns import NumberColumn
from whytree.model.values import DecimalMark, as_text, tidy
from whytree_training.dataset.cells import numbers
from whytree_training.files.table import Table

MOST_NOTES = 10
FEWEST_ADDENDS = 5


def without_footer(table: Table, marks: dict[str, DecimalMark]) -> tuple[Table, list[str]]:
    frame, notices = table.frame, []
    end = frame.height
    while table.path and not table.records and end > max(FEWEST_ADDENDS, frame.height - MOST_NOTES):
        filled = [bool(tidy(as_text(cell))) for cell in frame.row(end - 1)]
        if (
            len(filled) > 2
            and filled[0]
            and not any(filled[1:])
            and frame[:, 0].is_unique()[end - 1]
        ):
            notices.append(f"Left out row {table.rows[end - 1]}: it is a note under the table.")
        elif any(filled) and _is_total(table, end - 1, marks):
            notices.append(
                f"Left out row {table.rows[end - 1]}: it is the total of the rows above it."
            )
        elif any(filled):
            break
        end -= 1
    return table.keep(np.arange(end)) if end < frame.height else table, notices


def _is_total(table: Table, row: int, marks: dict[str, DecimalMark]) -> bool:
    """Whether half its numbers or more are the sums of those above them. The rest may be averages."""
    sums = others = 0
    for series in table.frame:
        column = NumberColumn(name=series.name, mark=marks.get(series.name, "."))
        if series.dtype.is_nested() or not np.isfinite(
            last := numbers(series[row : row + 1], column)[0]
        ):
            continue
        above = numbers(series[:row], column)
        above = above[np.isfinite(above)]
        if not np.isclose(above.sum(), last, rtol=1e-3):
            others += 1
        elif np.count_nonzero(above) >= FEWEST_ADDENDS and abs(last) > np.abs(above).max():
            sums += 1
        if others > sums + 3:
            break
    return sums >= max(others, 1)
