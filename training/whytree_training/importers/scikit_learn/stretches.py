"""Rewrites a split that sends several stretches of a column's numbers one way, as plain cuts.

"In the middle bin" is such a split. The subtree for "below it or above it" is then needed twice.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whytree.errors import LimitError
from whytree.model.columns import Indexes
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.importers.copied_nodes import NewSplit, tree_of_copies

MOST_NODES = 200_000  # in one rewritten tree


class Stretches(NamedTuple):
    """Numbers up to the first cut go one way, and the way changes after every cut."""

    cuts: tuple[float, ...]
    starts_left: bool

    @classmethod
    def of(cls, cuts: Sequence[float], goes_left: Sequence[bool]) -> "Stretches":
        """Takes the way of the numbers up to each cut, and then of those past the last."""
        turns = [cut for index, cut in enumerate(cuts) if goes_left[index] != goes_left[index + 1]]
        return cls(tuple(turns), bool(goes_left[0]))


class _Reach(NamedTuple):
    """The values of one column that can reach a node."""

    above: float = -np.inf
    at_most: float = np.inf
    blank: bool = True


class _Place(NamedTuple):
    """A node of the original tree, and by column what reaches this copy of it."""

    node: int
    reach: dict[int, _Reach]


def unfold(tree: NodeArrays, stretches: Mapping[int, Stretches]) -> tuple[NodeArrays, Indexes]:
    """Returns the tree with these nodes as plain cuts, and the original of each of its nodes.

    The copies of a leaf share its cover equally.
    """
    places = [_Place(0, {})]
    sources = []
    splits = []
    for place in places:  # which grows as children are found
        node, threshold, blank_left, children = _next_split(tree, stretches, place)
        sources.append(node)
        if children:
            splits.append(NewSplit(len(places), len(places) + 1, threshold, blank_left))
        else:
            splits.append(NewSplit())
        places += children
        if len(places) > MOST_NODES:
            raise LimitError(
                f"A tree would have over {MOST_NODES:,} nodes on the sample's own columns. Fit "
                'with encode="ordinal" in a KBinsDiscretizer, and give XGBoost dense features.'
            )

    originals = np.array(sources)
    covers = tree.covers[originals] / np.bincount(originals)[originals]
    return tree_of_copies(tree, originals, splits, covers), originals


def _next_split(
    tree: NodeArrays, stretches: Mapping[int, Stretches], place: _Place
) -> tuple[int, float, bool, list[_Place]]:
    """Returns the first node from a place that parts its rows, or else the leaf that they reach.

    With it come its threshold, whether a blank goes left, and its children's places.
    """
    node, reaches = place
    while tree.left[node] != NO_CHILD:
        child = {True: int(tree.left[node]), False: int(tree.right[node])}
        blank_left = bool(tree.missing_left[node])
        if node in tree.left_codes:
            return node, 0.0, blank_left, [_Place(each, reaches) for each in child.values()]

        column = int(tree.features[node])
        above, at_most, has_blank = reaches.get(column, _Reach())
        cuts, starts_left = stretches.get(node) or Stretches((tree.thresholds[node],), True)
        cuts_passed = sum(cut <= above for cut in cuts)
        lowest_left = starts_left == (cuts_passed % 2 == 0)
        cut = next((cut for cut in cuts if above < cut < at_most), None)
        blank_joins_lowest = blank_left == lowest_left
        if above >= at_most:  # only a blank comes here
            node = child[blank_left]
        elif cut is None and (blank_joins_lowest or not has_blank):
            node = child[lowest_left]
        else:
            cut = np.inf if cut is None else cut
            lowest = _Reach(above, min(cut, at_most), has_blank and blank_joins_lowest)
            rest = _Reach(cut, at_most, has_blank and not blank_joins_lowest)
            children = [
                _Place(child[lowest_left], reaches | {column: lowest}),
                _Place(node, reaches | {column: rest}),
            ]
            return node, cut, blank_joins_lowest, children
    return node, 0.0, False, []
