"""Cutting a grown tree back, whichever learner grew it."""

from collections.abc import Callable

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

Risk = Callable[[TrainingNode], float]


def impurity(node: TrainingNode) -> float:
    return node.impurity


class CostComplexity:
    """The subtree with the least risk + alpha x leaves, for many alphas at once."""

    def __init__(self, root: TrainingNode, alphas: Floats, risk: Risk = impurity) -> None:
        self._root, self._nodes = root, root.nodes()
        self._is_leaf = np.ones((len(self._nodes), len(alphas)), bool)
        below: list[
            tuple[Floats, Floats]
        ] = []  # cost and leaves, of subtrees whose parent is still to come
        one = np.ones(len(alphas))
        for number in reversed(range(len(self._nodes))):
            node = self._nodes[number]
            cost, leaves = alphas + risk(node) * node.weight / root.weight, one
            if node.children:
                split_cost, split_leaves = map(
                    sum, zip(*(below.pop() for _ in node.children), strict=True)
                )
                self._is_leaf[number] = stop = cost <= split_cost * (1 + 1e-12)
                cost, leaves = np.where(stop, cost, split_cost), np.where(stop, 1, split_leaves)
            below.append((cost, leaves))
        cost, self.leaves = below[0]
        self.risks = cost - alphas * self.leaves

    def ends(self, x: Features) -> Indexes:
        """The node at which each row (first axis) ends for each alpha."""
        numbers = {node: number for number, node in enumerate(self._nodes)}
        ends = np.where(
            self._is_leaf, np.arange(len(self._nodes), dtype=np.int32)[:, None], np.int32(-1)
        )
        for number, node in enumerate(self._nodes):
            for child in node.children:
                np.copyto(ends[numbers[child]], ends[number], where=ends[number] >= 0)
        return ends[self._root.apply(x)]

    def prune(self, position: int) -> None:
        for number in np.flatnonzero(self._is_leaf[:, position]).tolist():
            self._nodes[number].collapse()


def prune_reduced_error(root: TrainingNode, x: Features, y: Floats, objective: Objective) -> None:
    """Keeps a split only if it lowers the error on rows that the tree was not grown on."""
    losses = {
        node: objective.loss(y[rows], objective.decide(node.value[None])[0])
        for node, rows in root.visit(x)
    }
    for node in reversed(root.nodes()):
        below = sum(losses.get(child, 0) for child in node.children)
        if node.children and below < losses.get(node, 0):
            losses[node] = below
        else:
            node.collapse()


def drop_unsupported(root: TrainingNode, objective: Objective) -> bool:
    """Replaces a two-way split by one branch if the other is a leaf whose class none of its real rows has."""
    dropped = False
    for node in reversed(root.nodes()):
        for leaf, other in zip(node.children, reversed(node.children), strict=True):
            if (
                leaf.counts
                and not leaf.children
                and not leaf.counts[int(objective.decide(leaf.value[None])[0])]
            ):
                node.become(other)
                dropped = True
                break
    return dropped


def merge_same_answers(root: TrainingNode, objective: Objective) -> None:
    """Removes the splits that change no prediction."""
    for node in reversed(root.nodes()):
        if node.children and not any(child.children for child in node.children):
            answers = objective.decide(np.array([child.value for child in node.children]))
            if (answers == answers[0]).all():
                node.collapse()
