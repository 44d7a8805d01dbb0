"""Narrows a very wide table to the features that a readable tree could have room for."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.objective import Objective

MOST_COLUMNS = 64
MOST_WORDS = 1_000
JUDGING_ROWS = 10_000


def useful_columns(x: Features, y: Floats, classes: int, seed: int) -> Indexes:
    """The columns that a quick forest uses most, in the table's order."""
    if len(x.sizes) <= MOST_COLUMNS:
        return np.arange(len(x.sizes))
    rows = np.random.default_rng(seed).permutation(len(y))[:JUDGING_ROWS]
    x, y = x[rows], y[rows] if classes else (y[rows] - y.mean()) / (y.std() or 1)
    views = RankEncoder(x, Objective(classes).targets(y))
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        40, max_features=0.1, max_depth=10, max_samples=0.5, random_state=seed, n_jobs=-1
    )
    importances = views.by_column(forest.fit(views.matrix(x), y).feature_importances_)
    return np.sort(np.argsort(-importances, kind="stable")[:MOST_COLUMNS])


def useful_words(words: sparse.csc_array, labels: Floats) -> sparse.csc_array:
    """The matrix with every word emptied but those whose presence says most about the labels."""
    present = (words > 0).astype(float)
    strength = ((present.T @ (labels - labels.mean(axis=0))) ** 2).sum(axis=1) / present.sum(
        axis=0
    ).clip(1)
    kept = np.zeros(words.shape[1])
    kept[np.argsort(-strength, kind="stable")[:MOST_WORDS]] = 1
    return (words @ sparse.diags_array(kept)).tocsc() if words.shape[1] else words
