"""A tree as the attributes of ONNX's TreeEnsemble operator, whose output here is the leaf's number."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx.numpy_helper import from_array

from whytree.model.columns import CategoryColumn
from whytree.model.conditions import In, Range, Term, holds, subject
from whytree.model.description import ModelDescription
from whytree.model.tree import Branch

AT_MOST, MEMBER = 0, 6


def ensemble_attributes(description: ModelDescription) -> dict[str, Any]:
    """The operator forks two ways, so a multiway node becomes a binary search of its branches."""
    tree = description.tree
    leaves = {leaf: place for place, leaf in enumerate(tree.leaves)}
    lists: dict[str, list[Any]] = defaultdict(list)
    pending: list[tuple[Sequence[Branch], str, int]] = [(tree.nodes[0].branches, "", 0)]
    while pending:
        branches, parent_side, parent = pending.pop()
        number = len(lists["modes"])
        if parent_side:
            lists[f"{parent_side}nodeids"][parent] = number
        halves = {"true": branches[: len(branches) // 2], "false": branches[len(branches) // 2 :]}
        _add_test(description, halves["true"], lists)
        for side in (
            "false",
            "true",
        ):  # the true side is popped first, as onnxruntime expects the sets
            half = halves[side]
            child = half[0].child if half else 0  # a tree that is one leaf
            below = half if len(half) > 1 else tree.nodes[child].branches
            lists[f"{side}leafs"].append(int(not below))
            lists[f"{side}nodeids"].append(leaves.get(child, 0))
            if below:
                pending.append((below, side, number))

    modes, splits, members = (lists.pop(name, []) for name in ("modes", "splits", "members"))
    return {
        **{f"nodes_{name}": values for name, values in lists.items()},
        **({"membership_values": from_array(np.array(members, float))} if members else {}),
        "nodes_modes": from_array(np.array(modes, np.uint8)),
        "nodes_splits": from_array(np.array(splits, float)),
        "leaf_weights": from_array(np.array(tree.leaves, float)),
        "leaf_targetids": [0] * len(leaves),
        "tree_roots": [0],
        "n_targets": 1,
    }


def _add_test(
    description: ModelDescription, branches: Sequence[Branch], lists: dict[str, list[Any]]
) -> None:
    """Adds the test that is true for the values that take any of these branches."""
    tests = [branch.condition for branch in branches]
    mode, split = AT_MOST, -np.inf
    if tests and isinstance(last := tests[-1], Range | Term):
        split = np.inf if last.at_most is None else last.at_most
    elif names := [name for test in tests if isinstance(test, In) for name in test.values]:
        column = description.by_name[tests[0].column]
        assert isinstance(column, CategoryColumn)
        mode, split = MEMBER, 0.0
        lists["members"] += [*sorted(column.codes[name] for name in names), np.nan]
    lists["modes"].append(mode)
    lists["splits"].append(split)
    lists["featureids"].append(description.features[subject(tests[0])] if tests else 0)
    lists["missing_value_tracks_true"].append(int(any(holds(test, None) for test in tests)))
