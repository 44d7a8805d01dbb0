"""Reduced-error pruning: keeps a split only if it helps on rows that the tree was not grown on."""

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import held_out_share
from whytree_training.learners.base import Learner
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

VALIDATION_SHARE = 1 / 3  # of the training rows


def grow_with_reduced_error(
    learner: Learner, x: Features, y: Floats, objective: Objective, seed: int
) -> TrainingNode:
    """Grows a tree on most of the rows, and prunes it by its errors on the rest."""
    by_class = bool(objective.classes)
    is_validation = held_out_share(y, by_class, VALIDATION_SHARE, seed, x.groups, x.times)
    training = np.flatnonzero(~is_validation)
    validation = np.flatnonzero(is_validation)
    root = learner.grow(x[training], y[training], objective.classes)
    _prune(root, x[validation], y[validation], objective)
    return root


def _prune(root: TrainingNode, x: Features, y: Floats, objective: Objective) -> None:
    """Collapses every split that does not lower the loss on these rows."""
    weights = x.row_weights()
    losses = {}  # a node that no row reaches has none
    for node, rows in root.visit(x):
        losses[node] = objective.loss(y[rows], objective.decide_one(node.value), weights[rows])

    for node in root.nodes_bottom_up():
        subtree_loss = sum(losses.get(child, 0) for child in node.children)
        if node.children and subtree_loss < losses.get(node, 0):
            losses[node] = subtree_loss
        else:
            node.collapse()
