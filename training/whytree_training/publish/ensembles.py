"""Makes an ensemble's model file, and proves that it answers as the original does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import ColumnCells
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.inference.runtime import open_session
from whytree.model.columns import CategoryColumn, Column, Floats
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.store.ensemble_validation import check_ensemble
from whytree.store.model_file import serialize
from whytree_training.learners.ensembles.monotone import check_monotone_ensemble
from whytree_training.learners.objective import Objective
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

    shortened = _first_trees(description)
    if shortened is None:
        _check_answers(model, checks, graph_file=file)
        return file, model

    _check_answers(model, [check for check in checks if check.values is not None], graph_file=None)
    short_file = serialize(to_graph(shortened), shortened)
    only_rows = [check._replace(values=None) for check in checks]
    _check_answers(Model(short_file), only_rows, graph_file=short_file)
    return file, model


def category_counts(columns: Sequence[Column]) -> dict[int, int]:
    """Returns how many categories each column of them has, by its position."""
    return {
        position: len(column.categories)
        for position, column in enumerate(columns)
        if isinstance(column, CategoryColumn)
    }


def threshold_or_costs(rule: Objective) -> tuple[float | None, tuple[tuple[float, ...], ...]]:
    """Returns what an ensemble decides by: a cut-off if one can say it, or else any costs."""
    threshold = rule.cutoff(np.empty((0, rule.classes)))
    if threshold is not None or rule.costs is None:
        return threshold, ()
    return None, tuple(map(tuple, rule.costs.tolist()))


def _check_answers(
    model: Model, checks: Sequence[ExpectedValues], graph_file: bytes | None
) -> None:
    """Raises unless the service answers as the original and the whole graph do, where given."""
    session = open_session(graph_file) if graph_file else None
    for check in checks:
        for start, cells, served in _served_parts(model, check.cells):
            if check.values is not None:
                expected = check.values[start : start + ROWS_AT_ONCE]
                _compare(served, expected, check.tolerance, check.scale, start, "the original")
            if session:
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
