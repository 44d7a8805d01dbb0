"""Scores a model of any kind by what `Model.predict` answers, and stores that in its file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec.structs
import numpy as np
import onnx

from whytree.encoding.cells import ColumnCells
from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.model.ensemble import AnyDescription
from whytree.results.predictions import Predictions
from whytree.store.model_file import serialize
from whytree_training.dataset.dataset import Dataset
from whytree_training.scores import Answers, scores_and_intervals

CELLS_PER_BATCH = 5_000_000
MOST_PROBABILITIES = 50_000_000  # past this, the scores that rank are left out


def answers_for(data: Dataset, predicted: Floats, probabilities: Floats | None = None) -> Answers:
    """Returns some model's answers for a dataset's rows, ready to be scored."""
    return Answers(
        y=data.y,
        predicted=predicted,
        class_count=len(data.target.classes),
        positive=data.target.positive,
        probabilities=probabilities if data.target.classes else None,
        costs=data.costs,
        weights=data.weights,
        groups=data.groups,
    )


def model_answers(model: Model, data: Dataset) -> Answers:
    """Returns what a model answers for a dataset's rows."""
    class_count = len(data.target.classes)
    row_count = len(data.y)
    keeps_probabilities = row_count * class_count <= MOST_PROBABILITIES
    batch_size = 1 + CELLS_PER_BATCH // (len(model.description.features) + class_count)
    cells = ColumnCells(data.cells, row_count)

    predicted = []
    probabilities = []
    for start in range(0, row_count, batch_size):
        predictions = model.predict(cells.part(start, start + batch_size))
        predicted.append(decisions(predictions, data))
        if keeps_probabilities:
            probabilities.append(predictions.probabilities)
    answers = answers_for(data, np.concatenate(predicted))
    if class_count and keeps_probabilities:
        return replace(answers, probabilities=np.concatenate(probabilities))
    return answers


def decisions(predictions: Predictions, data: Dataset) -> Floats:
    """Returns predictions in the form of the dataset's `y`: positions of classes, or numbers."""
    return (predictions.outcomes if data.target.classes else predictions.labels).astype(float)


def with_scores(
    description: AnyDescription, answers_by_part: Mapping[str, Answers]
) -> AnyDescription:
    """Returns the description with each part's scores and intervals."""
    fields: dict[str, Any] = {"scores": {}, "intervals": {}}
    for part, answers in answers_by_part.items():
        fields["scores"][part], fields["intervals"][part] = scores_and_intervals(answers)
    return msgspec.structs.replace(description, **fields)


def with_description(file: bytes, description: AnyDescription) -> bytes:
    """Returns a model file with the same graph, and a description that says more of it."""
    graph = onnx.load_from_string(file)
    graph.ClearField("metadata_props")
    return serialize(graph, description)
