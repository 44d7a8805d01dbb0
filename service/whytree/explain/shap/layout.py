"""What the kernel needs to know of the trees, worked out once. It adds 20 bytes for each split.

Within a tree of n splits, the nodes are numbered from 0: its splits, and then its n + 1 leaves.
The left branch of split s is numbered 2s + 1 and the right one 2s + 2, which leaves 0 for none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree.compiled import compiled
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import Integers, Trees

# Numba tests a signed index for being negative each time that it is used.
Unsigned = NDArray[np.uint32]

NO_BRANCH = 0


class Layout(NamedTuple):
    """The trees' shapes, covers and values."""

    # By tree.
    first_leaves: Indexes  # and then the number of leaves in all
    outputs: Integers
    path_players: Indexes  # the most players that any one path tests
    # By split.
    left: Unsigned  # nodes
    right: Unsigned
    left_shares: Floats  # of the split's cover
    earlier_branches: Unsigned  # the last one above that tests the same player, or NO_BRANCH
    # By leaf.
    values: Floats
    # By feature.
    players: Unsigned


def layout_of(trees: Trees, players: Indexes, player_count: int) -> tuple[Layout, Floats]:
    """Returns the trees' layout, and each tree's values averaged by cover."""
    split_count = len(trees.features)
    layout = Layout(
        first_leaves=read_only(trees.first_leaves, np.intp),
        outputs=read_only(trees.outputs, np.int32),
        path_players=np.zeros(len(trees), np.intp),
        left=np.empty(split_count, np.uint32),
        right=np.empty(split_count, np.uint32),
        left_shares=np.empty(split_count),
        earlier_branches=np.empty(split_count, np.uint32),
        values=read_only(trees.values, np.float64),
        players=players.astype(np.uint32),
    )
    features = read_only(trees.features, np.int32)
    left = read_only(trees.left, np.int32)
    right = read_only(trees.right, np.int32)
    covers = read_only(trees.covers, np.float64)
    last_branches = np.full(player_count, NO_BRANCH, np.uint32)
    averages = np.zeros((len(trees), trees.values.shape[1]))
    for tree in range(len(trees)):
        first_leaf, end_leaf = trees.first_leaves[tree : tree + 2].tolist()
        leaves = slice(first_leaf, end_leaf)
        splits = slice(first_leaf - tree, end_leaf - tree - 1)
        children = (layout.left[splits], layout.right[splits])
        _number_nodes(left[splits], splits.start, first_leaf, children[0])
        _number_nodes(right[splits], splits.start, first_leaf, children[1])
        leaf_shares = _share_covers(*children, covers[leaves], layout.left_shares[splits])
        averages[tree] = leaf_shares @ trees.values[leaves]
        layout.path_players[tree] = _link_players(
            *children,
            layout.players[features[splits]],
            last_branches,
            layout.earlier_branches[splits],
        )
    return layout, averages


def read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """Returns an array in one fixed form, since Numba compiles again for each form that it sees."""
    view = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"]).view()
    view.flags.writeable = False
    return view


def _number_nodes(pointers: Integers, first_split: int, first_leaf: int, nodes: Unsigned) -> None:
    """Fills `nodes` with the node that each of a tree's pointers names."""
    nodes[:] = np.where(
        pointers < 0, len(pointers) + ~pointers - first_leaf, pointers - first_split
    )


@compiled
def _share_covers(left: Unsigned, right: Unsigned, covers: Floats, left_shares: Floats) -> Floats:
    """Fills a tree's `left_shares`, and returns each leaf's share of the whole tree.

    A split that no training row reached is shared equally between its branches.
    """
    split_count = len(left)
    weights = np.empty(split_count + len(covers))
    for leaf in range(len(covers)):
        weights[split_count + leaf] = covers[leaf]
    for split in range(split_count - 1, -1, -1):
        weights[split] = weights[left[split]] + weights[right[split]]
        left_shares[split] = weights[left[split]] / weights[split] if weights[split] > 0 else 0.5

    weights[0] = 1.0
    for split in range(split_count):
        weights[left[split]] = weights[split] * left_shares[split]
        weights[right[split]] = weights[split] * (1.0 - left_shares[split])
    return weights[split_count:]


@compiled
def _link_players(
    left: Unsigned,
    right: Unsigned,
    players: Unsigned,
    last_branches: Unsigned,
    earlier_branches: Unsigned,
) -> int:
    """Fills a tree's `earlier_branches`, and returns the most players on any of its paths.

    It walks depth first. `last_branches` has each player's last branch on the path so far, and so
    is NO_BRANCH throughout at the start and at the end.
    """
    split_count = len(left)
    path = np.empty(split_count, np.intp)  # of splits
    depth = 0
    player_count = 0
    most_players = 0
    node = 0
    while True:
        while node < split_count:  # down the left branches, to a leaf
            earlier_branches[node] = last_branches[players[node]]
            if earlier_branches[node] == NO_BRANCH:
                player_count += 1
            last_branches[players[node]] = 2 * node + 1
            path[depth] = node
            depth += 1
            node = int(left[node])
        most_players = max(most_players, player_count)

        while depth:  # back up, to a split whose right branch is still to walk
            split = path[depth - 1]
            if last_branches[players[split]] == 2 * split + 1:
                last_branches[players[split]] = 2 * split + 2
                node = int(right[split])
                break
            last_branches[players[split]] = earlier_branches[split]
            if earlier_branches[split] == NO_BRANCH:
                player_count -= 1
            depth -= 1
        if not depth:
            return most_players
