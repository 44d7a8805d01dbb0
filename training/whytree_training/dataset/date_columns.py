"""Recognises a column of dates, and reads it."""

import math
import re

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.calendar import DAY
from whytree.model.columns import DateColumn, Floats
from whytree.model.values import has_zone, tidy
from whytree_training.dataset.cells import filled_sample, missing_words
from whytree_training.dataset.date_orders import could_be_date, date_order
from whytree_training.dataset.numbered_dates import number_form
from whytree_training.dataset.strays import is_all_read
from whytree_training.files.table import Table
from whytree_training.options import Reading

YEAR_2050 = 2_524_608_000  # in seconds since 1970
_TWO_YEARS = re.compile(r"\s*(\d{4})[-/](\d\d)\s*")


def as_dates(
    table: Table, header: str, cells: FactorizedCells, reading: Reading, remedy: str
) -> tuple[DateColumn, Floats] | None:
    """Returns the column and its days or seconds since 1970, or None if it is not of dates.

    `remedy` ends the error for a column that is nearly all dates.
    """
    column = DateColumn(name=tidy(header), missing=missing_words(reading))
    if not _are_mostly_dates(filled_sample(table.frame[header], column)):
        return None
    column = replace(column, order=date_order(table, header, cells, reading.date_order))
    seconds = _read_seconds(column, cells)
    if not is_all_read(table, header, seconds, "date", remedy):
        return None
    return _in_days_or_seconds(table, header, column, cells, seconds)


def declared_dates(
    table: Table, header: str, cells: FactorizedCells, reading: Reading
) -> tuple[DateColumn, Floats]:
    """Does as `as_dates` for a column that --date names, whose cells may be numbers."""
    column = DateColumn(name=tidy(header), missing=missing_words(reading))
    column = replace(
        column,
        order=date_order(table, header, cells, reading.date_order),
        form=number_form(table, header, column, cells, reading.date_order),
    )
    seconds = _read_seconds(column, cells)
    strays = np.flatnonzero(np.isinf(seconds))
    if len(strays):
        row = int(strays[0])
        as_others = f" as {column.form}" if column.form else ""
        problem = f"{quoted(table.frame[header][row])} is not a date{as_others}."
        raise table.error(row, header, f"{problem} Correct the cell, or name it with --missing.")
    return _in_days_or_seconds(table, header, column, cells, seconds)


def _are_mostly_dates(sample: list[str]) -> bool:
    """Returns whether over half of some filled cells are dates, in any order."""
    dates = sum(map(could_be_date, sample))
    return dates > len(sample) / 2 and not all(map(_is_season, sample))


def _is_season(text: str) -> bool:
    """Returns whether the text is two years running, such as 2011-12, and so maybe no month."""
    match = _TWO_YEARS.fullmatch(text)
    return match is not None and (int(match[1]) + 1) % 100 == int(match[2])


def _read_seconds(column: DateColumn, cells: FactorizedCells, in_utc: bool = True) -> Floats:
    """Returns each row's seconds since 1970, with NaN for a blank and infinity for other text."""
    moments = [column.read_seconds(str(cell), in_utc) for cell in cells.distinct]
    distinct_seconds = np.array([math.inf if moment is None else moment for moment in moments])
    return distinct_seconds[cells.positions]


def _in_days_or_seconds(
    table: Table, header: str, column: DateColumn, cells: FactorizedCells, seconds: Floats
) -> tuple[DateColumn, Floats]:
    """Returns the column and its values: in days, unless some cell has a time of day."""
    _refuse_unclear_century(table, header, cells, seconds)
    zoned = any(_may_have_zone(str(cell)) and has_zone(str(cell)) for cell in cells.distinct)
    # Days are read by each cell's own clock, so it must be midnight there as well as in UTC.
    timed = _has_time_of_day(seconds) or (
        zoned and _has_time_of_day(_read_seconds(column, cells, in_utc=False))
    )
    column = replace(column, timed=timed, zoned=timed and zoned)
    return column, seconds if timed else seconds // DAY


def _may_have_zone(text: str) -> bool:
    """Returns False for text that ends with its time's digits, which spares reading it again."""
    return ":" in text and not text[-8:].replace(":", "").isdigit()


def _refuse_unclear_century(
    table: Table, header: str, cells: FactorizedCells, seconds: Floats
) -> None:
    """Raises an error for a two-digit year read as 2050 or later: likelier a birth than a plan."""
    row = int(np.argmax(np.nan_to_num(seconds)))
    text = str(cells.distinct[cells.positions[row]])
    year = str(np.datetime64(int(np.nan_to_num(seconds[row])), "s"))[:4]
    is_short = year not in text and year[2:] in text
    if seconds[row] >= YEAR_2050 and is_short:
        problem = f"{quoted(text)} could be in either century. Write years with four digits"
        raise table.error(row, header, f"{problem}, or use --ignore {quoted(tidy(header))}.")


def _has_time_of_day(seconds: Floats) -> bool:
    return bool(np.nansum(seconds % DAY))
