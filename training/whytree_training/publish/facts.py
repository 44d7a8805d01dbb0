"""Works out what a model says of itself from some rows: importance, averages, bins and scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.inference.ensemble import ManyTrees
from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.model.ensemble import AnyDescription, EnsembleDescription
from whytree_training.dataset.cells import Cells, count_rows, take
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.distribution import distributions
from whytree_training.publish.scoring import model_answers, with_description, with_scores
from whytree_training.scores import Answers

SAMPLE_PART = "sample"  # the key of an imported model's scores

# Contributions are costly, so importance rests on as many rows as this much work allows.
IMPORTANCE_SECONDS = 3.0
FEWEST_IMPORTANCE_ROWS = 20
MOST_IMPORTANCE_ROWS = 1_000
MOST_AVERAGED_ROWS = 20_000
CELLS_AT_ONCE = 5_000_000


class SampleFacts(NamedTuple):
    """An imported model's finished file, and how it answered the sample's rows with a target."""

    file: bytes
    description: AnyDescription
    answers: Answers | None
    sample: tuple[Model, Dataset] | None = None  # for the report; `y` is NaN without a target


def with_sample_facts(
    file: bytes,
    model: Model,
    cells: Sequence[Cells],
    y: Floats | None = None,
    costs: Floats | None = None,
    protected: dict[str, FactorizedCells] | None = None,
) -> SampleFacts:
    """Returns a checked model of either kind, with what its sample tells of it.

    Args:
        file: The model's file.
        model: That file, loaded.
        cells: The sample's cells for each of the model's columns.
        y: Each row's number, or position among the classes; NaN for a blank. It gives the scores.
        costs: The config's costs of mistakes, if it has any, for the score "cost".
        protected: For each protected column that the sample has, each row's group.
    """
    description = with_row_facts(model, cells)
    sample = Dataset(
        columns=list(description.columns),
        cells=list(cells),
        target=description.target,
        y=np.full(count_rows(cells[0]), np.nan) if y is None else y,
        costs=costs,
        language=description.language,
        notices=[],
        kept=frozenset(),
        originals=[],
        protected=protected or {},
    )
    answers = None
    rows_with_target = np.flatnonzero(~np.isnan(sample.y))
    if len(rows_with_target):
        answers = model_answers(model, sample.take(rows_with_target))
        description = with_scores(description, {SAMPLE_PART: answers})
    return SampleFacts(with_description(file, description), description, answers, (model, sample))


def with_row_facts(
    model: Model, cells: Sequence[Cells], weights: Floats | None = None
) -> AnyDescription:
    """Returns its description with the columns' bins, and an ensemble's importance and averages."""
    description = model.description
    described = replace(description, distributions=distributions(description.columns, cells))
    if not isinstance(description, EnsembleDescription):
        return described
    return replace(
        described,
        importance=contribution_importance(model, cells, weights),
        averages=_average_probabilities(model, cells, weights),
    )


def contribution_importance(
    model: Model, cells: Sequence[Cells], weights: Floats | None = None
) -> dict[str, float]:
    """Returns each column's mean absolute contribution to an ensemble's answers, largest first."""
    # Imported only when needed, because Numba takes a while to load.
    from whytree_training.learners.compilation import show_compiling

    show_compiling()
    assert isinstance(model.predictor, ManyTrees)
    contributor = model.predictor.contributor
    importance = dict.fromkeys(model.description.by_name, 0.0)
    if not contributor.columns:  # no tree has a split
        return importance

    row_seconds = max(contributor.row_seconds, IMPORTANCE_SECONDS / MOST_IMPORTANCE_ROWS)
    row_count = max(round(IMPORTANCE_SECONDS / row_seconds), FEWEST_IMPORTANCE_ROWS)
    sample, sample_weights = _sampled(cells, weights, row_count)
    _, _, values = contributor.arrays(model.predict(sample))
    means = np.average(np.abs(values), axis=0, weights=sample_weights)
    importance.update(zip(contributor.columns, means.tolist(), strict=True))
    return dict(sorted(importance.items(), key=lambda item: -item[1]))


def _average_probabilities(
    model: Model, cells: Sequence[Cells], weights: Floats | None
) -> tuple[float, ...]:
    """Returns each class's mean probability over the rows."""
    class_count = len(model.description.target.classes)
    if not class_count:
        return ()
    rows_that_fit = 1 + CELLS_AT_ONCE // (len(model.description.features) + class_count)
    sample, sample_weights = _sampled(cells, weights, min(rows_that_fit, MOST_AVERAGED_ROWS))
    probabilities = model.predict(sample).probabilities
    return tuple(np.average(probabilities, axis=0, weights=sample_weights).tolist())


def _sampled(
    cells: Sequence[Cells], weights: Floats | None, at_most: int
) -> tuple[ColumnCells, Floats | None]:
    """Returns some of the rows and their weights: the same rows on every run."""
    rows = np.random.default_rng(0).permutation(count_rows(cells[0]))[:at_most]
    sample = ColumnCells([take(column, rows) for column in cells], len(rows))
    return sample, None if weights is None else weights[rows]
