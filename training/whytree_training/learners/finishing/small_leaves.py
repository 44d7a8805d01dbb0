"""The last step of `auto`: keeps a tree from publishing the targets of single rows."""

from collections.abc import Callable

import numpy as np

from whytree.model.columns import Floats
from whytree.model.tree import WITHHELD
from whytree_training.dataset.features import Features
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

IMAGINED_ROWS = 2  # of the usual class mix, added to a small leaf, as in Laplace's rule
EXTREME_RANGE_ROWS = 10  # up to this many rows, a settled range is the lowest and highest target


def protect_small_leaves(
    root: TrainingNode,
    x: Features,
    y: Floats,
    objective: Objective,
    taught: bool,
    resettle: Callable[[], None],
) -> None:
    """Removes or blurs the small leaves of a settled two-way tree, and withholds their statistics.

    A `taught` tree's values are a teacher's, which restate no rows and so need no blurring.
    """
    while True:
        targets = {node: y[rows] for node, rows in root.visit(x) if not node.children}
        values = {leaf: leaf.value for leaf in targets}
        if not taught:
            values |= _blurred_values(root, targets, objective)
        unfit = set()
        for leaf, own in targets.items():
            if _is_unfit(leaf, values[leaf], own, objective, taught):
                unfit.add(leaf)
        if not unfit or not root.children:
            break
        _remove(root, unfit)
        resettle()

    for leaf, own in targets.items():
        leaf.value = values[leaf]
        if leaf.spread and len(own) <= EXTREME_RANGE_ROWS:
            leaf.spread = tuple(np.quantile(own, [0.1, 0.9]).tolist())
    _withhold_statistics(root, taught)


def _is_small(node: TrainingNode) -> bool:
    return node.samples < FEWEST_ROWS_TO_SHOW


def _blurred_values(
    root: TrainingNode, targets: dict[TrainingNode, Floats], objective: Objective
) -> dict[TrainingNode, Floats]:
    """Returns a value for each small leaf that does not restate its rows."""
    small = [leaf for leaf in targets if _is_small(leaf)]
    if objective.classes:
        # Shrinking the real shares could be undone, so only the commonest class is used. The usual
        # mix is the large leaves', since the parent's would give the counts away by subtraction.
        counts = np.ones(objective.classes)
        for leaf in targets:
            if not _is_small(leaf):
                counts += leaf.counts
        return {leaf: _blurred_shares(leaf, counts / counts.sum()) for leaf in small}
    parents = {child: node for node in root.nodes() for child in node.children}
    return {leaf: _blurred_mean(targets[leaf], parents.get(leaf, root)) for leaf in small}


def _blurred_shares(leaf: TrainingNode, usual: Floats) -> Floats:
    counts = IMAGINED_ROWS * usual
    counts[leaf.value.argmax()] += leaf.samples
    return counts / (leaf.samples + IMAGINED_ROWS)


def _blurred_mean(targets: Floats, parent: TrainingNode) -> Floats:
    """Returns the mean of the targets, with the parent's estimate as one more row."""
    return np.array([np.append(targets, parent.value).mean()])


def _is_unfit(
    leaf: TrainingNode, value: Floats, targets: Floats, objective: Objective, taught: bool
) -> bool:
    """Whether, with this value, the leaf gives a row's target away or loses its own class."""
    if not _is_small(leaf):
        return False
    before, after = objective.decide(np.array([leaf.value, value]))
    if objective.classes:
        return leaf.samples == 1 or bool(before != after)
    if leaf.samples == 1 and not taught:  # the blurring of one target could be undone
        return True
    return bool(np.isclose(targets, after, rtol=1e-14, atol=0).any())


def _remove(root: TrainingNode, leaves: set[TrainingNode]) -> None:
    """Sends these leaves' rows down the other branch of their split."""
    for node in reversed(root.nodes()):
        if not leaves.isdisjoint(node.children):
            node.become(max(node.children, key=lambda child: (child not in leaves, child.samples)))


def _withhold_statistics(root: TrainingNode, taught: bool) -> None:
    """Clears the small leaves and every node above one, or parent less sibling would restate it."""
    withheld: set[TrainingNode] = set()
    for node in reversed(root.nodes()):
        if _is_small(node) or not withheld.isdisjoint(node.children):
            withheld.add(node)
            node.counts = ()
            node.spread = ()
            node.impurity = WITHHELD
        if node.children:
            node.spread = ()  # only a leaf's is ever shown
        if node.children and node in withheld and not taught:
            values = [child.value for child in node.children]
            sizes = [child.samples for child in node.children]
            node.value = np.average(values, axis=0, weights=sizes)
