"""Recognises a column of dates, and reads it."""

import math
import re

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.columns import DAY, DateColumn, Floats
from whytree.model.values import BLANK_WORDS, DateOrder, fold, read_moment, tidy
from whytree_training.dataset.cells import sample_texts
from whytree_training.dataset.conventions import date_order
from whytree_training.dataset.strays import is_all_read
from whytree_training.files.table import Table

YEAR_2050 = 2_524_608_000  # in seconds since 1970
_ZONE = re.compile(r":.*(z|utc|[+-][0-9:]+)\s*$", re.IGNORECASE)


def as_dates(
    table: Table, header: str, cells: FactorizedCells, stated: DateOrder | None, remedy: str
) -> tuple[DateColumn, Floats] | None:
    """Returns the column and its days or seconds since 1970, or None if it is not of dates.

    `remedy` ends the error for a column that is nearly all dates.
    """
    if not _is_mostly_dates(table.frame[header]):
        return None
    order = date_order(table, header, cells, stated)
    moments = [read_moment(str(cell), order) for cell in cells.distinct]
    distinct_seconds = np.array([math.inf if moment is None else moment for moment in moments])
    seconds = distinct_seconds[cells.positions]
    if not is_all_read(table, header, seconds, "date", remedy):
        return None
    _refuse_unclear_century(table, header, cells, seconds)

    # Days are read by each cell's own clock, so it must be midnight there as well as in UTC.
    timed = _has_time_of_day(seconds) or _has_time_of_day(_local_seconds(cells, order))
    zoned = timed and any(_ZONE.search(str(cell)) for cell in cells.distinct)
    column = DateColumn(name=tidy(header), timed=timed, order=order, zoned=zoned)
    values = seconds if timed else seconds // DAY
    return column, values


def _is_mostly_dates(series: pl.Series) -> bool:
    """Returns whether over half of a sample of the filled cells are dates, in either order."""
    filled = [cell for cell in sample_texts(series) if fold(cell) not in BLANK_WORDS]
    dates = sum(
        read_moment(cell, "dmy") is not None or read_moment(cell, "mdy") is not None
        for cell in filled
    )
    return dates > len(filled) / 2


def _refuse_unclear_century(
    table: Table, header: str, cells: FactorizedCells, seconds: Floats
) -> None:
    """Raises an error for a two-digit year read as 2050 or later: likelier a birth than a plan."""
    row = int(np.nanargmax(seconds))
    text = str(cells.distinct[cells.positions[row]])
    if seconds[row] >= YEAR_2050 and not re.search(r"\d{4}", text):
        problem = f"{quoted(text)} could be in either century. Write years with four digits."
        raise table.error(row, header, problem)


def _local_seconds(cells: FactorizedCells, order: DateOrder | None) -> Floats:
    """Returns each distinct cell's seconds since 1970 by its own clock, ignoring its zone."""
    return np.array([read_moment(str(cell), order, in_utc=False) for cell in cells.distinct], float)


def _has_time_of_day(seconds: Floats) -> bool:
    return bool(np.nansum(seconds % DAY))
