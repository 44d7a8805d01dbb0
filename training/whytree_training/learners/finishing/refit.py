"""Refits a pruned tree to its training rows: real rows in every leaf, and round thresholds."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.finishing.rounding import round_between
from whytree_training.learners.impurity import entropy, gini
from whytree_training.learners.node import Cut, Groups, TrainingNode


class RowsAtSplit(NamedTuple):
    """What a node's rows look like to its split."""

    values: Floats  # of the feature that is tested
    branch_sizes: np.ndarray  # how many rows take each branch


def refit(
    root: TrainingNode,
    x: Features,
    y: Floats,
    classes: int,
    decimals: Sequence[int],
    criterion: str,
    taught: bool,
) -> None:
    """Removes the branches that no row takes, tidies the splits, and measures every node.

    `decimals` is each feature's precision. A `taught` tree was grown on a teacher's labels: it
    keeps its values, and its thresholds move only within a gap in the whole column.
    """

    @cache
    def distinct_values(feature: int) -> Floats:
        return np.unique(x.values(feature))

    weights = x.row_weights()
    for node, rows in root.visit(x):
        at_split = skip_one_sided_splits(node, x, rows)
        split = node.split
        if isinstance(split, Groups):
            groups = _refit_groups(node, split, at_split, taught)
            if split.feature in x.pools:
                _send_unseen_with_pool(groups, x.pools[split.feature])
        elif isinstance(split, Cut):
            if taught:
                at_split = at_split._replace(values=distinct_values(split.feature))
            _refit_cut(node, split, at_split, decimals[split.feature], x.is_word(split.feature))

        node.samples = len(rows)
        node.weight = float(weights[rows].sum())
        if classes:
            _measure_classes(node, y[rows], weights[rows], classes, criterion, taught)
        else:
            _measure_numbers(node, y[rows], weights[rows], taught)


def skip_one_sided_splits(
    node: TrainingNode, x: Features, rows: Indexes, fewest_rows: int = 1
) -> RowsAtSplit:
    """Puts the largest branch in the node's place for as long as no other has `fewest_rows`.

    Returns the rows at the split that remains, or nothing if the node ends as a leaf.
    """
    while node.split:
        values = x.values(node.split.feature)[rows]
        branch_sizes = np.bincount(node.split.route(values), minlength=len(node.children))
        if np.count_nonzero(branch_sizes >= fewest_rows) > 1:
            return RowsAtSplit(values, branch_sizes)
        node.replace_with(node.children[int(branch_sizes.argmax())])
    return RowsAtSplit(np.empty(0), np.empty(0))


def _refit_cut(
    node: TrainingNode, cut: Cut, at_split: RowsAtSplit, decimals: int, is_word: bool
) -> None:
    """Moves the threshold to a round number between the values on its two sides."""
    values = at_split.values
    left = values[values <= cut.threshold]
    right = values[values > cut.threshold]
    if not len(left) or not len(right):
        # The split only tells missing values from the rest, and they always take branch 1.
        if len(right):
            node.children.reverse()
        cut.threshold = np.inf
        cut.missing = 1
        return

    low = float(left.max())
    high = float(right.min())
    if is_word and low == 0:
        cut.threshold = 0.0  # reads as "contains"
    else:
        cut.threshold = round_between(low, high, decimals)
    has_missing = len(left) + len(right) < len(values)
    if not has_missing:
        cut.missing = int(at_split.branch_sizes.argmax())


def _refit_groups(
    node: TrainingNode, groups: Groups, at_split: RowsAtSplit, taught: bool
) -> Groups:
    """Drops the branches that no row takes, and returns the node's new split.

    Their categories, and values of which there was no example, go to the largest branch.
    """
    values, branch_sizes = at_split
    is_missing = np.isnan(values)
    known_sizes = np.bincount(groups.route(values[~is_missing]), minlength=len(branch_sizes))
    largest = int(known_sizes.argmax())
    if not branch_sizes[largest]:
        largest = int(branch_sizes.argmax())

    is_used = branch_sizes > 0
    new_numbers = np.cumsum(is_used) - 1
    new_numbers[~is_used] = new_numbers[largest]
    missing = groups.missing if taught or is_missing.any() else largest
    refitted = Groups(
        groups.feature,
        branches=new_numbers[groups.branches],
        missing=int(new_numbers[missing]),
        unseen=int(new_numbers[largest]),
    )
    node.split = refitted
    node.children = [child for child, used in zip(node.children, is_used, strict=True) if used]
    return refitted


def _send_unseen_with_pool(groups: Groups, pool: Indexes) -> None:
    """Gives pooled and unseen values one branch, whose condition lists only the other branches."""
    groups.unseen = int(groups.branches[pool[0]])
    groups.branches[pool] = groups.unseen


def _measure_classes(
    node: TrainingNode, y: Floats, weights: Floats, classes: int, criterion: str, taught: bool
) -> None:
    """Sets the node's class counts, impurity and probabilities from its rows' classes."""
    counts = np.bincount(y.astype(np.intp), minlength=classes)
    totals = np.bincount(y.astype(np.intp), weights, classes)
    shares = totals / totals.sum()
    node.counts = tuple(counts.tolist())
    node.impurity = gini(shares) if criterion == "gini" else entropy(shares)
    if not taught:
        node.value = shares


def _measure_numbers(node: TrainingNode, y: Floats, weights: Floats, taught: bool) -> None:
    """Sets the node's spread, variance and mean from its rows' targets."""
    ordered = np.sort(y)
    tenth = (len(y) - 1) // 10
    node.spread = (float(ordered[tenth]), float(ordered[-1 - tenth])) if len(y) > 1 else ()
    offsets = y - ordered[0]  # exact for equal targets, however large
    mean_offset = np.average(offsets, weights=weights)
    node.impurity = float(np.average((offsets - mean_offset) ** 2, weights=weights))
    if not taught:
        node.value = np.array([ordered[0] + mean_offset])
