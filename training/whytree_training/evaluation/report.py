"""Renders report.html: one self-contained page about one model."""

from typing import Any

import numpy as np

from whytree.model.columns import Indexes
from whytree.model.description import ModelDescription
from whytree.model.tree import WITHHELD
from whytree.render.rules.picture import as_svg
from whytree.render.rules.text import as_text
from whytree.templates import render
from whytree_training.evaluation.baselines import baseline_scores
from whytree_training.evaluation.permutation import permutation_importance
from whytree_training.evaluation.plots import predicted_against_actual
from whytree_training.publish.trained import Trained

MOST_DRAWN_LEAVES = 600
MOST_LISTED_RULES = 5_000
MOST_CLASSES_IN_CONFUSION_MATRIX = 60
METRIC_NAMES = {
    "f1": "F1",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "balanced-accuracy": "balanced accuracy",
}


def training_report(trained: Trained, notices: list[str]) -> bytes:
    """Returns the full report, scored on the held-out rows or else on the training rows."""
    description = trained.model.description
    objective = trained.objective
    scored = trained.held_out or trained.training
    evaluation: dict[str, Any] = {
        "scored_rows": len(scored.data.y),
        "baselines": baseline_scores(trained, scored),
        "permutation": permutation_importance(trained, scored),
    }
    if not objective.classes:
        rows = _rows_to_plot(trained)
        if len(rows):
            actual = scored.data.y[rows]
            evaluation["scatter"] = predicted_against_actual(actual, scored.predicted[rows])
    elif objective.classes <= MOST_CLASSES_IN_CONFUSION_MATRIX:
        evaluation["confusion"] = objective.confusion(scored.data.y, scored.predicted).tolist()
    if objective.classes == 2:
        evaluation["f1_class"] = description.target.keys[objective.rarest]
    return model_report(description, notices, **evaluation)


def model_report(description: ModelDescription, notices: list[str], **evaluation: Any) -> bytes:
    """Returns the report of a model alone. `evaluation` adds the sections that need rows."""
    rules_fit_on_page = len(description.tree.leaves) <= MOST_LISTED_RULES
    page = render(
        "report.html",
        package="whytree_training",
        description=description,
        notices=notices,
        rules=as_text(description) if rules_fit_on_page else None,
        picture=as_svg(description, most_leaves=MOST_DRAWN_LEAVES),
        metric_names=METRIC_NAMES,
        **evaluation,
    )
    return page.encode()


def _rows_to_plot(trained: Trained) -> Indexes:
    """Returns the scored rows, less the training rows of leaves whose statistics are withheld."""
    if trained.held_out:
        return np.arange(len(trained.held_out.predicted))
    tree = trained.model.description.tree
    leaves = [tree.nodes[number] for number in tree.leaves]
    withheld_estimates = [leaf.value[0] for leaf in leaves if leaf.impurity == WITHHELD]
    return np.flatnonzero(~np.isin(trained.training.predicted, withheld_estimates))
