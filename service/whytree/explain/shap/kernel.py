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

A player's sum is a polynomial in t, so quadrature integrates it exactly. Every quantity is a chance
or a mean of leaves, and no divisor is less than t, so depth costs no accuracy.

The work is done in lanes. For a row alone, each lane has one of the quadrature's points. Most
trees need fewer points than there are lanes, so where LANES rows want the same output, each lane
has a row and the points are taken in turn. Both ways do the same arithmetic in the same order, so
a row's values do not depend on the rows beside it.

Nothing here checks an index: `TreeShap` checks the rows, and the trees are checked when read.
Numba's cache notices changes to this file only, so clear it after changing a helper in another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree.compiled import compiled, compiled_helper
from whytree.explain.shap.conditions import Conditions, going_left
from whytree.explain.shap.lanes import (
    ALL_LANES,
    LANES,
    Lanes,
    empty_table,
    filled,
    load,
    store,
    where,
)
from whytree.explain.shap.layout import NO_BRANCH, Layout
from whytree.explain.shap.quadrature import Quadrature
from whytree.model.columns import Floats, Indexes


class Prepared(NamedTuple):
    """All that the kernel reads of a model."""

    conditions: Conditions
    layout: Layout
    quadrature: Quadrature
    most_leaves: int  # in one tree
    feature_count: int  # up to the last one that is tested


class _Scratch(NamedTuple):
    """Room to work on one tree, for a row alone or for LANES rows."""

    cells: Floats  # by feature and row
    # By branch, for the player that it tests.
    lucks: Floats  # the chance of passing it and the player's earlier branches by cover alone
    followers: NDArray[np.uint8]  # a bit for each lane whose row itself takes all of those
    # Tables of lanes.
    nodes: Floats  # on the way down the chance of reaching each, and on the way up its mean value
    totals: Floats  # by player; for LANES rows, there are LANES of those, which points take in turn


@compiled
def shapley_values(
    model: Prepared, matrix: Floats, outputs: Indexes, order: Indexes, values: Floats
) -> None:
    """Adds each row's value for each player to `values`. `order` has the rows sorted by output."""
    player_count = values.shape[1]
    most_rows = LANES if len(matrix) >= LANES else 1
    scratch = _Scratch(
        np.empty((model.feature_count, most_rows)),
        np.empty(2 * model.most_leaves),
        np.empty(2 * model.most_leaves, np.uint8),
        empty_table(2 * model.most_leaves),
        empty_table(most_rows * player_count),
    )
    scratch.lucks[NO_BRANCH] = 1.0
    scratch.followers[NO_BRANCH] = ALL_LANES

    start = 0
    while start < len(order):
        output = outputs[order[start]]
        rows = order[start : start + LANES]
        if len(rows) < LANES or outputs[rows[-1]] != output:
            rows = rows[:1]
        _start_rows(matrix, rows, player_count, scratch)
        for tree in range(len(model.layout.outputs)):
            column = output - model.layout.outputs[tree]
            if 0 <= column < model.layout.values.shape[1]:
                _add_tree(model, tree, column, len(rows) == 1, player_count, scratch)
        _collect_totals(scratch.totals, rows, values)
        start += len(rows)


@compiled_helper
def _start_rows(matrix: Floats, rows: Indexes, player_count: int, scratch: _Scratch) -> None:
    """Copies the rows' cells in, and clears the totals."""
    for lane, row in enumerate(rows):
        for feature in range(len(scratch.cells)):
            scratch.cells[feature, lane] = matrix[row, feature]
    for entry in range(len(rows) * player_count):
        store(scratch.totals, entry, 0.0)


@compiled_helper
def _collect_totals(totals: Floats, rows: Indexes, values: Floats) -> None:
    """Adds up each row's and each player's totals over the points."""
    player_count = values.shape[1]
    point_stride = 1 if len(rows) == 1 else player_count * LANES
    for lane, row in enumerate(rows):
        for player in range(player_count):
            for point in range(LANES):
                values[row, player] += totals[point * point_stride + player * LANES + lane]


