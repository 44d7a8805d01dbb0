"""TreeSHAP as an integral, at a cost of one step down and one step up for each split.

Let each player be known with chance t, apart from the others. A row then wanders down a tree: at
a split on a known player it takes its own branch, and otherwise it goes either way by cover. A
player's Shapley value is the integral, over t from 0 to 1, of how fast the expected leaf value
grows with that player's own chance (Owen, "Multilinear extensions of games", 1972).

At a split, the row goes left with chance

    left_share + pull * known,    where known = t / (t + (1 - t) * luck).

`known` is the chance that the split's player is known, given that the row has come this far, and
`luck` is the chance of passing that player's earlier splits by cover alone. `pull` is what knowing
the player adds: 1 - left_share if the row belongs on the left, and otherwise -left_share. It is 0
if the path has already left the row's own branch for that player, who then cannot be known.

By the chain rule, the split adds to its player's rate of growth

    chance of reaching it * pull * d(known)/dt * (left child's mean value - right child's).

A player's sum is a polynomial in t, so quadrature integrates it exactly. LANES points are worked
at once. Every quantity is a chance or a mean of leaves, and no divisor is less than t, so depth
costs no accuracy.

Nothing here checks an index: `TreeShap` checks the rows, and the trees are checked when read.
"""

from typing import NamedTuple

import numpy as np

from whytree.compiled import compiled, compiled_helper
from whytree.explain.shap.lanes import LANES, empty_table, load, store
from whytree.explain.shap.layout import MASK_BITS, NO_BRANCH, Conditions, Layout
from whytree.explain.shap.quadrature import Quadrature
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import NO_SET


class _Scratch(NamedTuple):
    """Room to work on one row and one tree."""

    # By branch, for the player that it tests.
    lucks: Floats  # the chance of passing it and the player's earlier branches by cover alone
    followed: Floats  # 1 if the row itself takes all of those, and otherwise 0
    # By split.
    pulls: Floats
    # Tables of lanes.
    nodes: Floats  # on the way down the chance of reaching each, and on the way up its mean value
    totals: Floats  # by player


@compiled
def shapley_values(
    conditions: Conditions,
    layout: Layout,
    quadrature: Quadrature,
    most_leaves: int,
    matrix: Floats,
    outputs: Indexes,
    values: Floats,
) -> None:
    """Adds each row's value for each player to `values`. No tree has more than `most_leaves`."""
    player_count = values.shape[1]
    scratch = _Scratch(
        np.empty(2 * most_leaves),
        np.empty(2 * most_leaves),
        np.empty(most_leaves),
        empty_table(2 * most_leaves),
        empty_table(player_count),
    )
    scratch.lucks[NO_BRANCH] = 1.0
    scratch.followed[NO_BRANCH] = 1.0

    for row in range(len(matrix)):
        for player in range(player_count):
            store(scratch.totals, player, 0.0)
        _add_trees(conditions, layout, quadrature, matrix[row], outputs[row], scratch)
        for player in range(player_count):
            for lane in range(LANES):
                values[row, player] += scratch.totals[player * LANES + lane]


@compiled_helper
def _add_trees(
    conditions: Conditions,
    layout: Layout,
    quadrature: Quadrature,
    row: Floats,
    output: int,
    scratch: _Scratch,
) -> None:
    """Adds to the players' totals from every tree that has a part in the output."""
    for tree in range(len(layout.outputs)):
        column = output - layout.outputs[tree]
        if not 0 <= column < layout.values.shape[1]:
            continue
        first_leaf = layout.first_leaves[tree]
        end_leaf = layout.first_leaves[tree + 1]
        first = first_leaf - tree  # each tree has one split fewer than it has leaves
        count = end_leaf - first_leaf - 1
        leaf_values = layout.values[first_leaf:end_leaf, column]

        _find_pulls(conditions, layout, first, count, row, scratch)
        first_block = quadrature.first_blocks[tree]
        for block in range(first_block, first_block + quadrature.block_counts[tree]):
            _go_down(layout, first, count, quadrature, block, scratch)
            for leaf in range(count + 1):
                store(scratch.nodes, count + leaf, leaf_values[leaf])
            _go_up(conditions, layout, first, count, quadrature, block, scratch)


