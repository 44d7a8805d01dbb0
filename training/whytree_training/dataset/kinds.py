"""Decides what kind of column each one is. It never retypes silently: doubt is an error with a remedy."""

import math
import re
import unicodedata

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import quoted
from whytree.model.columns import (
    DAY,
    CategoryColumn,
    Column,
    DateColumn,
    Floats,
    Indexes,
    NumberColumn,
    TextColumn,
)
from whytree.model.values import (
    BLANK_WORDS,
    SYMBOLS,
    DateOrder,
    DecimalMark,
    fold,
    read_moment,
    read_number,
    tidy,
)
from whytree.model.words import words
from whytree_training.dataset.cells import factorize, numbers, sample
from whytree_training.dataset.conventions import date_order
from whytree_training.files.table import Table

Cells = Floats | FactorizedCells
YEAR_2050 = 2_524_608_000  # in seconds


def take(cells: Cells, rows: Indexes) -> Cells:
    return (
        FactorizedCells(cells.distinct, cells.positions[rows])
        if isinstance(cells, FactorizedCells)
        else cells[rows]
    )


def infer_column(
    table: Table, header: str, mark: DecimalMark, order: DateOrder | None
) -> tuple[Column, Cells]:
    name, series = tidy(header), table.frame[header]
    if found := as_numbers(table, header, mark, f"use --categorical {quoted(name)}"):
        return found
    cells = factorize(series)
    if dates := _as_dates(table, header, cells, order):
        return dates
    return TextColumn(name=name) if _is_prose(cells) else CategoryColumn(name=name), cells


