"""scikit-learn estimators that fit the same trees as `whytree train`."""

from whytree_training.estimators.trees import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor"]
