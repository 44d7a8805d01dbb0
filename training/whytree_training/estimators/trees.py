"""`TreeClassifier` and `TreeRegressor`."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from whytree.model.columns import Floats
from whytree_training.estimators.base import TreeEstimator, value_errors
from whytree_training.estimators.inputs import read_classes, read_quantity


class TreeClassifier(ClassifierMixin, TreeEstimator):
    """A scikit-learn classifier that fits one readable tree, as `whytree train` does.

    X is a matrix, or a pandas or Polars frame of numbers, categories, booleans, dates, text and
    blanks. The parameters are the command's options, with `random_state` for the seed.

    Attributes:
        model_: The fitted `whytree.Model`, which explains rows and prints the rules.
        classes_: The classes, in the order of `predict_proba`'s columns.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fits the tree on all the rows."""
        target, positions, classes = read_classes(y)
        self._fit(X, target, positions)
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Returns each row's class: the likeliest, unless `threshold`, `metric` or costs decide."""
        outcomes = self._predictions(X).outcomes
        return self.classes_[outcomes]

    def predict_proba(self, X: Any) -> Floats:
        """Returns each row's probability of each of `classes_`."""
        return self._predictions(X).probabilities


class TreeRegressor(RegressorMixin, TreeEstimator):
    """A scikit-learn regressor that fits one readable tree, as `whytree train` does.

    X is a matrix, or a pandas or Polars frame of numbers, categories, booleans, dates, text and
    blanks. The parameters are the command's options, with `random_state` for the seed.

    Attributes:
        model_: The fitted `whytree.Model`, which explains rows and prints the rules.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fits the tree on all the rows."""
        with value_errors():
            target, numbers = read_quantity(y)
        self._fit(X, target, numbers)
        return self

    def predict(self, X: Any) -> Floats:
        """Returns each row's estimate."""
        return self._predictions(X).labels