def as_numbers(
    table: Table, header: str, mark: DecimalMark, remedy: str
) -> tuple[NumberColumn, Floats] | None:
    """The column and its numbers, or None if it is not a column of numbers."""
    series = table.frame[header]
    if not series.dtype.is_numeric():
        if series.dtype != pl.String:
            return None
        filled = [cell for cell in sample(series) if fold(cell) not in BLANK_WORDS]
        if 3 * sum(read_number(cell, mark) is not None for cell in filled) < max(len(filled), 1):
            return None
        if len(padded := series.str.contains(r"^\s*0\d+\s*$").arg_true()):  # 007 is a code
            lengths = series.str.strip_chars().str.len_chars()
            if (
                len(padded) > max(1, len(series) // 100)
                or len(series) < 20
                or lengths[padded[0]] in lengths.mode()
            ):
                return None
            problem = f"{quoted(series[padded[0]])} looks like a code, but the rest of the column is numbers."
            raise table.error(padded[0], header, f"{problem} Remove its leading zero, or {remedy}.")
    column = NumberColumn(name=tidy(header), mark=mark, symbol=_symbol(table, header))
    values = numbers(series, column)
    if not _fits(table, header, values, "number", remedy):
        return None
    if (
        np.nanmax(np.abs(values), initial=0) >= 2**53
        and len(np.unique(values)) < series.n_unique() <= len(series) / 2
    ):
        return None  # codes too long for a float to tell apart
    return column, values


def _symbol(table: Table, header: str) -> str:
    """The currency or percent sign that the column's numbers carry, if any."""
    series = table.frame[header]
    if series.dtype != pl.String or not series.str.contains(f"[{SYMBOLS}]").any():
        return ""
    symbols = series.str.extract(f"([{SYMBOLS}])")
    if (other := symbols != (symbol := str(symbols.drop_nulls()[0]))).any():
        row = other.arg_true()[0]
        raise table.error(
            row, header, f"{quoted(series[row])} is in another unit than the rest. Use one unit."
        )
    return symbol


def is_empty(cells: Cells) -> bool:
    return (
        not any(tidy(str(c)) for c in cells.distinct)
        if isinstance(cells, FactorizedCells)
        else bool(np.isnan(cells).all())
    )


def _fits(table: Table, header: str, values: Floats, kind: str, remedy: str) -> bool:
    """Whether every cell was read. A few strays (infinity here) are likelier slips than categories."""
    strays, good = np.flatnonzero(np.isinf(values)), values[np.isfinite(values)]
    if not len(strays):
        return len(good) > 0 or table.frame[header].dtype.is_numeric()
    series, share = table.frame[header], len(strays) / (len(strays) + len(good))
    varied, few_words = len(np.unique(good)) > 10, series.gather(strays).n_unique() <= 3
    lone = len(strays) <= max(1, len(good) // 100) and len(good) >= 3
    if series.dtype.is_numeric() or lone or (varied and share <= (0.5 if few_words else 0.1)):
        row = int(strays[0])
        others = f" ({len(strays):,} cells are not)" if len(strays) > 1 else ""
        problem = f"{quoted(series[row])} is not a {kind}{others}, but the rest of the column is."
        raise table.error(row, header, f"{problem} Correct or empty the cell, or {remedy}.")
    return False


def _as_dates(
    table: Table, header: str, cells: FactorizedCells, stated: DateOrder | None
) -> tuple[Column, Cells] | None:
    filled = [cell for cell in sample(table.frame[header]) if fold(cell) not in BLANK_WORDS]
    dates = sum(
        read_moment(cell, "dmy") is not None or read_moment(cell, "mdy") is not None
        for cell in filled
    )
    if 2 * dates <= len(filled):
        return None
    order = date_order(table, header, cells, stated)
    moments = [read_moment(str(cell), order) for cell in cells.distinct]
    seconds = np.array([math.inf if moment is None else moment for moment in moments])[
        cells.positions
    ]
    if not _fits(table, header, seconds, "date", f"use --categorical {quoted(tidy(header))}"):
        return None
    if np.nanmax(seconds) >= YEAR_2050:  # likelier a date of birth than a plan
        text = str(cells.distinct[cells.positions[row := int(np.nanargmax(seconds))]])
        if not re.search(r"\d{4}", text):
            raise table.error(
                row,
                header,
                f"{quoted(text)} could be in either century. Write years with four digits.",
            )
    # Days are read by each cell's own clock, so it must be midnight there as well as in UTC.
    timed = bool(np.nansum(seconds % DAY)) or _has_time_of_day(cells, order)
    return DateColumn(
        name=tidy(header), timed=timed, order=order
    ), seconds if timed else seconds // DAY


def _has_time_of_day(cells: FactorizedCells, order: DateOrder | None) -> bool:
    clocks = [read_moment(str(cell), order, in_utc=False) for cell in cells.distinct]
    return bool(np.nansum(np.array(clocks, float) % DAY))


def _is_prose(cells: FactorizedCells) -> bool:
    """Whether the cells are sentences. Names and addresses have several words too."""
    counts = _filled_counts(cells)
    if len(counts) < 8 or len(counts) < min(0.2 * counts.sum(), 200):
        return False
    texts = [_without_addresses(str(cell)) for cell in cells.distinct[:500] if str(cell).strip()]
    if np.mean([" " in text or _has_caseless_letters(text) for text in texts]) <= 0.5:
        return False  # ids have no spaces; nor has Chinese
    length = np.mean([len(words(text)) for text in texts])
    tokens = [token for text in texts for token in text.split()]
    uncapitalised = np.mean([token[0].isalpha() and not token.istitle() for token in tokens])
    house_numbers = np.mean([bool(re.search(r"\d", text)) for text in texts]) >= 0.9
    if length >= 12:
        return bool(uncapitalised > 0.4 or not house_numbers)
    if np.mean([token.isupper() for token in tokens]) > 0.5:  # capitals hide which words are names
        return bool(length >= 5 and not house_numbers)
    return bool(length >= 3.5 and uncapitalised > (0.7 if house_numbers else 0.4))


def _without_addresses(text: str) -> str:
    return " ".join(token for token in text.split() if "@" not in token and "://" not in token)


def _has_caseless_letters(text: str) -> bool:
    return any(unicodedata.category(character) == "Lo" for character in text)


def _filled_counts(cells: FactorizedCells) -> np.ndarray:
    counts = np.bincount(cells.positions, minlength=len(cells.distinct))
    return counts[[bool(str(cell).strip()) for cell in cells.distinct] & (counts > 0)]
