"""Restates a single tree, whose nodes may have many branches, as an ensemble of one binary tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.model.columns import CategoryColumn
from whytree.model.conditions import Calendar, In, Range, Term, holds, subject
from whytree.model.description import TreeDescription
from whytree.model.ensemble import Ensemble
from whytree.model.tree import ROOT, Branch
from whytree.model.trees import NO_SET, Trees


@dataclass(slots=True)
class _Split:
    """One two-way test: `value <= threshold`, or `value in codes`."""

    feature: int
    missing_left: bool
    threshold: float = -np.inf  # with no codes either, only a missing value goes left
    codes: tuple[int, ...] = ()


def as_ensemble(description: TreeDescription) -> Ensemble:
    """Returns the tree as an ensemble that gives the same probabilities or number."""
    class_count = len(description.target.classes)
    leaves = [description.tree.nodes[leaf] for leaf in description.tree.leaves]
    values = np.array([leaf.value for leaf in leaves])
    if class_count == 2:
        values = values[:, 1:]
    covers = np.array([leaf.samples for leaf in leaves], float)
    trees = as_binary_tree(description, values, covers)
    return Ensemble(trees, "share" if class_count else "identity", (0.0,) * values.shape[1])


def as_binary_tree(description: TreeDescription, values: np.ndarray, covers: np.ndarray) -> Trees:
    """Returns the tree as two-way splits, with these values and covers for its leaves in order.

    A node with many branches becomes a binary search of them.
    """
    tree = description.tree
    leaf_pointers = {leaf: ~place for place, leaf in enumerate(tree.leaves)}
    splits: list[_Split] = []
    pointers = {"root": [~0], "left": [], "right": []}
    # Branches that are still to be told apart, and the place of the pointer that leads to them.
    pending: list[tuple[Sequence[Branch], str, int]] = [(tree.nodes[ROOT].branches, "root", 0)]
    while pending:
        branches, side, parent = pending.pop()
        if len(branches) > 1:
            number = len(splits)
            middle = len(branches) // 2
            splits.append(_split_for(description, branches[:middle]))
            pointers[side][parent] = number
            pointers["left"].append(0)
            pointers["right"].append(0)
            pending.append((branches[middle:], "right", number))
            pending.append((branches[:middle], "left", number))
        elif branches and branches[0].child in leaf_pointers:
            pointers[side][parent] = leaf_pointers[branches[0].child]
        elif branches:
            pending.append((tree.nodes[branches[0].child].branches, side, parent))

    sets = list(dict.fromkeys(split.codes for split in splits if split.codes))
    set_numbers = {codes: number for number, codes in enumerate(sets)}
    return Trees(
        roots=np.array(pointers["root"], np.int32),
        outputs=np.zeros(1, np.int32),
        features=np.array([split.feature for split in splits], np.int32),
        thresholds=np.array([split.threshold for split in splits], float),
        set_numbers=np.array([set_numbers.get(split.codes, NO_SET) for split in splits], np.int32),
        missing_left=np.array([split.missing_left for split in splits], bool),
        left=np.array(pointers["left"], np.int32),
        right=np.array(pointers["right"], np.int32),
        sets=tuple(np.array(codes, np.intp) for codes in sets),
        values=values,
        covers=covers,
    )


def _split_for(description: TreeDescription, branches: Sequence[Branch]) -> _Split:
    """Returns the test that sends left the values that take any of these branches."""
    conditions = [branch.condition for branch in branches]
    last = conditions[-1]
    column = description.by_name[last.column]
    missing_left = any(holds(condition, None) for condition in conditions)
    split = _Split(description.features[subject(last)], missing_left)
    codes: list[int] = []
    for condition in conditions:
        if isinstance(condition, In) and isinstance(column, CategoryColumn):
            codes += [int(column.codes[name]) for name in condition.values]
        elif isinstance(condition, Calendar):
            codes += condition.values
    if isinstance(last, Range | Term):
        split.threshold = np.inf if last.at_most is None else last.at_most
    elif codes:
        split.threshold = 0.0
        split.codes = tuple(sorted(codes))
    return split
