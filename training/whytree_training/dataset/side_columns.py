"""Reads the columns that weigh, order, group or compare the rows."""

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError, quoted
from whytree.model.columns import (
    CategoryColumn,
    DateColumn,
    Floats,
    Indexes,
    NumberColumn,
)
from whytree.model.values import INFINITE, DecimalMark, fold, tidy
from whytree_training.dataset.bands import bands, with_blank_group
from whytree_training.dataset.cells import factorize, missing_words, numbers
from whytree_training.dataset.describe import describe_categories
from whytree_training.dataset.kinds import infer_column
from whytree_training.files.table import Table
from whytree_training.options import Reading


def read_weights(table: Table, header: str, mark: DecimalMark) -> Floats:
    """Returns each row's weight, with NaN for a blank. Any other must be a number of at least 0."""
    weights = numbers(table.with_decimal_mark(header, mark), NumberColumn(name=header, mark=mark))
    wrong_rows = np.flatnonzero((weights >= INFINITE) | (weights < 0))
    if len(wrong_rows):
        row = int(wrong_rows[0])
        cell = quoted(table.frame[header][row])
        raise table.error(row, header, f"a weight must be a number of at least 0, got {cell}.")
    return weights


def read_times(table: Table, header: str, mark: DecimalMark, reading: Reading) -> Floats:
    """Returns each row's time, as a number. None may be blank, and some must be later."""
    _, times = infer_column(table, header, mark, reading)
    if isinstance(times, FactorizedCells):
        raise WhytreeError(
            f"--time needs a column of dates or numbers, but {quoted(header)} has "
            f"{quoted(table.frame[header][0])}. Write dates as 2024-12-31."
        )
    refuse_blanks(table, header, np.isnan(times), "--time")
    if times.min() == times.max():
        raise WhytreeError(
            f"Every row has the same {quoted(header)}, so none is later. Leave out --time."
        )
    return times


def read_groups(table: Table, header: str) -> Indexes:
    """Returns each row's group, as a number. None may be blank, and there must be two."""
    cells = factorize(table.frame[header])
    spellings = FactorizedCells.of([fold(str(cell)) for cell in cells.distinct])
    is_blank = np.array([not spelling for spelling in spellings.cells()])
    refuse_blanks(table, header, is_blank[cells.positions], "--group")
    if len(spellings.distinct) < 2:
        raise WhytreeError(
            f"Every row has the same {quoted(header)}, so no group can be scored apart. "
            "Leave out --group."
        )
    return spellings.positions[cells.positions]


def refuse_blanks(table: Table, header: str, is_blank: np.ndarray, option: str) -> None:
    """Raises an error at the first blank of a column that an option needs in every row."""
    if is_blank.any():
        problem = f"it is blank, but {option} needs a value in every row."
        raise table.error(int(is_blank.argmax()), header, f"{problem} Fill it or remove the row.")


def read_protected(
    table: Table, header: str, mark: DecimalMark, reading: Reading, categorical: bool
) -> FactorizedCells:
    """Returns the name of each row's group: its category, or its band of numbers or dates."""
    if not categorical:
        column, values = infer_column(table, header, mark, reading)
        if isinstance(column, NumberColumn | DateColumn):
            assert not isinstance(values, FactorizedCells)
            return with_blank_group(*bands(column, values))
    cells = factorize(table.frame[header])
    described = describe_categories(
        CategoryColumn(name=tidy(header), missing=missing_words(reading)), cells
    )
    return with_blank_group(list(described.categories), cells.read(described))
