"""Makes synthetic rows for a teacher to label, each by mixing two similar real rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.distillation.teacher import Matrix

# The share of a synthetic row's values, and of its words, that come from the donor.
DONATED_VALUES = 0.4
DONATED_WORDS = 0.2

# Rows are similar if they share a leaf in one tree of a small random forest.
TREES = 8
LEAF_ROWS = 16
LEAF_ROWS_WITH_WORDS = 64
SMALL_TABLE_LEAVES = 20  # a small table's leaves shrink to leave room for this many


class RowPairs(NamedTuple):
    """For each synthetic row, the real row that it starts from and the one that it borrows from."""

    bases: Indexes
    donors: Indexes


def similar_pairs(
    matrix: Matrix, y: Floats, classes: int, count: int, random: np.random.Generator, seed: int
) -> RowPairs:
    """Returns random rows, each paired with a random row from its leaf in a random tree."""
    usual_leaf_rows = LEAF_ROWS_WITH_WORDS if sparse.issparse(matrix) else LEAF_ROWS
    leaf_rows = min(usual_leaf_rows, max(2, len(y) // SMALL_TABLE_LEAVES))
    forest_type = RandomForestClassifier if classes else RandomForestRegressor
    forest = forest_type(TREES, min_samples_leaf=leaf_rows, max_features="sqrt", random_state=seed)
    leaves_by_tree = forest.fit(matrix, y).apply(matrix).T

    bases, donors = random.integers(len(y), size=(2, count))
    for tree, leaves in enumerate(leaves_by_tree):
        own_pairs = slice(tree, None, TREES)  # the trees take turns
        donors[own_pairs] = _random_leaf_mates(bases[own_pairs], leaves, random)
    return RowPairs(bases, donors)


def _random_leaf_mates(rows: Indexes, leaves: Indexes, random: np.random.Generator) -> Indexes:
    """Returns a random row from the same leaf as each of `rows`, given every row's leaf."""
    rows_by_leaf = np.argsort(leaves, kind="stable")
    sorted_leaves = leaves[rows_by_leaf]
    starts = np.searchsorted(sorted_leaves, leaves[rows], "left")
    stops = np.searchsorted(sorted_leaves, leaves[rows], "right")
    return rows_by_leaf[random.integers(starts, stops)]


def add_synthetic_rows(x: Features, pairs: RowPairs, random: np.random.Generator) -> Features:
    """Returns the real rows, followed by a random mix of each pair."""
    is_donated = random.random((len(pairs.bases), x.column_count)) < DONATED_VALUES
    mixed_values = np.where(is_donated, x.dense[pairs.donors], x.dense[pairs.bases])

    real_words = x.words.tocsr()
    kept_words = real_words[pairs.bases]
    kept_words.data *= random.random(kept_words.nnz) >= DONATED_WORDS
    donated_words = real_words[pairs.donors]
    donated_words.data *= random.random(donated_words.nnz) < DONATED_WORDS
    mixed_words = kept_words.maximum(donated_words)

    dense = np.asfortranarray(np.vstack([x.dense, mixed_values]))
    words = sparse.vstack([real_words, mixed_words], format="csc")
    weights = None if x.weights is None else np.append(x.weights, x.weights[pairs.bases])
    return replace(x, dense=dense, words=words, weights=weights, groups=None, times=None)
