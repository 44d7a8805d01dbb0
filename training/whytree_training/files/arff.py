"""Reads Weka's ARFF files, keeping the type that each attribute is declared to have."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import Any

import arff
import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree_training.files.header import name_columns
from whytree_training.files.table import Table
from whytree_training.files.unpacking import check_cell_count

CELLS_AT_ONCE = 500_000

_QUOTED = r"'(?:[^'\\]|\\.)*'" + "|" + r'"(?:[^"\\]|\\.)*"'
_ATTRIBUTE = re.compile(rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>.*)", re.IGNORECASE)
_RELATION = re.compile(r"@relation\s", re.IGNORECASE)
# Each passes over quoted text by matching it first.
_COMMENT = re.compile(rf"(?P<quoted>{_QUOTED})|(?<!\S)%.*")
_SEPARATOR = re.compile(rf"(?P<quoted>{_QUOTED})|\s*,\s*|\s+")
_DATE_TYPE = re.compile(r"""date\s*(["']?)(?P<pattern>.*)\1""", re.IGNORECASE)
_DEFAULT_DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
# Java's date patterns as Python's, longest first.
_DIRECTIVES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I",
    "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p", "XXX": "%z", "X": "%z", "Z": "%z",
}  # fmt: skip
_DATE_TOKEN = re.compile("'(?P<literal>[^']*)'|" + "|".join(_DIRECTIVES))


def read_arff(path: Path, file: Iterable[str]) -> Iterator[Table]:
    """Yields the file in runs of rows. A file with no rows gives one empty run."""
    date_patterns: list[str | None] = []  # by attribute
    lines = _NumberedLines(file)
    try:
        document = arff.load(_restated(lines, date_patterns), return_type=arff.DENSE_GEN)
        attributes = document["attributes"]
        header = name_columns(path, [name for name, _ in attributes])
        rows_at_once = 1 + CELLS_AT_ONCE // len(attributes)
        for start in count(0, rows_at_once):
            rows = list(islice(document["data"], rows_at_once))
            if start and not rows:
                return
            check_cell_count(path, (start + len(rows)) * len(attributes))
            declared = zip(header.names, attributes, date_patterns, strict=True)
            columns = [
                _column(path, name, kind, pattern, [row[place] for row in rows])
                for place, (name, (_, kind), pattern) in enumerate(declared)
            ]
            numbers = np.arange(start, start + len(rows)) + 1
            yield Table(path, pl.DataFrame(columns), numbers, records=True, declared=True)
    except arff.ArffException as error:
        # The library cannot write its own message for a value with a % in it.
        message = error.message.replace("%d", str(lines.number))
        raise WhytreeError(f"{path} is not valid ARFF: {message}") from None


class _NumberedLines:
    """A file's lines, with the number of the latest, which the library does not report for data."""

    def __init__(self, file: Iterable[str]) -> None:
        self._file = file
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        for line in self._file:
            self.number += 1
            yield line


def _restated(lines: Iterable[str], date_patterns: list[str | None]) -> Iterator[str]:
    """Yields the lines in the part of ARFF that the library reads, noting dates' patterns."""
    for line in lines:
        text = _COMMENT.sub(r"\g<quoted>", line).strip() if "%" in line else line.strip()
        attribute = _ATTRIBUTE.fullmatch(text)
        if attribute:
            date = _DATE_TYPE.fullmatch(attribute["type"])
            date_patterns.append((date["pattern"] or _DEFAULT_DATE_PATTERN) if date else None)
            kind = "string" if date else _restated_type(attribute["type"])
            yield f"@attribute {attribute['name']} {kind}"
        elif _RELATION.match(text):
            yield "@relation table"  # the library refuses a name with spaces
        elif text.startswith("{"):  # a sparse row
            yield text
        else:
            yield _with_commas(text)


def _restated_type(kind: str) -> str:
    """Returns a type for the library, which would cut the fraction off an `integer`."""
    if kind.lower().startswith(("integer", "real", "numeric")):  # a range may follow
        return "numeric"
    if kind.startswith("{") and kind.endswith("}"):
        return "{" + _with_commas(kind[1:-1].strip()) + "}"
    return kind


def _with_commas(values: str) -> str:
    """Returns values with commas between them. Weka also takes spaces, tabs and a last comma."""
    if " " in values or "\t" in values:
        values = _SEPARATOR.sub(lambda match: match["quoted"] or ",", values)
    return values.removesuffix(",")


def _column(
    path: Path, name: str, kind: str | list[str], date_pattern: str | None, values: Sequence[Any]
) -> pl.Series:
    """Returns an attribute's values: nominal ones as an Enum, and strings as never numbers."""
    if isinstance(kind, list):
        labels = [label for label in dict.fromkeys(kind) if label is not None]
        return pl.Series(name, values, pl.Enum(labels))
    if kind == "NUMERIC":
        return pl.Series(name, values, pl.Float64, strict=False)
    if date_pattern is None:
        return pl.Series(name, values, pl.Categorical)

    directives = _DATE_TOKEN.sub(_directive, date_pattern.replace("%", "%%"))
    try:
        moments = [text and datetime.strptime(text, directives).isoformat() for text in values]
    except (ValueError, re.error) as error:
        problem = f"{quoted(name)} does not have dates as {quoted(date_pattern)}"
        raise WhytreeError(f"{path}: {problem}: {error}.") from None
    return pl.Series(name, moments, pl.String)


def _directive(token: re.Match[str]) -> str:
    return _DIRECTIVES[token[0]] if token["literal"] is None else token["literal"]
