"""Rewrites trees whose library treats some number as a blank, such as LightGBM's zero.

A split that sends that number against its threshold cuts the line in up to four stretches. It
becomes a chain of plain splits, with a copy of a subtree for each stretch. The copies share their
original's cover, which keeps contributions as they were.
"""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whytree.errors import LimitError
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees
from whytree_training.importers.copied_nodes import NewSplit, tree_of_copies

MAX_NODES = 2_000_000  # in all the rewritten trees


class BlankRange(NamedTuple):
    """The numbers that count as a blank."""

    above: float
    at_most: float


class _Stretch(NamedTuple):
    """Numbers up to `end`, from the stretch before, that go to the same child."""

    end: float
    child: int


def with_blank_range(
    trees: Iterable[tuple[NodeArrays, np.ndarray]], blank: BlankRange, setting: str
) -> list[NodeArrays]:
    """Returns trees that send the range where a blank goes, at the splits marked beside each.

    `setting` is the library's option that asks for this.
    """
    rewritten = []
    room = MAX_NODES
    for tree, is_marked in trees:
        if is_marked.any():
            tree = _Copy(tree, is_marked, blank).finish(room, setting)
            room -= len(tree.left)
        rewritten.append(tree)
    return rewritten


class _Copy:
    """One rewritten tree, as it grows."""

    def __init__(self, tree: NodeArrays, is_marked: np.ndarray, blank: BlankRange) -> None:
        build_trees([tree], {})  # a loop would be copied without end
        self._tree = tree
        self._is_marked = is_marked
        self._blank = blank
        # By new node.
        self._originals: list[int] = []
        self._shares: list[float] = []  # of the original's cover
        # By new split.
        self._splits: dict[int, NewSplit] = {}
        self._pending = [self._add(0, 1.0)]

    def finish(self, room: int, setting: str) -> NodeArrays:
        """Returns the whole tree. Raises an error if it has more nodes than there is room for."""
        while self._pending:
            self._copy_split(self._pending.pop())
            if len(self._originals) > room:
                raise LimitError(
                    f"With {setting}, this model needs over {MAX_NODES:,} nodes to be served "
                    "exactly. Put blanks in place of that value, and fit it again without "
                    f"{setting}."
                )
        originals = np.array(self._originals)
        splits = [self._splits.get(node, NewSplit()) for node in range(len(originals))]
        covers = self._tree.covers[originals] * self._shares
        return tree_of_copies(self._tree, originals, splits, covers)

    def _add(self, original: int, share: float) -> int:
        """Returns the number of a new node."""
        self._originals.append(original)
        self._shares.append(share)
        return len(self._originals) - 1

    def _copy_split(self, node: int) -> None:
        """Makes a new node the chain of splits that its original needs, unless that is a leaf."""
        tree = self._tree
        original = self._originals[node]
        if tree.left[original] == NO_CHILD:
            return
        blank_child = int((tree.left if tree.missing_left[original] else tree.right)[original])
        stretches = self._stretches(original, blank_child)
        children = [stretch.child for stretch in stretches]
        share = self._shares[node]
        copies = [self._add(child, share / children.count(child)) for child in children]
        self._pending += copies

        for position, stretch in enumerate(stretches[:-1]):
            is_last = position == len(stretches) - 2
            rest = copies[-1] if is_last else self._add(original, share)
            takes_blanks = stretch.child == blank_child
            self._splits[node] = NewSplit(copies[position], rest, stretch.end, takes_blanks)
            node = rest

    def _stretches(self, split: int, blank_child: int) -> list[_Stretch]:
        """Returns where a split sends the numbers, from the lowest up."""
        threshold = float(self._tree.thresholds[split])
        left = int(self._tree.left[split])
        right = int(self._tree.right[split])
        if not self._is_marked[split]:
            return [_Stretch(threshold, left), _Stretch(math.inf, right)]

        stretches = []
        for end in sorted({threshold, *self._blank, math.inf}):
            is_blank = self._blank.above < end <= self._blank.at_most
            by_threshold = left if end <= threshold else right
            stretches.append(_Stretch(end, blank_child if is_blank else by_threshold))
        if threshold == math.inf:  # no number is past it, but a blank may go that way
            stretches.append(_Stretch(math.inf, right))
        changing = [one for one, after in pairwise(stretches) if one.child != after.child]
        return [*changing, stretches[-1]]
