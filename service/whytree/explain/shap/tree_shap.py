"""Shares an ensemble's sums of leaves out among players, which are groups of features."""

import numpy as np

from whytree.explain.shap.kernel import shapley_values
from whytree.explain.shap.layout import conditions_of, layout_of, read_only
from whytree.explain.shap.quadrature import quadrature_for
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import Trees

_SPLIT_SECONDS = 8e-9  # for each block of points
_TREE_SECONDS = 2e-8
_PLAYER_SECONDS = 5e-9


class TreeShap:
    """Ready, once made, to give exact values without waiting for the compiler."""

    expected: Floats  # each raw output's sum of leaves, averaged by cover
    row_seconds: float  # about how long a row takes

    def __init__(
        self, trees: Trees, output_count: int, players: Indexes, player_count: int
    ) -> None:
        """`players` has the player of each feature that a split tests."""
        self._player_count = player_count
        self._feature_count = int(trees.features.max(initial=-1)) + 1
        self._conditions = conditions_of(trees)
        self._layout, averages = layout_of(trees, players, player_count)
        self._quadrature = quadrature_for(self._layout.path_players)
        leaf_counts = np.diff(trees.first_leaves)
        self._most_leaves = int(leaf_counts.max())

        tree_outputs = trees.outputs[:, np.newaxis] + np.arange(trees.values.shape[1])
        self.expected = np.zeros(output_count)
        np.add.at(self.expected, tree_outputs, averages)

        steps = (leaf_counts - 1) * self._quadrature.block_counts
        tree_seconds = _TREE_SECONDS + _SPLIT_SECONDS * steps
        output_seconds = np.bincount(trees.outputs, tree_seconds)  # a row needs one output's trees
        self.row_seconds = float(output_seconds.max()) + _PLAYER_SECONDS * player_count

        self.values(np.empty((0, self._feature_count)), np.empty(0, np.intp))  # compiles

    def values(self, matrix: Floats, outputs: Indexes) -> Floats:
        """Returns each encoded row's value for each player, for the raw output beside that row."""
        if matrix.shape[1] < self._feature_count or len(outputs) != len(matrix):
            raise ValueError("Each row needs every feature that the trees test, and one output.")
        values = np.zeros((len(matrix), self._player_count))
        shapley_values(
            self._conditions,
            self._layout,
            self._quadrature,
            self._most_leaves,
            read_only(matrix, np.float64),
            read_only(outputs, np.intp),
            values,
        )
        return values
