"""Opens a table by its file type."""

import codecs
import csv
import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import fold
from whytree_training.options import Reading
from whytree_training.tables.delimited import read_delimited
from whytree_training.tables.records import read_records
from whytree_training.tables.table import HEADER_SEARCH, Table, find_header, name_columns

PARQUET_CELLS_AT_ONCE = 4_000_000
logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns about every empty column


def read_parts(path: Path, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """The table in runs of rows. `wanted` names columns that help to tell the header from a title."""
    if not path.is_file():
        raise WhytreeError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    suffix = path.suffix.lower()
    try:
        if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            yield _read_workbook(path, wanted, reading.sheet)
        elif suffix in (".parquet", ".pq"):
            yield from _read_parquet(path)
        else:
            with path.open(encoding=_codec(reading.encoding)) as file:
                is_json = suffix in (".json", ".jsonl", ".ndjson")
                yield from read_records(path, file) if is_json else read_delimited(path, file, wanted)
    except UnicodeError:
        raise WhytreeError(
            f"{path} is not {reading.encoding.upper()} text. Name its encoding with --encoding, "
            "such as --encoding cp1252 (Western Windows), gbk, cp949, cp1256 or utf-16."
        ) from None
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError, csv.Error) as error:
        raise WhytreeError(f"{path} cannot be read as a {suffix} file: {str(error).splitlines()[0]}") from None


def read_table(path: Path, wanted: Collection[str], reading: Reading) -> Table:
    parts = list(read_parts(path, wanted, reading))
    frame = pl.concat([part.frame for part in parts])
    return replace(parts[-1], frame=frame, rows=np.concatenate([part.rows for part in parts]))


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError:
        raise WhytreeError(f"--encoding {encoding} is not known. Try cp1252, gbk, cp949, cp1256 or utf-16.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _read_parquet(path: Path) -> Iterator[Table]:
    scan = pl.scan_parquet(path, glob=False)
    names = name_columns(path, scan.collect_schema().names(), 1)
    total, step = scan.select(pl.len()).collect().item(), PARQUET_CELLS_AT_ONCE // max(len(names), 1)
    for start in range(0, max(total, 1), step):
        frame = scan.slice(start, step).collect()
        frame.columns, stop = names, start + frame.height
        yield Table(path, frame, np.arange(start, stop) + 1, progress=stop / max(total, 1))


def _read_workbook(path: Path, wanted: Collection[str], sheet: str | None) -> Table:
    book = fastexcel.read_excel(path)
    listed = ", ".join(map(quoted, book.sheet_names))
    if sheet is not None and sheet not in book.sheet_names:
        raise WhytreeError(f"{path} has no sheet {quoted(sheet)}. Its sheets are {listed}.")
    heads = {}
    for name in book.sheet_names if sheet is None else [sheet]:
        top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEADER_SEARCH, dtypes="string")
        if top.height and top.width:
            heads[name] = [[cell or "" for cell in row] for row in top.to_polars().rows()]
    if not heads:
        raise WhytreeError(f"{path} is empty.")
    headers = {name: find_header(head, wanted) for name, head in heads.items()}
    matches = {name: len(set(map(fold, wanted)) & set(map(fold, heads[name][at]))) for name, at in headers.items()}
    sheet, *rivals = (name for name in heads if matches[name] == max(matches.values()))
    if rivals and matches[sheet]:
        raise WhytreeError(f"{path} has more than one sheet that could be the table ({listed}). Name one with --sheet.")

    position = headers[sheet]
    names = name_columns(path, heads[sheet][position], position + 1)
    frame = book.load_sheet(sheet, header_row=None, skip_rows=position + 1, schema_sample_rows=None).to_polars()
    frame.columns = names
    table = Table(path, frame.select(map(_as_shown, frame)), np.arange(frame.height) + position + 2)
    return table.keep(np.flatnonzero(frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()))


def _as_shown(series: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats, and dates as midnights."""
    if series.dtype == pl.Float64 and ((series == series.round()) & (series.abs() < 2**53)).all():
        return series.cast(pl.Int64)
    if series.dtype == pl.Datetime and (series == series.dt.truncate("1d")).all():
        return series.cast(pl.Date)
    return series
