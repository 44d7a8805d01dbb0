"""Narrows a very wide table to the features that a readable tree could have room for."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.objective import target_matrix
from whytree_training.progress import step

MAX_COLUMNS = 64
MAX_WORDS = 1_000
SAMPLED_ROWS = 10_000


def useful_columns(x: Features, y: Floats, classes: int, seed: int) -> Indexes:
    """Returns the columns that a quick random forest uses most, in the table's order."""
    if x.column_count <= MAX_COLUMNS:
        return np.arange(x.column_count)

    if not classes:
        y = (y - y.mean()) / (y.std() or 1)
    rows = np.random.default_rng(seed).permutation(len(y))[:SAMPLED_ROWS]
    sample_x = x[rows]
    sample_y = y[rows]

    encoder = RankEncoder(sample_x, target_matrix(sample_y, classes))
    forest_type = RandomForestClassifier if classes else RandomForestRegressor
    forest = forest_type(
        n_estimators=40,
        max_features=0.1,
        max_depth=10,
        max_samples=0.5,
        random_state=seed,
        n_jobs=-1,
    )
    with step("Finding the useful columns"):
        forest.fit(encoder.transform(sample_x), sample_y, sample_weight=sample_x.row_weights())
    importances = encoder.sum_by_column(forest.feature_importances_)
    return np.sort(_highest(importances, MAX_COLUMNS))


def keep_useful_words(words: sparse.csc_array, labels: Floats) -> sparse.csc_array:
    """Returns the matrix with only the words whose presence says most about the labels.

    The other words' columns are emptied, so that every word keeps its feature number.
    """
    word_count = words.shape[1]
    if not word_count:
        return words
    is_kept = np.zeros(word_count)
    is_kept[telling_words(words, labels, MAX_WORDS)] = 1
    return (words @ sparse.diags_array(is_kept)).tocsc()


def telling_words(words: sparse.csc_array, labels: Floats, count: int) -> Indexes:
    """Returns the words whose presence says most about the labels, from the most telling."""
    presence = (words > 0).astype(float)
    rows_with_word = presence.sum(axis=0).clip(1)
    label_deviations = presence.T @ (labels - labels.mean(axis=0))
    explained_squares = (label_deviations**2).sum(axis=1) / rows_with_word
    return _highest(explained_squares, count)


def _highest(scores: np.ndarray, count: int) -> Indexes:
    """Returns the positions of the highest scores; of equals, the first."""
    return np.argsort(-scores, kind="stable")[:count]
