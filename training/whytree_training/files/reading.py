"""Reads a file as a table, with the reader for its suffix."""

import codecs
import csv
from collections.abc import Collection, Iterator
from pathlib import Path

import fastexcel
import polars as pl

from whytree.errors import WhytreeError
from whytree_training.files.delimited import read_delimited
from whytree_training.files.parquet import read_parquet
from whytree_training.files.records import read_records
from whytree_training.files.table import Table, concatenate
from whytree_training.files.workbook import read_workbook
from whytree_training.options import Reading

ARCHIVE_SUFFIXES = (".gz", ".zip", ".bz2", ".xz", ".zst")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(path: Path, wanted: Collection[str], reading: Reading) -> Table:
    """Returns the whole table. `wanted` names columns that tell the header from a title."""
    return concatenate(list(read_parts(path, wanted, reading)))


def read_parts(path: Path, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """Yields the table in runs of rows, and turns its reader's failures into clear errors."""
    if not path.is_file():
        raise WhytreeError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    try:
        yield from _read_by_suffix(path, wanted, reading)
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
        cause = str(error).splitlines()[0]
        suffix = path.suffix.lower()
        raise WhytreeError(f"{path} cannot be read as a {suffix} file: {cause}") from None


def _read_by_suffix(path: Path, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """Yields the table's parts from the reader for its suffix; CSV's if the suffix is unknown."""
    suffix = path.suffix.lower()
    if suffix in ARCHIVE_SUFFIXES:
        raise WhytreeError(f"{path} is compressed. Unpack it first.")
    if suffix in WORKBOOK_SUFFIXES:
        yield read_workbook(path, wanted, reading.sheet)
    elif suffix in PARQUET_SUFFIXES:
        yield from read_parquet(path)
    else:
        with path.open(encoding=_codec_name(reading.encoding)) as file:
            if suffix in JSON_SUFFIXES:
                yield from read_records(path, file)
            else:
                yield from read_delimited(path, file, wanted)


def _codec_name(encoding: str) -> str:
    """Returns the codec for --encoding. The one for UTF-8 skips a byte-order mark."""
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as base64
        name = codecs.lookup(encoding).name
    except LookupError:
        raise WhytreeError(
            f"--encoding {encoding} is not known. Try cp1252, gbk, cp949, cp1256 or utf-16."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name
