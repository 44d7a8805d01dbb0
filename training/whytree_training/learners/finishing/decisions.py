"""Chooses what a tree's leaves predict, to suit a metric, once the tree's shape is given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold
from whytree_training.learners.cutoff import short_decimal
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.validation import folds, in_parallel, validation_rows

RARITY_POWERS = (0.25, 0.5, 0.75, 1)  # how strongly to favour rare classes; 1 balances them
HIGHEST_CUTOFF = 0.99  # rounding may not make it 1

# Trains a tree with a decision rule on a fold's training rows, and values its validation rows.
FoldPredictor = Callable[[Objective, Fold], Floats]


def decision_rules(objective: Objective, y: Floats, weights: Floats) -> list[Objective]:
    """Returns the objective with each cost matrix worth trying, the unchanged one first."""
    if objective.metric not in ("f1", "balanced-accuracy") or objective.costs is not None:
        return [objective]
    if objective.threshold is not None:
        return [objective]
    # These metrics reward predicting a rare class before it is the likeliest one.
    counts = np.bincount(y.astype(np.intp), weights, objective.classes).clip(1)
    rarity = weights.sum() / objective.classes / counts
    is_mistake = 1 - np.eye(objective.classes)
    rules = [objective]
    for power in RARITY_POWERS:
        costs = is_mistake * rarity[:, np.newaxis] ** power
        threshold = None
        if objective.classes == 2:
            mistake_costs = costs.sum(axis=1)
            break_even = 1 - mistake_costs[objective.positive] / mistake_costs.sum()
            threshold = min(short_decimal(break_even), HIGHEST_CUTOFF)
        rules.append(replace(objective, costs=costs, threshold=threshold))
    return rules


def best_decision_rule(
    objective: Objective, x: Features, y: Floats, seed: int, predict_fold: FoldPredictor
) -> Objective:
    """Returns the decision rule with the best cross-validated score."""
    weights = x.row_weights()
    rules = decision_rules(objective, y, weights)
    if len(rules) == 1 or len(y) == 1:
        return objective
    all_folds = folds(y, by_class=True, seed=seed, x=x)
    rows = validation_rows(all_folds)

    def cross_validated_score(rule: Objective) -> float:
        values = in_parallel(partial(predict_fold, rule, fold) for fold in all_folds)
        return rule.scaled_score(y[rows], np.concatenate(values), weights[rows])

    return max(rules, key=cross_validated_score)


def predict_medians(root: TrainingNode, x: Features, y: Floats) -> None:
    """Gives each node its rows' median, the estimate with the least absolute error."""
    weights = x.row_weights()
    for node, rows in root.visit(x):
        if x.weights is None:
            node.value = np.median(y[rows], keepdims=True)
        else:
            node.value = np.quantile(y[rows], [0.5], weights=weights[rows], method="inverted_cdf")
