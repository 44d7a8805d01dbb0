"""Judges the cells that do not read as the rest of their column does."""

import numpy as np

from whytree.errors import quoted
from whytree.model.columns import Floats
from whytree_training.files.table import Table

# Strays are slips if they are this rare, beside at least a few cells that were read.
CELLS_PER_SLIP = 100
FEWEST_READ = 3

# Beside more values than a set of categories has, a larger share of strays are slips.
MOST_CATEGORY_VALUES = 10
MOST_SLIPS_SHARE = 0.1
FEW_WORDS = 3  # strays such as "refused" and "pending", which stand for a blank
MOST_SLIPS_SHARE_OF_FEW_WORDS = 0.5


def is_all_read(table: Table, header: str, values: Floats, kind: str, remedy: str) -> bool:
    """Returns whether every cell was read as a `kind`, and raises an error for likely slips.

    `values` has infinity for each stray: a cell that was not read. Many strays mean that the
    column is of another kind.
    """
    series = table.frame[header]
    strays = np.flatnonzero(np.isinf(values))
    read = values[np.isfinite(values)]
    if not len(strays):
        return len(read) > 0 or series.dtype.is_numeric()
    stray_words = series.gather(strays).n_unique()
    if not series.dtype.is_numeric() and not _are_slips(len(strays), stray_words, read):
        return False

    row = int(strays[0])
    others = f" ({len(strays):,} cells are not)" if len(strays) > 1 else ""
    problem = f"{quoted(series[row])} is not a {kind}{others}, but the rest of the column is."
    remedies = f"Correct the cell, name it with --missing if it stands for a blank, or {remedy}."
    raise table.error(row, header, f"{problem} {remedies}")


def _are_slips(stray_count: int, stray_words: int, read: Floats) -> bool:
    """Returns whether the strays are likelier mistakes than categories."""
    if len(read) >= FEWEST_READ and stray_count <= max(1, len(read) // CELLS_PER_SLIP):
        return True
    if len(np.unique(read)) <= MOST_CATEGORY_VALUES:
        return False
    most = MOST_SLIPS_SHARE_OF_FEW_WORDS if stray_words <= FEW_WORDS else MOST_SLIPS_SHARE
    return stray_count / (stray_count + len(read)) <= most
