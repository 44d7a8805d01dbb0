"""Writes a tree as the attributes of ONNX's TreeEnsemble operator, which outputs its leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx.numpy_helper import from_array

from whytree.model.columns import CategoryColumn
from whytree.model.conditions import Calendar, In, Range, Term, holds, subject
from whytree.model.description import ModelDescription
from whytree.model.tree import Branch

# The operator's node modes.
BRANCH_LEQ = 0
BRANCH_MEMBER = 6


@dataclass(slots=True)
class _Child:
    """Where one side of a binary node leads: an index into the leaves, or into the nodes."""

    is_leaf: bool = False
    index: int = 0


@dataclass(slots=True)
class _BinaryNode:
    """One two-way test of the operator: `value <= threshold`, or `value in members`."""

    feature: int
    missing_is_true: bool
    if_true: _Child
    if_false: _Child
    threshold: float = 0.0
    members: Sequence[float] = ()


def ensemble_attributes(description: ModelDescription) -> dict[str, Any]:
    """Returns the attributes of an operator whose output is the number of each row's leaf."""
    nodes = _binary_nodes(description)
    leaves = description.tree.leaves
    modes = [BRANCH_MEMBER if node.members else BRANCH_LEQ for node in nodes]
    attributes = {
        "nodes_featureids": [node.feature for node in nodes],
        "nodes_missing_value_tracks_true": [int(node.missing_is_true) for node in nodes],
        "nodes_modes": from_array(np.array(modes, np.uint8)),
        "nodes_splits": from_array(np.array([node.threshold for node in nodes], float)),
        "nodes_trueleafs": [int(node.if_true.is_leaf) for node in nodes],
        "nodes_truenodeids": [node.if_true.index for node in nodes],
        "nodes_falseleafs": [int(node.if_false.is_leaf) for node in nodes],
        "nodes_falsenodeids": [node.if_false.index for node in nodes],
        "leaf_weights": from_array(np.array(leaves, float)),
        "leaf_targetids": [0] * len(leaves),
        "tree_roots": [0],
        "n_targets": 1,
    }
    member_sets = [[*node.members, np.nan] for node in nodes if node.members]  # NaN ends a set
    if member_sets:
        attributes["membership_values"] = from_array(np.concatenate(member_sets))
    return attributes


def _binary_nodes(description: ModelDescription) -> list[_BinaryNode]:
    """Returns the tree as two-way tests, depth first.

    The operator forks two ways, so a multiway node becomes a binary search of its branches.
    """
    tree = description.tree
    if not tree.nodes[0].branches:  # the operator needs a test, even for a tree of one leaf
        only_leaf = _Child(is_leaf=True, index=0)
        return [_BinaryNode(0, False, only_leaf, only_leaf, threshold=-np.inf)]

    leaf_indexes = {leaf: index for index, leaf in enumerate(tree.leaves)}
    nodes: list[_BinaryNode] = []
    # Branches that are still to be told apart, and the pointer that leads to their test.
    pending: list[tuple[Sequence[Branch], _Child]] = [(tree.nodes[0].branches, _Child())]
    while pending:
        branches, pointer = pending.pop()
        if len(branches) > 1:
            middle = len(branches) // 2
            node = _test_for(description, branches[:middle])
            pointer.index = len(nodes)
            nodes.append(node)
            # The true side is popped first, which is the order onnxruntime reads the sets in.
            pending.append((branches[middle:], node.if_false))
            pending.append((branches[:middle], node.if_true))
        elif branches[0].child in leaf_indexes:
            pointer.is_leaf = True
            pointer.index = leaf_indexes[branches[0].child]
        else:
            pending.append((tree.nodes[branches[0].child].branches, pointer))
    return nodes


def _test_for(description: ModelDescription, branches: Sequence[Branch]) -> _BinaryNode:
    """Returns the test that is true for the values that take any of these branches."""
    conditions = [branch.condition for branch in branches]
    last = conditions[-1]
    node = _BinaryNode(
        feature=description.features[subject(last)],
        missing_is_true=any(holds(condition, None) for condition in conditions),
        if_true=_Child(),
        if_false=_Child(),
    )
    categories = [name for test in conditions if isinstance(test, In) for name in test.values]
    parts = [value for test in conditions if isinstance(test, Calendar) for value in test.values]
    if isinstance(last, Range | Term):
        node.threshold = np.inf if last.at_most is None else last.at_most
    elif categories:
        column = description.by_name[last.column]
        assert isinstance(column, CategoryColumn)
        node.members = sorted(column.codes[name] for name in categories)
    elif parts:
        node.members = sorted(map(float, parts))
    else:  # only a missing value takes these branches
        node.threshold = -np.inf
    return node
