"""Measures each column's importance by shuffling its values."""

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.model.columns import Floats
from whytree_training.dataset.kinds import take
from whytree_training.evaluation.sampling import sample_rows
from whytree_training.learners.objective import Objective
from whytree_training.publish.trained import ScoredRows, Trained

SHUFFLED_ROWS = 5_000
SHUFFLES = 5


def permutation_importance(trained: Trained, scored: ScoredRows) -> dict[str, float]:
    """Returns the accuracy or R² that is lost by shuffling each column that the tree uses."""
    model = trained.model
    description = model.description
    objective = Objective(trained.objective.classes)
    metric = "accuracy" if objective.classes else "r2"

    rows = sample_rows(len(scored.data.y), SHUFFLED_ROWS)
    cells = [take(column, rows) for column in scored.data.cells]
    x = model.encoder.encode_columns(cells, len(rows)).matrix
    y = scored.data.y[rows]

    def score(matrix: Floats) -> float:
        predictions = model.predict_encoded(EncodedRows(matrix, unseen={}))
        predicted = predictions.outcomes if objective.classes else predictions.labels
        return objective.scores(y, predicted.astype(float))[metric]

    random = np.random.default_rng(0)
    unshuffled_score = score(x)
    used_columns = [name for name, share in description.importance.items() if share]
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
