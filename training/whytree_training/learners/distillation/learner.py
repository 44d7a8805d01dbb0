"""One tree that imitates an ensemble, which can label far more rows than the table has."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.distillation.screening import useful_words
from whytree_training.learners.distillation.teacher import Matrix, Teacher
from whytree_training.learners.finishing.refit import splice
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

MADE_ROWS = 40_000
SWAPPED = 0.4  # the share of a made row's values that come from a similar row
SWAPPED_WORDS = 0.2
MOST_CELLS = 4_000_000  # of real rows; a larger table is sampled


class Distilled(Learner):
    name = "distilled"

    def __init__(self, limits: Limits = Limits(), seed: int = 0) -> None:
        self.limits, self.seed = limits, seed

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        random, all_x = np.random.default_rng(self.seed), x
        if len(y) > (most := max(10_000, MOST_CELLS // max(len(x.sizes), classes, 20))):
            rows = random.permutation(len(y))[:most]
            x, y = x[rows], y[rows]
        centre, scale = (0.0, 1.0) if classes else (float(y.mean()), float(y.std()) or 1.0)
        y = (y - centre) / scale
        views = RankEncoder(x, Objective(classes).targets(y))
        matrix = _by_row(views.matrix(x))
        teacher = Teacher(matrix, y, classes, x.words.shape[1], self.seed)
        made = min(MADE_ROWS, 50 * len(y), 2 * MOST_CELLS // max(len(x.sizes), classes))
        taught = _with_made_rows(x, *self._similar_pairs(matrix, y, classes, made, random), random)
        labels = teacher.label(_by_row(views.matrix(taught))) * scale + centre

        taught = replace(taught, words=useful_words(taught.words, labels))
        root = Cart(replace(self.limits, leaf_rows=3), seed=self.seed).grow_on_values(
            taught, labels
        )
        for node, rows in root.visit(all_x):  # no leaf may rest on made rows alone
            splice(node, all_x, rows)
        for node, rows in root.visit(taught):
            node.weight, node.value, node.impurity = (
                len(rows),
                labels[rows].mean(0),
                float(labels[rows].var(0).sum()),
            )
        return root

    def _similar_pairs(
        self, matrix: Matrix, y: Floats, classes: int, count: int, random: np.random.Generator
    ) -> tuple[Indexes, Indexes]:
        """Random rows, each with another that a random tree puts in the same leaf."""
        trees, size = 8, 64 if sparse.issparse(matrix) else 16
        forest = (RandomForestClassifier if classes else RandomForestRegressor)(
            trees,
            min_samples_leaf=min(size, max(2, len(y) // 20)),
            max_features="sqrt",
            random_state=self.seed,
        )
        own, other = random.integers(len(y), size=(2, count))
        for tree, leaves in enumerate(forest.fit(matrix, y).apply(matrix).T):
            order, wanted = np.argsort(leaves, kind="stable"), leaves[own[tree::trees]]
            first, last = (
                np.searchsorted(leaves[order], wanted, side) for side in ("left", "right")
            )
            other[tree::trees] = order[random.integers(first, last)]
        return own, other


def _with_made_rows(
    x: Features, own: Indexes, other: Indexes, random: np.random.Generator
) -> Features:
    dense = np.where(
        random.random((len(own), len(x.sizes))) < SWAPPED, x.dense[other], x.dense[own]
    )
    words = x.words.tocsr()
    kept, borrowed = words[own], words[other]
    kept.data *= random.random(kept.nnz) >= SWAPPED_WORDS
    borrowed.data *= random.random(borrowed.nnz) < SWAPPED_WORDS
    all_words = sparse.vstack([words, kept.maximum(borrowed)], format="csc")
    return Features(np.asfortranarray(np.vstack([x.dense, dense])), all_words, x.sizes)


def _by_row(matrix: Matrix) -> Matrix:
    return matrix.tocsr() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
