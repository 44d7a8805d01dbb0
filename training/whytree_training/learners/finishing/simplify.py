"""Removes the splits of a two-way tree that a reader would find pointless or unfounded."""

import numpy as np

from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective


def merge_same_answers(root: TrainingNode, objective: Objective) -> None:
    """Removes the splits that change no prediction."""
    for node in root.nodes_bottom_up():
        if node.children and all(child.is_leaf for child in node.children):
            predictions = objective.decide(np.array([child.value for child in node.children]))
            if (predictions == predictions[0]).all():
                node.collapse()


def drop_unsupported(root: TrainingNode, objective: Objective) -> bool:
    """Removes the leaves that predict a class that none of their real rows has.

    Their rows take the other branch. Returns whether any leaf was removed.
    """
    dropped_any = False
    for node in root.nodes_bottom_up():
        for child, sibling in zip(node.children, reversed(node.children), strict=True):
            if _is_unsupported_leaf(child, objective):
                node.replace_with(sibling)
                dropped_any = True
                break
    return dropped_any


def _is_unsupported_leaf(node: TrainingNode, objective: Objective) -> bool:
    if not node.is_leaf or not node.counts:  # a regression's nodes have no counts
        return False
    predicted_class = int(objective.decide_one(node.value))
    return node.counts[predicted_class] == 0
