"""Lays trees out as `Trees`, from the arrays by node that libraries keep."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from whytree.errors import LimitError, MalformedError
from whytree.model.columns import UNSEEN, Indexes
from whytree.model.trees import MAX_DEPTH, MAX_LEAVES, MAX_TREES, NO_SET, Trees

NO_CHILD = -1


@dataclass(frozen=True)
class NodeArrays:
    """One binary tree, with an entry for each node in any order. The root is node 0."""

    left: np.ndarray  # NO_CHILD for a leaf
    right: np.ndarray
    features: np.ndarray  # positions in the model's encoded row
    thresholds: np.ndarray  # a value that is at most this goes left
    missing_left: np.ndarray
    values: np.ndarray  # one number for each node, or a row of them; only leaves' are used
    covers: np.ndarray  # only leaves' are used
    # For each node that tests a category: the codes that go left, with UNSEEN if that does too.
    left_codes: Mapping[int, Collection[float]] = field(default_factory=dict)
    output: int = 0


def build_trees(trees: Iterable[NodeArrays], category_counts: Mapping[int, int]) -> Trees:
    """Returns the trees in one layout. `category_counts` is by feature, for those of categories."""
    builder = _Builder(category_counts)
    for tree in trees:
        builder.add(tree)
    return builder.finish()


class _Builder:
    """Collects each array of `Trees`, a tree at a time."""

    def __init__(self, category_counts: Mapping[int, int]) -> None:
        self._category_counts = category_counts
        self._parts: dict[str, list[np.ndarray]] = {}
        self._set_numbers: dict[tuple[int, ...], int] = {}
        self._tree_count = 0
        self._split_count = 0
        self._leaf_count = 0

    def add(self, tree: NodeArrays) -> None:
        """Adds a tree. Raises an error if it is no tree, or passes a limit."""
        left = np.array(tree.left, np.intp)
        right = np.array(tree.right, np.intp)
        thresholds = np.array(tree.thresholds, float)
        missing_left = np.array(tree.missing_left, bool)
        set_numbers = np.full(len(left), NO_SET)
        for node, codes in tree.left_codes.items():
            listed = {int(code) for code in codes}
            if UNSEEN in listed:  # it must go right, so the branches change sides
                listed = set(range(self._category_counts[int(tree.features[node])])) - listed
                left[node], right[node] = right[node], left[node]
                missing_left[node] = not missing_left[node]
            thresholds[node] = 0.0 if listed else -np.inf
            set_numbers[node] = self._set_number(listed)

        order = _depth_first_order(left, right)
        splits = order[left[order] != NO_CHILD]
        leaves = order[left[order] == NO_CHILD]
        pointers = np.zeros(len(left), np.int32)
        pointers[splits] = self._split_count + np.arange(len(splits))
        pointers[leaves] = ~(self._leaf_count + np.arange(len(leaves)))
        self._count(len(splits), len(leaves))
        arrays = {
            "roots": pointers[:1],
            "outputs": np.array([tree.output], np.int32),
            "features": np.asarray(tree.features)[splits].astype(np.int32),
            "thresholds": thresholds[splits],
            "set_numbers": set_numbers[splits].astype(np.int32),
            "missing_left": missing_left[splits],
            "left": pointers[left[splits]],
            "right": pointers[right[splits]],
            "values": np.asarray(tree.values, float)[leaves].reshape(len(leaves), -1),
            "covers": np.asarray(tree.covers, float)[leaves],
        }
        for name, array in arrays.items():
            self._parts.setdefault(name, []).append(array)

    def finish(self) -> Trees:
        """Returns all the trees that were added."""
        if not self._parts:
            raise MalformedError("The model has no trees.")
        arrays = {name: np.concatenate(parts) for name, parts in self._parts.items()}
        return Trees(sets=tuple(np.array(codes, np.intp) for codes in self._set_numbers), **arrays)

    def _set_number(self, codes: set[int]) -> int:
        """Returns a set's number. Splits that list the same codes share it."""
        if not codes:
            return NO_SET
        return self._set_numbers.setdefault(tuple(sorted(codes)), len(self._set_numbers))

    def _count(self, splits: int, leaves: int) -> None:
        self._tree_count += 1
        self._split_count += splits
        self._leaf_count += leaves
        if self._tree_count > MAX_TREES or self._leaf_count > MAX_LEAVES:
            raise LimitError(
                f"A model may have at most {MAX_TREES:,} trees, and {MAX_LEAVES:,} leaves in all."
            )


def _depth_first_order(left: Indexes, right: Indexes) -> Indexes:
    """Returns the nodes that the root leads to, each before its left and then its right subtree."""
    levels = _split_levels(left, right)
    sizes = np.ones(len(left), np.intp)
    for splits in reversed(levels):
        sizes[splits] += sizes[left[splits]] + sizes[right[splits]]

    order = np.zeros(sizes[0], np.intp)
    places = np.zeros(len(left), np.intp)
    for splits in levels:
        places[left[splits]] = places[splits] + 1
        places[right[splits]] = places[splits] + 1 + sizes[left[splits]]
        order[places[left[splits]]] = left[splits]
        order[places[right[splits]]] = right[splits]
    return order


def _split_levels(left: Indexes, right: Indexes) -> list[Indexes]:
    """Returns the splits at each depth. Raises an error unless the nodes form a tree."""
    is_split = left != NO_CHILD
    children = np.concatenate([left[is_split], right[is_split]])
    in_range = ((children > 0) & (children < len(left))).all()
    if not len(left) or not in_range or np.bincount(children).max(initial=0) > 1:
        raise MalformedError("The nodes of one of the model's trees do not join up.")

    levels = []
    splits = np.flatnonzero(is_split[:1])
    while len(splits):
        levels.append(splits)
        if len(levels) > MAX_DEPTH:
            raise LimitError(f"A tree of an ensemble may be at most {MAX_DEPTH:,} levels deep.")
        children = np.concatenate([left[splits], right[splits]])
        splits = children[is_split[children]]
    return levels
