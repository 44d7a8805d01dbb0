"""Samples each column's cells as the table has them, for the check before publishing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import Floats, Indexes
from whytree.model.values import Cell
from whytree_training.dataset.cells import Cells, as_texts, take
from whytree_training.files.table import Table

CELLS_IN_ALL = 200_000
MOST_CELLS = 10_000  # of one column
FEWEST_CELLS = 50

_DIGITS_TO_ZERO = dict.fromkeys("123456789", "0")
_TIME_ZONE = r"([+-][0-9]{2}:?[0-9]{2})\s*$"


@dataclass(frozen=True)
class Original:
    """Some cells of one column: as a request would send them, and as training read them."""

    written: list[Cell]
    cells: Cells
    rows: Indexes  # their numbers in the table

    def take(self, positions: Indexes) -> "Original":
        """Returns the cells at these positions."""
        written = [self.written[position] for position in positions.tolist()]
        return Original(written, take(self.cells, positions), self.rows[positions])


def sample_originals(table: Table, cells: dict[str, Cells]) -> list[Original]:
    """Returns a sample of each column. `cells` has the columns as they were read, by header."""
    most = min(max(CELLS_IN_ALL // len(cells), FEWEST_CELLS), MOST_CELLS)
    return [_sample_column(table, header, read, most) for header, read in cells.items()]


def _sample_column(table: Table, header: str, cells: Cells, most: int) -> Original:
    """Returns a column's distinct cells if they are few, or else a spread and the unusual ones."""
    series = table.frame[header]
    # Finding all the distinct cells is slow, and a spread may already show that they are many.
    step = max(1, len(series) // (2 * most))
    distinct_rows = _first_occurrences(series.gather_every(step)) * step
    if len(distinct_rows) <= most and step > 1:
        distinct_rows = _first_occurrences(series)
    rows = distinct_rows[:: 1 + (len(distinct_rows) - 1) // most]
    if len(rows) < len(distinct_rows) and not isinstance(cells, FactorizedCells):
        rows = np.union1d(rows, _unusual_rows(table, header, cells))

    written = _as_json_values(series.gather(rows))
    if header in table.real_numbers and not isinstance(cells, FactorizedCells):
        for position in table.real_numbers[header].gather(rows).arg_true():
            if written[position]:  # NaN is held as ""
                written[position] = float(str(written[position]))
    return Original(written, take(cells, rows), table.rows[rows])


def _first_occurrences(series: pl.Series) -> Indexes:
    """Returns the position at which each distinct value first occurs."""
    return series.arg_unique().to_numpy().astype(np.intp)


def _unusual_rows(table: Table, header: str, values: Floats) -> Indexes:
    """Returns the rows of the least and greatest value, of a blank, and of each written form."""
    series = table.frame[header]
    extremes = np.array([np.nanargmin(values), np.nanargmax(values), np.isnan(values).argmax()])
    if series.dtype.is_numeric():
        return extremes
    texts = as_texts(series)
    one_of_each_length = _first_occurrences(texts.str.len_bytes())

    # A cell's form is its text with every digit as 0, and its time zone. That is slow to work
    # out, so plain numbers are skipped.
    rows = table.decorated_rows(header) if series.dtype == pl.String else np.arange(len(series))
    rows = rows[_first_occurrences(texts.gather(rows))]
    texts = texts.gather(rows)
    forms = texts.str.replace_many(_DIGITS_TO_ZERO) + texts.str.extract(_TIME_ZONE).fill_null("")
    return np.concatenate([extremes, one_of_each_length, rows[_first_occurrences(forms)]])


def _as_json_values(series: pl.Series) -> list[Cell]:
    """Returns the cells as JSON would carry them."""
    if series.dtype.is_integer() or series.dtype in (pl.Float64, pl.Boolean):
        return series.to_list()
    texts = as_texts(series).to_list()
    if series.dtype.is_float():  # a narrow float is sent as the shortest decimal that gives it
        return [None if text is None else float(text) for text in texts]
    return texts
