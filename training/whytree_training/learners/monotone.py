"""Monotone limits: as a column rises, the answer moves only one way, for every possible row.

Training calls `orient` on the features before any learner sees them, and `enforce` as the last
step that changes the tree's values. From `orient` on, `x.monotone` speaks of the last of a node's
values: the estimate, or the probability of the second class.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.monotone_fit import isotonic_fit
from whytree_training.learners.monotone_pairs import neighbouring_leaves
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

LEAST_WEIGHT = 1e-6  # of a leaf whose rows weigh nothing

# Two leaves, of which the first may not have the higher answer.
LeafPair = tuple[TrainingNode, TrainingNode]


def orient(x: Features, classes: int, positive: int | None) -> Features:
    """Returns the features with the owner's limits restated for the last of a node's values."""
    return replace(x, monotone=oriented_directions(x.monotone, classes, positive))


def oriented_directions(
    directions: Mapping[int, int], classes: int, positive: int | None
) -> dict[int, int]:
    """Returns directions for the positive class as directions for the last of a node's values."""
    if directions and classes not in (0, 2):
        raise WhytreeError(
            "A monotone limit needs a target that is a number or has two classes, and this one "
            f"has {classes}. Remove `monotone` from the config, or make the target two classes."
        )
    sign = -1 if classes and positive == 0 else 1
    return {feature: sign * direction for feature, direction in directions.items()}


def enforce(root: TrainingNode, x: Features, objective: Objective) -> None:
    """Moves the leaves' values as little as the limits allow, and checks the result.

    `x` is the training rows, after `orient`.
    """
    if not x.monotone:
        return
    leaves = root.leaves()
    positions = {leaf: position for position, leaf in enumerate(leaves)}
    pairs = ordered_pairs(root, x.monotone, _possible_ordered_categories(x))
    pair_positions = np.array([positions[leaf] for pair in pairs for leaf in pair], np.intp)

    weights = _node_weights(root, x)
    values = np.array([leaf.value[-1] for leaf in leaves])
    leaf_weights = np.array([weights[leaf] for leaf in leaves])
    fitted = isotonic_fit(values, leaf_weights, pair_positions.reshape(-1, 2))

    for leaf, value in zip(leaves, fitted.tolist(), strict=True):
        leaf.value = np.array([1 - value, value] if objective.classes else [value])
    moved = {leaves[position] for position in np.flatnonzero(fitted != values)}
    _follow_moved_leaves(root, moved, weights)
    check(root, x, objective)


def check(root: TrainingNode, x: Features, objective: Objective) -> None:
    """Raises if some possible row's answer or decision moves against a limit."""
    pairs = ordered_pairs(root, x.monotone, _possible_ordered_categories(x))
    if not holds(pairs, objective):
        raise WhytreeError(
            "The tree breaks a monotone limit, so nothing was published. If the config has costs, "
            "make each mistake cost more than the right answer."
        )


def ordered_pairs(
    root: TrainingNode, directions: Mapping[int, int], ordered_categories: Collection[int]
) -> list[LeafPair]:
    """Returns the pairs of leaves that the limits put in order. All others follow from them."""
    pairs = []
    for feature, direction in directions.items():
        for before, after in neighbouring_leaves(root, feature, ordered_categories):
            pairs.append((before, after) if direction > 0 else (after, before))
    return pairs


def holds(pairs: list[LeafPair], objective: Objective) -> bool:
    """Whether no pair's first leaf is above its second, in value or in decision."""
    if not pairs:
        return True
    lower = np.array([first.value for first, _ in pairs])
    higher = np.array([second.value for _, second in pairs])
    values_hold = (lower[:, -1] <= higher[:, -1]).all()
    decisions_hold = (objective.decide(lower) <= objective.decide(higher)).all()
    return bool(values_hold and decisions_hold)


def _possible_ordered_categories(x: Features) -> list[int]:
    """Returns the features that look like category codes. One too many only adds caution."""
    return [feature for feature, values in enumerate(x.dense.T) if _are_codes(values)]


def _are_codes(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return bool((present == np.abs(present.round())).all())


def _node_weights(root: TrainingNode, x: Features) -> dict[TrainingNode, float]:
    """Returns the weight of the rows that reach each node."""
    weights = dict.fromkeys(root.nodes(), LEAST_WEIGHT)
    for node, rows in root.visit(x):
        weight = len(rows) if x.weights is None else float(x.weights[rows].sum())
        weights[node] = max(weight, LEAST_WEIGHT)
    return weights


def _follow_moved_leaves(
    root: TrainingNode, moved: set[TrainingNode], weights: dict[TrainingNode, float]
) -> None:
    """Updates the moved leaves' ranges and their ancestors, and joins leaves that became equal."""
    for node in root.nodes_bottom_up():
        if node in moved:
            node.widen_spread()
        if moved.isdisjoint(node.children):
            continue
        moved.add(node)
        values = np.array([child.value for child in node.children])
        if all(child.is_leaf for child in node.children) and (values == values[0]).all():
            _join_children(node)
        else:
            child_weights = [weights[child] for child in node.children]
            node.value = np.average(values, axis=0, weights=child_weights)


def _join_children(node: TrainingNode) -> None:
    """Makes one leaf of a node whose leaves have the same value, with a range that spans theirs."""
    node.value = node.children[0].value
    node.spread = ()
    if all(child.spread for child in node.children):
        ends = [*node.value.tolist(), *(end for child in node.children for end in child.spread)]
        node.spread = (min(ends), max(ends))
    node.collapse()
