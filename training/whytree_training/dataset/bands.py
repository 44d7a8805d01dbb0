"""Sorts a column's numbers or dates into a few named groups."""

from itertools import pairwise

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import DateColumn, Floats, NumberColumn
from whytree.model.values import as_text
from whytree_training.dataset.distribution import band_edges

MOST_UNBANDED_VALUES = 12
BANDS = 4
BLANK_GROUP = "(blank)"


def bands(column: NumberColumn | DateColumn, values: Floats) -> tuple[list[str], Floats]:
    """Returns the names of a few values, or of bands of many, and each row's position or NaN."""
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    edges = band_edges(present, BANDS)
    if len(distinct) <= MOST_UNBANDED_VALUES or not edges:
        ends = distinct
        names = [as_text(column.write(value)) for value in distinct.tolist()]
    else:
        ends = np.unique([_plain_edge(edge, distinct) for edge in edges if edge >= distinct[0]])
        written = [as_text(column.write(end)) for end in ends.tolist()]
        past = "after" if isinstance(column, DateColumn) else "over"
        between = [f"{past} {start}, up to {end}" for start, end in pairwise(written)]
        names = [f"up to {written[0]}", *between, f"{past} {written[-1]}"]
    return names, np.where(np.isnan(values), np.nan, np.searchsorted(ends, values))


def with_blank_group(names: list[str], positions: Floats) -> FactorizedCells:
    """Returns each row's group, with one more group for the rows whose position is NaN."""
    filled = np.nan_to_num(positions, nan=len(names)).astype(np.intp)
    return FactorizedCells([*names, BLANK_GROUP], filled)


def _plain_edge(edge: float, distinct: Floats) -> float:
    """Returns an edge that parts these sorted values in the same way, and is short to write."""
    if (distinct % 1 == 0).all():
        return float(np.floor(edge))
    is_just_below_a_value = np.nextafter(edge, np.inf) in distinct
    return float(distinct[distinct <= edge][-1]) if is_just_below_a_value else edge
