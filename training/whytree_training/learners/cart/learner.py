"""CART: two-way splits, grown by scikit-learn on the features' ranks, or from histograms."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.cart.ranks import RankEncoder
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import target_matrix
from whytree_training.learners.quiet import quietly

# scikit-learn overflows on larger row counts, and allocates room for every leaf that is allowed.
MAX_ROW_LIMIT = 2**31 - 1
MAX_LEAF_LIMIT = 10**6
# Past this, histograms are quicker by more than Numba takes to load.
FEWEST_BINNED_ROWS = 50_000


@dataclass(frozen=True)
class Cart:
    """The CART learner. `criterion` is the impurity for classes; numbers use squared error."""

    name: ClassVar[str] = "cart"

    limits: Limits = Limits()
    criterion: str = "gini"
    seed: int = 0

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """Grows a tree within `x.monotone`, on rows weighted by `x.weights`; returns its root."""
        targets = target_matrix(y, classes)
        if len(x) > FEWEST_BINNED_ROWS and can_be_binned(x):
            return self.grow_binned(x, targets)
        if not classes:
            return self.grow_least_squares(x, targets)

        encoder = RankEncoder(x, targets)
        model = DecisionTreeClassifier(
            criterion=self.criterion,
            monotonic_cst=encoder.directions(x),
            **self._sklearn_parameters(),
        )
        with quietly():  # scikit-learn warns when most rows have a class of their own
            model.fit(encoder.transform(x), y.astype(int), sample_weight=x.weights)
        values = np.zeros((model.tree_.node_count, classes))
        values[:, model.classes_] = model.tree_.value[:, 0]  # these rows may lack some classes
        return self._convert(model.tree_, encoder, values, model.tree_.impurity)

    def grow_binned(self, x: Features, targets: Floats) -> TrainingNode:
        """Grows a tree from histograms, on one-hot classes or on a column of numbers."""
        # Imported only when needed, because Numba takes a while to load.
        from whytree_training.learners.cart.binned import grow_binned

        return self._within_limits(grow_binned(x, targets, self.limits, self.criterion))

    def grow_least_squares(self, x: Features, targets: Floats) -> TrainingNode:
        """Grows a tree by squared error, on a column of numbers or on class probabilities.

        On probabilities, squared error equals the Gini criterion. `x.monotone` speaks of the
        last column of `targets`.
        """
        # scikit-learn's sums of squares lose the differences between targets near 1e9 or 1e-9.
        centre = targets.mean(axis=0)
        scale = float(targets.std(axis=0).max()) or 1.0
        scaled = (targets - centre) / scale
        output_count = targets.shape[1]
        if output_count == 2:  # of two probabilities, the second gives the first
            scaled = scaled[:, 1:]

        encoder = RankEncoder(x, targets)
        model = DecisionTreeRegressor(
            monotonic_cst=encoder.directions(x), **self._sklearn_parameters()
        )
        tree = model.fit(encoder.transform(x), scaled, sample_weight=x.weights).tree_

        scaled_values = tree.value[:, :, 0]
        if output_count == 2:
            scaled_values = np.hstack([-scaled_values, scaled_values])
        values = scaled_values * scale + centre
        impurities = np.maximum(tree.impurity, 0) * scale**2 * output_count
        return self._convert(tree, encoder, values, impurities)

    def _sklearn_parameters(self) -> dict[str, Any]:
        """Returns the limits as scikit-learn's parameters, within the ranges that it accepts."""
        limits = self.limits
        max_leaves = None
        if limits.leaves is not None:
            max_leaves = min(max(limits.leaves, 2), MAX_LEAF_LIMIT)
        return {
            "max_depth": max(limits.depth, 1),
            "max_leaf_nodes": max_leaves,
            "min_samples_leaf": min(limits.leaf_rows, MAX_ROW_LIMIT),
            "min_samples_split": min(limits.split_rows, MAX_ROW_LIMIT),
            "random_state": self.seed,
        }

    def _convert(
        self, tree: Any, encoder: RankEncoder, values: Floats, impurities: Floats
    ) -> TrainingNode:
        """Converts a scikit-learn `tree_` on the encoder's ranks, and returns its root."""
        weights = tree.weighted_n_node_samples.tolist()
        nodes = list(map(TrainingNode, weights, values, impurities.tolist()))

        samples = tree.n_node_samples.tolist()
        left_children = tree.children_left.tolist()
        right_children = tree.children_right.tolist()
        features = tree.feature.tolist()
        thresholds = tree.threshold.tolist()
        for number, node in enumerate(nodes):
            node.samples = samples[number]
            if left_children[number] < 0:  # a leaf
                continue
            left = nodes[left_children[number]]
            right = nodes[right_children[number]]
            larger_branch = int(right.weight > left.weight)
            node.children = [left, right]
            node.split = encoder.original_split(features[number], thresholds[number], larger_branch)
        return self._within_limits(nodes[0])

    def _within_limits(self, root: TrainingNode) -> TrainingNode:
        """Applies the limits that the growers do not have."""
        if self.limits.depth == 0 or self.limits.leaves == 1:
            root.collapse()
        for node in root.nodes():
            if node.impurity <= self.limits.impurity:
                node.collapse()
        return root


def can_be_binned(x: Features) -> bool:
    """Whether histograms can hold these features: they have no words, and no monotone limits."""
    return not x.word_count and not x.monotone
