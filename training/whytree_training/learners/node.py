"""The tree while it is grown and pruned: mutable, and in terms of features instead of columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features


@dataclass(slots=True)
class Cut:
    """A two-way split of an ordered feature: values up to the threshold take branch 0.

    A threshold of infinity tells missing values from all the rest.
    """

    feature: int
    threshold: float
    missing: int  # the branch of a missing value

    def route(self, values: Floats) -> Indexes:
        """Returns the branch that each value takes."""
        return np.where(np.isnan(values), self.missing, values > self.threshold)


@dataclass(slots=True)
class Groups:
    """A split of a categorical feature, which sends a group of categories down each branch."""

    feature: int
    branches: np.ndarray  # the branch of each category, by its code
    missing: int  # the branch of a missing value
    unseen: int  # the branch of a category that training never saw

    def route(self, values: Floats) -> Indexes:
        """Returns the branch that each value takes."""
        is_missing = np.isnan(values)
        codes = np.where(is_missing, -1, values).astype(np.intp)
        taken = np.where(codes < 0, self.unseen, self.branches[codes])
        return np.where(is_missing, self.missing, taken)


Split = Cut | Groups


@dataclass(slots=True, eq=False)
class TrainingNode:
    """A node of a tree in training, with the subtree below it.

    No method recurses, because a tree can be deeper than Python's recursion limit.
    """

    weight: float  # its rows, which can be fractional or synthetic
    value: Floats  # each class's share, or the mean alone
    impurity: float
    split: Split | None = None
    children: list["TrainingNode"] = field(default_factory=list, repr=False)
    taught_value: Floats | None = None  # in a distilled tree, the teacher's before calibration
    # Statistics of the real training rows, which `refit` fills in.
    samples: int = 0
    counts: tuple[int, ...] = ()  # of each class
    spread: tuple[float, ...] = ()  # the range of most of the targets, or of most new rows'

    @property
    def is_leaf(self) -> bool:
        return not self.children

    def collapse(self) -> None:
        """Makes this node a leaf."""
        self.split = None
        self.children = []

    def replace_with(self, child: "TrainingNode") -> None:
        """Puts one child's subtree in this node's place."""
        self.split = child.split
        self.children = child.children
        self.value = child.value
        self.taught_value = child.taught_value

    def average_children(self) -> None:
        """Sets the value to the weighted mean of the children's."""
        values = [child.value for child in self.children]
        weights = [child.weight for child in self.children]
        self.value = np.average(values, axis=0, weights=weights)

    def widen_spread(self) -> None:
        """Widens the spread, if it would leave out the node's own estimate."""
        if self.spread:
            low, high = self.spread
            estimate = float(self.value[0])
            self.spread = (min(low, estimate), max(high, estimate))

    def nodes(self) -> list["TrainingNode"]:
        """Returns the subtree's nodes depth first, each before its children."""
        found = []
        pending = [self]
        while pending:
            node = pending.pop()
            found.append(node)
            pending.extend(reversed(node.children))
        return found

    def nodes_bottom_up(self) -> list["TrainingNode"]:
        """Returns the subtree's nodes, each after its children."""
        return self.nodes()[::-1]

    def node_values(self) -> Floats:
        """Returns a row for each node's value, in the order of `nodes()`."""
        return np.array([node.value for node in self.nodes()])

    def leaves(self) -> list["TrainingNode"]:
        """Returns the subtree's leaves, in the order of `nodes()`."""
        return [node for node in self.nodes() if node.is_leaf]

    def count_leaves(self) -> int:
        return len(self.leaves())

    def visit(self, x: Features) -> Iterator[tuple["TrainingNode", Indexes]]:
        """Yields each node with the rows that reach it, from the top down.

        The caller may change a node when it is yielded; its rows then follow the new split.
        Nothing is yielded below a node that no row reaches.
        """
        pending = [(self, np.arange(len(x)))]
        while pending:
            node, rows = pending.pop()
            yield node, rows
            if node.split and len(rows):
                taken = node.split.route(x.values(node.split.feature)[rows])
                rows_by_branch = group(rows, taken, len(node.children))
                pending.extend(zip(node.children, rows_by_branch, strict=True))

    def apply(self, x: Features) -> Indexes:
        """Returns each row's leaf, as its position in `nodes()`."""
        positions = {node: position for position, node in enumerate(self.nodes())}
        leaves = np.zeros(len(x), np.intp)
        for node, rows in self.visit(x):
            if node.is_leaf:
                leaves[rows] = positions[node]
        return leaves

    def predict(self, x: Features) -> Floats:
        """Returns the value of each row's leaf."""
        return self.node_values()[self.apply(x)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the subtree as a flat list, since pickle would recurse through nested nodes."""
        nodes = self.nodes_bottom_up()
        names = [each.name for each in fields(self) if each.name != "children"]
        states = [{name: getattr(node, name) for name in names} for node in nodes]
        child_counts = [len(node.children) for node in nodes]
        return _unpickle_tree, (states, child_counts)


def _unpickle_tree(states: list[dict[str, Any]], child_counts: list[int]) -> TrainingNode:
    """Rebuilds a tree from its nodes' fields, listed from the bottom up."""
    subtrees: list[TrainingNode] = []
    for state, child_count in zip(states, child_counts, strict=True):
        node = TrainingNode(**state)
        node.children = [subtrees.pop() for _ in range(child_count)]
        subtrees.append(node)
    return subtrees.pop()


def group(items: np.ndarray, taken: Indexes, branches: int) -> list[np.ndarray]:
    """Returns the items that take each branch, given the branch that each item has taken."""
    if branches == 2:  # the usual case, which needs no sorting
        goes_right = taken == 1
        return [items[~goes_right], items[goes_right]]
    by_branch = items[np.argsort(taken, kind="stable")]
    ends = np.cumsum(np.bincount(taken, minlength=branches))
    return np.split(by_branch, ends[:-1])
