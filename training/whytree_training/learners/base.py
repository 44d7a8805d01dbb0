"""What all learners share: size limits and scikit-learn's estimator interface."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from whytree.model.columns import Floats
from whytree.model.tree import MAX_DEPTH
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode


@dataclass(frozen=True)
class Limits:
    depth: int = MAX_DEPTH
    leaves: int | None = None
    leaf_rows: int = 1
    split_rows: int = 2
    impurity: float = 0.0


class Learner(BaseEstimator):
    """Grows one draft tree. `fit` takes `Features`, or any matrix of numbers."""

    name: str
    regression = False

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """`y` holds positions among `classes` classes, or numbers if there are none."""
        raise NotImplementedError

    def fit(self, x: Features | Floats, y: np.ndarray) -> Self:
        classes = 0
        if not self.regression:
            self.classes_, y = np.unique(y, return_inverse=True)
            classes = len(self.classes_)
        self.root_ = self.grow(Features.of(x), np.asarray(y, float), classes)
        return self

    def predict_proba(self, x: Features | Floats) -> Floats:
        return self.root_.predict(Features.of(x))

    def predict(self, x: Features | Floats) -> np.ndarray:
        values = self.predict_proba(x)
        return values[:, 0] if self.regression else np.asarray(self.classes_[values.argmax(axis=1)])
