"""The last step of `auto`: keeps a tree from publishing the targets of single rows."""

from collections.abc import Callable

import numpy as np

from whytree.model.columns import Floats
from whytree.model.tree import WITHHELD
from whytree_training.dataset.features import Features
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective

PRIOR_ROWS = 2  # of the usual class mix, added to a small leaf, as in Laplace's rule
EXTREME_RANGE_ROWS = 10  # up to this many rows, a spread is the lowest and highest target
SPREAD_QUANTILES = (0.1, 0.9)
EQUAL_TOLERANCE = 1e-14  # relative; an estimate this near a target restates it


def protect_small_leaves(
    root: TrainingNode,
    x: Features,
    y: Floats,
    objective: Objective,
    taught: bool,
    refresh: Callable[[], None],
) -> None:
    """Removes or blurs the small leaves of a two-way tree, and withholds their statistics.

    A `taught` tree's values are a teacher's, which restate no rows and so need no blurring.
    `refresh` refits the tree after leaves are removed.
    """
    while True:
        targets = {node: y[rows] for node, rows in root.visit(x) if node.is_leaf}
        values = {leaf: leaf.value for leaf in targets}
        if not taught:
            values |= _blurred_values(root, targets, objective)
        unsafe = set()
        for leaf, leaf_targets in targets.items():
            if _must_be_removed(leaf, values[leaf], leaf_targets, objective, taught):
                unsafe.add(leaf)
        if not unsafe or root.is_leaf:
            break
        _remove_leaves(root, unsafe)
        refresh()

    for leaf, leaf_targets in targets.items():
        leaf.value = values[leaf]
        if leaf.spread and len(leaf_targets) <= EXTREME_RANGE_ROWS:
            leaf.spread = tuple(np.quantile(leaf_targets, SPREAD_QUANTILES).tolist())
    _withhold_statistics(root)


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
        usual_shares = counts / counts.sum()
        return {leaf: _blurred_shares(leaf, usual_shares) for leaf in small}
    parents = {child: node for node in root.nodes() for child in node.children}
    return {leaf: _blurred_mean(targets[leaf], parents.get(leaf, root)) for leaf in small}


def _blurred_shares(leaf: TrainingNode, usual_shares: Floats) -> Floats:
    """Returns class shares as if all rows had the commonest class, with a few usual rows added."""
    counts = PRIOR_ROWS * usual_shares
    counts[leaf.value.argmax()] += leaf.samples
    return counts / (leaf.samples + PRIOR_ROWS)


def _blurred_mean(targets: Floats, parent: TrainingNode) -> Floats:
    """Returns the mean of the targets, with the parent's estimate as one more row."""
    return np.array([np.append(targets, parent.value).mean()])


def _must_be_removed(
    leaf: TrainingNode, value: Floats, targets: Floats, objective: Objective, taught: bool
) -> bool:
    """Whether, with this value, the leaf gives a row's target away or loses its own class."""
    if not _is_small(leaf):
        return False
    prediction = objective.decide_one(value)
    if objective.classes:
        return leaf.samples == 1 or prediction != objective.decide_one(leaf.value)
    if leaf.samples == 1 and not taught:  # the blurring of one target could be undone
        return True
    return bool(np.isclose(targets, prediction, rtol=EQUAL_TOLERANCE, atol=0).any())


def _remove_leaves(root: TrainingNode, leaves: set[TrainingNode]) -> None:
    """Sends these leaves' rows down the other branch of their split."""
    for node in root.nodes_bottom_up():
        if leaves.isdisjoint(node.children):
            continue
        kept = [child for child in node.children if child not in leaves]
        # If both children are to go, the larger one stands in for them.
        node.replace_with(max(kept or node.children, key=lambda child: child.samples))


def _withhold_statistics(root: TrainingNode) -> None:
    """Clears the statistics of each small leaf, and of every node above one.

    Otherwise a parent's statistics, less the sibling's, would restate the leaf's.
    """
    withheld: set[TrainingNode] = set()
    for node in root.nodes_bottom_up():
        if _is_small(node) or not withheld.isdisjoint(node.children):
            withheld.add(node)
            node.counts = ()
            node.spread = ()
            node.impurity = WITHHELD
        if node.children:
            node.spread = ()  # only a leaf's is ever shown
        if node.children and node in withheld:
            node.average_children()
