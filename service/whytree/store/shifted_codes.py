"""Keeps 0 out of a file's sets, since onnx's own evaluator takes it for the end of a set.

The graph adds 1 to each feature that a set tests, and its operator expects that. Loading takes the
1 off the operator again, so the service's rows need no shift.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whytree.store.ensemble_operator import BRANCH_MEMBER, attribute_array

SHIFTS_TENSOR = "whytree.shifts"  # what the graph adds to each feature; absent if nothing


def shift_codes(graph: onnx.GraphProto, operator: onnx.NodeProto, feature_count: int) -> None:
    """Changes a graph and its tree operator to count codes from 1."""
    features = _add_to_codes(operator, 1)
    if not len(features):
        return
    shifts = np.zeros(feature_count)
    shifts[features] = 1
    graph.initializer.append(numpy_helper.from_array(shifts, SHIFTS_TENSOR))

    rows = operator.input[0]
    operator.input[0] = f"{SHIFTS_TENSOR}.added"
    addition = helper.make_node("Add", [rows, SHIFTS_TENSOR], [operator.input[0]])
    place = [node.op_type for node in graph.node].index(operator.op_type)
    graph.node.insert(place, addition)


def unshift_codes(graph: onnx.GraphProto, operator: onnx.NodeProto) -> None:
    """Changes a file's tree operator to count codes from 0, if its graph shifts them."""
    if any(tensor.name == SHIFTS_TENSOR for tensor in graph.initializer):
        _add_to_codes(operator, -1)


def _add_to_codes(operator: onnx.NodeProto, step: int) -> np.ndarray:
    """Moves every test of a feature that a set tests by `step`, and returns those features."""
    attributes = {attribute.name: attribute for attribute in operator.attribute}
    if "membership_values" not in attributes:
        return np.empty(0, np.intp)
    members = attribute_array(attributes["membership_values"])
    attributes["membership_values"].t.CopyFrom(numpy_helper.from_array(members + step))

    features = attribute_array(attributes["nodes_featureids"])
    on_sets = attribute_array(attributes["nodes_modes"]) == BRANCH_MEMBER
    coded_features: np.ndarray = np.unique(features[on_sets])
    # An hour may meet a threshold too. Codes are whole, so its floor means the same, and is exact.
    thresholds = attribute_array(attributes["nodes_splits"])
    moved = np.where(np.isin(features, coded_features), np.floor(thresholds) + step, thresholds)
    attributes["nodes_splits"].t.CopyFrom(numpy_helper.from_array(moved))
    return coded_features
