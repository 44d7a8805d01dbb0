"""Says, in a line each, what was decided in reading a column's cells."""

import math
from collections import Counter

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.columns import CategoryColumn, Column, DateColumn, Floats, NumberColumn
from whytree.model.description import Target
from whytree.model.values import (
    INFINITE,
    SYMBOLS,
    as_text,
    fold,
    is_blank_word,
    read_numbered_date,
    tidy,
)
from whytree_training.dataset.cells import Cells, as_texts, factorize, filled_sample, sample_texts
from whytree_training.dataset.number_columns import are_periods
from whytree_training.dataset.units import are_durations, units_in
from whytree_training.dataset.versions import are_versions
from whytree_training.wording import counted, listed

MOST_WORDS_LISTED = 5


def reading_notices(series: pl.Series, column: Column, cells: Cells, inferred: bool) -> list[str]:
    """Returns the notices about a column that was read from this series."""
    notices = []
    if isinstance(column, CategoryColumn) and inferred and series.dtype == pl.String:
        notices += _why_categories(series, column)
    elif isinstance(column, NumberColumn) and not isinstance(cells, FactorizedCells):
        notices += _about_numbers(series, column, cells)
    elif isinstance(column, DateColumn) and not isinstance(cells, FactorizedCells):
        notices += _about_dates(series, column, cells)
    return notices + missing_notices(column.name, words_read_as_missing(series, column, cells))


def target_notices(series: pl.Series, target: Target) -> list[str]:
    """Returns what was decided about words such as NA in the target, and about its unit."""
    notices = []
    if target.symbol:
        notices.append(f"{target.name}: read as numbers in {target.symbol}.")
    for key in target.keys:
        if is_blank_word(key):
            remedy = f"If it stands for a blank, add --missing {quoted(key)}."
            notices.append(f"{target.name}: {quoted(key)} is kept as a class. {remedy}")
    kept = set(map(fold, target.keys))
    words = [cell for cell in sample_texts(series) if fold(cell) not in kept]
    blanks = [quoted(word) for word in words if is_blank_word(word) or fold(word) in target.missing]
    if blanks:
        notices.append(f"{target.name}: read as missing: {listed(blanks, MOST_WORDS_LISTED)}.")
    return notices


def words_read_as_missing(series: pl.Series, column: Column, cells: Cells) -> Counter[str]:
    """Counts the cells that hold something, and yet were read as blank."""
    if isinstance(cells, FactorizedCells):
        if not isinstance(column, CategoryColumn):
            return Counter()
        is_blank = np.array([column.is_blank(str(cell)) for cell in cells.distinct], bool)
        is_blank = is_blank[cells.positions]
    else:
        is_blank = np.isnan(cells)
    if np.count_nonzero(is_blank) <= series.null_count():
        return Counter()
    blank = factorize(series.filter(is_blank))
    words: Counter[str] = Counter()
    for cell, count in zip(blank.distinct, np.bincount(blank.positions).tolist(), strict=True):
        words[tidy(str(cell))] += count
    del words[""]
    return words


def missing_notices(name: str, words: Counter[str]) -> list[str]:
    """Returns the notice that some of a column's cells were read as missing, if any were."""
    if not words:
        return []
    cells = counted(words.total(), "cell is", "cells are")
    spellings = listed([quoted(word) for word, _ in words.most_common()], MOST_WORDS_LISTED)
    return [f"{name}: {cells} read as missing ({spellings})."]


def _about_numbers(series: pl.Series, column: NumberColumn, values: Floats) -> list[str]:
    """Returns notices of the column's unit and infinities, and that its numbers may be dates."""
    notices = []
    if series.dtype == pl.Duration:
        notices.append(f"{column.name}: durations are read as seconds.")
    elif column.duration:
        example = _example(series, column, values)
        notices.append(f"{column.name}: durations are read as seconds, {example}.")
    elif column.symbol not in SYMBOLS:
        notices.append(f"{column.name}: read as numbers in {column.symbol}.")
    least, greatest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if INFINITE in (-least, greatest):
        count = np.count_nonzero(np.abs(values) == INFINITE)
        cells = counted(int(count), "cell is", "cells are")
        notices.append(f"{column.name}: {cells} infinite, and so beyond every number.")
    elif _are_eight_digit_dates([least, greatest, *values[:100].tolist()]):
        notices.append(
            f"{column.name}: read as numbers. If they are dates, add --date {quoted(column.name)}."
        )
    return notices


def _are_eight_digit_dates(numbers: list[float]) -> bool:
    filled = [number for number in numbers if not math.isnan(number)]
    return bool(filled) and all(read_numbered_date(each, "yyyymmdd") is not None for each in filled)


def _about_dates(series: pl.Series, column: DateColumn, values: Floats) -> list[str]:
    """Returns how a date is read, unless it is written in ISO form anyway."""
    row = _first_filled_row(values)
    written = as_texts(series[row : row + 1])[0]
    iso_day = str(column.write(values[row]))[:10]
    if series.dtype.is_temporal() or written.strip().startswith(iso_day):
        return []
    how = f"dates as {column.form}" if column.form else "dates"
    return [f"{column.name}: read as {how}, {_example(series, column, values)}."]


def _example(series: pl.Series, column: NumberColumn | DateColumn, values: Floats) -> str:
    """Returns words that show how the column's first value was read."""
    row = _first_filled_row(values)
    written = factorize(series[row : row + 1]).distinct[0]
    return f"so {quoted(written)} is {as_text(column.write(float(values[row])))}"


def _first_filled_row(values: Floats) -> int:
    return int(np.argmax(~np.isnan(values)))


def _why_categories(series: pl.Series, column: CategoryColumn) -> list[str]:
    """Returns why a column that looks like numbers or dates was not read so, if it does."""
    sample = filled_sample(series, column)
    units = units_in(sample)
    if are_versions(sample):
        reason = "they look like version numbers"
    elif are_durations(sample):
        reason = "not all are durations such as 1:30:00"
    elif len(units) > 1:
        reason = f"they are in more than one unit ({listed(units, MOST_WORDS_LISTED)})"
    elif units and not are_periods(sample):
        reason = f"not all are plain numbers in {units[0]}"
    else:
        return []
    return [f"{column.name}: its values are categories, since {reason}."]
