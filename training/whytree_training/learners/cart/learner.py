"""CART, grown by scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.node import Split, TrainingNode
from whytree_training.learners.objective import Objective


class Cart(Learner):
    name = "cart"

    def __init__(self, limits: Limits = Limits(), criterion: str = "gini", seed: int = 0) -> None:
        self.limits, self.criterion, self.seed = limits, criterion, seed

    @property
    def regression(self) -> bool:  # type: ignore[override]
        return self.criterion == "squared_error"

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        targets = Objective(classes).targets(y)
        if not classes:
            return self.grow_on_values(x, targets)
        views = RankEncoder(x, targets)
        model = DecisionTreeClassifier(criterion=self.criterion, **self._settings()).fit(
            views.matrix(x), y.astype(int)
        )
        values = np.zeros((model.tree_.node_count, classes))
        values[:, model.classes_] = model.tree_.value[:, 0]
        return self._draft(model.tree_, views, values, model.tree_.impurity)

    def grow_on_values(
        self, x: Features, targets: Floats, weights: Floats | None = None
    ) -> TrainingNode:
        """Least squares on one number a row, or on class probabilities, where it equals the Gini criterion."""
        # scikit-learn's sums of squares lose the differences between targets near 1e9, or near 1e-9.
        centre, scale = targets.mean(axis=0), float(targets.std(axis=0).max()) or 1.0
        views, two = (
            RankEncoder(x, targets),
            targets.shape[1] == 2,
        )  # of two probabilities, one says it all
        scaled = ((targets - centre) / scale)[:, : 1 if two else None]
        tree = DecisionTreeRegressor(**self._settings()).fit(views.matrix(x), scaled, weights).tree_
        values = (
            np.hstack([tree.value[:, :, 0], -tree.value[:, :, 0]]) if two else tree.value[:, :, 0]
        ) * scale
        return self._draft(
            tree, views, values + centre, np.maximum(tree.impurity, 0) * scale**2 * targets.shape[1]
        )

    def _settings(self) -> dict[str, Any]:
        limits, most = self.limits, 2**31 - 1
        return {
            "max_depth": max(limits.depth, 1),
            "max_leaf_nodes": limits.leaves and min(max(limits.leaves, 2), 10**6),
            "min_samples_leaf": min(limits.leaf_rows, most),
            "min_samples_split": min(limits.split_rows, most),
            "random_state": self.seed,
        }

    def _draft(
        self, tree: Any, views: RankEncoder, values: Floats, impurities: Floats
    ) -> TrainingNode:
        root = from_sklearn(
            tree, values, impurities, lambda _, view, cut, larger: views.split(view, cut, larger)
        )[0]
        for node in root.nodes():
            if (
                node.impurity <= self.limits.impurity
                or self.limits.depth == 0
                or self.limits.leaves == 1
            ):
                node.collapse()
        return root


def from_sklearn(
    tree: Any, values: Floats, impurities: Floats, split: Callable[[int, int, float, int], Split]
) -> list[TrainingNode]:
    """The nodes, root first. `split` gets a node's number, feature and threshold, and its larger branch."""
    nodes = list(
        map(TrainingNode, tree.weighted_n_node_samples.tolist(), values, impurities.tolist())
    )
    arrays = (
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.n_node_samples,
    )
    for number, (left, right, feature, threshold, samples) in enumerate(
        zip(*(a.tolist() for a in arrays), strict=True)
    ):
        node = nodes[number]
        node.samples = samples
        if left >= 0:
            node.children = [nodes[left], nodes[right]]
            node.split = split(
                number, feature, threshold, int(nodes[right].weight > nodes[left].weight)
            )
    return nodes
