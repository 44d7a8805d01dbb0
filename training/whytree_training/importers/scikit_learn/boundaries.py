"""Makes rows that lie on a model's thresholds, where a wrong import would show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Column, Floats, NumberColumn
from whytree_training.dataset.cells import Cells, take
from whytree_training.importers.scikit_learn.columns import UsedColumn
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.importers.scikit_learn.thresholds import SEARCH_LIMIT

BOUNDARY_ROWS = 2_000
MOVED_SHARE = 0.5


class BoundaryRows(NamedTuple):
    """The same rows in two forms."""

    for_pipeline: dict[int, np.ndarray]  # by position in the sample
    for_model: list[Cells]


def boundary_rows(
    features: np.ndarray,
    thresholds: Floats,
    sample: Sample,
    used_columns: Sequence[UsedColumn],
    columns: Sequence[Column],
) -> BoundaryRows:
    """Returns sample rows with half of their numbers moved onto, or just past, a threshold.

    `features` and `thresholds` are those of the model's splits, on its `columns`.
    """
    random = np.random.default_rng(0)
    picked = random.integers(len(sample.columns[0]), size=BOUNDARY_ROWS)
    rows = BoundaryRows(for_pipeline={}, for_model=[])
    for feature, (used, column) in enumerate(zip(used_columns, columns, strict=True)):
        cells = take(used.cells, picked)
        values = sample.columns[used.position][picked].tolist()
        if isinstance(column, NumberColumn):
            assert isinstance(cells, np.ndarray)
            boundaries = _boundaries(thresholds[features == feature], column)
            moved_share = MOVED_SHARE if len(boundaries) else 0
            moved = np.flatnonzero(random.random(BOUNDARY_ROWS) < moved_share)
            cells[moved] = random.choice(boundaries, len(moved))
            for row in moved.tolist():
                values[row] = float(cells[row])
        rows.for_pipeline[used.position] = sample.as_column(used.position, values)
        rows.for_model.append(cells)
    return rows


def _boundaries(thresholds: Floats, column: NumberColumn) -> Floats:
    """Returns the values on and just past the thresholds, of those that the column takes."""
    lowest = -SEARCH_LIMIT if column.minimum is None else column.minimum
    highest = SEARCH_LIMIT if column.maximum is None else column.maximum
    within = thresholds[(thresholds > lowest) & (thresholds < highest)]
    return np.append(within, np.nextafter(within, np.inf))
