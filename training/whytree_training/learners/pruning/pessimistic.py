"""C4.5's pruning: replace a subtree by a leaf, or by its largest branch, where that errs no more at worst."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode, group

CONFIDENCE = 0.25
LEAST_SHARE = 1e-3  # smaller branches get no part of a blank row, or 10,000 categories would copy it 10,000 times
_Z = NormalDist().inv_cdf(1 - CONFIDENCE)
_SLACK = 0.1  # errors that a simpler tree may add


def prune_pessimistic(
    root: TrainingNode, x: Features, y: Floats, fractional: bool, stakes: Floats | float = 1.0
) -> None:
    """`stakes` is how many ordinary rows one of each class counts for."""
    labels, classes = y.astype(np.intp), len(root.value)
    errors: dict[TrainingNode, float] = {}

    def deal(
        node: TrainingNode, rows: Indexes, weights: Floats, shares: Floats | None = None
    ) -> list[tuple[Indexes, Floats]]:
        assert node.split
        values = x.values(node.split.feature)[rows]
        taken = node.split.route(values)
        if fractional:
            taken[np.isnan(values)] = -1
        sizes = (
            np.bincount(taken + 1, weights, len(node.children) + 1)[1:]
            if shares is None
            else shares
        )
        return list(share_out(rows, weights, taken, sizes / (sizes.sum() or 1)))

    def errors_if_raised(
        branch: TrainingNode, others: list[tuple[Indexes, Floats]], limit: float
    ) -> float:
        """The branch's errors once it has its siblings' rows too. They only rise, so it stops past the limit."""
        total = errors[branch]
        pending = [
            (
                branch,
                np.concatenate([rows for rows, _ in others]),
                np.concatenate([own for _, own in others]),
            )
        ]
        while pending and total <= limit:
            node, rows, weights = pending.pop()
            if node.children:
                parts = deal(
                    node, rows, weights, np.array([child.weight for child in node.children])
                )
                pending += [
                    (child, *part)
                    for child, part in zip(node.children, parts, strict=True)
                    if len(part[0])
                ]
            else:
                counts = node.value * node.weight + np.bincount(labels[rows], weights, classes)
                total += worst_errors(counts * stakes) - errors[node]
        return total

    stack: list[tuple[TrainingNode, Indexes, Floats, list[tuple[Indexes, Floats]]]]
    stack = [(root, np.arange(len(x)), np.ones(len(x)), [])]
    while stack:
        node, rows, weights, parts = stack.pop()
        if not parts:  # on the way down
            counts = np.bincount(labels[rows], weights, classes)
            node.weight, errors[node] = float(counts.sum()), worst_errors(counts * stakes)
            node.value = counts / node.weight if node.weight else node.value
            if node.children:
                parts = deal(node, rows, weights)
                stack.append((node, rows, weights, parts))
                stack += [
                    (child, *part, []) for child, part in zip(node.children, parts, strict=True)
                ]
            continue
        as_leaf, as_tree = errors[node], sum(errors[child] for child in node.children)
        largest = max(range(len(parts)), key=lambda branch: node.children[branch].weight)
        branch = node.children[largest]
        others = parts[:largest] + parts[largest + 1 :]
        as_branch = (
            errors_if_raised(branch, others, as_tree + _SLACK) if branch.children else as_leaf
        )
        if as_leaf <= min(as_tree, as_branch) + _SLACK:
            node.collapse()
        elif as_branch <= as_tree + _SLACK:
            node.split, node.children = branch.split, branch.children
            stack.append((node, rows, weights, []))
        else:
            errors[node] = as_tree


def worst_errors(counts: np.ndarray) -> float:
    """The upper confidence limit of a leaf's errors."""
    by_class = counts.tolist()
    rows = sum(by_class)
    return _upper_limit(rows, rows - max(by_class)) if rows > 1e-9 else 0.0


def share_out(
    rows: Indexes, weights: Floats, taken: Indexes, shares: Floats
) -> Iterator[tuple[Indexes, Floats]]:
    """Each branch's rows and weights. A row that has `taken` -1 goes down every branch, by its share."""
    blank = taken < 0
    if not blank.any():
        yield from zip(
            group(rows, taken, len(shares)), group(weights, taken, len(shares)), strict=True
        )
        return
    blank_rows, blank_weights = rows[blank], weights[blank]
    for share, own in zip(
        shares, share_out(rows[~blank], weights[~blank], taken[~blank], shares), strict=True
    ):
        yield (
            (np.append(own[0], blank_rows), np.append(own[1], blank_weights * share))
            if share >= LEAST_SHARE
            else own
        )


def _upper_limit(rows: float, errors: float) -> float:
    if errors < 1:
        none: float = rows * (1 - CONFIDENCE ** (1 / rows))
        return none + errors * (max(_upper_limit(rows, 1), 1) - none)
    if errors + 0.5 >= rows:
        return rows
    rate, z2 = (errors + 0.5) / rows, _Z**2 / rows
    return rows * (rate + z2 / 2 + _Z * math.sqrt((rate - rate**2 + z2 / 4) / rows)) / (1 + z2)
