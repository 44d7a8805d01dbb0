"""Decides whether a column holds numbers, dates, text or categories.

It never retypes silently: doubt is an error with a remedy.
"""

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.columns import CategoryColumn, Column, Floats, Indexes, TextColumn
from whytree.model.values import DateOrder, DecimalMark, tidy
from whytree_training.dataset.cells import factorize
from whytree_training.dataset.date_columns import as_dates
from whytree_training.dataset.number_columns import as_numbers
from whytree_training.dataset.prose import is_prose
from whytree_training.files.table import Table

# A column's cells: floats for numbers and dates, distinct texts for categories and text.
Cells = Floats | FactorizedCells


def infer_column(
    table: Table, header: str, mark: DecimalMark, order: DateOrder | None
) -> tuple[Column, Cells]:
    """Returns a column of the kind that its cells show, and the cells read as that kind."""
    name = tidy(header)
    remedy = f"use --categorical {quoted(name)}"
    numbers = as_numbers(table, header, mark, remedy)
    if numbers is not None:
        return numbers
    cells = factorize(table.frame[header])
    dates = as_dates(table, header, cells, order, remedy)
    if dates is not None:
        return dates
    if is_prose(cells):
        return TextColumn(name=name), cells
    return CategoryColumn(name=name), cells


def take(cells: Cells, rows: Indexes) -> Cells:
    """Returns the cells of the rows at these positions."""
    if isinstance(cells, FactorizedCells):
        return FactorizedCells(cells.distinct, cells.positions[rows])
    return cells[rows]


def is_empty(cells: Cells) -> bool:
    """Returns whether every cell is blank."""
    if isinstance(cells, FactorizedCells):
        return not any(tidy(str(cell)) for cell in cells.distinct)
    return bool(np.isnan(cells).all())
