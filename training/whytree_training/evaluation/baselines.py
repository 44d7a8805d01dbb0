"""Three models to compare one with: a constant, a linear model and boosted trees.

They learn from the same weighted rows, or from a sample of many, and decide by the same costs.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.dataset import MIN_ROWS_TO_HOLD_OUT, Dataset
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import folds
from whytree_training.evaluation.other_models import boosted_values, linear_values
from whytree_training.evaluation.sampling import SAMPLE_ROWS, rows_used, sample_rows
from whytree_training.learners.cutoff import LIKELIER_CLASS, choose_cutoff
from whytree_training.learners.fit import chooses_cutoff
from whytree_training.learners.objective import Objective
from whytree_training.learners.validation import validation_rows
from whytree_training.publish.scoring import answers_for
from whytree_training.publish.trained import Trained
from whytree_training.scores import Answers

CONSTANT = "Constant"
LINEAR = "Linear model"
BOOSTED = "Boosted model"

MOST_CELLS = 600_000  # to learn from; a class counts as several columns
COLUMNS_PER_CLASS = 4
FEWEST_SAMPLED_ROWS = 2_000
MOST_BOOSTED_CLASSES = 30  # boosting grows a tree for each class in each round
CUTOFF_FOLDS = 3
ROWS_FOR_ONE_FOLD = 10_000

# Fits on features and targets of so many classes, and returns the values of other features.
Learner = Callable[[Features, Floats, int, Features], Floats]


class Baselines(NamedTuple):
    """What other models answered for some rows, beside the model's own answers for those rows."""

    own: Answers
    others: dict[str, Answers]
    notes: list[str]


def trained_baselines(trained: Trained) -> Baselines:
    """Returns the baselines of a trained model, on its scored rows or on a sample of them."""
    training = trained.training
    scored = trained.held_out or training
    classes = trained.objective.classes
    width = training.x.column_count + COLUMNS_PER_CLASS * classes
    affordable_rows = int(np.clip(MOST_CELLS // width, FEWEST_SAMPLED_ROWS, SAMPLE_ROWS))
    fit_rows = np.sort(sample_rows(len(training.x), affordable_rows))
    x = training.x[fit_rows]
    y = training.data.y[fit_rows]
    rows = np.sort(sample_rows(len(scored.x)))
    data = scored.data.take(rows)
    scored_x = scored.x[rows]

    rule = trained.decision_rule
    has_own_cutoff = chooses_cutoff(trained.options, trained.objective)
    moved_cutoff = has_own_cutoff and rule.threshold != LIKELIER_CLASS
    constant_rule = trained.objective if has_own_cutoff else rule
    others = {CONSTANT: constant_answers(training.data, constant_rule, data)}
    learners = _learners(y, classes)
    for name, learner in learners.items():
        if moved_cutoff:
            rule = replace(rule, threshold=_cutoff(learner, x, y, rule))
        values = _values(learner, x, y, classes, scored_x)
        others[name] = answers_for(data, rule.decide(values), values)

    notes = []
    if learners and len(y) < len(training.x):
        used = rows_used(len(y), len(training.x), "training")
        notes.append(f"The other models learned from {used}; with all, they could do better.")
    if BOOSTED in learners:
        notes.append("The boosted model is a quick one, and is not tuned.")
    probabilities = scored.answers.probabilities
    own_probabilities = None if probabilities is None else probabilities[rows]
    return Baselines(answers_for(data, scored.predicted[rows], own_probabilities), others, notes)


def constant_answers(training: Dataset, rule: Objective, scored: Dataset) -> Answers:
    """Returns the answers of a model that gives every row the training rows' average."""
    values = _constant_values(training.y, training.weights, rule.classes, len(scored.y))
    predicted = np.full(len(values), rule.decide_one(values[0]))
    return answers_for(scored, predicted, values)


def _learners(y: Floats, classes: int) -> dict[str, Learner]:
    """Returns the learners that are worth fitting to these targets."""
    if len(y) < MIN_ROWS_TO_HOLD_OUT // 2:
        return {}
    if classes > MOST_BOOSTED_CLASSES:
        return {LINEAR: linear_values}
    return {LINEAR: linear_values, BOOSTED: boosted_values}


def _values(learner: Learner, x: Features, y: Floats, classes: int, scored_x: Features) -> Floats:
    """Returns a learner's values for the scored rows. Of one target, it learns a constant."""
    if y.min() == y.max():
        return _constant_values(y, x.weights, classes, len(scored_x))
    return learner(x, y, classes, scored_x)


def _cutoff(learner: Learner, x: Features, y: Floats, rule: Objective) -> float | None:
    """Returns the cut-off for a learner's out-of-fold probabilities."""
    all_folds = folds(y, True, 0, CUTOFF_FOLDS, x.groups, x.times)
    if len(all_folds[0].training) == 0:
        return None
    if len(y) >= ROWS_FOR_ONE_FOLD:
        all_folds = all_folds[:1]
    values = [_values(learner, x[fit], y[fit], rule.classes, x[rows]) for fit, rows in all_folds]
    scored = validation_rows(all_folds)
    weights = None if x.weights is None else x.weights[scored]
    probabilities = np.concatenate(values)[:, rule.positive]
    return choose_cutoff(y[scored] == rule.positive, probabilities, weights)


def _constant_values(y: Floats, weights: Floats | None, classes: int, row_count: int) -> Floats:
    """Returns the classes' shares, or the mean, for each of this many rows."""
    if classes:
        totals = np.bincount(y.astype(np.intp), weights, minlength=classes)
        value = totals / totals.sum()
    else:
        value = np.array([np.average(y, weights=weights)])
    return np.broadcast_to(value, (row_count, len(value)))
