"""JSON and JSON Lines records, whose keys may vary."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import msgspec
import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import as_text, tidy
from whytree_training.files.table import Table, name_columns

RECORDS_AT_ONCE = 20_000


def read_records(path: Path, file: TextIO) -> Iterator[Table]:
    """Reads twice: once for every key and its type, since any record may bring a new one, and once for the cells.

    Polars' own reader cannot tell an absent key from a null one, and requests may omit only the first kind.
    """
    types: dict[str, set[type]] = {}
    uses: Counter[str] = Counter()
    total = 0
    for record in _records(path, file):
        total += 1
        uses.update(record.keys())
        for key, value in record.items():
            types.setdefault(key, set()).add(
                type(value) if type(value) is not int or abs(value) < 2**63 else str
            )
    if not types:
        raise WhytreeError(f"{path} has no records.")
    names = dict(zip(types, name_columns(path, list(types), 1), strict=True))
    optional = frozenset(names[key] for key in types if uses[key] < total)

    file.seek(0)
    records, done = _records(path, file), 0
    while run := list(islice(records, RECORDS_AT_ONCE)):
        frame = pl.DataFrame(
            [_series(names[key], [r.get(key) for r in run], types[key]) for key in types]
        )
        rows = np.arange(done, done := done + len(run)) + 1
        yield Table(path, frame, rows, optional=optional, records=True, progress=done / total)


def _records(path: Path, file: TextIO) -> Iterator[dict[str, Any]]:
    if path.suffix.lower() == ".json" and not _is_lines(file):
        document = _decode(file.read(), f"{path}")
        if isinstance(document, dict):  # such as {"instances": [...]}
            lists = [
                v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)
            ]
            if not lists and all(isinstance(value, dict | list) for value in document.values()):
                raise WhytreeError(
                    f'{path} holds columns, not records. From pandas, use to_json(orient="records").'
                )
            document = lists[0] if len(lists) == 1 else [document]
        found = document if isinstance(document, list) else [document]
    else:
        found = (
            _decode(line, f"{path}, line {n}") for n, line in enumerate(file, 1) if line.strip()
        )  # type: ignore[assignment]
    for number, record in enumerate(found, 1):
        if not isinstance(record, dict):
            raise WhytreeError(
                f'{path}, record {number}: expected an object such as {{"column": 1}}.'
            )
        yield {tidy(key): value for key, value in record.items()}


def _is_lines(file: TextIO) -> bool:
    first = [line.strip() for line in islice(filter(str.strip, file), 2)]
    file.seek(0)
    return len(first) == 2 and first[0].startswith("{") and first[0].endswith("}")


def _decode(text: str, place: str) -> Any:
    try:
        return json.loads(text)  # unlike msgspec, it reads the NaN that Python programs write
    except (ValueError, RecursionError) as error:
        raise WhytreeError(f"{place}: not valid JSON: {error}.") from None


def _series(name: str, cells: list[Any], types: set[type]) -> pl.Series:
    present = types - {type(None)}
    for kinds, dtype in (({bool}, pl.Boolean), ({int}, pl.Int64), ({int, float}, pl.Float64)):
        if present and present <= kinds:
            return pl.Series(name, cells, dtype, strict=False)
    texts = [msgspec.json.encode(c).decode() if isinstance(c, list | dict) else c for c in cells]
    return pl.Series(name, [None if cell is None else as_text(cell) for cell in texts], pl.String)
