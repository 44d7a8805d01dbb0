"""Reads Excel and OpenDocument workbooks."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text, fold
from whytree_training.files.header import HEADER_SEARCH_ROWS, find_header
from whytree_training.files.table import Table, name_columns

EXACT_INTEGER_LIMIT = 2**53  # of a float64
FIRST_YEAR = 1900  # a workbook stores a bare time of day as a moment before this


@dataclass(frozen=True)
class _Header:
    """Where a sheet's table starts."""

    sheet: str
    position: int
    cells: list[str]


def read_workbook(path: Path, wanted: Collection[str], sheet: str | None) -> Table:
    """Returns the table on the named sheet, or else on the one with most of the wanted columns."""
    book = fastexcel.read_excel(path)
    header = _choose_sheet(path, book, wanted, sheet)
    names = name_columns(path, header.cells, header.position + 1)

    # No one reading is enough: fastexcel's guess drops words such as None, and its text rounds.
    with _without_type_warnings():
        guessed = _read_body(book, header, None)
    texts = _read_body(book, header, "string")
    numbers = _read_body(book, header, "float")
    readings = zip(names, guessed, texts, numbers, strict=True)
    frame = pl.DataFrame([_best_reading(*column).alias(name) for name, *column in readings])

    first_row = header.position + 2  # a spreadsheet counts from 1, and the header takes a row
    rows = first_row + np.arange(frame.height)
    table = Table(path, frame, rows, real_numbers=_real_numbers(book, header, frame))
    is_filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return table.keep(np.flatnonzero(is_filled.to_numpy()))


def _choose_sheet(
    path: Path, book: fastexcel.ExcelReader, wanted: Collection[str], sheet: str | None
) -> _Header:
    """Returns the header of the sheet to read. A tie between sheets is an error."""
    listed = ", ".join(map(quoted, book.sheet_names))
    if sheet is not None and sheet not in book.sheet_names:
        raise WhytreeError(f"{path} has no sheet {quoted(sheet)}. Its sheets are {listed}.")
    candidates = book.sheet_names if sheet is None else [sheet]
    found = [_find_sheet_header(book, name, wanted) for name in candidates]
    headers = [header for header in found if header is not None]
    if not headers:
        raise WhytreeError(f"{path} is empty.")

    wanted_names = set(map(fold, wanted))
    matches = [len(wanted_names.intersection(map(fold, header.cells))) for header in headers]
    most = max(matches)
    if most > 0 and matches.count(most) > 1:
        raise WhytreeError(
            f"{path} has more than one sheet that could be the table ({listed}). "
            "Name one with --sheet."
        )
    return headers[matches.index(most)]


def _find_sheet_header(
    book: fastexcel.ExcelReader, sheet: str, wanted: Collection[str]
) -> _Header | None:
    """Returns a sheet's header, or None if the sheet is empty."""
    top = book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=HEADER_SEARCH_ROWS, dtypes="string"
    )
    if not top.height or not top.width:
        return None
    rows = [[cell or "" for cell in row] for row in top.to_polars().rows()]
    position = find_header(rows, wanted)
    return _Header(sheet, position, rows[position])


def _read_body(
    book: fastexcel.ExcelReader,
    header: _Header,
    dtype: Literal["string", "float", "boolean"] | None,
) -> pl.DataFrame:
    """Returns the rows under the header, all as one type or else as fastexcel guesses."""
    sheet = book.load_sheet(
        header.sheet,
        header_row=None,
        skip_rows=header.position + 1,
        schema_sample_rows=None,
        dtypes=dtype,
    )
    return sheet.to_polars()


@contextmanager
def _without_type_warnings() -> Iterator[None]:
    """Holds back fastexcel's warning about each empty column, while the context lasts."""
    logger = logging.getLogger("fastexcel.types.dtype")

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    logger.addFilter(is_error)
    try:
        yield
    finally:
        logger.removeFilter(is_error)


def _best_reading(guessed: pl.Series, texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Returns one column from three readings of it, losing no word and no digit."""
    all_numbers = texts.cast(pl.Float64, strict=False).null_count() == texts.null_count()
    if guessed.dtype == pl.Float64 and all_numbers:
        is_whole = (guessed == guessed.round()) & (guessed.abs() < EXACT_INTEGER_LIMIT)
        return guessed.cast(pl.Int64) if is_whole.all() else guessed
    if guessed.dtype in (pl.Float64, pl.String, pl.Null):
        return _with_all_digits(texts, numbers)
    if guessed.dtype == pl.Datetime:
        return _as_dates_or_times(guessed)
    return guessed


def _with_all_digits(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Returns the texts, with each number that was rounded written out in full."""
    from_text = texts.cast(pl.Float64, strict=False)
    rounded = (from_text.is_finite() & (from_text != numbers)).arg_true()
    if rounded.is_empty():
        return texts
    return texts.scatter(rounded, [as_text(number) for number in numbers[rounded]])


def _as_dates_or_times(moments: pl.Series) -> pl.Series:
    """Returns the moments as dates if all are midnight, or as times if none has a date."""
    if (moments == moments.dt.truncate("1d")).all():
        return moments.cast(pl.Date)
    if (moments.dt.year() < FIRST_YEAR).all():
        return moments.dt.time()
    return moments


def _real_numbers(
    book: fastexcel.ExcelReader, header: _Header, frame: pl.DataFrame
) -> pl.DataFrame:
    """Returns the flags for `Table.real_numbers`: the fractions that are stored as numbers."""
    fractions = {
        series.name: series.cast(pl.Float64, strict=False).is_not_null()
        & series.str.contains(".", literal=True)
        for series in frame
        if series.dtype == pl.String
    }
    fractions = {name: flags for name, flags in fractions.items() if flags.any()}
    if not fractions:
        return pl.DataFrame()
    # Read as a float, the text "1.234" is a number too. Read as a boolean, any text is null.
    booleans = _read_body(book, header, "boolean")
    booleans.columns = frame.columns
    return pl.DataFrame(
        {name: flags & booleans[name].is_not_null() for name, flags in fractions.items()}
    )
