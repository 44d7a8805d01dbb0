"""Reads JSON and JSON Lines records, whose keys may vary.

Polars' own reader cannot tell an absent key from a null one, and requests may omit only the first.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import tidy
from whytree_training.files.header import name_columns
from whytree_training.files.python_values import real_number_flags, stored_type, typed_series
from whytree_training.files.table import Table
from whytree_training.files.unpacking import Content, check_cell_count

RECORDS_AT_ONCE = 20_000

Record = dict[str, Any]


@dataclass(frozen=True)
class _Survey:
    """What a pass over all the records found."""

    record_count: int
    types: dict[str, set[type]]
    """The types of each key's values."""
    optional_keys: list[str]


def read_records(content: Content, file: TextIO) -> Iterator[Table]:
    """Yields the file in runs of rows, after a first pass to learn every key and its type."""
    path = content.path
    survey = _survey(_each_record(content, file))
    if not survey.types:
        raise WhytreeError(f"{path} has no records.")
    keys = list(survey.types)
    names = dict(zip(keys, name_columns(path, keys).names, strict=True))
    check_cell_count(path, survey.record_count * len(keys))
    optional = frozenset(names[key] for key in survey.optional_keys)

    file.seek(0)
    records = _each_record(content, file)
    for start in range(0, survey.record_count, RECORDS_AT_ONCE):
        run = list(islice(records, RECORDS_AT_ONCE))
        columns = []
        real_numbers = []
        for key, types in survey.types.items():
            values = [record.get(key) for record in run]
            series = typed_series(names[key], values, types)
            columns.append(series)
            real_numbers += real_number_flags(series, values, types)
        stop = start + len(run)
        yield Table(
            path,
            pl.DataFrame(columns),
            rows=np.arange(start, stop) + 1,
            optional=optional,
            records=True,
            progress=stop / survey.record_count,
            real_numbers=pl.DataFrame(real_numbers),
        )


def _survey(records: Iterable[Record]) -> _Survey:
    """Counts the records, and notes each key's types and whether any record leaves it out."""
    types: dict[str, set[type]] = defaultdict(set)
    uses: Counter[str] = Counter()
    record_count = 0
    for record in records:
        record_count += 1
        uses.update(record.keys())
        for key, value in record.items():
            types[key].add(stored_type(value))
    optional_keys = [key for key in types if uses[key] < record_count]
    return _Survey(record_count, types, optional_keys)


def _each_record(content: Content, file: TextIO) -> Iterator[Record]:
    """Yields the file's records, with their keys tidied."""
    path = content.path
    values: Iterable[Any]
    if content.suffix == ".json" and not _is_json_lines(file):
        values = _records_in_document(path, _decode(file.read(), str(path)))
    else:
        values = _decode_lines(path, file)
    for number, record in enumerate(values, 1):
        if not isinstance(record, dict):
            raise WhytreeError(
                f'{path}, record {number}: expected an object such as {{"column": 1}}.'
            )
        yield {tidy(key): value for key, value in record.items()}


def _records_in_document(path: Path, document: Any) -> list[Any]:
    """Returns the records in an array, in a wrapper such as {"instances": [...]}, or alone."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    arrays = [value for value in document.values() if _is_array_of_records(value)]
    if len(arrays) == 1:
        return list(arrays[0])
    if not arrays and all(isinstance(value, dict | list) for value in document.values()):
        raise WhytreeError(
            f'{path} holds columns, not records. From pandas, use to_json(orient="records").'
        )
    return [document]


def _is_array_of_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _is_json_lines(file: TextIO) -> bool:
    """Returns whether the first line is a whole object, and another line follows it."""
    lines = [line.strip() for line in islice(filter(str.strip, file), 2)]
    file.seek(0)
    return len(lines) == 2 and lines[0].startswith("{") and lines[0].endswith("}")


def _decode_lines(path: Path, file: TextIO) -> Iterator[Any]:
    """Yields the JSON value on each line that is not blank."""
    for number, line in enumerate(file, 1):
        if line.strip():
            yield _decode(line, f"{path}, line {number}")


def _decode(text: str, place: str) -> Any:
    """Returns the text's JSON value. `place` says where it is, for the error."""
    try:
        return json.loads(text)  # unlike msgspec, it reads the NaN that Python programs write
    except (ValueError, RecursionError) as error:
        raise WhytreeError(f"{place}: not valid JSON: {error}.") from None