@compiled_helper
def _find_pulls(
    conditions: Conditions, layout: Layout, first: int, count: int, row: Floats, scratch: _Scratch
) -> None:
    """Fills in all that does not depend on t, for the `count` splits that start at `first`."""
    for node in range(count):
        split = np.uintp(first + node)
        goes_left = np.float64(_goes_left(conditions, split, row))
        left_share = layout.left_shares[split]
        luck = scratch.lucks[layout.earlier_branches[split]]
        followed = scratch.followed[layout.earlier_branches[split]]
        scratch.pulls[node] = followed * (goes_left - left_share)
        scratch.lucks[2 * node + 1] = luck * left_share
        scratch.lucks[2 * node + 2] = luck * (1.0 - left_share)
        scratch.followed[2 * node + 1] = followed * goes_left
        scratch.followed[2 * node + 2] = followed * (1.0 - goes_left)


@compiled_helper
def _go_down(
    layout: Layout, first: int, count: int, quadrature: Quadrature, block: int, scratch: _Scratch
) -> None:
    """Finds the chance of reaching each node, times the points' weights."""
    t = load(quadrature.points, block)
    store(scratch.nodes, 0, load(quadrature.weights, block))
    for node in range(count):
        split = np.uintp(first + node)
        luck = scratch.lucks[layout.earlier_branches[split]]
        known = t / (t + (1.0 - t) * luck)
        left_chance = layout.left_shares[split] + scratch.pulls[node] * known
        reach = load(scratch.nodes, node)
        store(scratch.nodes, layout.left[split], reach * left_chance)
        store(scratch.nodes, layout.right[split], reach - reach * left_chance)


@compiled_helper
def _go_up(
    conditions: Conditions,
    layout: Layout,
    first: int,
    count: int,
    quadrature: Quadrature,
    block: int,
    scratch: _Scratch,
) -> None:
    """Finds each split's mean value from its children's, and adds its part to its player."""
    t = load(quadrature.points, block)
    for step in range(count):
        node = np.uintp(count - 1 - step)
        split = np.uintp(first) + node
        luck = scratch.lucks[layout.earlier_branches[split]]
        pull = scratch.pulls[node]
        scale = 1.0 / (t + (1.0 - t) * luck)
        left_chance = layout.left_shares[split] + pull * t * scale
        growth = pull * luck * scale * scale  # of `left_chance`, with t

        reach = load(scratch.nodes, node)
        right_mean = load(scratch.nodes, layout.right[split])
        gap = load(scratch.nodes, layout.left[split]) - right_mean
        store(scratch.nodes, node, right_mean + left_chance * gap)
        player = layout.players[conditions.features[split]]
        store(scratch.totals, player, load(scratch.totals, player) + reach * growth * gap)


@compiled_helper
def _goes_left(conditions: Conditions, split: np.uintp, row: Floats) -> bool:
    """Returns whether the row belongs on a split's left, as `Trees.goes_left` does."""
    value = row[conditions.features[split]]
    set_number = conditions.set_numbers[split]
    is_blank = value != value
    if set_number != NO_SET and not is_blank:
        return _is_in_set(conditions, set_number, int(value))
    # Bit operators, because a processor cannot guess which way `and` and `or` would jump.
    return bool((value <= conditions.thresholds[split]) | is_blank & conditions.missing_left[split])


@compiled_helper
def _is_in_set(conditions: Conditions, set_number: int, code: int) -> bool:
    """Returns whether a set has a code: by its mask if the code is small, or else by bisection."""
    if 0 <= code < MASK_BITS:
        return bool(conditions.masks[set_number] >> np.uint64(code) & np.uint64(1))
    low = conditions.first_codes[set_number]
    high = conditions.first_codes[set_number + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if conditions.codes[middle] <= code:
            low = middle
        else:
            high = middle
    return bool(conditions.codes[low] == code)
