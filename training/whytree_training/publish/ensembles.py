"""Makes an ensemble's model file, and proves that it answers as the original does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree.encoding.cells import ColumnCells
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.inference.runtime import open_session
from whytree.model.columns import Floats
from whytree.model.ensemble import EnsembleDescription
from whytree.store.ensemble_validation import check_ensemble
from whytree.store.model_file import serialize
from whytree_training.learners.ensembles.monotone import check_monotone_ensemble
from whytree_training.publish.check import graph_inputs
from whytree_training.publish.graph import to_graph

ROWS_AT_ONCE = 2_000
SAME_ARITHMETIC = 1e-9  # between the whole graph and the service


class ExpectedValues(NamedTuple):
    """Some rows, and the original's probabilities or number for each, where it is at hand."""

    cells: ColumnCells
    values: Floats | None = None
    tolerance: float = 1e-6  # relative, or of `scale` for a value below that
    scale: float = 1.0


def checked_ensemble_file(
    description: EnsembleDescription, checks: Sequence[ExpectedValues]
) -> tuple[bytes, Model]:
    """Returns the model file and the loaded model, once both give the expected answers."""
    try:
        check_ensemble(description)
    except ValueError as error:
        raise WhytreeError(f"The model is not a sound ensemble: {error}.") from None
    check_monotone_ensemble(description)
    file = serialize(to_graph(description), description)
    model = Model(file)
    session = open_session(file)
    for check in checks:
        for start in range(0, check.cells.row_count, ROWS_AT_ONCE):
            cells = check.cells.part(start, start + ROWS_AT_ONCE)
            served = model.predictor.predict(
                model.encoder.encode_columns(cells.columns, cells.row_count)
            ).values
            labels, *chances = session.run(None, graph_inputs(description, cells.columns))
            from_graph = chances[0] if chances else labels.reshape(-1, 1)
            _compare(served, from_graph, SAME_ARITHMETIC, check.scale, start, "its own graph")
            if check.values is not None:
                expected = check.values[start : start + ROWS_AT_ONCE]
                _compare(served, expected, check.tolerance, check.scale, start, "the original")
    return file, model


def _compare(
    served: Floats, expected: Floats, tolerance: float, scale: float, first_row: int, source: str
) -> None:
    """Raises an error for the first row whose values differ."""
    is_close = np.isclose(served, expected.reshape(served.shape), tolerance, tolerance * scale)
    wrong_rows = np.flatnonzero(~is_close.all(axis=1))
    if len(wrong_rows):
        raise WhytreeError(
            f"The exported model answers checked row {first_row + wrong_rows[0]} otherwise than "
            f"{source} does, so nothing was published."
        )
