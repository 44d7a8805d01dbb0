"""One tree of an ensemble as a `Tree`, so that what reads a single tree can read it too."""

from typing import NamedTuple

import numpy as np

from whytree.model.conditions import (
    Calendar,
    Condition,
    In,
    Missing,
    NotIn,
    Subject,
    holds,
    intersection,
    subject,
)
from whytree.model.description import Label
from whytree.model.ensemble import EnsembleDescription
from whytree.model.tree import WITHHELD, Branch, Node, Tree

_Limits = dict[Subject, Condition]  # what a path asks of each subject


class _Way(NamedTuple):
    """A branch of a split, and all that is asked of a row which has come down it."""

    condition: Condition
    pointer: int
    limits: _Limits


class MemberTree:
    """A tree of an ensemble, less the branches that no row can reach.

    A leaf's `value` is as the model stores it, and its `outcome` is the class it speaks most for.
    """

    def __init__(self, description: EnsembleDescription, number: int) -> None:
        self.description = description
        self.number = number
        self._trees = description.ensemble.trees
        self._output = int(self._trees.outputs[number])
        self._leaves: dict[int, int] = {}  # the ensemble's number for each leaf, by node
        self.tree = self._build()

    @property
    def classes(self) -> list[Label]:
        """The class that each of a leaf's values is for. There are none for regression."""
        width = self._trees.values.shape[1]
        return scored_classes(self.description)[self._output : self._output + width]

    def rule_number(self, leaf: int) -> int:
        """Returns a leaf's number in this tree, as a row's path gives it."""
        return self._leaves[leaf] - int(self._trees.first_leaves[self.number])

    def cover(self, leaf: int) -> float:
        """Returns the weight of the training rows that reached a leaf."""
        return float(self._trees.covers[self._leaves[leaf]])

    def added(self, leaf: Node) -> list[float]:
        """Returns what a leaf adds to the score of each of `classes`, or to the one score."""
        return [added_score(self.description, value) for value in leaf.value]

    def _build(self) -> Tree:
        """Returns the nodes in depth-first order."""
        branches: list[list[Branch]] = []
        root = int(self._trees.roots[self.number])
        stack: list[tuple[int, _Limits, tuple[int, Condition] | None]] = [(root, {}, None)]
        while stack:
            pointer, limits, arrival = stack.pop()
            ways = self._open_ways(pointer, limits)
            if len(ways) == 1:  # the split decides nothing here
                stack.append((ways[0].pointer, limits, arrival))
                continue
            number = len(branches)
            branches.append([])
            if arrival:
                parent, condition = arrival
                branches[parent].append(Branch(condition, number))
            if not ways:
                self._leaves[number] = ~pointer
            stack += [(way.pointer, way.limits, (number, way.condition)) for way in reversed(ways)]
        return Tree(tuple(self._node(number, own) for number, own in enumerate(branches)))

    def _open_ways(self, pointer: int, limits: _Limits) -> list[_Way]:
        """Returns the branches at a pointer that a row within the limits can take."""
        if pointer < 0:
            return []
        ways = []
        for left, children in ((True, self._trees.left), (False, self._trees.right)):
            condition = self.description.condition(pointer, left)
            tested = subject(condition)
            earlier = limits.get(tested, condition)
            both = intersection(earlier, condition)
            takes_blank = bool(self._trees.missing_left[pointer]) == left and holds(earlier, None)
            if takes_blank or _admits_a_value(both):
                ways.append(_Way(condition, int(children[pointer]), limits | {tested: both}))
        return ways

    def _node(self, number: int, branches: list[Branch]) -> Node:
        """Returns a node. An ensemble keeps no counts of rows, and no values for its splits."""
        if branches:
            return Node(0, WITHHELD, (), 0, (), (), tuple(branches))
        values = self._trees.values[self._leaves[number]]
        outcome = self._output + int(np.argmax(values))
        return Node(0, WITHHELD, tuple(values.tolist()), outcome, (), (), ())


def scored_classes(description: EnsembleDescription) -> list[Label]:
    """Returns the classes that have a score: all, or the positive one where two share a score."""
    target = description.target
    if target.classes and len(description.ensemble.base) == 1:
        return [target.classes[target.class_explained(1)]]
    return list(target.classes)


def starting_scores(description: EnsembleDescription) -> list[float]:
    """Returns each score before any tree has added to it."""
    ensemble = description.ensemble
    if not _is_turned(description):
        return list(ensemble.base)
    if ensemble.link == "share":
        return [1 - len(ensemble.trees) / ensemble.divisor - ensemble.base[0]]
    return [-ensemble.base[0]]


def added_score(description: EnsembleDescription, value: float) -> float:
    """Returns what a leaf's stored value adds to a score."""
    ensemble = description.ensemble
    if _is_turned(description):
        value = 1 - value if ensemble.link == "share" else -value
    return value / ensemble.divisor


def _is_turned(description: EnsembleDescription) -> bool:
    """Returns whether the leaves speak of the second class, and the score of the first."""
    return len(description.ensemble.base) == 1 and description.target.positive == 0


def _admits_a_value(condition: Condition) -> bool:
    """Returns whether anything but a blank satisfies a condition."""
    if isinstance(condition, Missing):
        return False
    if isinstance(condition, In | Calendar):
        return bool(condition.values)
    if isinstance(condition, NotIn) or condition.above is None or condition.at_most is None:
        return True
    return condition.above < condition.at_most