@compiled_helper
def _add_tree(
    model: Prepared, tree: int, column: int, is_alone: bool, player_count: int, scratch: _Scratch
) -> None:
    """Adds one tree's part to the totals, for one column of its leaves' values."""
    first_leaf = model.layout.first_leaves[tree]
    end_leaf = model.layout.first_leaves[tree + 1]
    leaf_values = model.layout.values[first_leaf:end_leaf, column]
    first = first_leaf - tree  # each tree has one split fewer than it has leaves
    count = len(leaf_values) - 1
    _follow_rows(model, first, count, is_alone, scratch)

    rules = model.quadrature
    first_point = rules.first_points[tree]
    end_point = first_point + rules.point_counts[tree]
    for point in range(first_point, end_point, LANES if is_alone else 1):
        if is_alone:
            t = load(rules.points, point // LANES)
            weight = load(rules.weights, point // LANES)
        else:
            t = filled(rules.points[point])
            weight = filled(rules.weights[point])
        store(scratch.nodes, 0, weight)  # from the root's chance, it carries to every total
        _go_down(model, first, count, t, scratch)
        for leaf in range(count + 1):
            store(scratch.nodes, count + leaf, leaf_values[leaf])
        totals = scratch.totals[point % LANES * player_count * LANES :]
        _go_up(model, first, count, t, scratch, totals)


@compiled_helper
def _follow_rows(
    model: Prepared, first: int, count: int, is_alone: bool, scratch: _Scratch
) -> None:
    """Fills in each branch's luck and followers, for the `count` splits that start at `first`."""
    for node in range(count):
        split = np.uintp(first + node)
        if is_alone:
            on_left = ALL_LANES * going_left(model.conditions, split, scratch.cells, 1)
        else:
            on_left = going_left(model.conditions, split, scratch.cells, LANES)
        left_share = model.layout.left_shares[split]
        luck = scratch.lucks[model.layout.earlier_branches[split]]
        followers = scratch.followers[model.layout.earlier_branches[split]]
        scratch.lucks[2 * node + 1] = luck * left_share
        scratch.lucks[2 * node + 2] = luck * (1.0 - left_share)
        scratch.followers[2 * node + 1] = followers & on_left
        scratch.followers[2 * node + 2] = followers & ~on_left


@compiled_helper
def _go_down(model: Prepared, first: int, count: int, t: Lanes, scratch: _Scratch) -> None:
    """Finds the chance of reaching each node from the root's."""
    for node in range(count):
        split = np.uintp(first + node)
        left_chance, _ = _left_chance(model.layout, split, node, t, scratch)
        reach = load(scratch.nodes, node)
        store(scratch.nodes, model.layout.left[split], reach * left_chance)
        store(scratch.nodes, model.layout.right[split], reach - reach * left_chance)


@compiled_helper
def _go_up(
    model: Prepared, first: int, count: int, t: Lanes, scratch: _Scratch, totals: Floats
) -> None:
    """Finds each split's mean value from its children's, and adds its part to its player."""
    for node in range(count - 1, -1, -1):
        split = np.uintp(first + node)
        left_chance, growth = _left_chance(model.layout, split, node, t, scratch)
        reach = load(scratch.nodes, node)
        right_mean = load(scratch.nodes, model.layout.right[split])
        gap = load(scratch.nodes, model.layout.left[split]) - right_mean
        store(scratch.nodes, node, right_mean + left_chance * gap)
        player = model.layout.players[model.conditions.features[split]]
        store(totals, player, load(totals, player) + reach * growth * gap)


@compiled_helper
def _left_chance(
    layout: Layout, split: np.uintp, node: int, t: Lanes, scratch: _Scratch
) -> tuple[Lanes, Lanes]:
    """Returns the chance of going left at a split, and how fast it grows with the player's t."""
    left_share = layout.left_shares[split]
    luck = scratch.lucks[layout.earlier_branches[split]]
    left_pull = where(scratch.followers[np.uintp(2 * node + 1)], 1.0 - left_share)
    pull = left_pull - where(scratch.followers[np.uintp(2 * node + 2)], left_share)
    scale = 1.0 / (t + (1.0 - t) * luck)
    return left_share + pull * t * scale, pull * luck * scale * scale
