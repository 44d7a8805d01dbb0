"""Two simple models to compare a trained one with: a linear one and a constant.

They learn from the same weighted rows, and decide by the same costs and cut-off rule.
"""

import warnings
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import folds
from whytree_training.evaluation.sampling import SAMPLE_ROWS, sample_rows
from whytree_training.learners.cutoff import choose_cutoff
from whytree_training.learners.fit import chooses_cutoff
from whytree_training.learners.objective import Objective
from whytree_training.publish.scoring import answers_for
from whytree_training.publish.trained import ScoredRows, Trained
from whytree_training.scores import Answers

LOGISTIC_ITERATIONS = 200
LARGEST_NUMBER = 1e150  # the square of a larger one could overflow
CUTOFF_FOLDS = 3


def linear_answers(trained: Trained, scored: ScoredRows) -> Answers:
    """Returns the answers of a logistic or ridge model, fitted on some of the training rows."""
    rows = sample_rows(len(trained.training.x))
    x = trained.training.x[rows]
    y = trained.training.data.y[rows]
    rule = trained.decision_rule
    if chooses_cutoff(trained.options, trained.objective):
        rule = replace(rule, threshold=_linear_cutoff(x, y, rule))
    values = _linear_values(x, y, rule.classes, scored.x)
    return answers_for(scored.data, rule.decide(values), values)


def constant_answers(trained: Trained, scored: ScoredRows) -> Answers:
    """Returns the answers of a model that gives every row the training rows' average."""
    training = trained.training
    has_own_cutoff = chooses_cutoff(trained.options, trained.objective)
    rule = trained.objective if has_own_cutoff else trained.decision_rule
    values = _constant_values(training.x, training.data.y, rule.classes, len(scored.x))
    predicted = np.full(len(values), rule.decide_one(values[0]))
    return answers_for(scored.data, predicted, values)


def _linear_cutoff(x: Features, y: Floats, rule: Objective) -> float | None:
    """Returns the cut-off for the linear model's out-of-fold probabilities."""
    all_folds = folds(y, True, 0, CUTOFF_FOLDS, x.groups, x.times)
    if len(all_folds[0].training) == 0:
        return None
    values = [_linear_values(x[fit], y[fit], rule.classes, x[rows]) for fit, rows in all_folds]
    scored = np.concatenate([fold.validation for fold in all_folds])
    weights = None if x.weights is None else x.weights[scored]
    probabilities = np.concatenate(values)[:, rule.positive]
    return choose_cutoff(y[scored] == rule.positive, probabilities, weights)


def _constant_values(x: Features, y: Floats, classes: int, row_count: int) -> Floats:
    """Returns the classes' shares, or the mean, for each of this many rows."""
    if classes:
        totals = np.bincount(y.astype(np.intp), x.weights, minlength=classes)
        value = totals / totals.sum()
    else:
        value = np.array([np.average(y, weights=x.weights)])
    return np.broadcast_to(value, (row_count, len(value)))


def _linear_values(x: Features, y: Floats, classes: int, scored_x: Features) -> Floats:
    """Fits a linear model, and returns each scored row's probabilities, or its estimate alone."""
    if len(np.unique(y)) <= 1:
        return _constant_values(x, y, classes, len(scored_x))
    model = LogisticRegression(max_iter=LOGISTIC_ITERATIONS) if classes else Ridge()
    # A fit that has not converged is still enough to compare with.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(_design_matrix(x, x), y, sample_weight=x.weights)

    values = np.zeros((len(scored_x), classes or 1))
    for batch in np.array_split(np.arange(len(values)), 1 + len(values) // SAMPLE_ROWS):
        matrix = _design_matrix(scored_x[batch], x)
        if classes:
            values[np.ix_(batch, model.classes_.astype(np.intp))] = model.predict_proba(matrix)
        else:
            values[batch, 0] = model.predict(matrix)
    return values


def _design_matrix(x: Features, training_x: Features) -> sparse.csr_array:
    """Returns a linear model's input: words, one-hot categories and standardised numbers."""
    blocks = [x.words]
    for feature, category_count in enumerate(x.sizes):
        values = x.values(feature)
        if category_count:
            blocks.append(_one_hot(values, category_count))
            continue
        training_values = training_x.values(feature)
        usable = training_values[np.abs(training_values) < LARGEST_NUMBER]
        if len(usable):
            blocks.append(_standardise(values, usable))
    blocks.append(sparse.csc_array((len(x), 1)))  # so that there is always a column
    return sparse.hstack(blocks, format="csr")


def _one_hot(codes: Floats, category_count: int) -> sparse.csc_array:
    """Returns a column for each category. Missing and unseen values are all zeros."""
    rows = np.flatnonzero(codes >= 0)
    columns = codes[rows].astype(int)
    return sparse.csc_array((np.ones(len(rows)), (rows, columns)), (len(codes), category_count))


def _standardise(values: Floats, training_values: Floats) -> sparse.csc_array:
    """Returns two columns: each value's z-score in the training range, and whether it's missing."""
    clipped = values.clip(training_values.min(), training_values.max())
    z_scores = (clipped - training_values.mean()) / (training_values.std() or 1)
    return sparse.csc_array(np.column_stack([np.nan_to_num(z_scores), np.isnan(values)]))
