"""The decision tree. Every learner makes one, and paths, rules and the graph follow from it."""

from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec import Struct

from whytree.model.conditions import Condition, Subject, holds, intersection, subject

ROOT = 0  # the number of the root node
MAX_DEPTH = 2_000  # onnxruntime recurses through a tree while loading it
WITHHELD = -1.0  # in place of an impurity that would give away the targets of a few rows

_Rule = dict[Subject, Condition]


class Branch(Struct, frozen=True, array_like=True, gc=False):
    """An edge of the tree: rows that satisfy `condition` go to the node numbered `child`."""

    condition: Condition
    child: int


class Node(Struct, frozen=True, array_like=True, gc=False):
    """A node's statistics and its branches, of which a leaf has none.

    The branches all test one subject. Every value, missing and unseen ones too, takes exactly one.
    """

    samples: int  # real training rows
    impurity: float  # or WITHHELD, and then there are no counts and no spread either
    value: tuple[float, ...]  # each class's probability, or the predicted number alone
    outcome: int  # the predicted class
    counts: tuple[int, ...]  # real training rows by class
    spread: tuple[float, ...]  # regression: a range of targets; see `Target.coverage`
    branches: tuple[Branch, ...]


class Tree(Struct, frozen=True, dict=True):
    """A decision tree, as its nodes in depth-first order.

    A node's position is its number, and a leaf's number names its rule.
    """

    nodes: tuple[Node, ...]

    @cached_property
    def leaves(self) -> list[int]:
        """The numbers of the leaves, in order."""
        return [number for number, node in enumerate(self.nodes) if not node.branches]

    @cached_property
    def depths(self) -> list[int]:
        """Each node's distance from the root."""
        depths = [0] * len(self.nodes)
        for number, node in enumerate(self.nodes):
            for branch in node.branches:
                depths[branch.child] = depths[number] + 1
        return depths

    @cached_property
    def arrivals(self) -> dict[int, tuple[int, Branch]]:
        """For each node but the root, its parent and the branch that leads from there."""
        return {
            branch.child: (parent, branch)
            for parent, node in enumerate(self.nodes)
            for branch in node.branches
        }

    def conditions(self) -> Iterator[Condition]:
        """Yields the condition of every branch."""
        for node in self.nodes:
            for branch in node.branches:
                yield branch.condition

    def path(self, number: int) -> list[tuple[int, Branch]]:
        """Returns the steps from the root to a node: each ancestor, and the branch taken there."""
        steps = []
        while number != ROOT:
            step = self.arrivals[number]
            steps.append(step)
            number, _ = step
        steps.reverse()
        return steps

    def rule(self, leaf: int) -> list[Condition]:
        """Returns a leaf's rule: the conditions on its path, merged into one for each subject."""
        rule: _Rule = {}
        for _, branch in self.path(leaf):
            _add_condition(rule, branch.condition)
        return list(rule.values())

    def rules(self) -> Iterator[tuple[int, list[Condition]]]:
        """Yields every leaf with its rule, sharing the work along common paths."""
        stack: list[tuple[int, _Rule]] = [(ROOT, {})]
        while stack:
            number, rule = stack.pop()
            branches = self.nodes[number].branches
            if not branches:
                yield number, list(rule.values())
            for branch in reversed(branches):
                child_rule = rule.copy()
                _add_condition(child_rule, branch.condition)
                stack.append((branch.child, child_rule))

    def walk(self, value_of: Callable[[Subject], float | str | None]) -> int:
        """Returns the leaf that a row reaches by following the conditions from the root.

        This is slow. It is the reference that the ONNX graph is checked against.
        """
        number = ROOT
        while self.nodes[number].branches:
            branches = self.nodes[number].branches
            value = value_of(subject(branches[0].condition))
            children = [branch.child for branch in branches if holds(branch.condition, value)]
            (number,) = children  # raises unless exactly one branch takes the value
        return number


def _add_condition(rule: _Rule, condition: Condition) -> None:
    """Adds a condition to a rule, merging it with an earlier one on the same subject."""
    tested = subject(condition)
    if tested in rule:
        condition = intersection(rule[tested], condition)
    rule[tested] = condition
