"""Fits the linear model and the boosted trees that the report compares a model with.

Each returns the scored rows' probabilities, or their estimates as a column.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.cart.ranks import target_orders
from whytree_training.learners.distillation.screening import telling_words
from whytree_training.learners.objective import target_matrix
from whytree_training.learners.quiet import quietly

LOGISTIC_ITERATIONS = 100
LARGEST_NUMBER = 1e150  # the square of a larger one could overflow

# Boosting takes fewer and longer steps than `--algorithm boosted`, to be quick.
ROUNDS = 50
FEWEST_ROUNDS = 12
MOST_TREES = 200
TOTAL_LEARNING_RATE = 7.0  # shared among the rounds
MOST_LEARNING_RATE = 0.3
LEAVES = (4, 24)  # the fewest and the most in a tree
ROWS_PER_LEAF = 60  # of the rarer class, for two classes
LEAF_ROWS = (3, 20)
BINS = 63
L2_PENALTY = 1.0
MOST_WORDS = 150


def linear_values(x: Features, y: Floats, classes: int, scored_x: Features) -> Floats:
    """Returns the values of a logistic or ridge regression."""
    model = LogisticRegression(max_iter=LOGISTIC_ITERATIONS) if classes else Ridge()
    matrix = _design_matrix(x, x)
    return _fit_and_answer(model, matrix, y, x.weights, classes, _design_matrix(scored_x, x))


def boosted_values(x: Features, y: Floats, classes: int, scored_x: Features) -> Floats:
    """Returns the values of scikit-learn's histogram boosting."""
    scale = 1.0 if classes else float(np.ptp(y))  # its gradients are float32, which is narrow
    targets = target_matrix(y / scale, classes)
    words = telling_words(x.words, targets, MOST_WORDS)
    matrix = _boosting_matrix(x, x, targets, words)
    scored_matrix = _boosting_matrix(scored_x, x, targets, words)
    model = _booster(y, classes)
    return scale * _fit_and_answer(model, matrix, y / scale, x.weights, classes, scored_matrix)


def _fit_and_answer(
    model: Any, matrix: Any, y: Floats, weights: Floats | None, classes: int, scored_matrix: Any
) -> Floats:
    """Fits a model on one thread, so that cores do not change it, and returns its values."""
    with quietly(), threadpool_limits(1):  # a fit that has not converged is enough to compare with
        model.fit(matrix, y, sample_weight=weights)
        if not classes:
            return np.asarray(model.predict(scored_matrix)[:, np.newaxis])
        values = np.zeros((scored_matrix.shape[0], classes))
        values[:, model.classes_.astype(np.intp)] = model.predict_proba(scored_matrix)
    return values


def _booster(y: Floats, classes: int) -> Any:
    """Returns unfitted boosting, with smaller trees where there is less to learn from."""
    trees_in_round = classes if classes > 2 else 1
    rounds = int(np.clip(MOST_TREES // trees_in_round, FEWEST_ROUNDS, ROUNDS))
    telling_rows = min(y.sum(), len(y) - y.sum()) if classes == 2 else len(y) / trees_in_round
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return kind(
        max_iter=rounds,
        learning_rate=min(TOTAL_LEARNING_RATE / rounds, MOST_LEARNING_RATE),
        max_leaf_nodes=int(np.clip(telling_rows // ROWS_PER_LEAF, *LEAVES)),
        min_samples_leaf=int(np.clip(len(y) // ROWS_PER_LEAF, *LEAF_ROWS)),
        max_bins=BINS,
        l2_regularization=L2_PENALTY,
        early_stopping=False,
        random_state=0,
    )


def _boosting_matrix(x: Features, training_x: Features, targets: Floats, words: Indexes) -> Floats:
    """Returns boosting's input: numbers, categories ranked by their mean target, and some words."""
    columns = [np.zeros(len(x)), x.words[:, words].toarray()]  # so that there is always a column
    for feature, category_count in enumerate(x.sizes):
        values = x.values(feature)
        training_values = training_x.values(feature)
        if category_count:
            codes = _codes(training_values, category_count)
            counts = np.bincount(codes, training_x.weights, category_count + 1)
            order, *_ = target_orders(codes, counts, targets, training_x.weights)
            columns.append(order[_codes(values, category_count)])
        elif not np.isnan(training_values).all():
            columns.append(values.clip(-LARGEST_NUMBER, LARGEST_NUMBER))
    return np.column_stack(columns)


def _codes(values: Floats, category_count: int) -> Indexes:
    """Returns the categories' codes, with one more for missing and unseen values."""
    return np.where(values >= 0, values, category_count).astype(np.intp)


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
