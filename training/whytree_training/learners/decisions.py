"""Serves a metric by what the leaves predict, where the tree's shape is already given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.learners.draft import Draft
from whytree_training.learners.goal import Goal
from whytree_training.learners.validation import folds, in_parallel
from whytree_training.tables.features import Features

Trial = Callable[[Goal, Indexes, Indexes], Floats]  # fits on some rows, and predicts the others


def decision_rules(goal: Goal, y: Floats) -> list[Goal]:
    """Returns the goal with each cost matrix worth trying, the plain one first."""
    if goal.metric not in ("f1", "balanced-accuracy") or goal.costs is not None:
        return [goal]
    # These metrics reward naming a rare class before it is the likeliest one.
    counts = np.bincount(y.astype(np.intp), minlength=goal.classes).clip(1)
    rarity = len(y) / goal.classes / counts
    mistakes = 1 - np.eye(goal.classes)
    costs = [mistakes * rarity[:, None] ** power for power in (0.25, 0.5, 0.75, 1)]
    return [goal, *(replace(goal, costs=each) for each in costs)]


def best_decision_rule(goal: Goal, y: Floats, seed: int, trial: Trial) -> Goal:
    """Returns the decision rule with the best cross-validated score."""
    rules = decision_rules(goal, y)
    if len(rules) == 1 or len(y) == 1:
        return goal
    parts = folds(y, by_class=True, seed=seed)
    actual = np.concatenate([y[scored] for _, scored in parts])

    def merit(rule: Goal) -> float:
        predicted = in_parallel(partial(trial, rule, *part) for part in parts)
        return goal.merit(actual, np.concatenate(predicted))

    return max(rules, key=merit)


def predict_medians(root: Draft, x: Features, y: Floats) -> None:
    """Gives each node its rows' median, the estimate with the least absolute error."""
    for node, rows in root.visit(x):
        node.value = np.median(y[rows], keepdims=True)
