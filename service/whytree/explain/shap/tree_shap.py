"""Shares an ensemble's sums of leaves out among players, which are groups of features."""

from typing import Any

import numba
import numpy as np

from whytree.explain.shap.conditions import conditions_of
from whytree.explain.shap.kernel import Prepared, shapley_values
from whytree.explain.shap.lanes import LANES
from whytree.explain.shap.layout import layout_of
from whytree.explain.shap.quadrature import quadrature_for
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import Trees

_SPLIT_SECONDS = 8e-9  # for up to LANES points
_TREE_SECONDS = 2e-8
_PLAYER_SECONDS = 5e-9


class TreeShap:
    """Gives exact TreeSHAP values. It compiles as it is made, so that no row waits for that."""

    expected: Floats  # each raw output's sum of leaves, averaged by cover
    row_seconds: float  # about how long a row takes

    def __init__(
        self, trees: Trees, output_count: int, players: Indexes, player_count: int
    ) -> None:
        """`players` has the player of each feature that a split tests."""
        layout, averages = layout_of(trees, players, player_count)
        self._player_count = player_count
        self._model = Prepared(
            conditions=conditions_of(trees),
            layout=layout,
            quadrature=quadrature_for(layout.path_players),
            most_leaves=int(np.diff(trees.first_leaves).max()),
            feature_count=int(trees.features.max(initial=-1)) + 1,
        )
        self.row_seconds = _row_seconds(self._model, player_count)

        tree_outputs = trees.outputs[:, np.newaxis] + np.arange(trees.values.shape[1])
        self.expected = np.zeros(output_count)
        np.add.at(self.expected, tree_outputs, averages)

        # Calling the compiled code itself saves Numba from finding every array's type each time.
        arguments = self._arguments(np.empty((0, 0)), np.empty(0, np.intp))
        dispatcher: Any = shapley_values
        self._kernel = dispatcher.compile(tuple(map(numba.typeof, arguments)))

    def values(self, matrix: Floats, outputs: Indexes) -> Floats:
        """Returns each encoded row's value for each player, for the raw output beside that row."""
        row_count, feature_count = matrix.shape
        if feature_count < self._model.feature_count or outputs.shape != (row_count,):
            raise ValueError("Each row needs every feature that the trees test, and one output.")
        arguments = self._arguments(matrix, outputs)
        self._kernel(*arguments)
        return arguments[-1]

    def _arguments(
        self, matrix: Floats, outputs: Indexes
    ) -> tuple[Prepared, Floats, Indexes, Indexes, Floats]:
        """Returns the kernel's arguments, in the one form that it is compiled for."""
        return (
            self._model,
            np.ascontiguousarray(matrix, np.float64),
            np.ascontiguousarray(outputs, np.intp),
            outputs.argsort(),
            np.zeros((len(matrix), self._player_count)),
        )


def _row_seconds(model: Prepared, player_count: int) -> float:
    """Returns about how long a row takes alone. Among many rows it takes less."""
    split_counts = np.diff(model.layout.first_leaves) - 1
    passes = np.ceil(model.quadrature.point_counts / LANES)
    tree_seconds = _TREE_SECONDS + _SPLIT_SECONDS * split_counts * passes
    output_seconds = np.bincount(model.layout.outputs, tree_seconds)  # a row needs one output
    return float(output_seconds.max()) + _PLAYER_SECONDS * player_count
