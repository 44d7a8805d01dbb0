"""Cost-complexity pruning: keeps the subtree with the least risk + alpha x leaves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.learners.node import TrainingNode

Risk = Callable[[TrainingNode], float]  # a node's error for each of its rows, were it a leaf

TIE_TOLERANCE = 1e-12  # a split that gains only a rounding error is pruned
_NOT_PRUNED = -1


def impurity_risk(node: TrainingNode) -> float:
    """Returns the usual risk of a node, which is its impurity."""
    return node.impurity


class _Subtree(NamedTuple):
    """The best pruning of a subtree, at each alpha."""

    cost: Floats
    leaves: Floats


class PruningPath:
    """The best pruning of one tree at each of many alphas. Only `prune` changes the tree."""

    leaves: Floats  # the pruned tree's number of leaves, at each alpha
    risks: Floats  # the pruned tree's risk, at each alpha

    def __init__(self, root: TrainingNode, alphas: Floats, risk: Risk) -> None:
        self._nodes = root.nodes()
        self._is_leaf = np.ones((len(self._nodes), len(alphas)), bool)  # by node, then by alpha

        one_leaf = np.ones(len(alphas))
        awaiting_parent: list[_Subtree] = []
        for position in reversed(range(len(self._nodes))):
            node = self._nodes[position]
            leaf_cost = alphas + risk(node) * node.weight / root.weight
            if node.is_leaf:
                awaiting_parent.append(_Subtree(leaf_cost, one_leaf))
                continue
            children = [awaiting_parent.pop() for _ in node.children]
            split_cost = sum(child.cost for child in children)
            split_leaves = sum(child.leaves for child in children)
            is_pruned = leaf_cost <= split_cost * (1 + TIE_TOLERANCE)
            self._is_leaf[position] = is_pruned
            cost = np.where(is_pruned, leaf_cost, split_cost)
            leaves = np.where(is_pruned, 1, split_leaves)
            awaiting_parent.append(_Subtree(cost, leaves))

        whole_tree = awaiting_parent.pop()
        self.leaves = whole_tree.leaves
        self.risks = whole_tree.cost - alphas * whole_tree.leaves

    def ends(self) -> Indexes:
        """Returns, by leaf's position and then by alpha, the node in which its rows end."""
        positions = {node: position for position, node in enumerate(self._nodes)}
        own_positions = np.arange(len(self._nodes), dtype=np.int32)[:, np.newaxis]
        ends = np.where(self._is_leaf, own_positions, np.int32(_NOT_PRUNED))
        # From the top down, rows that end in a node never get to its children.
        for position, node in enumerate(self._nodes):
            for child in node.children:
                has_ended = ends[position] != _NOT_PRUNED
                np.copyto(ends[positions[child]], ends[position], where=has_ended)
        return ends

    def prune(self, strength: int) -> None:
        """Prunes the tree at one alpha, given by its position among the alphas."""
        for position in np.flatnonzero(self._is_leaf[:, strength]).tolist():
            self._nodes[position].collapse()


def prune_at_alpha(root: TrainingNode, alpha: float) -> None:
    """Prunes the tree at the given alpha, with impurity as the risk."""
    PruningPath(root, np.array([alpha]), impurity_risk).prune(0)
