"""Measures each column's importance by shuffling its values."""

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.model.columns import Floats
from whytree.model.description import Target
from whytree_training.evaluation.sampling import sample_rows
from whytree_training.publish.scoring import answers_for, decisions
from whytree_training.publish.trained import ScoredRows, Trained
from whytree_training.scores.metrics import CLASSIFICATION_METRICS, REGRESSION_METRICS

SHUFFLED_ROWS = 5_000
SHUFFLES = 5
SECONDS = 10.0  # of estimated work; a large ensemble gets fewer rows
FEWEST_SHUFFLED_ROWS = 200


def permutation_metric(target: Target) -> str:
    """Returns the score that shuffling is measured by."""
    if not target.classes:
        return "r2"
    # Under a cut-off, a shuffle can raise the accuracy.
    return "accuracy" if target.threshold in (None, 0.5) else "auc"


def permutation_importance(trained: Trained, scored: ScoredRows) -> dict[str, float]:
    """Returns the score that is lost by shuffling each column that the model uses."""
    model = trained.model
    description = model.description
    metrics = CLASSIFICATION_METRICS | REGRESSION_METRICS
    measure = metrics[permutation_metric(description.target)]
    used_columns = [name for name, share in description.importance.items() if share]
    row_seconds = model.predictor.row_seconds * SHUFFLES * len(used_columns)
    affordable_rows = round(SECONDS / max(row_seconds, SECONDS / SHUFFLED_ROWS))
    row_count = max(affordable_rows, FEWEST_SHUFFLED_ROWS)
    data = scored.data.take(sample_rows(len(scored.data.y), row_count))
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
        for _ in range(SHUFFLES):
            x[:, features] = random.permutation(original)
            scores.append(score(x))
        x[:, features] = original
        losses[name] = unshuffled_score - float(np.mean(scores))
    return losses
