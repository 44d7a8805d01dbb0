"""A sample of each column's cells as the file has them, for the check before publishing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import Floats, Indexes
from whytree.model.values import Cell
from whytree_training.dataset.cells import as_texts
from whytree_training.dataset.kinds import Cells, take
from whytree_training.files.table import Table

CELLS_IN_ALL = 200_000
MOST_CELLS = 10_000  # of one column
FEWEST_CELLS = 50

_DIGITS = dict.fromkeys("123456789", "0")
_BARE_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"
_ZONE = r"([+-][0-9]{2}:?[0-9]{2})\s*$"


@dataclass(frozen=True)
class Original:
    """Some cells of one column: as a request would send them, and as training read them."""

    written: list[Cell]
    cells: Cells
    rows: Indexes  # their numbers in the file

    def take(self, places: Indexes) -> "Original":
        written = [self.written[place] for place in places.tolist()]
        return Original(written, take(self.cells, places), self.rows[places])


def sample_originals(table: Table, cells: dict[str, Cells]) -> list[Original]:
    """Each column's distinct cells if they are few; or else a spread, and one in each form."""
    most = min(max(CELLS_IN_ALL // len(cells), FEWEST_CELLS), MOST_CELLS)
    found = []
    for header, values in cells.items():
        series = table.frame[header]
        distinct = _first_rows(series)
        rows = _spread(distinct, most)
        if len(rows) < len(distinct) and not isinstance(values, FactorizedCells):
            rows = np.union1d(rows, _unusual_rows(series, values, distinct))
        found.append(Original(_as_sent(series.gather(rows)), take(values, rows), table.rows[rows]))
    return found


def _first_rows(series: pl.Series) -> Indexes:
    return series.arg_unique().to_numpy().astype(np.intp)


def _spread(rows: Indexes, most: int) -> Indexes:
    return rows[:: 1 + (len(rows) - 1) // most]


def _unusual_rows(series: pl.Series, values: Floats, distinct: Indexes) -> Indexes:
    """The rows of the least and greatest value, of a blank, and of each way of writing a value."""
    ends = np.array([np.nanargmin(values), np.nanargmax(values), np.isnan(values).argmax()])
    if series.dtype.is_numeric():
        return ends
    texts = as_texts(series.gather(distinct))
    lengths = distinct[_first_rows(texts.str.len_bytes())]
    marked = (~texts.str.contains(_BARE_NUMBER)).arg_true()  # working out a form is the slow step
    texts = texts.gather(marked)
    forms = texts.str.replace_many(_DIGITS) + texts.str.extract(_ZONE).fill_null("")
    return np.concatenate([ends, lengths, distinct[marked.to_numpy()[_first_rows(forms)]]])


def _as_sent(series: pl.Series) -> list[Cell]:
    """The cells as JSON would carry them."""
    if series.dtype.is_integer() or series.dtype in (pl.Float64, pl.Boolean):
        return series.to_list()
    texts = as_texts(series).to_list()
    if series.dtype.is_float():  # a narrow float is sent as the shortest decimal that gives it
        return [None if text is None else float(text) for text in texts]
    return texts
