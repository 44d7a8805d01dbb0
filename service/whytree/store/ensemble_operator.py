"""Writes `Trees` as ONNX's TreeEnsemble operator, and reads them back.

A file holds the trees once, in that operator, so that its rules cannot differ from its graph. What
the operator has no room for is in tensors beside it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whytree.model.columns import Floats, Indexes
from whytree.model.trees import NO_SET, Integers, Trees

COVERS_TENSOR = "whytree.covers"
VALUES_TENSOR = "whytree.values"  # only where a leaf has several

BRANCH_LEQ = 0
BRANCH_MEMBER = 6


def summing_operator(trees: Trees, output_count: int, rows: str, output: str) -> onnx.NodeProto:
    """Returns an operator that gives each row's sums of leaves. Each leaf must have one value."""
    targets = np.repeat(trees.outputs, np.diff(trees.first_leaves))
    return _operator(trees, trees.values[:, 0], targets, output_count, rows, output)


def leaf_operator(trees: Trees, rows: str, output: str) -> onnx.NodeProto:
    """Returns an operator that gives each row's leaf in each tree, as a float64."""
    numbers = np.arange(len(trees.values), dtype=float)
    targets = np.repeat(np.arange(len(trees)), np.diff(trees.first_leaves))
    return _operator(trees, numbers, targets, len(trees), rows, output)


def read_trees(operator: onnx.NodeProto, tensors: Mapping[str, onnx.TensorProto]) -> Trees:
    """Returns the trees in either operator. They are still to be checked."""
    arrays = {attribute.name: attribute_array(attribute) for attribute in operator.attribute}
    left = _pointers(arrays["nodes_truenodeids"], arrays["nodes_trueleafs"])
    right = _pointers(arrays["nodes_falsenodeids"], arrays["nodes_falseleafs"])
    roots = arrays["tree_roots"].astype(np.int32)
    covers = _tensor_array(tensors[COVERS_TENSOR]).astype(float)
    # The stand-ins of `_operator` come after the real splits and leaves.
    split_count = covers.size - len(roots)
    real = slice(split_count)
    roots = np.where(roots >= split_count, left[roots], roots)

    on_sets = arrays["nodes_modes"][real] == BRANCH_MEMBER
    set_numbers = np.full(len(on_sets), NO_SET, np.int32)
    set_numbers[on_sets], sets = _read_sets(arrays.get("membership_values", np.empty(0)))

    if VALUES_TENSOR in tensors:
        values = _tensor_array(tensors[VALUES_TENSOR])
        outputs = np.zeros(len(roots), np.int32)
    else:
        values = arrays["leaf_weights"][: covers.size].reshape(-1, 1)
        outputs = arrays["leaf_targetids"][_first_leaves(roots, left)].astype(np.int32)
    return Trees(
        roots=roots,
        outputs=outputs,
        features=arrays["nodes_featureids"][real].astype(np.int32),
        thresholds=arrays["nodes_splits"][real].astype(float),
        set_numbers=set_numbers,
        missing_left=arrays["nodes_missing_value_tracks_true"][real] != 0,
        left=left[real],
        right=right[real],
        sets=sets,
        values=values.astype(float),
        covers=covers,
    )


def _operator(
    trees: Trees, weights: Floats, targets: np.ndarray, target_count: int, rows: str, output: str
) -> onnx.NodeProto:
    """Returns an operator that adds each leaf's weight to that leaf's target."""
    # A root must be a split, so a tree of one leaf gets a stand-in, with a copy of the leaf on its
    # right. Given the same leaf on both sides, onnx's own evaluator would read another tree's.
    lone_leaves = trees.roots[trees.roots < 0]
    roots = trees.roots.copy()
    roots[roots < 0] = len(trees.left) + np.arange(len(lone_leaves))
    left = np.append(trees.left, lone_leaves)
    copies = len(weights) + np.arange(len(lone_leaves), dtype=np.int32)
    right: Integers = np.append(trees.right, ~copies)

    def padded(array: np.ndarray) -> np.ndarray:
        return np.pad(array, (0, len(lone_leaves)))

    on_sets = trees.set_numbers != NO_SET
    modes = np.where(on_sets, BRANCH_MEMBER, BRANCH_LEQ).astype(np.uint8)
    tensors = {
        "nodes_modes": padded(modes),
        "nodes_splits": padded(trees.thresholds),
        "leaf_weights": np.append(weights, weights[~lone_leaves]),
    }
    if on_sets.any():
        ended_sets = [np.append(codes, np.nan) for codes in trees.sets]
        members = [ended_sets[number] for number in trees.set_numbers[on_sets].tolist()]
        tensors["membership_values"] = np.concatenate(members)
    lists = {
        "tree_roots": roots,
        "nodes_featureids": padded(trees.features),
        "nodes_missing_value_tracks_true": padded(trees.missing_left),
        "nodes_trueleafs": left < 0,
        "nodes_truenodeids": np.maximum(left, ~left),
        "nodes_falseleafs": right < 0,
        "nodes_falsenodeids": np.maximum(right, ~right),
        "leaf_targetids": np.append(targets, targets[~lone_leaves]),
    }

    settings: dict[str, Any] = {name: numpy_helper.from_array(a) for name, a in tensors.items()}
    node = helper.make_node(
        "TreeEnsemble", [rows], [output], domain="ai.onnx.ml", n_targets=target_count, **settings
    )
    for name, array in lists.items():  # `make_node` would check each of millions of elements
        attribute = node.attribute.add(name=name, type=onnx.AttributeProto.INTS)
        attribute.ints.extend(array.astype(np.int64).tolist())
    return node


def attribute_array(attribute: onnx.AttributeProto) -> np.ndarray:
    """Returns the numbers in an operator's attribute."""
    if attribute.type == attribute.TENSOR:
        return _tensor_array(attribute.t)
    return np.array(attribute.ints, np.int64)


def _tensor_array(tensor: onnx.TensorProto) -> np.ndarray:
    """Returns a tensor's numbers, which must be in the file itself."""
    if tensor.data_location or tensor.external_data:
        raise ValueError("one of its tensors points at another file")
    return numpy_helper.to_array(tensor)


def _pointers(numbers: np.ndarray, are_leaves: np.ndarray) -> Integers:
    return np.where(are_leaves, ~numbers, numbers).astype(np.int32)


def _first_leaves(roots: Integers, left: Integers) -> Integers:
    """Returns each tree's leftmost leaf. It ends even on a damaged file, as children come later."""
    pointers = roots.copy()
    while (pointers >= 0).any():
        splits = pointers[pointers >= 0]
        if ((left[splits] >= 0) & (left[splits] <= splits)).any():
            raise ValueError("its graph has a loop")
        pointers[pointers >= 0] = left[splits]
    return ~pointers


def _read_sets(members: Floats) -> tuple[list[int], tuple[Indexes, ...]]:
    """Returns the number of each set in a list of sets that end in NaN, and the distinct sets."""
    ends = np.flatnonzero(np.isnan(members)).tolist()
    numbers: dict[bytes, int] = {}
    set_numbers = []
    start = 0
    for end in ends:
        codes = members[start:end].astype(np.intp).tobytes()
        set_numbers.append(numbers.setdefault(codes, len(numbers)))
        start = end + 1
    return set_numbers, tuple(np.frombuffer(codes, np.intp) for codes in numbers)
