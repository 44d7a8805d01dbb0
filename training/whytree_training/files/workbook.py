"""Excel and OpenDocument workbooks."""

import logging
from collections.abc import Collection
from functools import partial
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text, fold
from whytree_training.files.header import HEADER_SEARCH_ROWS, find_header
from whytree_training.files.table import Table, name_columns

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns about every empty column


def read_workbook(path: Path, wanted: Collection[str], sheet: str | None) -> Table:
    book = fastexcel.read_excel(path)
    sheet, position, header = _find_table(path, book, wanted, sheet)
    load = partial(
        book.load_sheet, sheet, header_row=None, skip_rows=position + 1, schema_sample_rows=None
    )
    readings = (
        load().to_polars(),
        load(dtypes="string").to_polars(),
        load(dtypes="float").to_polars(),
    )
    names = name_columns(path, header, position + 1)
    frame = pl.DataFrame(
        [_as_typed(*series).alias(name) for name, *series in zip(names, *readings, strict=True)]
    )
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    return Table(path, frame, np.arange(frame.height) + position + 2).keep(np.flatnonzero(filled))


def _find_table(
    path: Path, book: fastexcel.ExcelReader, wanted: Collection[str], sheet: str | None
) -> tuple[str, int, list[str]]:
    """The sheet, and its header's position and cells."""
    listed = ", ".join(map(quoted, book.sheet_names))
    if sheet is not None and sheet not in book.sheet_names:
        raise WhytreeError(f"{path} has no sheet {quoted(sheet)}. Its sheets are {listed}.")
    found = []
    for name in book.sheet_names if sheet is None else [sheet]:
        top = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=HEADER_SEARCH_ROWS, dtypes="string"
        )
        if top.height and top.width:
            rows = [[cell or "" for cell in row] for row in top.to_polars().rows()]
            found.append((name, position := find_header(rows, wanted), rows[position]))
    if not found:
        raise WhytreeError(f"{path} is empty.")
    matches = [len(set(map(fold, wanted)) & set(map(fold, header))) for _, _, header in found]
    if max(matches) and matches.count(max(matches)) > 1:
        raise WhytreeError(
            f"{path} has more than one sheet that could be the table ({listed}). Name one with --sheet."
        )
    return found[matches.index(max(matches))]


def _as_typed(guessed: pl.Series, texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """One column from three readings of it: fastexcel's guess drops words such as None, and its text rounds."""
    as_numbers = texts.cast(pl.Float64, strict=False)
    if guessed.dtype == pl.Float64 and as_numbers.null_count() == texts.null_count():
        whole = ((guessed == guessed.round()) & (guessed.abs() < 2**53)).all()
        return guessed.cast(pl.Int64) if whole else guessed
    if guessed.dtype in (pl.Float64, pl.String, pl.Null):
        rounded = (as_numbers.is_finite() & (as_numbers != numbers)).arg_true()
        return (
            texts.scatter(rounded, list(map(as_text, numbers[rounded]))) if len(rounded) else texts
        )
    if guessed.dtype == pl.Datetime and (guessed == guessed.dt.truncate("1d")).all():
        return guessed.cast(pl.Date)
    return (
        guessed.dt.time()
        if guessed.dtype == pl.Datetime and (guessed.dt.year() < 1900).all()
        else guessed
    )
