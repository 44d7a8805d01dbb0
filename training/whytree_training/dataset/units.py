"""Works out the one unit that a column's numbers are written with, or that they are durations."""

from collections import Counter

import numpy as np
import polars as pl

from whytree.errors import quoted
from whytree.model.calendar import DAY, HOUR
from whytree.model.values import SYMBOLS, is_same_unit, read_any_number, read_duration, split_unit
from whytree_training.files.table import Table

# Clock readings under a day are times of day if they reach the afternoon, or start after dawn.
NOON = 12 * HOUR
DAWN = 5 * HOUR


def currency_or_percent(table: Table, header: str) -> str:
    """Returns the currency or percent sign of the column's numbers, or "". Two are an error."""
    series = table.frame[header]
    if series.dtype != pl.String:
        return ""
    if not series.gather(table.decorated_rows(header)).str.contains(f"[{SYMBOLS}]").any():
        return ""
    symbols = series.str.extract(f"([{SYMBOLS}])")
    symbol = str(symbols.drop_nulls()[0])
    other_rows = (symbols != symbol).arg_true()
    if len(other_rows):
        row = other_rows[0]
        problem = f"{quoted(series[row])} is in another unit than the rest. Use one unit."
        raise table.error(row, header, problem)
    return symbol


def units_in(cells: list[str]) -> list[str]:
    """Returns the different units of some cells, commonest first, if most of them have one."""
    measures = [split_unit(cell) for cell in cells]
    uses = Counter(
        unit for number, unit in measures if unit and read_any_number(number) is not None
    )
    if uses.total() <= len(cells) / 2:
        return []
    units: list[str] = []
    for unit, _ in sorted(uses.items(), key=lambda use: (-use[1], -len(use[0]), use[0])):
        if not any(is_same_unit(unit, earlier) for earlier in units):
            units.append(unit)
    return units


def has_bare_numbers(series: pl.Series, values: np.ndarray) -> bool:
    """Returns whether some number lacks the unit. Zero is the same in any."""
    is_bare = ~series.str.contains(r'[\p{L}°℃℉‰"″∞]').fill_null(True).to_numpy()
    return bool(np.nan_to_num(values[is_bare]).any())


def are_durations(cells: list[str]) -> bool:
    """Returns whether most of some filled cells are durations such as 1:30:00 or 1h 30m.

    5m and 2 h are numbers with a unit, and 08:15:00 beside 17:30:00 is a time of day.
    """
    read = {cell: read_duration(cell) for cell in cells}
    seconds = {cell: length for cell, length in read.items() if length is not None}
    if len(seconds) <= len(cells) / 2 or all(split_unit(cell).unit for cell in seconds):
        return False
    are_clocks = all(cell.strip()[:2].rstrip(":").isdigit() and ":" in cell[:4] for cell in seconds)
    shortest, longest = min(seconds.values()), max(seconds.values())
    are_times_of_day = are_clocks and longest < DAY and (longest >= NOON or shortest >= DAWN)
    return not are_times_of_day
