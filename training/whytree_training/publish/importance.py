"""Measures each column's importance by the impurity that its splits remove."""

from collections.abc import Sequence

import numpy as np

from whytree.model.columns import Column
from whytree.model.tree import WITHHELD, Node, Tree


def impurity_importance(columns: Sequence[Column], tree: Tree) -> dict[str, float]:
    """Returns each column's share of the impurity that the splits removed, largest first."""
    impurities_withheld = tree.nodes[0].impurity == WITHHELD
    gain_of = _gain_from_values if impurities_withheld else _gain_from_impurities
    gains = {column.name: 0.0 for column in columns}
    for node in tree.nodes:
        if node.branches:
            tested_column = node.branches[0].condition.column
            children = [tree.nodes[branch.child] for branch in node.branches]
            gains[tested_column] += gain_of(node, children)
    total = sum(gains.values()) or 1
    largest_first = sorted(gains, key=lambda name: -gains[name])
    return {name: gains[name] / total for name in largest_first}


def _gain_from_impurities(node: Node, children: list[Node]) -> float:
    """Returns the fall in impurity from a node to its children, weighted by their rows."""
    before = node.samples * node.impurity
    after = sum(child.samples * child.impurity for child in children)
    return max(0.0, before - after)


def _gain_from_values(node: Node, children: list[Node]) -> float:
    """Returns the fall in variance or Gini impurity, from the children's values alone.

    That fall equals the spread of the children's values around their mean.
    """
    sizes = np.array([child.samples for child in children])
    values = np.array([child.value for child in children])
    mean = sizes @ values / node.samples
    squared_distances = ((values - mean) ** 2).sum(axis=1)
    return float(sizes @ squared_distances)
