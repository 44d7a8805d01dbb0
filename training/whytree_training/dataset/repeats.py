"""Finds rows with equal inputs that are copies, and not chance.

A copy on each side of a split lets a model be scored on a row that it has learned. But a table of
few, plain columns repeats by chance, as its new rows will, and is best split as any other.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import Column, Indexes, TextColumn
from whytree.model.values import fold
from whytree_training.dataset.cells import Cells

TIMES_CHANCE = 10  # repeats are copies if there are this many times as many as chance gives
MOST_COLUMNS_COMPARED = 30

# Inputs that this share of the rows have, and this many, are a common case such as all blanks.
COMMON_CASE_SHARE = 0.05
COMMON_CASE_ROWS = 20


def groups_of_copies(columns: Sequence[Column], cells: Sequence[Cells]) -> Indexes | None:
    """Returns a number for each row that its copies share, or None if there are no copies."""
    row_hashes = _hashes(cells[0], seed=0)
    for position in range(1, len(cells)):
        row_hashes = row_hashes + _hashes(cells[position], seed=position)
    if pl.Series(row_hashes).n_unique() == len(row_hashes):
        return None

    _, first_rows, inputs_of_row, counts = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    is_common_case = counts > max(COMMON_CASE_ROWS, COMMON_CASE_SHARE * len(row_hashes))
    repeat_counts = counts[(counts > 1) & ~is_common_case]
    if not len(repeat_counts):
        return None
    if _could_be_chance(columns, cells, row_hashes, first_rows, repeat_counts):
        return None
    own_rows = np.arange(len(row_hashes))
    return np.where(is_common_case[inputs_of_row], own_rows, first_rows[inputs_of_row])


def _could_be_chance(
    columns: Sequence[Column],
    cells: Sequence[Cells],
    row_hashes: np.ndarray,
    first_rows: Indexes,
    repeat_counts: Indexes,
) -> bool:
    """Returns whether independent columns, or else related ones, would repeat about this much.

    `first_rows` has a row of each distinct input, and `repeat_counts` counts each repeated one.
    """
    row_count = len(row_hashes)
    distinct_rows = row_hashes[first_rows]
    chance_of_equal_rows = 1.0
    repeats_by_near_misses: list[float] = []
    for position, column in enumerate(columns):
        values = _hashes(cells[position], seed=position)[first_rows]
        chance_of_equal = (2 * _equal_pairs(values) + len(values)) / len(values) ** 2
        if chance_of_equal == 1:  # a constant column
            continue
        if isinstance(column, TextColumn):  # people do not write the same words by chance
            chance_of_equal = 0
        chance_of_equal_rows *= chance_of_equal
        if len(repeats_by_near_misses) < MOST_COLUMNS_COMPARED:
            # Where related columns make rows equal, as many differ in one column only.
            near_misses = _equal_pairs(distinct_rows - values)
            repeats_by_near_misses.append(near_misses * chance_of_equal / (1 - chance_of_equal))

    extra_rows = (repeat_counts - 1).sum()
    extra_rows_if_independent = chance_of_equal_rows * row_count * (row_count - 1) / 2
    if extra_rows < TIMES_CHANCE * extra_rows_if_independent:
        return True
    return bool(len(repeat_counts) < TIMES_CHANCE * np.median(repeats_by_near_misses))


def _hashes(cells: Cells, seed: int) -> np.ndarray:
    """Returns a 64-bit hash of each cell, whatever its case or spacing."""
    if isinstance(cells, FactorizedCells):
        spellings = pl.Series([fold(str(cell)) for cell in cells.distinct], dtype=pl.String)
        return spellings.hash(seed).to_numpy()[cells.positions]
    return pl.Series(cells).hash(seed).to_numpy()


def _equal_pairs(values: np.ndarray) -> float:
    """Returns how many pairs of the values are equal."""
    counts = pl.Series(values).unique_counts().to_numpy().astype(float)
    return float((counts * (counts - 1)).sum() / 2)
