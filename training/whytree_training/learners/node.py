"""The tree while it is grown and pruned: mutable, and in terms of features instead of columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features


@dataclass(slots=True)
class Cut:
    """Values up to the threshold take branch 0. At infinity, that is every value but a missing one."""

    feature: int
    threshold: float
    missing: int

    def route(self, values: Floats) -> Indexes:
        return np.where(np.isnan(values), self.missing, values > self.threshold)


@dataclass(slots=True)
class Groups:
    """Each category's branch."""

    feature: int
    branches: np.ndarray
    missing: int
    unseen: int

    def route(self, values: Floats) -> Indexes:
        blank = np.isnan(values)
        codes = np.where(blank, -1, values).astype(np.intp)
        return np.where(blank, self.missing, np.where(codes < 0, self.unseen, self.branches[codes]))


Split = Cut | Groups


@dataclass(slots=True, eq=False)
class TrainingNode:
    weight: float  # rows, which can be fractional or synthetic
    value: Floats  # each class's share, or the mean alone
    impurity: float
    split: Split | None = None
    children: list["TrainingNode"] = field(default_factory=list)
    # What real rows say, once the tree is settled.
    samples: int = 0
    counts: tuple[int, ...] = ()
    spread: tuple[float, ...] = ()

    def collapse(self) -> None:
        self.split, self.children = None, []

    def become(self, child: "TrainingNode") -> None:
        """Puts one branch in this node's place."""
        self.split, self.children, self.value = child.split, child.children, child.value

    def nodes(self) -> list["TrainingNode"]:
        """Depth first; reversed, children come before their parents."""
        found, pending = [], [self]
        while pending:
            found.append(node := pending.pop())
            pending += reversed(node.children)
        return found

    def count_leaves(self) -> int:
        return sum(not node.children for node in self.nodes())

    def visit(self, x: Features) -> Iterator[tuple["TrainingNode", Indexes]]:
        """Each node with the rows that reach it, from the top. A node may be changed while it is visited."""
        pending = [(self, np.arange(len(x)))]
        while pending:
            node, rows = pending.pop()
            yield node, rows
            if node.split and len(rows):
                taken = node.split.route(x.values(node.split.feature)[rows])
                pending += zip(node.children, group(rows, taken, len(node.children)), strict=True)

    def apply(self, x: Features) -> Indexes:
        """Each row's leaf, as its position in `nodes()`."""
        numbers = {node: number for number, node in enumerate(self.nodes())}
        leaves = np.zeros(len(x), np.intp)
        for node, rows in self.visit(x):
            if not node.children:
                leaves[rows] = numbers[node]
        return leaves

    def predict(self, x: Features) -> Floats:
        return np.array([node.value for node in self.nodes()])[self.apply(x)]


def group(items: np.ndarray, taken: Indexes, branches: int) -> list[np.ndarray]:
    """The items that take each branch."""
    if branches == 2:
        right = taken == 1
        return [items[~right], items[right]]
    return np.split(
        items[np.argsort(taken, kind="stable")],
        np.cumsum(np.bincount(taken, minlength=branches))[:-1],
    )


def gini(shares: Floats) -> float:
    return float(1 - shares @ shares)


def entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return abs(float(shares @ np.log2(shares)))
