"""Turns a Polars column into numbers or into distinct texts, the two forms that cells take."""

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import InputError, WhytreeError, quoted
from whytree.model.columns import Column, Floats, Indexes, NumberColumn
from whytree.model.values import INFINITE, DecimalMark, as_text, fold, is_blank_word, tidy
from whytree_training.options import Reading

# A column's cells: floats for numbers and dates, distinct texts for categories and text.
Cells = Floats | FactorizedCells

SAMPLE_SIZE = 300  # distinct cells
ROWS_SAMPLED = 10 * SAMPLE_SIZE


def take(cells: Cells, rows: Indexes) -> Cells:
    """Returns the cells of the rows at these positions."""
    if isinstance(cells, FactorizedCells):
        return FactorizedCells(cells.distinct, cells.positions[rows])
    return cells[rows]


def is_empty(cells: Cells) -> bool:
    """Returns whether every cell is blank."""
    if isinstance(cells, FactorizedCells):
        return not any(tidy(str(cell)) for cell in cells.distinct)
    return bool(np.isnan(cells).all())


def count_rows(cells: Cells) -> int:
    """Returns how many rows a column has."""
    return len(cells.positions if isinstance(cells, FactorizedCells) else cells)


def factorize(series: pl.Series) -> FactorizedCells:
    """Returns the column's distinct texts and each row's position among them. A null is ""."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object):
        raise WhytreeError(
            f"Column {quoted(series.name)} holds {series.dtype} values. Leave it out with --ignore."
        )
    if series.dtype.is_float():
        values, positions = np.unique(_as_floats(series), return_inverse=True)
        return FactorizedCells([as_text(value) for value in values.tolist()], positions)
    texts = as_texts(series).fill_null("")
    distinct = texts.unique(maintain_order=True)
    codes = texts.cast(pl.Enum(distinct)).to_physical()
    return FactorizedCells(distinct.to_list(), codes.to_numpy().astype(np.intp))


def as_texts(series: pl.Series) -> pl.Series:
    """Returns the column as text."""
    return series.dt.to_string() if series.dtype == pl.Duration else series.cast(pl.String)


def numbers(series: pl.Series, column: NumberColumn) -> Floats:
    """Returns the column's numbers, with NaN for a blank and infinity for any other cell."""
    if series.dtype.is_numeric():
        values = np.clip(_as_floats(series), -INFINITE, INFINITE)
    elif series.dtype == pl.Duration and column.duration:
        values = _as_floats(series.dt.total_microseconds()) / 1e6
    else:
        values = _read_texts(as_texts(series), column)
    if column.missing_numbers:
        values[np.isin(values, column.missing_numbers)] = np.nan
    return values


def _read_texts(texts: pl.Series, column: NumberColumn) -> Floats:
    """Does as `numbers` for a column of text."""
    # Polars reads the plain numbers quickly. A point that groups digits becomes "_", which it
    # refuses, so `column` reads those cells along with the rest.
    plain = texts.str.replace_many([".", ","], ["_", "."]) if column.mark == "," else texts
    values: Floats = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    is_unread = ~np.isfinite(values)
    if np.count_nonzero(is_unread) > texts.null_count():
        unread = np.flatnonzero(is_unread & texts.is_not_null().to_numpy())
        cells = factorize(texts.gather(unread))
        distinct = np.array([_number_or_infinity(column, str(cell)) for cell in cells.distinct])
        values[unread] = distinct[cells.positions]
    return values


def bare_numbers(series: pl.Series, mark: DecimalMark, missing: tuple[str, ...] = ()) -> Floats:
    """Does as `numbers` for a column that no model describes. 5% is 5."""
    has_percents = series.dtype == pl.String and series.str.contains("%").any()
    symbol = "%" if has_percents else ""
    return numbers(
        series, NumberColumn(name=series.name, mark=mark, symbol=symbol, missing=missing)
    )


def missing_words(reading: Reading) -> tuple[str, ...]:
    """Returns the words of --missing, as a column keeps them."""
    return tuple(dict.fromkeys(map(fold, reading.missing)))


def filled_sample(series: pl.Series, column: Column) -> list[str]:
    """Returns a sample of the cells, without any word that stands for a missing number."""
    sample = sample_texts(series)
    return [cell for cell in sample if not is_blank_word(cell) and not column.is_missing_word(cell)]


def sample_texts(series: pl.Series) -> list[str]:
    """Returns some distinct cells that are not empty, from all through the column."""
    rows = series.gather_every(1 + len(series) // ROWS_SAMPLED)
    distinct = factorize(rows).distinct
    step = 1 + len(distinct) // SAMPLE_SIZE
    return [str(cell) for cell in distinct[::step] if str(cell).strip()]


def _as_floats(series: pl.Series) -> Floats:
    """Returns a numeric column as float64. A float32 0.1 means 0.1, not 0.10000000149."""
    if series.dtype != pl.Float64 and not series.dtype.is_integer():
        series = series.cast(pl.String)
    return series.cast(pl.Float64).to_numpy()


def _number_or_infinity(column: NumberColumn, text: str) -> float:
    try:
        return column.read(text)
    except InputError:
        return np.inf
