"""A file's way of writing numbers and dates. Where the signs of it disagree, the user is asked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.values import DateOrder, DecimalMark, as_text, read_moment, read_number
from whytree_training.dataset.cells import sample
from whytree_training.files.reading import WORKBOOKS
from whytree_training.files.table import Table
from whytree_training.options import Reading


class _Evidence(NamedTuple):
    marks: set[DecimalMark]  # what the column's own cells point to
    doubtful: str | None  # a cell that reads both ways, such as 1.234


def decimal_marks(
    table: Table,
    names: Iterable[str],
    reading: Reading,
    trained: dict[str, DecimalMark] | None = None,
) -> dict[str, DecimalMark]:
    """The mark of each column that has shown one. `trained` has the marks of the table that a model learnt from."""
    texts = [name for name in names if table.frame[name].dtype == pl.String]
    if reading.decimal:
        return dict.fromkeys(texts, "," if reading.decimal == "comma" else ".")
    evidence = {name: _evidence(table.frame[name]) for name in texts}
    neighbours = {mark for found in evidence.values() for mark in found.marks}
    marks: dict[str, DecimalMark] = {}
    for name, (signs, doubtful) in evidence.items():
        if doubtful is None:
            signs = signs or (neighbours if table.separator == ";" and trained is None else set())
        elif not signs:
            signs = neighbours | _usual_marks(table, doubtful, (trained or {}).get(name))
        elif "." in doubtful and (
            (table.path and table.path.suffix.lower() in WORKBOOKS)
            or (table.separator == "," and "." in neighbours)
        ):
            signs = signs | {"."}  # a workbook's real numbers arrive with a point
        if len(signs) == 1:
            (marks[name],) = signs
        elif doubtful is not None:
            readings = " or ".join(as_text(read_number(doubtful, mark)) for mark in (".", ","))
            problem = (
                f"{quoted(doubtful)} could be {readings}. Add --decimal point or --decimal comma."
            )
            raise table.error(table.frame[name].index_of(doubtful) or 0, name, problem)
    return marks


def date_order(
    table: Table,
    name: str,
    cells: FactorizedCells,
    stated: DateOrder | None,
    trained: DateOrder | None = None,
) -> DateOrder | None:
    """Day or month first, if the column's dates need to say."""
    texts = [str(cell) for cell in cells.distinct]
    unclear = [
        text for text in texts if not re.match(r"\s*\d{4}\D", text) and read_moment(text) is None
    ]
    if not unclear or stated:
        return stated if unclear else None
    day_first, month_first = (
        [read_moment(text, order) for text in unclear] for order in ("dmy", "mdy")
    )
    signs: set[DateOrder] = {trained} if trained else set()
    shown: DateOrder = "dmy" if day_first.count(None) <= month_first.count(None) else "mdy"
    if day_first.count(None) != month_first.count(None):
        signs.add(shown)
    if len(signs) == 1:
        return signs.pop()
    for text, one, other in zip(unclear, day_first, month_first, strict=True):
        if one != other and None not in (one, other):
            problem = f"{quoted(text)} could have the day or the month first. Add --date-order dmy or --date-order mdy."
            raise table.error(int(np.argmax(cells.positions == texts.index(text))), name, problem)
    return shown


def _usual_marks(table: Table, doubtful: str, trained: DecimalMark | None) -> set[DecimalMark]:
    """What a file of this kind would mean. Records mean what requests do: the same as the training table."""
    if table.records and trained:
        return {trained}
    signs: set[DecimalMark] = {","} if trained == "," else set()
    if table.separator == "," or ("." in doubtful and table.separator != ";"):
        signs.add(".")
    return signs


def _evidence(series: pl.Series) -> _Evidence:
    marked = sample(
        series.filter(series.str.contains(r"^[^\p{L}]*\d[^\p{L}]*$") & series.str.contains("[.,]"))
    )
    readings = [(cell, read_number(cell, "."), read_number(cell, ",")) for cell in marked]
    point = [cell for cell, a, b in readings if a is not None and b is None]
    comma = [cell for cell, a, b in readings if a is None and b is not None]
    doubtful = [cell for cell, a, b in readings if a is not None and b is not None]
    if 2 * (len(point) + len(comma) + len(doubtful)) < len(marked):
        return _Evidence(set(), None)
    clear: DecimalMark = "." if len(point) >= len(comma) else ","
    marks = {clear} if point or comma else set()

    # Decimals are written either all to one length or without trailing zeros. So beside 950 or 12,5, 4,500 is grouped.
    padded = [cell for cell in doubtful if cell.strip().endswith("0")]
    if padded and not series.str.contains(r"^\s*-?\d{4}").any():
        sign = "." if "." in padded[0] else ","
        shorter = sign == "," and any(re.search(r",\d\d?\s*$", cell) for cell in comma)
        if shorter or (not marks and series.str.contains(r"^\s*-?\d{3}\s*$").any()):
            marks.add("," if sign == "." else ".")
    return _Evidence(marks, doubtful[0] if doubtful else None)
