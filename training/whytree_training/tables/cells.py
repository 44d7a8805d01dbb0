"""A Polars column as the service's readers take it, and the file's way of writing numbers and dates."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from whytree.errors import InputError, WhytreeError, quoted
from whytree.model.columns import Floats, NumberColumn
from whytree.model.encoder import Repeated
from whytree.model.values import DateOrder, DecimalMark, as_text, read_moment, read_number
from whytree_training.options import Reading
from whytree_training.tables.table import Table

SAMPLE = 300


def repeated(series: pl.Series) -> Repeated:
    """The column as text, with "" for a null."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object):
        raise WhytreeError(f"Column {quoted(series.name)} holds {series.dtype} values. Leave it out with --ignore.")
    if series.dtype.is_float():
        numbers, positions = np.unique(_floats(series), return_inverse=True)
        return Repeated([as_text(number) for number in numbers.tolist()], positions)
    texts = (series.dt.to_string() if series.dtype == pl.Duration else series.cast(pl.String)).fill_null("")
    distinct = texts.unique(maintain_order=True)
    return Repeated(distinct.to_list(), texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp))


def numbers(series: pl.Series, column: NumberColumn) -> Floats:
    """The column's numbers, with infinity for each cell that is not one."""
    if series.dtype.is_numeric():
        return _floats(series)
    texts = series.cast(pl.String)
    # Polars takes the cells that are bare digits, which cannot be read two ways; `column` takes the rest.
    bare = texts.str.replace_many([".", ","], ["_", "."]) if column.mark == "," else texts
    values: Floats = bare.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if len(rest := np.flatnonzero(~np.isfinite(values) & texts.is_not_null().to_numpy())):
        cells = repeated(texts.gather(rest))
        values[rest] = np.array([_number_or_infinity(column, str(cell)) for cell in cells.distinct])[cells.positions]
    return values


def sample(series: pl.Series) -> list[str]:
    """Some distinct cells, from all through the column."""
    distinct = repeated(series.gather_every(1 + len(series) // (10 * SAMPLE))).distinct
    return [str(cell) for cell in distinct[:: 1 + len(distinct) // SAMPLE] if str(cell).strip()]


class _Evidence(NamedTuple):
    mark: DecimalMark | None  # what the column itself shows
    doubtful: str | None  # a cell that reads both ways, such as 1.234


def decimal_marks(
    table: Table, names: Iterable[str], reading: Reading, usual: dict[str, DecimalMark] | None = None
) -> dict[str, DecimalMark]:
    """Each column's decimal mark: as stated, or as the column, its neighbours or the separator show."""
    texts = [name for name in names if table.frame[name].dtype == pl.String]
    if reading.decimal:
        return dict.fromkeys(texts, "," if reading.decimal == "comma" else ".")
    evidence = {name: _evidence(table.frame[name]) for name in texts}
    shown = {found.mark for found in evidence.values() if found.mark}
    marks: dict[str, DecimalMark] = {}
    for name, (mark, doubtful) in evidence.items():
        if mark is None and len(shown) == 1:
            (mark,) = shown
        elif mark is None and doubtful is not None:
            if table.separator == "," or ("." in doubtful and table.separator != ";"):
                mark = "."
            elif usual and usual.get(name) == ",":
                mark = ","
            else:
                readings = " or ".join(as_text(read_number(doubtful, mark)) for mark in (".", ","))
                problem = f"{quoted(doubtful)} could be {readings}. Add --decimal point or --decimal comma."
                raise table.error(table.frame[name].index_of(doubtful) or 0, name, problem)
        if mark:
            marks[name] = mark
    return marks


def date_order(table: Table, name: str, cells: Repeated, stated: DateOrder | None) -> DateOrder | None:
    """Day or month first, where the column needs to say. Raises if its dates read both ways."""
    texts = [str(cell) for cell in cells.distinct]
    unclear = [text for text in texts if not re.match(r"\s*\d{4}\D", text) and read_moment(text) is None]
    if not unclear or stated:
        return stated if unclear else None
    day_first, month_first = ([read_moment(text, order) for text in unclear] for order in ("dmy", "mdy"))
    if day_first.count(None) != month_first.count(None):
        return "dmy" if day_first.count(None) < month_first.count(None) else "mdy"
    for text, one, other in zip(unclear, day_first, month_first, strict=True):
        if one != other:
            problem = f"{quoted(text)} could have the day or the month first. Add --date-order dmy or --date-order mdy."
            raise table.error(int(np.argmax(cells.positions == texts.index(text))), name, problem)
    return None if day_first.count(None) == len(unclear) else "dmy"


def _evidence(series: pl.Series) -> _Evidence:
    marked = sample(series.filter(series.str.contains(r"^[^\p{L}]*\d[^\p{L}]*$") & series.str.contains("[.,]")))
    readings = [(cell, read_number(cell, "."), read_number(cell, ",")) for cell in marked]
    point = sum(a is not None and b is None for _, a, b in readings)
    comma = sum(a is None and b is not None for _, a, b in readings)
    doubtful = [cell for cell, a, b in readings if a is not None and b is not None]
    if 2 * (point + comma + len(doubtful)) < len(marked):
        return _Evidence(None, None)
    if point or comma:
        return _Evidence("." if point >= comma else ",", None)
    # Beside 950, 1.400 is grouped: decimals are written either all to one length or without trailing zeros.
    padded = [cell for cell in doubtful if cell.strip().endswith("0")]
    if padded and series.str.contains(r"^\s*-?\d{3}\s*$").any() and not series.str.contains(r"\d{4}").any():
        return _Evidence("," if "." in padded[0] else ".", None)
    return _Evidence(None, doubtful[0] if doubtful else None)


def _floats(series: pl.Series) -> Floats:
    if series.dtype != pl.Float64 and not series.dtype.is_integer():
        series = series.cast(pl.String)  # a float32 0.1 means 0.1, not 0.10000000149
    return series.cast(pl.Float64).to_numpy()


def _number_or_infinity(column: NumberColumn, text: str) -> float:
    try:
        return column.read(text)
    except InputError:
        return np.inf
