"""Makes rows that lie on a tree's thresholds, where a wrong import would show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree_training.dataset.kinds import Cells, take
from whytree_training.importers.scikit_learn.columns import UsedColumn
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.learners.node import Cut, TrainingNode

BOUNDARY_ROWS = 2_000
MOVED_SHARE = 0.5


class BoundaryRows(NamedTuple):
    """The same rows in two forms."""

    for_pipeline: dict[int, np.ndarray]  # by position in the sample
    for_model: list[Cells]


def boundary_rows(
    root: TrainingNode, sample: Sample, used_columns: Sequence[UsedColumn]
) -> BoundaryRows:
    """Returns sample rows with half of their numbers moved onto, or just past, a threshold."""
    random = np.random.default_rng(0)
    picked = random.integers(len(sample.columns[0]), size=BOUNDARY_ROWS)
    splits = [node.split for node in root.nodes()]
    cuts = [split for split in splits if isinstance(split, Cut) and split.threshold < np.inf]

    rows = BoundaryRows(for_pipeline={}, for_model=[])
    for feature, used in enumerate(used_columns):
        cells = take(used.cells, picked)
        values = sample.columns[used.position][picked].tolist()
        thresholds = [cut.threshold for cut in cuts if cut.feature == feature]
        if thresholds and not isinstance(cells, FactorizedCells):
            boundaries = np.append(thresholds, np.nextafter(thresholds, np.inf))
            for row in np.flatnonzero(random.random(BOUNDARY_ROWS) < MOVED_SHARE):
                boundary = float(random.choice(boundaries))
                values[row] = boundary
                cells[row] = boundary
        rows.for_pipeline[used.position] = sample.as_column(used.position, values)
        rows.for_model.append(cells)
    return rows
