"""Opens a table by its file type."""

import codecs
import csv
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree_training.files.delimited import read_delimited
from whytree_training.files.records import read_records
from whytree_training.files.table import Table, name_columns
from whytree_training.files.workbook import read_workbook
from whytree_training.options import Reading

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_CELLS_AT_ONCE = 4_000_000


def read_parts(path: Path, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """The table in runs of rows. `wanted` names columns that help to tell the header from a title."""
    if not path.is_file():
        raise WhytreeError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    suffix = path.suffix.lower()
    if suffix in (".gz", ".zip", ".bz2", ".xz", ".zst"):
        raise WhytreeError(f"{path} is compressed. Unpack it first.")
    try:
        if suffix in WORKBOOKS:
            yield read_workbook(path, wanted, reading.sheet)
        elif suffix in (".parquet", ".pq"):
            yield from _read_parquet(path)
        else:
            with path.open(encoding=_codec(reading.encoding)) as file:
                is_json = suffix in (".json", ".jsonl", ".ndjson")
                yield from (
                    read_records(path, file) if is_json else read_delimited(path, file, wanted)
                )
    except UnicodeEncodeError:
        raise WhytreeError(
            f"{path} has half of a surrogate pair, such as \\ud83d, which is not text."
        ) from None
    except UnicodeError:
        raise WhytreeError(
            f"{path} is not {reading.encoding.upper()} text. Name its encoding with --encoding, "
            "such as --encoding cp1252 (Western Windows), gbk, cp949, cp1256 or utf-16."
        ) from None
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError, csv.Error) as error:
        raise WhytreeError(
            f"{path} cannot be read as a {suffix} file: {str(error).splitlines()[0]}"
        ) from None


def read_table(path: Path, wanted: Collection[str], reading: Reading) -> Table:
    parts = list(read_parts(path, wanted, reading))
    frame = pl.concat([part.frame for part in parts])
    return replace(parts[-1], frame=frame, rows=np.concatenate([part.rows for part in parts]))


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError:
        raise WhytreeError(
            f"--encoding {encoding} is not known. Try cp1252, gbk, cp949, cp1256 or utf-16."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name


def _read_parquet(path: Path) -> Iterator[Table]:
    scan = pl.scan_parquet(path, glob=False)
    names = name_columns(path, scan.collect_schema().names(), 1)
    total, step = (
        scan.select(pl.len()).collect().item(),
        PARQUET_CELLS_AT_ONCE // max(len(names), 1),
    )
    for start in range(0, max(total, 1), step):
        frame = scan.slice(start, step).collect()
        frame.columns, stop = names, start + frame.height
        yield Table(path, frame, np.arange(start, stop) + 1, progress=stop / max(total, 1))
