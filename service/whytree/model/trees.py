"""Many binary trees as flat arrays. A forest can have tens of millions of nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whytree.model.columns import Floats, Indexes

Integers = NDArray[np.int32]

NO_SET = -1
MAX_TREES = 100_000
MAX_LEAVES = 35_000_000  # in all; more would not fit in an ONNX file
MAX_DEPTH = 1_000


@dataclass(frozen=True, eq=False)
class Trees:
    """Splits and leaves are numbered apart, tree after tree, depth first and left first.

    A pointer to a child is a split's number, or `~leaf` (so negative) for a leaf's. A split sends
    left a value that is at most its threshold or, on a category, a code in its set. A category
    never seen in training always goes right.
    """

    # By tree.
    roots: Integers  # pointers
    outputs: Integers  # the first of the raw outputs that its leaves' values are added to
    # By split.
    features: Integers
    thresholds: Floats
    set_numbers: Integers  # in `sets`, or NO_SET
    missing_left: NDArray[np.bool_]
    left: Integers  # pointers
    right: Integers
    sets: tuple[Indexes, ...]  # of category codes, each sorted and not empty
    # By leaf.
    values: Floats  # one column, or one for each class where a leaf speaks of them all
    covers: Floats  # the weight of the training rows that reached it

    def __len__(self) -> int:
        return len(self.roots)

    @cached_property
    def first_leaves(self) -> Indexes:
        """The number of each tree's first leaf, and then the number of leaves in all."""
        return np.append(self.first_leaves_under(self.roots), len(self.values))

    def first_leaves_under(self, pointers: Integers) -> Indexes:
        """Returns the leftmost leaf under each of some nodes."""
        nodes = pointers.astype(np.intp)
        while (nodes >= 0).any():
            is_split = nodes >= 0
            nodes[is_split] = self.left[nodes[is_split]]
        return ~nodes

    @cached_property
    def depth(self) -> int:
        """The most splits on any path."""
        return sum(1 for _ in self.levels())

    def part(self, start: int, stop: int) -> "Trees":
        """Returns a run of the trees, with its splits and leaves numbered from 0."""
        leaves = slice(*self.first_leaves[[start, stop]].tolist())
        splits = slice(leaves.start - start, leaves.stop - stop)  # one fewer than leaves, a tree

        def renumbered(pointers: Integers) -> Integers:
            shifts = np.where(pointers < 0, leaves.start, -splits.start)
            return np.asarray(pointers + shifts, np.int32)

        return Trees(
            roots=renumbered(self.roots[start:stop]),
            outputs=self.outputs[start:stop],
            features=self.features[splits],
            thresholds=self.thresholds[splits],
            set_numbers=self.set_numbers[splits],
            missing_left=self.missing_left[splits],
            left=renumbered(self.left[splits]),
            right=renumbered(self.right[splits]),
            sets=self.sets,
            values=self.values[leaves],
            covers=self.covers[leaves],
        )

    def levels(self) -> Iterator[Integers]:
        """Yields the splits at each depth, from the roots down."""
        splits = self.roots[self.roots >= 0]
        while len(splits):
            yield splits
            children = np.concatenate([self.left[splits], self.right[splits]])
            splits = children[children >= 0]

    def goes_left(self, splits: Indexes, values: Floats) -> NDArray[np.bool_]:
        """Returns whether each value takes the left branch of the split beside it."""
        is_blank = np.isnan(values)
        left = values <= self.thresholds[splits]
        on_category = (self.set_numbers[splits] != NO_SET) & ~is_blank
        if on_category.any():
            keys = _member_key(self.set_numbers[splits[on_category]], values[on_category])
            places = np.searchsorted(self._member_keys, keys).clip(max=len(self._member_keys) - 1)
            left[on_category] = self._member_keys[places] == keys
        return np.where(is_blank, self.missing_left[splits], left)

    def walk(self, matrix: Floats) -> Indexes:
        """Returns the leaf of each encoded row (first axis) in each tree, without onnxruntime."""
        pointers = np.tile(self.roots.astype(np.intp), len(matrix))
        walking = np.flatnonzero(pointers >= 0)
        while len(walking):
            splits = pointers[walking]
            values = matrix[walking // len(self), self.features[splits]]
            goes_left = self.goes_left(splits, values)
            pointers[walking] = np.where(goes_left, self.left[splits], self.right[splits])
            walking = walking[pointers[walking] >= 0]
        return ~pointers.reshape(len(matrix), len(self))

    def sum_leaves(self, leaves: Indexes, output_count: int) -> Floats:
        """Returns, for the leaves that `walk` found, the sum of their values for each output."""
        sums = np.zeros((len(leaves), output_count))
        width = self.values.shape[1]
        for output, tree_leaves in zip(self.outputs.tolist(), leaves.T, strict=True):
            sums[:, output : output + width] += self.values[tree_leaves]
        return sums

    def path(self, tree: int, leaf: int) -> list[tuple[int, bool]]:
        """Returns each split from a tree's root to a leaf, and whether the path goes left there."""
        steps = []
        pointer = int(self.roots[tree])
        while pointer >= 0:
            goes_left = leaf < self._first_leaves_on_right[pointer]
            steps.append((pointer, bool(goes_left)))
            pointer = int(self.left[pointer] if goes_left else self.right[pointer])
        return steps

    @cached_property
    def _first_leaves_on_right(self) -> Integers:
        """For each split, the first leaf under its right branch."""
        first_leaves = np.zeros(len(self.left), np.int32)

        def first_under(pointers: Integers) -> Integers:
            return np.where(pointers < 0, ~pointers, first_leaves[pointers.clip(0)])

        for splits in reversed(list(self.levels())):
            first_leaves[splits] = first_under(self.left[splits])
        return first_under(self.right)

    @cached_property
    def _member_keys(self) -> Indexes:
        """Every member of every set, as sorted keys."""
        keys = [_member_key(np.array(number), codes) for number, codes in enumerate(self.sets)]
        return np.concatenate(keys)


def _member_key(set_numbers: np.ndarray, codes: np.ndarray) -> Indexes:
    """Returns one whole number for each pair of a set and a code."""
    return np.asarray((set_numbers.astype(np.intp) << 32) + codes.astype(np.intp))
