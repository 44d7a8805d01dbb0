"""Makes a tree out of copies of another's nodes, for a rewrite that repeats some subtrees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree.model.tree_builder import NO_CHILD, NodeArrays


class NewSplit(NamedTuple):
    """What a copied node has of its own. The defaults are a leaf's."""

    left: int = NO_CHILD
    right: int = NO_CHILD
    threshold: float = 0.0
    missing_left: bool = False


def tree_of_copies(
    tree: NodeArrays, originals: Indexes, splits: Sequence[NewSplit], covers: Floats
) -> NodeArrays:
    """Returns a tree whose nodes keep their originals' features, categories and values."""
    left, right, thresholds, missing_left = map(np.array, zip(*splits, strict=True))
    return NodeArrays(
        left=left,
        right=right,
        features=tree.features[originals],
        thresholds=thresholds,
        missing_left=missing_left,
        values=tree.values[originals],
        covers=covers,
        left_codes={
            copy: tree.left_codes[original]
            for copy, original in enumerate(originals.tolist())
            if original in tree.left_codes
        },
        output=tree.output,
    )
