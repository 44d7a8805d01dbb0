"""Serves a metric by what the leaves predict, where the tree's shape is already given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.validation import folds, in_parallel

Trial = Callable[
    [Objective, Indexes, Indexes], Floats
]  # fits on some rows, and predicts the others


def decision_rules(objective: Objective, y: Floats) -> list[Objective]:
    """Returns the goal with each cost matrix worth trying, the plain one first."""
    if objective.metric not in ("f1", "balanced-accuracy") or objective.costs is not None:
        return [objective]
    # These metrics reward naming a rare class before it is the likeliest one.
    counts = np.bincount(y.astype(np.intp), minlength=objective.classes).clip(1)
    rarity = len(y) / objective.classes / counts
    mistakes = 1 - np.eye(objective.classes)
    costs = [mistakes * rarity[:, None] ** power for power in (0.25, 0.5, 0.75, 1)]
    return [objective, *(replace(objective, costs=each) for each in costs)]


def best_decision_rule(objective: Objective, y: Floats, seed: int, trial: Trial) -> Objective:
    """Returns the decision rule with the best cross-validated score."""
    rules = decision_rules(objective, y)
    if len(rules) == 1 or len(y) == 1:
        return objective
    parts = folds(y, by_class=True, seed=seed)
    actual = np.concatenate([y[scored] for _, scored in parts])

    def merit(rule: Objective) -> float:
        predicted = in_parallel(partial(trial, rule, *part) for part in parts)
        return objective.merit(actual, np.concatenate(predicted))

    return max(rules, key=merit)


def predict_medians(root: TrainingNode, x: Features, y: Floats) -> None:
    """Gives each node its rows' median, the estimate with the least absolute error."""
    for node, rows in root.visit(x):
        node.value = np.median(y[rows], keepdims=True)
