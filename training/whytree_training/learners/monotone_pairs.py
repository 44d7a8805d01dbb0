"""Finds the pairs of leaves that a row moves between as one of its values rises.

A tree tells only finitely many values of a feature apart, so one example of each kind stands for
every possible row: a value in each interval, each category, a blank and an unseen category.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from whytree.model.columns import UNSEEN, Floats, Indexes
from whytree_training.learners.node import Cut, Groups, TrainingNode

HIGHEST = float(np.finfo(float).max)  # above every threshold
UNSEEN_IN_ORDER = -np.inf  # stands for an unseen value of an ordered category

# A set of rows: by feature, the example values that they may have, in rising order.
Region = dict[int, Floats]


def neighbouring_leaves(
    root: TrainingNode, feature: int, ordered_categories: Collection[int]
) -> Iterator[tuple[TrainingNode, TrainingNode]]:
    """Yields each leaf with each leaf that one of its rows enters next as the feature rises.

    `ordered_categories` are the features that are cut like numbers but may have unseen values.
    A blank or unseen value of the rising feature itself has no place in its order.
    """
    every_row = _example_values(root, set(ordered_categories) - {feature})
    if feature not in every_row:
        return
    every_row[feature] = every_row[feature][~np.isnan(every_row[feature])]

    for node, region in _reachable(root, every_row):
        if node.split is None or node.split.feature != feature:
            continue
        values = region[feature]
        taken = _route(node, values)
        for step in np.flatnonzero(np.diff(taken)):
            just_below = {feature: values[[step]]}
            just_above = {feature: values[[step + 1]]}
            for lower, rows in _reachable_leaves(node, region | just_below):
                for higher, _ in _reachable_leaves(node, rows | just_above):
                    yield lower, higher


def _example_values(root: TrainingNode, ordered_categories: set[int]) -> Region:
    """Returns, for each tested feature, a value of every kind that the tree can tell apart."""
    examples: dict[int, set[float]] = defaultdict(set)
    for node in root.nodes():
        split = node.split
        if isinstance(split, Groups):
            examples[split.feature].update([UNSEEN, *range(len(split.branches))])
        elif isinstance(split, Cut):
            examples[split.feature].add(HIGHEST)
            if np.isfinite(split.threshold):
                examples[split.feature].add(split.threshold)
            if split.feature in ordered_categories:
                examples[split.feature].add(UNSEEN_IN_ORDER)
    return {feature: np.array([*sorted(values), np.nan]) for feature, values in examples.items()}


def _reachable(start: TrainingNode, region: Region) -> Iterator[tuple[TrainingNode, Region]]:
    """Yields each node of a subtree that some rows of the region reach, with those rows."""
    pending = [(start, region)]
    while pending:
        node, rows = pending.pop()
        yield node, rows
        if node.split is None:
            continue
        feature = node.split.feature
        taken = _route(node, rows[feature])
        for branch in set(taken.tolist()):
            narrowed = {feature: rows[feature][taken == branch]}
            pending.append((node.children[branch], rows | narrowed))


def _reachable_leaves(start: TrainingNode, region: Region) -> list[tuple[TrainingNode, Region]]:
    """Returns each leaf of a subtree that some rows of the region reach, with those rows."""
    return [(node, rows) for node, rows in _reachable(start, region) if node.is_leaf]


def _route(node: TrainingNode, values: Floats) -> Indexes:
    """Returns the branch that each value takes in the published tree."""
    assert node.split
    taken = node.split.route(values)
    if isinstance(node.split, Cut) and np.isfinite(node.split.threshold):
        left, right = node.children
        taken[values == UNSEEN_IN_ORDER] = right.samples > left.samples
    return taken
