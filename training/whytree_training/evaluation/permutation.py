"""Measures each column's importance by shuffling its values."""

from typing import NamedTuple

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.model.description import ModelDescription, Target
from whytree_training.dataset.dataset import Dataset
from whytree_training.evaluation.sampling import rows_used, sample_of
from whytree_training.publish.scoring import answers_for, decisions
from whytree_training.scores.metrics import METRICS

SHUFFLED_ROWS = (300, 5_000)  # the fewest and the most
MOST_SHUFFLES = 5
SECONDS = 0.25  # of estimated work; a large model gets fewer shuffles, and then fewer rows
CELL_SECONDS = 5e-9


class Permutation(NamedTuple):
    """The score that is lost by shuffling each column, and in words the rows that it is on."""

    losses: dict[str, float]
    rows: str


def permutation_metric(target: Target) -> str:
    """Returns the score that shuffling is measured by."""
    if not target.classes:
        return "r2"
    # Under a cut-off, a shuffle can raise the accuracy.
    return "accuracy" if target.threshold in (None, 0.5) else "auc"


def permutation_importance(
    model: Model, description: ModelDescription, scored: Dataset, kind: str
) -> Permutation:
    """Shuffles each column that the model uses. `kind` says which rows are scored."""
    measure = METRICS[permutation_metric(description.target)]
    used_columns = [name for name, share in description.importance.items() if share]
    row_seconds = model.predictor.row_seconds + CELL_SECONDS * len(description.features)
    affordable_rows = SECONDS / (row_seconds * max(len(used_columns), 1))
    data = sample_of(scored, int(np.clip(affordable_rows, *SHUFFLED_ROWS)))
    shuffles = int(np.clip(affordable_rows / len(data.y), 1, MOST_SHUFFLES))
    x = model.encoder.encode_columns(data.cells, len(data.y)).matrix

    def score(matrix: Floats) -> float:
        predictions = model.predictor.predict(EncodedRows(matrix, unseen={}))
        found = measure(answers_for(data, decisions(predictions, data), predictions.probabilities))
        return found.value if found else 0  # rows of one class have no AUC to lose

    random = np.random.default_rng(0)
    unshuffled_score = score(x)
    losses = {}
    for name in used_columns:
        # A text column has several features, which are shuffled together.
        features = [index for (column, _), index in description.features.items() if column == name]
        original = x[:, features]
        scores = []
        for _ in range(shuffles):
            x[:, features] = random.permutation(original)
            scores.append(score(x))
        x[:, features] = original
        losses[name] = unshuffled_score - float(np.mean(scores))
    return Permutation(losses, rows_used(len(data.y), len(scored.y), kind))
