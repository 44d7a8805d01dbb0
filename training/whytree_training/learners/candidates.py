"""Judges one learner for `auto`: finds its best size and decision rule on the folds."""

from functools import cache
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners import sizing
from whytree_training.learners.base import Learner
from whytree_training.learners.distillation.calibration import (
    Calibration,
    FoldLeaves,
    best_calibration,
    calibrated_probabilities,
    measure_leaves,
)
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.finishing.decisions import decision_rules
from whytree_training.learners.node import Cut, TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.curve import CrossValidation


class Candidate(NamedTuple):
    """A learner at its best, and how its trees then did on the folds."""

    learner: Learner
    objective: Objective  # with the rule that it decides by
    pruned_for: Objective  # with the rule that suits its values before calibration
    strength: int  # a position on the pruning path
    calibration: Calibration
    values: Floats  # for the folds' validation rows
    net_score: float


def best_candidate(
    learner: Learner,
    roots: list[TrainingNode],
    validation: CrossValidation,
    objective: Objective,
    max_leaves: int,
) -> Candidate:
    """Prunes the learner's tree for each fold to the best size, and scores them."""
    rules = decision_rules(objective, validation.y, validation.x.row_weights())
    pruned_for = objective
    if sizing.is_sized_by_teacher(learner, objective):
        strength = sizing.teachers_strength(roots[0], validation.y, objective, max_leaves)
    else:
        pruned_for, strength = _best_pruning(learner, roots, validation, rules, max_leaves)
    for root, fold in zip(roots, validation.folds, strict=True):
        sizing.prune(root, learner, pruned_for, strength, max_leaves)
        _centre_cuts(root, validation.x[fold.training])

    calibration = Calibration()
    if isinstance(learner, Distilled) and objective.classes:
        calibration, values = _calibrated_values(roots, validation)
    else:
        pairs = zip(roots, validation.folds, strict=True)
        by_fold = [root.predict(validation.x[fold.validation]) for root, fold in pairs]
        values = np.concatenate(by_fold)

    rule = max(rules, key=lambda rule: validation.score(rule, values))
    leaves = np.array([root.count_leaves() for root in roots])
    net_score = validation.score(rule, values) - float(sizing.price(leaves, objective).mean())
    return Candidate(learner, rule, pruned_for, strength, calibration, values, net_score)


def _best_pruning(
    learner: Learner,
    roots: list[TrainingNode],
    validation: CrossValidation,
    rules: list[Objective],
    max_leaves: int,
) -> tuple[Objective, int]:
    """Returns the decision rule and the strength of pruning that have the best net score."""
    net_scores = []
    for rule in rules:
        curve = validation.pruning_curve(roots, rule, sizing.pruning_risk(learner, rule))
        net_scores.append(sizing.net_scores(curve, rule, max_leaves))
    best = int(np.max(net_scores, axis=1).argmax())
    return rules[best], int(net_scores[best].argmax())


def _centre_cuts(root: TrainingNode, x: Features) -> None:
    """Moves each threshold to the middle of its gap, about where the published tree has it."""

    @cache
    def sorted_values(feature: int) -> Floats:
        return np.append(np.sort(x.values(feature)), np.nan)  # blanks come last

    for node in root.nodes():
        cut = node.split
        if not isinstance(cut, Cut) or x.is_word(cut.feature):
            continue
        values = sorted_values(cut.feature)
        next_value = float(values[np.searchsorted(values, cut.threshold, "right")])
        middle = cut.threshold / 2 + next_value / 2
        if middle < next_value:
            cut.threshold = middle


def _calibrated_values(
    roots: list[TrainingNode], validation: CrossValidation
) -> tuple[Calibration, Floats]:
    """Returns the best calibration of these distilled trees, and its out-of-fold probabilities."""
    x = validation.x
    y = validation.y
    classes = validation.classes
    fold_leaves = []
    scored_leaves = []
    for root, fold in zip(roots, validation.folds, strict=True):
        training, _ = measure_leaves(root, x[fold.training], y[fold.training], classes)
        scored, leaf_of_row = measure_leaves(root, x[fold.validation], y[fold.validation], classes)
        fold_leaves.append(FoldLeaves(training, scored))
        scored_leaves.append(leaf_of_row)

    calibration = best_calibration(fold_leaves)
    values = [
        calibrated_probabilities(leaves.training, calibration)[leaf_of_row]
        for leaves, leaf_of_row in zip(fold_leaves, scored_leaves, strict=True)
    ]
    return calibration, np.concatenate(values)
