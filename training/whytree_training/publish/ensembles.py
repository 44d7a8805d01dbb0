"""Makes an ensemble's model file, and proves that it answers as the original does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import ColumnCells
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.inference.runtime import open_session
from whytree.model.columns import Floats
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.store.ensemble_validation import check_ensemble
from whytree.store.model_file import serialize
from whytree_training.learners.ensembles.monotone import check_monotone_ensemble
from whytree_training.publish.check import graph_inputs
from whytree_training.publish.graph import to_graph

ROWS_AT_ONCE = 2_000
MOST_GRAPH_LEAVES = 1_000_000  # onnxruntime takes a kilobyte for each, to open a whole graph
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
    for check in checks:
        if check.values is not None:
            _check_against_original(model, check, check.values)

    shortened = _first_trees(description)
    if shortened is None:
        _check_graph(file, model, checks)
    else:
        short_file = serialize(to_graph(shortened), shortened)
        _check_graph(short_file, Model(short_file), checks)
    return file, model


def _check_against_original(model: Model, check: ExpectedValues, expected: Floats) -> None:
    """Raises an error unless the service gives the original's values."""
    for start, _, served in _served_parts(model, check.cells):
        part = expected[start : start + ROWS_AT_ONCE]
        _compare(served, part, check.tolerance, check.scale, start, "the original")


def _check_graph(file: bytes, model: Model, checks: Sequence[ExpectedValues]) -> None:
    """Raises an error unless the whole graph gives the service's values."""
    session = open_session(file)
    for check in checks:
        for start, cells, served in _served_parts(model, check.cells):
            labels, *chances = session.run(None, graph_inputs(model.description, cells.columns))
            from_graph = chances[0] if chances else labels.reshape(-1, 1)
            _compare(served, from_graph, SAME_ARITHMETIC, check.scale, start, "its own graph")


def _first_trees(description: EnsembleDescription) -> EnsembleDescription | None:
    """Returns a model of only as many trees as a whole graph is run with, or None if all fit."""
    ensemble = description.ensemble
    fitting = int(np.searchsorted(ensemble.trees.first_leaves, MOST_GRAPH_LEAVES))
    count = max(fitting, len(ensemble.base))  # so that each class has a tree
    if count >= len(ensemble.trees):
        return None
    trees = ensemble.trees.part(0, count)
    shortened = Ensemble(trees, ensemble.link, ensemble.base, ensemble.divisor)
    return replace(description, ensemble=shortened)


def _served_parts(model: Model, cells: ColumnCells) -> Iterator[tuple[int, ColumnCells, Floats]]:
    """Yields each part's first row, its cells, and the values that the service gives them."""
    for start in range(0, cells.row_count, ROWS_AT_ONCE):
        part = cells.part(start, start + ROWS_AT_ONCE)
        rows = model.encoder.encode_columns(part.columns, part.row_count)
        yield start, part, model.predictor.predict(rows).values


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
