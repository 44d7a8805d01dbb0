"""Removes the splits of a two-way tree that a reader would find pointless or unfounded."""

import numpy as np

from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.learners.impurity import angles
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

# On the scale of arcsin(sqrt(p)): 50% and 52% are the same risk, and so are 1% and 1.4%.
SAME_RISK = 0.02


def merge_same_answers(root: TrainingNode, objective: Objective) -> None:
    """Removes the splits that change no prediction, nor the risk where that is what counts."""
    for node in root.nodes_bottom_up():
        splits_into_leaves = node.children and all(child.is_leaf for child in node.children)
        if splits_into_leaves and _leaves_agree(node, objective):
            node.collapse()


def _leaves_agree(node: TrainingNode, objective: Objective) -> bool:
    """Whether the leaves under this node give one prediction, with no founded change of risk."""
    values = np.array([child.value for child in node.children])
    predictions = objective.decide(values)
    if (predictions != predictions[0]).any():
        return False
    if not objective.judges_probabilities:
        return True
    has_small_leaf = any(child.samples < FEWEST_ROWS_TO_SHOW for child in node.children)
    has_one_class = max(node.counts) == node.samples
    has_same_risk = bool(np.ptp(angles(values), axis=0).max() < SAME_RISK)
    return has_small_leaf or has_one_class or has_same_risk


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
    if objective.judges_probabilities:
        # A leaf above a low cut-off may well have no positive row, and still rank rightly.
        predicted_class = int(node.value.argmax())
    else:
        predicted_class = int(objective.decide_one(node.value))
    return node.counts[predicted_class] == 0
