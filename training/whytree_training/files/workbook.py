"""Reads Excel and OpenDocument workbooks."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text, fold
from whytree_training.files.header import (
    HEADER_SEARCH_ROWS,
    Header,
    find_header,
    name_columns,
    read_header,
)
from whytree_training.files.python_values import (
    EXACT_INTEGER_LIMIT,
    real_number_flags,
    typed_series,
)
from whytree_training.files.sheet_process import Merge, Rows
from whytree_training.files.sheets import Sheet, read_sheets
from whytree_training.files.table import Table
from whytree_training.files.unpacking import Content
from whytree_training.options import Reading
from whytree_training.wording import counted


def read_workbook(content: Content, wanted: Collection[str], reading: Reading) -> Table:
    """Returns the table on the named sheet, or else on the one with most of the wanted columns."""
    path = content.path
    sheet, header = _choose_sheet(content, wanted, reading)
    merge_count = _fill_merged_cells(path, sheet.rows, sheet.merges, header.rows_above)
    notices = header.notices
    if merge_count:
        cells = counted(merge_count, "merged cell reaches", "merged cells reach")
        notices += (f"{cells} every row and column covered.",)

    positions = [position for position in sheet.rows if position >= header.rows_above]
    rows = [sheet.rows[position] for position in positions]
    columns = []
    real_numbers = []
    for place, name in enumerate(_with_unnamed_columns(path, header.names, rows)):
        values = [row[place] for row in rows]
        types = set(map(type, values))
        columns.append(_column(name, values, types))
        real_numbers += real_number_flags(columns[-1], values, types)
    numbers = np.array(positions, np.intp) + 1  # a spreadsheet counts from 1
    flags = pl.DataFrame(real_numbers)
    return Table(path, pl.DataFrame(columns), numbers, real_numbers=flags, notices=notices)


def _choose_sheet(
    content: Content, wanted: Collection[str], reading: Reading
) -> tuple[Sheet, Header]:
    """Returns the sheet to read, and its header. A tie between sheets is an error."""
    path = content.path
    wanted_names = set(map(fold, wanted))
    best = None
    matches = {}
    for sheet in read_sheets(content, reading.sheet):
        if not sheet.rows:
            continue
        header = _sheet_header(path, sheet, wanted, reading.no_header)
        matches[sheet.name] = len(wanted_names.intersection(map(fold, header.names)))
        if best is None or matches[sheet.name] > matches[best[0].name]:
            best = (sheet, header)
    if best is None:
        raise WhytreeError(f"{path} is empty.")

    sheet, header = best
    rivals = [name for name, count in matches.items() if count == matches[sheet.name]]
    if matches[sheet.name] and len(rivals) > 1:
        raise WhytreeError(
            f"{path} has more than one sheet that could be the table "
            f"({', '.join(map(quoted, rivals))}). Name one with --sheet."
        )
    if len(matches) > 1:
        header = header._replace(notices=(f"Read sheet {quoted(sheet.name)}.", *header.notices))
    return sheet, header


def _sheet_header(path: Path, sheet: Sheet, wanted: Collection[str], absent: bool) -> Header:
    """Returns a sheet's header. A cell that is merged there names every column that it covers."""
    first = next(iter(sheet.rows))
    top = {
        position: [as_text(cell) for cell in sheet.rows[position]]
        for position in range(first, first + HEADER_SEARCH_ROWS)
        if position in sheet.rows
    }
    rows = [top.get(position, []) for position in range(max(top) + 1)]
    # A title may be merged across the table, so only cells of the header's own rows are filled.
    position = find_header(rows, wanted)
    for (row, left), (_, right) in sheet.merges:
        spans_all = left <= 0 and sum(map(bool, top.get(row, []))) == 1
        if row in top and abs(row - position) <= 1 and left >= 0 and not spans_all:
            covered = top[row][left : right + 1]
            top[row][left : right + 1] = covered[:1] * len(covered)
    return read_header(path, rows, wanted, absent)


def _fill_merged_cells(path: Path, rows: Rows, merges: Sequence[Merge], first_row: int) -> int:
    """Gives a merged cell's value to each row and column under it, and counts such cells.

    One that is alone in its row is a note or a heading, and stays as it is.
    """
    positions = list(rows)
    cells_left = sum(map(len, rows.values()))
    count = 0
    for (top, left), (bottom, right) in merges:
        row = rows.get(top, [])
        if top < first_row or not 0 <= left < len(row) or row[left] is None:
            continue
        if top == bottom and len(row) - row.count(None) == 1:
            continue
        covered = positions[bisect_left(positions, top) : bisect_right(positions, bottom)]
        width = len(row[left : right + 1])
        cells_left -= len(covered) * width
        if cells_left < 0:
            raise WhytreeError(f"{path} has merged cells that overlap. Unmerge them.")
        for position in covered:
            rows[position][left : left + width] = [row[left]] * width
        count += 1
    return count


def _with_unnamed_columns(path: Path, names: list[str], rows: list[list[Any]]) -> list[str]:
    """Returns the names, and one more for each column that is first filled below the top rows."""
    width = len(rows[0]) if rows else len(names)
    return name_columns(path, names + [""] * (width - len(names))).names


def _column(name: str, values: list[Any], types: set[type]) -> pl.Series:
    """Returns a column of the one type that its cells have, or else as text."""
    present = types - {type(None)}
    if present == {date}:
        return pl.Series(name, values, pl.Date)
    if present and present <= {date, datetime}:
        moments = [value and datetime.fromisoformat(value.isoformat()) for value in values]
        return pl.Series(name, moments, pl.Datetime("ms"))
    if present == {timedelta}:
        return pl.Series(name, values, pl.Duration("ms"))
    series = typed_series(name, values, types)
    if series.dtype != pl.Float64:
        return series
    is_whole = (series == series.round()) & (series.abs() < EXACT_INTEGER_LIMIT)
    return series.cast(pl.Int64) if is_whole.all() else series
