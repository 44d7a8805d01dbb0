"""Reads records, which are rows keyed by column name, into cells."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from whytree.encoding.cells import RowCells, spell_infinity
from whytree.errors import InputError, quoted
from whytree.model.columns import Column, NumberColumn
from whytree.model.values import Cell, fold, tidy

_CELL_TYPES = frozenset([str, int, float, bool, type(None)])
_MOST_NAMES_LISTED = 200


def read_records(columns: Sequence[Column], records: Iterable[Any]) -> RowCells:
    """Reads Python mappings. An error names its row."""
    cells: list[Cell] = []
    for number, record in enumerate(records):
        if not isinstance(record, Mapping):
            kind = type(record).__name__
            raise InputError(f"A row must be a dict keyed by column name, got {kind}.", row=number)
        try:
            cells += read_record(columns, record)
        except InputError as error:
            raise error.at(number) from None
    return RowCells(cells)


def read_record(columns: Sequence[Column], record: Mapping[Any, Any]) -> list[Cell]:
    """Returns one record's cells in the model's order, with numbers read as floats."""
    cells: list[Cell] = []
    tidied: dict[str, Any] = {}
    for column in columns:
        if column.name in record:
            cell = record[column.name]
        else:
            tidied = tidied or {tidy(str(key)): value for key, value in record.items()}
            if column.name not in tidied and not column.optional:
                raise absent_column(column.name, record, "row")
            cell = tidied.get(column.name)
        if type(cell) not in _CELL_TYPES:
            cell = as_cell(column.name, cell)
        cells.append(column.read(cell) if type(column) is NumberColumn else spell_infinity(cell))
    return cells


def as_cell(column_name: str, value: Any) -> Cell:
    """Returns a Python, numpy or pandas value as a request would spell it."""
    value = plain_value(value)
    if type(value) in _CELL_TYPES:
        return value  # type: ignore[no-any-return]
    if isinstance(value, Mapping | list | tuple | set | np.ndarray):
        got = "an object" if isinstance(value, Mapping) else "a list"
        raise InputError(f"{column_name} must be a single value, got {got}.", column=column_name)
    if _is_missing(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def plain_value(value: Any) -> Any:
    """Returns a NumPy scalar or a Decimal as the built-in value that it stands for."""
    if type(value) in _CELL_TYPES:
        return value
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.timedelta64):
        return value.astype("timedelta64[us]").item()  # a timedelta, or None for NaT
    if isinstance(value, np.floating):
        return float(str(value))  # a float32 0.1 means 0.1, not 0.10000000149
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Decimal):
        is_whole = value.is_finite() and value == value.to_integral_value()
        return int(value) if is_whole else float(value)
    return value


def header_places(columns: Sequence[Column], header: Sequence[str]) -> dict[str, int]:
    """Returns each column's place in a header. Raises InputError if one is absent or repeated."""
    places_by_name: dict[str, list[int]] = {}
    for place, name in enumerate(header):
        places_by_name.setdefault(tidy(name), []).append(place)
    places = {}
    for column in columns:
        found = places_by_name.get(tidy(column.name), [])
        if len(found) > 1:
            raise InputError(f"{column.name} is given twice.", column=column.name)
        if found:
            places[column.name] = found[0]
        elif not column.optional:
            raise absent_column(column.name, header, "header")
    return places


def wrong_width(holder: str, width: int, names: Sequence[str]) -> InputError:
    """Returns the error for a list or a tensor that has not one value for each column."""
    values = "1 value" if width == 1 else f"{width:,} values"
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += ", ..."
    return InputError(f"{holder} has {values}, but needs {len(names):,}, in this order: {listed}.")


def absent_column(name: str, given: Collection[Any], holder: str) -> InputError:
    """Returns the error for a column that a row or a frame lacks, with any near miss."""
    near = [str(key) for key in given if fold(str(key)) == fold(name)]
    hint = f"The {holder} has {quoted(near[0])}. " if near else ""
    remedy = "Send every column, with null for no value."
    return InputError(f"{name} is absent. {hint}{remedy}", column=name)


def _is_missing(value: Any) -> bool:
    """Whether a value is NaN, NaT or pandas' NA, none of which equals itself."""
    equal = value == value
    return not isinstance(equal, bool | np.bool_) or not equal
