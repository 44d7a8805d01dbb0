"""Reads a file as a table, with the reader for its suffix."""

import csv
from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl

from whytree.errors import WhytreeError
from whytree_training.files.arff import read_arff
from whytree_training.files.delimited import read_delimited
from whytree_training.files.parquet import read_parquet
from whytree_training.files.records import read_records
from whytree_training.files.table import Table, concatenate
from whytree_training.files.unpacking import UNPACKING_ERRORS, Content, check_encoding, unpack
from whytree_training.files.workbook import read_workbook
from whytree_training.options import Reading

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(path: Path, wanted: Collection[str], reading: Reading) -> Table:
    """Returns the whole table. `wanted` names columns that tell the header from a title."""
    return concatenate(list(read_parts(path, wanted, reading)))


def read_parts(path: Path, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """Yields the table in runs of rows, and turns its reader's failures into clear errors."""
    require_file(path)
    check_encoding(reading.encoding)
    try:
        yield from _read_by_suffix(unpack(path), wanted, reading)
    except UnicodeEncodeError:
        raise WhytreeError(
            f"{path} has half of a surrogate pair, such as \\ud83d, which is not text."
        ) from None
    except UnicodeError:
        raise WhytreeError(
            f"{path} is not {reading.encoding.upper()} text. Name its encoding with --encoding, "
            "such as --encoding cp1252 (Western Windows), gbk, cp949, cp1256 or utf-16-le."
        ) from None
    except (pl.exceptions.PolarsError, csv.Error, OSError, *UNPACKING_ERRORS) as error:
        cause = str(error).splitlines()[0]
        suffix = path.suffix.lower()
        raise WhytreeError(f"{path} cannot be read as a {suffix} file: {cause}") from None


def require_file(path: Path) -> None:
    """Raises an error unless there is a file at the path."""
    if not path.is_file():
        raise WhytreeError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")


def _read_by_suffix(content: Content, wanted: Collection[str], reading: Reading) -> Iterator[Table]:
    """Yields the table's parts from the reader for its suffix; CSV's if the suffix is unknown."""
    if content.suffix in WORKBOOK_SUFFIXES:
        yield read_workbook(content, wanted, reading)
    elif content.suffix in PARQUET_SUFFIXES:
        yield from read_parquet(content)
    else:
        with content.open_text(reading.encoding) as file:
            if content.suffix in JSON_SUFFIXES:
                yield from read_records(content, file)
            elif content.suffix == ".arff":
                yield from read_arff(content.path, file)
            else:
                yield from read_delimited(content, file, wanted, reading.no_header)
