"""The part of the graph that goes from the feature matrix to labels and probabilities."""

import numpy as np
import onnx
from onnx.numpy_helper import from_array

from whytree.model.binary_tree import as_binary_tree
from whytree.model.description import TreeDescription
from whytree.model.ensemble import AnyDescription, Ensemble, EnsembleDescription
from whytree.store.ensemble_operator import (
    COVERS_TENSOR,
    VALUES_TENSOR,
    leaf_operator,
    summing_operator,
)
from whytree.store.shifted_codes import shift_codes
from whytree_training.publish.graph_builder import GraphBuilder

_INT64 = onnx.TensorProto.INT64
_FLAT = np.array([-1])


def output_names(description: AnyDescription) -> list[str]:
    """Returns the names of the graph's outputs, in order."""
    names = ["label"]
    if description.target.classes:
        names.append("probabilities")
    if description.has_rules:
        names.append("leaf")
    return names


def add_answers(
    builder: GraphBuilder, description: AnyDescription, matrix: str, outputs: dict[str, str]
) -> None:
    """Adds the operators that give `outputs`. The trees themselves wait for `fill_in_trees`."""
    found = builder.add("TreeEnsemble", matrix)
    if isinstance(description, TreeDescription):
        _add_leaf_answers(builder, description, found, outputs)
    else:
        _add_ensemble_answers(builder, description, found, outputs)


def fill_in_trees(graph: onnx.GraphProto, description: AnyDescription) -> None:
    """Puts the trees into a converted graph. skl2onnx would copy a large forest many times."""
    (node,) = (node for node in graph.node if node.op_type == "TreeEnsemble")
    if isinstance(description, TreeDescription):
        _fill_in_tree(node, description)
    else:
        _fill_in_ensemble(graph, node, description)
    shift_codes(graph, node, len(description.features))


def _fill_in_tree(node: onnx.NodeProto, description: TreeDescription) -> None:
    """Makes the operator give each row's leaf."""
    numbers = np.array(description.tree.leaves, float).reshape(-1, 1)
    tree = as_binary_tree(description, values=numbers, covers=np.ones(len(numbers)))
    node.attribute.extend(summing_operator(tree, 1, node.input[0], node.output[0]).attribute)


def _fill_in_ensemble(
    graph: onnx.GraphProto, node: onnx.NodeProto, description: EnsembleDescription
) -> None:
    """Puts the trees into the operator, and what it has no room for into tensors beside it."""
    names = (node.input[0], node.output[0])
    trees = description.ensemble.trees
    graph.initializer.append(from_array(trees.covers, COVERS_TENSOR))
    # onnxruntime warns of a tensor that no operator reads, and advises removing it.
    graph.node.append(onnx.helper.make_node("Size", [COVERS_TENSOR], [f"{COVERS_TENSOR}.size"]))
    if trees.values.shape[1] == 1:
        operator = summing_operator(trees, len(description.ensemble.base), *names)
    else:
        operator = leaf_operator(trees, *names)
        graph.initializer.append(from_array(trees.values, VALUES_TENSOR))
        look_up = _reader_of(graph, _reader_of(graph, node))
        (stand_in,) = (other for other in graph.node if look_up.input[0] in other.output)
        graph.node.remove(stand_in)
        look_up.input[0] = VALUES_TENSOR
    node.attribute.extend(operator.attribute)


def _reader_of(graph: onnx.GraphProto, writer: onnx.NodeProto) -> onnx.NodeProto:
    """Returns the one operator that takes another's output."""
    reader: onnx.NodeProto
    (reader,) = (node for node in graph.node if writer.output[0] in node.input)
    return reader


def _add_leaf_answers(
    builder: GraphBuilder, description: TreeDescription, found: str, outputs: dict[str, str]
) -> None:
    """Adds the look-ups from a tree's leaf to its answers."""
    nodes = description.tree.nodes
    leaf = builder.add(
        "Reshape", builder.add("Cast", found, to=_INT64), _FLAT, output=outputs["leaf"]
    )
    labels = _labels([description.target.prediction(node) for node in nodes])
    builder.add("Gather", labels, leaf, output=outputs["label"])
    if description.target.classes:
        probabilities = np.array([node.value for node in nodes])
        builder.add("Gather", probabilities, leaf, output=outputs["probabilities"])


def _add_ensemble_answers(
    builder: GraphBuilder, description: EnsembleDescription, found: str, outputs: dict[str, str]
) -> None:
    """Adds the sum of the leaves, the link and the decision."""
    ensemble = description.ensemble
    sums = found
    if ensemble.trees.values.shape[1] > 1:  # the operator found each tree's leaf
        leaves = builder.add("Cast", found, to=_INT64)
        values = builder.add("Gather", np.zeros((1, len(ensemble.base))), leaves)
        sums = builder.add("ReduceSum", values, np.array([1]), keepdims=0)
    values = _add_link(builder, ensemble, sums)

    target = description.target
    if not target.classes:
        builder.add("Reshape", values, _FLAT, output=outputs["label"])
        return
    probabilities = builder.add("Identity", values, output=outputs["probabilities"])
    outcomes = _add_decision(builder, description, probabilities)
    builder.add("Gather", _labels(list(target.classes)), outcomes, output=outputs["label"])


def _add_link(builder: GraphBuilder, ensemble: Ensemble, sums: str) -> str:
    """Adds `Ensemble.values`. The operator's own transforms are not used: it ignores some."""
    one = np.ones(1)
    divisor = np.array([ensemble.divisor])
    base = np.array(ensemble.base)
    raw = builder.add("Add", builder.add("Div", sums, divisor), base)
    if ensemble.counts_votes_of_two:
        against = builder.add("Div", builder.add("Sub", divisor, sums), divisor)
        return builder.add("Concat", builder.add("Sub", against, base), raw, axis=1)
    if ensemble.link == "softmax":
        return builder.add("Softmax", raw, axis=1)
    if ensemble.link == "log":
        return builder.add("Exp", raw)
    if ensemble.link == "logistic":
        odds_against = builder.add("Exp", builder.add("Neg", raw))
        raw = builder.add("Div", one, builder.add("Add", one, odds_against))
    if ensemble.link == "identity" or len(ensemble.base) > 1:
        return raw
    return builder.add("Concat", builder.add("Sub", one, raw), raw, axis=1)


def _add_decision(builder: GraphBuilder, description: EnsembleDescription, chances: str) -> str:
    """Adds `EnsembleDescription.decide`."""
    positive = description.target.positive
    threshold = description.target.threshold
    if threshold is not None and positive is not None:
        risk = builder.add("Gather", chances, np.array(positive), axis=1)
        is_positive = builder.add("GreaterOrEqual", risk, np.array([threshold]))
        return builder.add("Where", is_positive, np.array([positive]), np.array([1 - positive]))
    if description.costs:
        expected_costs = builder.add("MatMul", chances, np.array(description.costs))
        return builder.add("ArgMin", expected_costs, axis=1, keepdims=0)
    return builder.add("ArgMax", chances, axis=1, keepdims=0)


def _labels(labels: list[object]) -> np.ndarray:
    return np.array(labels, object if isinstance(labels[0], str) else None)
