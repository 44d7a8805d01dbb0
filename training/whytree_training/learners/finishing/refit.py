"""The last pass over a draft: real rows in every leaf, and thresholds that a person would write."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cache

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import Cut, Groups, TrainingNode, entropy, gini

_EXACT = Context(prec=700, rounding=ROUND_FLOOR)


def refit(
    root: TrainingNode,
    x: Features,
    y: Floats,
    classes: int,
    decimals: Sequence[int],
    criterion: str,
    taught: bool,
) -> None:
    """`taught` keeps the values and thresholds that came from a teacher's rows instead of refitting them."""
    levels = cache(lambda feature: np.unique(x.values(feature)))
    for node, rows in root.visit(x):
        values, sizes = splice(node, x, rows)
        if isinstance(split := node.split, Groups):
            _settle_groups(node, split, values, sizes, taught)
            if split.feature in x.pools:
                _send_pool_with_unseen(node, x.pools[split.feature])
        elif split:
            around = levels(split.feature) if taught else values
            _settle_cut(
                node, split, around, sizes, decimals[split.feature], split.feature >= len(x.sizes)
            )
        _measure(node, y[rows], classes, criterion, taught)


def splice(node: TrainingNode, x: Features, rows: Indexes) -> tuple[Floats, np.ndarray]:
    """While all the rows take one branch, puts that branch in the node's place.

    Returns the rows' values at the split that remains, and how many take each branch.
    """
    while node.split:
        values = x.values(node.split.feature)[rows]
        sizes = np.bincount(node.split.route(values), minlength=len(node.children))
        if np.count_nonzero(sizes) > 1:
            return values, sizes
        node.become(node.children[int(sizes.argmax())])
    return np.empty(0), np.empty(0)


def round_between(low: float, high: float, decimals: int) -> float:
    """A short number near the middle, from `low` to below `high`, with no more decimals than the column has."""
    start, gap = Decimal(repr(low)), _EXACT.subtract(Decimal(repr(high)), Decimal(repr(low)))
    middle = _EXACT.add(start, gap / 2)
    for digits in range(max(0, -gap.adjusted() - 1), decimals + 1):
        cut = _EXACT.quantize(middle, Decimal(1).scaleb(-digits))
        if (digits == decimals or middle - cut <= gap / 4) and low <= float(cut) < high:
            return float(cut) + 0.0
    return low + 0.0


def _settle_cut(
    node: TrainingNode, cut: Cut, values: Floats, sizes: np.ndarray, decimals: int, is_word: bool
) -> None:
    left, right = values[values <= cut.threshold], values[values > cut.threshold]
    if len(left) and len(right):
        low, high = float(left.max()), float(right.min())
        cut.threshold = (
            0.0 if is_word and not low else round_between(low, high, decimals)
        )  # 0 reads as "contains"
        if len(left) + len(right) == len(values):
            cut.missing = int(sizes.argmax())
    else:  # it only tells missing values from the rest
        if len(right):
            node.children.reverse()
        cut.threshold, cut.missing = np.inf, 1


def _settle_groups(
    node: TrainingNode, groups: Groups, values: Floats, sizes: np.ndarray, taught: bool
) -> None:
    blank = np.isnan(values)
    largest = int(np.bincount(groups.route(values[~blank]), minlength=len(sizes)).argmax())
    if not sizes[largest]:
        largest = int(sizes.argmax())
    renumbered = np.cumsum(sizes > 0) - 1
    renumbered[sizes == 0] = renumbered[largest]
    missing = groups.missing if taught or blank.any() else largest
    node.split = Groups(
        groups.feature,
        renumbered[groups.branches],
        int(renumbered[missing]),
        int(renumbered[largest]),
    )
    node.children = [child for child, size in zip(node.children, sizes, strict=True) if size]


def _send_pool_with_unseen(node: TrainingNode, pool: Indexes) -> None:
    """Gives pooled and unseen values one branch, whose condition lists only the other branches."""
    assert isinstance(node.split, Groups)
    node.split.unseen = int(node.split.branches[pool[0]])
    node.split.branches[pool] = node.split.unseen


def _measure(node: TrainingNode, y: Floats, classes: int, criterion: str, taught: bool) -> None:
    node.samples = len(y)
    if classes:
        counts = np.bincount(y.astype(np.intp), minlength=classes)
        value = counts / len(y)
        node.counts, node.impurity = (
            tuple(counts.tolist()),
            (gini if criterion == "gini" else entropy)(value),
        )
        node.value = node.value.clip(0) / node.value.clip(0).sum() if taught else value
    else:
        y = np.sort(y)
        offsets = y - y[0]  # exact for equal targets, however large
        tenth = (len(y) - 1) // 10
        node.spread = (float(y[tenth]), float(y[-1 - tenth])) if len(y) > 1 else ()
        node.impurity = float(offsets.var())
        node.value = node.value if taught else np.array([y[0] + offsets.mean()])
