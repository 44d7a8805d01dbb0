"""A Polars column as the service's readers take it."""

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.errors import InputError, WhytreeError, quoted
from whytree.model.columns import Floats, NumberColumn
from whytree.model.values import as_text

SAMPLE = 300


def factorize(series: pl.Series) -> FactorizedCells:
    """The column as text, with "" for a null."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object):
        raise WhytreeError(
            f"Column {quoted(series.name)} holds {series.dtype} values. Leave it out with --ignore."
        )
    if series.dtype.is_float():
        numbers, positions = np.unique(_floats(series), return_inverse=True)
        return FactorizedCells([as_text(number) for number in numbers.tolist()], positions)
    texts = as_texts(series).fill_null("")
    distinct = texts.unique(maintain_order=True)
    return FactorizedCells(
        distinct.to_list(), texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)
    )


def as_texts(series: pl.Series) -> pl.Series:
    return series.dt.to_string() if series.dtype == pl.Duration else series.cast(pl.String)


def numbers(series: pl.Series, column: NumberColumn) -> Floats:
    """The column's numbers, with infinity for each cell that is not one."""
    if series.dtype.is_numeric():
        return _floats(series)
    texts = series.cast(pl.String)
    # Polars takes the cells that are bare digits, which cannot be read two ways; `column` takes the rest.
    bare = texts.str.replace_many([".", ","], ["_", "."]) if column.mark == "," else texts
    values: Floats = bare.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if len(rest := np.flatnonzero(~np.isfinite(values) & texts.is_not_null().to_numpy())):
        cells = factorize(texts.gather(rest))
        values[rest] = np.array(
            [_number_or_infinity(column, str(cell)) for cell in cells.distinct]
        )[cells.positions]
    return values


def sample(series: pl.Series) -> list[str]:
    """Some distinct cells, from all through the column."""
    distinct = factorize(series.gather_every(1 + len(series) // (10 * SAMPLE))).distinct
    return [str(cell) for cell in distinct[:: 1 + len(distinct) // SAMPLE] if str(cell).strip()]


def _floats(series: pl.Series) -> Floats:
    if series.dtype != pl.Float64 and not series.dtype.is_integer():
        series = series.cast(pl.String)  # a float32 0.1 means 0.1, not 0.10000000149
    return series.cast(pl.Float64).to_numpy()


def _number_or_infinity(column: NumberColumn, text: str) -> float:
    try:
        return column.read(text)
    except InputError:
        return np.inf
