"""Shares an ensemble's sums of leaves out among players, which are groups of features."""

from whytree.model.columns import Floats, Indexes
from whytree.model.trees import Trees


class TreeShap:
    """Ready, once made, to give exact values without waiting for the compiler."""

    expected: Floats  # each raw output's sum of leaves, averaged by cover
    row_seconds: float  # about how long a row takes

    def __init__(
        self, trees: Trees, output_count: int, players: Indexes, player_count: int
    ) -> None:
        """`players` has the player of each feature that a split tests."""
        raise NotImplementedError

    def values(self, matrix: Floats, outputs: Indexes) -> Floats:
        """Returns each encoded row's value for each player, for the raw output beside that row."""
        raise NotImplementedError
