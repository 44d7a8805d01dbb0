"""Scores a tree beside two simple models: a linear one and a constant."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.evaluation.sampling import SAMPLE_ROWS, sample_rows
from whytree_training.publish.trained import ScoredRows, Trained

LOGISTIC_ITERATIONS = 200
LARGEST_NUMBER = 1e150  # the square of a larger one could overflow


def baseline_scores(trained: Trained, scored: ScoredRows) -> dict[str, dict[str, float]]:
    """Returns the scores of the tree, of a linear model and of a constant, on the same rows."""
    predictions = {
        "This tree": scored.predicted,
        "Linear model": _predict_linear(trained, scored.x),
        "Constant": _predict_constant(trained, scored.x),
    }
    return {
        name: trained.objective.scores(scored.data.y, predicted)
        for name, predicted in predictions.items()
    }


def _predict_constant(trained: Trained, x: Features) -> Floats:
    """Returns for every row what a tree of one leaf would predict."""
    objective = trained.objective
    y = trained.training.data.y
    if objective.classes:
        leaf_value = np.bincount(y.astype(np.intp), minlength=objective.classes) / len(y)
    else:
        leaf_value = y.mean(keepdims=True)
    return np.full(len(x), objective.decide(leaf_value[None])[0])


def _predict_linear(trained: Trained, x: Features) -> Floats:
    """Returns the predictions of a logistic or ridge model, fitted on some training rows."""
    rows = sample_rows(len(trained.training.x))
    training_y = trained.training.data.y[rows]
    if len(np.unique(training_y)) <= 1:
        return _predict_constant(trained, x)
    training_x = trained.training.x[rows]
    is_classifier = bool(trained.objective.classes)
    model = LogisticRegression(max_iter=LOGISTIC_ITERATIONS) if is_classifier else Ridge()
    # A fit that has not converged is still enough to compare with.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(_design_matrix(training_x, training_x), training_y)

    batches = np.array_split(np.arange(len(x)), 1 + len(x) // SAMPLE_ROWS)
    predictions = [model.predict(_design_matrix(x[batch], training_x)) for batch in batches]
    return np.concatenate(predictions)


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
