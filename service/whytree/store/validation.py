"""Checks that a model file holds a sound tree. Each check raises ValueError with the fault.

Anyone can compute a checksum, so what reaches onnxruntime must be harmless by itself.
"""

import numpy as np
import onnx
from numpy.typing import NDArray

from whytree.model.description import TreeDescription
from whytree.model.tree import MAX_DEPTH, ROOT, Tree

_Integers = NDArray[np.int64]


def check_description(description: TreeDescription) -> None:
    """Checks that the description's nodes form one tree, and have a value for each class."""
    tree = description.tree
    if not _is_one_tree(tree) or max(tree.depths) > MAX_DEPTH:
        raise ValueError("its nodes do not join up")

    value_count = len(description.target.classes) or 1
    for node in tree.nodes:
        if len(node.value) != value_count or not 0 <= node.outcome < value_count:
            raise ValueError("its nodes do not match its classes")
    if description.target.positive not in (None, *range(value_count)):
        raise ValueError("its positive class is not one of its classes")


def check_operator(operator: onnx.NodeProto) -> None:
    """Checks that a TreeEnsemble operator is self-contained, and is one tree of limited depth."""
    for attribute in operator.attribute:
        if attribute.type not in (attribute.INT, attribute.INTS, attribute.TENSOR):
            raise ValueError(f"{attribute.name} is not a number")
        if attribute.t.data_location or attribute.t.external_data:
            raise ValueError(f"{attribute.name} points at another file")

    ancestors = _parents_of_splits(operator)
    for _ in range(MAX_DEPTH.bit_length() + 1):  # each round doubles the distance climbed
        ancestors = ancestors[ancestors]
    if (ancestors != ROOT).any():
        raise ValueError("its graph is too deep")


def _is_one_tree(tree: Tree) -> bool:
    """Returns whether every node but the root is the child of exactly one earlier node."""
    children = []
    for number, node in enumerate(tree.nodes):
        for branch in node.branches:
            if branch.child <= number:
                return False
            children.append(branch.child)
    return bool(tree.nodes) and sorted(children) == list(range(1, len(tree.nodes)))


def _parents_of_splits(operator: onnx.NodeProto) -> _Integers:
    """Returns each split's parent, the root being its own. Refuses anything but one tree."""
    attributes = {
        attribute.name: np.array(attribute.ints, np.int64)
        for attribute in operator.attribute
        if attribute.type == attribute.INTS
    }
    split_count = len(attributes["nodes_featureids"])
    parents = np.full(split_count, ROOT, np.int64)
    children_by_side = []
    for side in ("true", "false"):
        splits = np.flatnonzero(attributes[f"nodes_{side}leafs"] == 0)  # whose child is no leaf
        children = attributes[f"nodes_{side}nodeids"][splits]
        if ((children <= splits) | (children >= split_count)).any():
            raise ValueError("its graph has a loop")
        parents[children] = splits
        children_by_side.append(children)

    all_children = np.sort(np.concatenate(children_by_side))
    each_has_one_parent = np.array_equal(all_children, np.arange(1, split_count))
    if list(attributes["tree_roots"]) != [ROOT] or not each_has_one_parent:
        raise ValueError("its graph is not one tree")
    return parents
