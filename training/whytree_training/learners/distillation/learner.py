"""Distillation: one tree imitates an ensemble, which can label far more rows than the table has."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.cart.learner import Cart, can_be_binned
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.distillation.screening import keep_useful_words
from whytree_training.learners.distillation.synthetic import add_synthetic_rows, similar_pairs
from whytree_training.learners.distillation.teacher import Matrix, Teacher
from whytree_training.learners.finishing.refit import skip_one_sided_splits
from whytree_training.learners.impurity import angles
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import target_matrix

# A table with more cells is sampled, though never to fewer rows than MIN_SAMPLED_ROWS.
MAX_REAL_CELLS = 4_000_000
MIN_SAMPLED_ROWS = 10_000
MIN_CELLS_PER_ROW = 20  # a narrower row takes about as long

PLENTY_OF_ROWS = 150_000
MAX_SYNTHETIC_ROWS = 100_000
MAX_SYNTHETIC_CELLS = 8_000_000
SYNTHETIC_ROWS_PER_REAL_ROW = 200
DRAFT_SHARE = 0.2  # of the synthetic rows, which is enough to judge a tree by

LEAF_ROWS = 3  # real or synthetic
CLASSIFIER_REAL_LEAF_ROWS = 2  # a leaf of one would give that row's class away


@dataclass(frozen=True)
class Distilled:
    """The learner that grows CART on real and synthetic rows, as a teacher labels them."""

    name: ClassVar[str] = "distilled"

    limits: Limits = Limits()
    seed: int = 0
    is_draft: bool = False  # a fold's tree, which is scored and never published

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """Grows a tree and returns its root. Its values are the teacher's, not the rows' own."""
        is_plentiful = has_plenty_of_rows(x)
        examples, labels = self._labelled_examples(x, y, classes, is_plentiful)
        examples = replace(examples, words=keep_useful_words(examples.words, labels))
        student = Cart(replace(self.limits, leaf_rows=LEAF_ROWS), seed=self.seed)
        # As angles, a rise from 1% to 4% counts as much as one from 45% to 55%.
        grow = student.grow_binned if is_plentiful else student.grow_least_squares
        root = grow(examples, angles(labels) if classes else labels)

        # No leaf may rest on synthetic rows alone. Leaves with too few real rows go before pruning,
        # so that it keeps the splits that must then sort their rows.
        fewest_rows = CLASSIFIER_REAL_LEAF_ROWS if classes else 1
        for node, rows in root.visit(x):
            skip_one_sided_splits(node, x, rows, fewest_rows)
        # That sent some examples to other nodes, so the nodes are measured again.
        weights = examples.row_weights()
        for node, rows in root.visit(examples):
            node_labels = labels[rows]
            node.weight = float(weights[rows].sum())
            shares = weights[rows] / node.weight
            node.value = shares @ node_labels
            node.taught_value = node.value
            node.impurity = float((shares @ (node_labels - node.value) ** 2).sum())
        return root

    def _labelled_examples(
        self, x: Features, y: Floats, classes: int, is_plentiful: bool
    ) -> tuple[Features, Floats]:
        """Trains a teacher, and returns real and synthetic rows with its label for each.

        Plentiful rows need no synthetic ones, and a teacher does as well on them without a forest.
        """
        random = np.random.default_rng(self.seed)
        row_width = max(x.column_count, classes)
        max_real_rows = max(MIN_SAMPLED_ROWS, MAX_REAL_CELLS // max(row_width, MIN_CELLS_PER_ROW))
        if len(y) > max_real_rows:
            sample = random.permutation(len(y))[:max_real_rows]
            x = x[sample]
            y = y[sample]

        centre = 0.0
        scale = 1.0
        if not classes:
            centre = float(y.mean())
            scale = float(y.std()) or 1.0
        scaled_y = (y - centre) / scale

        encoder = RankEncoder(x, target_matrix(scaled_y, classes))
        matrix = _row_major(encoder.transform(x))
        teacher = Teacher(x, matrix, scaled_y, classes, self.seed, with_forest=not is_plentiful)
        if is_plentiful:
            return x, teacher.label(matrix) * scale + centre

        synthetic_count = min(
            MAX_SYNTHETIC_ROWS,
            SYNTHETIC_ROWS_PER_REAL_ROW * len(y),
            MAX_SYNTHETIC_CELLS // row_width,
        )
        if self.is_draft:
            synthetic_count = round(DRAFT_SHARE * synthetic_count)
        pairs = similar_pairs(matrix, scaled_y, classes, synthetic_count, random, self.seed)
        examples = add_synthetic_rows(x, pairs, random)
        scaled_labels = teacher.label(_row_major(encoder.transform(examples)))
        return examples, scaled_labels * scale + centre


def has_plenty_of_rows(x: Features) -> bool:
    """Whether a table, or a fold of it, is large enough for the quicker ways of learning."""
    return len(x) > PLENTY_OF_ROWS and can_be_binned(x)


def _row_major(matrix: Matrix) -> Matrix:
    """Returns the matrix stored row by row, which is how the teacher's models read it."""
    return matrix.tocsr() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
