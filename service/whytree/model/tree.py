"""The tree: every learner makes one, and paths, reasons, rules, pictures and the graph are functions of it."""

from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec import Struct

from whytree.model.conditions import Condition, Subject, both, holds, subject

MAX_DEPTH = 2_000  # onnxruntime recurses through a tree while loading it
WITHHELD = -1.0  # in place of an impurity that would give away the targets of a few rows


class Branch(Struct, frozen=True, array_like=True, gc=False):
    condition: Condition
    child: int


class Node(Struct, frozen=True, array_like=True, gc=False):
    """A node's branches test one subject, and every value, missing and unseen ones too, takes exactly one."""

    samples: int  # real training rows
    impurity: float  # or WITHHELD, and then there are no counts and no spread either
    value: tuple[float, ...]  # each class's probability, or the predicted number alone
    outcome: int  # the predicted class
    counts: tuple[int, ...]  # real training rows by class
    spread: tuple[float, ...]  # regression: the 10th and 90th percentile of the real rows
    branches: tuple[Branch, ...]


class Tree(Struct, frozen=True, dict=True):
    """Nodes in depth-first order. A node's position is its number, and a leaf's number names its rule."""

    nodes: tuple[Node, ...]

    @cached_property
    def leaves(self) -> list[int]:
        return [number for number, node in enumerate(self.nodes) if not node.branches]

    @cached_property
    def depths(self) -> list[int]:
        depths = [0] * len(self.nodes)
        for number, node in enumerate(self.nodes):
            for branch in node.branches:
                depths[branch.child] = depths[number] + 1
        return depths

    @cached_property
    def arrivals(self) -> dict[int, tuple[int, Branch]]:
        """Each node's parent, and the branch that leads from it."""
        return {
            b.child: (number, b) for number, node in enumerate(self.nodes) for b in node.branches
        }

    def path(self, number: int) -> list[tuple[int, Branch]]:
        """Each testing node and the branch taken there, from the root down to this node."""
        steps = []
        while number:
            steps.append(self.arrivals[number])
            number = steps[-1][0]
        return steps[::-1]

    def rule(self, leaf: int) -> list[Condition]:
        """The leaf's path with one condition for each subject."""
        merged: dict[Subject, Condition] = {}
        for _, branch in self.path(leaf):
            _narrow(merged, branch.condition)
        return list(merged.values())

    def rules(self) -> Iterator[tuple[int, list[Condition]]]:
        """Every leaf with its rule, sharing the work along common paths."""
        pending: list[tuple[int, dict[Subject, Condition]]] = [(0, {})]
        while pending:
            number, merged = pending.pop()
            branches = self.nodes[number].branches
            if not branches:
                yield number, list(merged.values())
            pending += [(b.child, _narrow(merged.copy(), b.condition)) for b in reversed(branches)]

    def walk(self, value_of: Callable[[Subject], float | str | None]) -> int:
        """The leaf that the printed conditions lead to. Slow; it is what the graph is checked against."""
        number = 0
        while branches := self.nodes[number].branches:
            value = value_of(subject(branches[0].condition))
            (number,) = (branch.child for branch in branches if holds(branch.condition, value))
        return number


def _narrow(merged: dict[Subject, Condition], condition: Condition) -> dict[Subject, Condition]:
    key = subject(condition)
    merged[key] = both(merged[key], condition) if key in merged else condition
    return merged
