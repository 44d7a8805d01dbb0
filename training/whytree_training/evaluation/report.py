"""report.html: one self-contained page about one model."""

from typing import Any

import numpy as np

from whytree.model.columns import Indexes
from whytree.model.description import ModelDescription
from whytree.model.tree import WITHHELD
from whytree.render.rules.picture import as_svg
from whytree.render.rules.text import as_text
from whytree.templates import render
from whytree_training.evaluation.findings import baselines, permutation_importance
from whytree_training.evaluation.plots import predicted_against_actual
from whytree_training.publish.trained import Trained

DRAWN_LEAVES = 600
LISTED_RULES = 5_000
CONFUSED_CLASSES = 60
METRIC_NAMES = {
    "f1": "F1",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "balanced-accuracy": "balanced accuracy",
}


def training_report(trained: Trained, notices: list[str]) -> bytes:
    description, objective, scored = (
        trained.model.description,
        trained.objective,
        trained.held_out or trained.training,
    )
    values: dict[str, Any] = {
        "scored_rows": len(scored.data.y),
        "baselines": baselines(trained, scored),
        "permutation": permutation_importance(trained, scored),
    }
    if not objective.classes:
        rows = _plotted_rows(trained)
        if len(rows):
            actual = scored.data.y[rows]
            values["scatter"] = predicted_against_actual(actual, scored.predicted[rows])
    elif objective.classes <= CONFUSED_CLASSES:
        values["confusion"] = objective.confusion(scored.data.y, scored.predicted).tolist()
    if objective.classes == 2:
        values["f1_class"] = description.target.keys[objective.rarest]
    return model_report(description, notices, **values)


def _plotted_rows(trained: Trained) -> Indexes:
    """The scored rows, less the training rows of leaves whose statistics are withheld."""
    if trained.held_out:
        return np.arange(len(trained.held_out.predicted))
    tree = trained.model.description.tree
    leaves = [tree.nodes[number] for number in tree.leaves]
    withheld = [leaf.value[0] for leaf in leaves if leaf.impurity == WITHHELD]
    return np.flatnonzero(~np.isin(trained.training.predicted, withheld))


def model_report(description: ModelDescription, notices: list[str], **values: Any) -> bytes:
    """The parts that need only the model; `values` add those that need rows."""
    rules = as_text(description) if len(description.tree.leaves) <= LISTED_RULES else None
    picture = as_svg(description, most_leaves=DRAWN_LEAVES)
    values |= {
        "description": description,
        "notices": notices,
        "rules": rules,
        "picture": picture,
        "metric_names": METRIC_NAMES,
    }
    return render("report.html", package="whytree_training", **values).encode()
