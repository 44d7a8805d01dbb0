"""Converts a model to an ONNX graph with skl2onnx, as a pipeline of an encoder and a tree.

The converters are ours, because skl2onnx's own lose the direction of missing values and compare
in float32.
"""

from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx.numpy_helper import from_array
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common.data_types import (
    BooleanTensorType,
    DoubleTensorType,
    Int64TensorType,
    StringTensorType,
)
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    Column,
    DateColumn,
    NumberColumn,
    TextColumn,
)
from whytree.model.ensemble import AnyDescription
from whytree.model.values import INFINITE
from whytree.store.model_file import IR_VERSION, OPSETS
from whytree_training.publish.answer_graph import add_answers, fill_in_trees, output_names
from whytree_training.publish.calendar_graph import add_calendar_part
from whytree_training.publish.graph_builder import CLAIMED_OPSETS, GraphBuilder

LABEL_TENSOR_TYPES = {
    str: StringTensorType,
    bool: BooleanTensorType,
    int: Int64TensorType,
    float: DoubleTensorType,
}


def to_graph(description: AnyDescription) -> onnx.ModelProto:
    """Returns the ONNX model that takes the user's columns and gives predictions and leaves."""
    pipeline = Pipeline([("encoder", _EncoderStep(description)), ("tree", _TreeStep(description))])
    inputs = [
        (f"column{position}", _input_type(column))
        for position, column in enumerate(description.columns)
    ]
    model: onnx.ModelProto = convert_sklearn(
        pipeline, "whytree", inputs, target_opset=CLAIMED_OPSETS
    )
    # skl2onnx lists them in an order that varies, which would give one tree several checksums.
    del model.opset_import[:]
    model.opset_import.extend(onnx.helper.make_opsetid(*opset) for opset in OPSETS.items())
    model.ir_version = IR_VERSION
    _rename_tensors(model.graph, description)
    fill_in_trees(model.graph, description)
    return model


class _Step(BaseEstimator):
    """A pipeline step that only carries the model's description to a converter."""

    def __init__(self, description: AnyDescription) -> None:
        self.description = description


class _EncoderStep(_Step):
    """The step from the user's columns to the feature matrix."""


class _TreeStep(_Step):
    """The step from the feature matrix to predictions and leaves."""


def _input_type(column: Column) -> Any:
    """Returns the type and shape of a column's input tensor."""
    if isinstance(column, CategoryColumn):
        return StringTensorType([None, 1])
    if isinstance(column, TextColumn):  # each term's count, then the text's length in words
        return DoubleTensorType([None, len(column.terms) + 1])
    return DoubleTensorType([None, 1])


def _rename_tensors(graph: onnx.GraphProto, description: AnyDescription) -> None:
    """Names each input after its column, and gives every other tensor a name that no column has.

    skl2onnx cannot be given the columns' names, because it rewrites names such as `a b`.
    """
    new_names = {
        tensor.name: column.name
        for tensor, column in zip(graph.input, description.columns, strict=True)
    }
    wanted_names = {
        tensor.name: name
        for tensor, name in zip(graph.output, output_names(description), strict=True)
    }

    def new_name(old_name: str) -> str:
        if old_name not in new_names:
            name = wanted_names.get(old_name, f"/{old_name}")
            while name in description.by_name:
                name = f"whytree_{name}"
            new_names[old_name] = name
        return new_names[old_name]

    for tensor in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
        tensor.name = new_name(tensor.name)
    for node in graph.node:
        node.input[:] = [new_name(name) for name in node.input]
        node.output[:] = [new_name(name) for name in node.output]


def _convert_encoder(scope: Any, operator: Any, container: Any) -> None:
    """Adds the operators that make the feature matrix: columns, parts of dates, then words."""
    builder = GraphBuilder(scope, container)
    description = operator.raw_operator.description
    column_features = []
    part_features: list[str] = []
    word_features = []
    for column, variable in zip(description.columns, operator.inputs, strict=True):
        if isinstance(column, CategoryColumn):
            column_features.append(_add_category_codes(builder, column, variable.full_name))
        elif isinstance(column, TextColumn):
            length, weights = _add_text_features(builder, column, variable.full_name)
            column_features.append(length)
            if column.terms:
                word_features.append(weights)
        elif isinstance(column, DateColumn):
            column_features.append(variable.full_name)
            add_part = partial(add_calendar_part, builder.add, column, variable.full_name)
            part_features += map(add_part, column.parts)
        else:
            column_features.append(_add_missing_numbers(builder, column, variable.full_name))
    matrix = builder.add("Concat", *column_features, *part_features, *word_features, axis=1)
    # A cut at minus infinity sets the blanks apart, so no number may be that low.
    lowest = np.array([-INFINITE])
    is_lower = builder.add("Less", matrix, lowest)
    builder.add("Where", is_lower, lowest, matrix, output=operator.outputs[0].full_name)


def _add_missing_numbers(builder: GraphBuilder, column: NumberColumn, numbers: str) -> str:
    """Adds the blanking of numbers such as -999, and returns the tensor that results."""
    for blank in column.missing_numbers:
        is_blank = builder.add("Equal", numbers, np.array([blank]))
        numbers = builder.add("Where", is_blank, np.array([np.nan]), numbers)
    return numbers


def _add_category_codes(builder: GraphBuilder, column: CategoryColumn, categories: str) -> str:
    """Adds the look-up from categories to their codes, and returns the codes' tensor."""
    return builder.add(
        "LabelEncoder",
        categories,
        keys_strings=list(column.codes),
        values_tensor=from_array(np.array(list(column.codes.values()), float)),
        default_tensor=from_array(np.array([UNSEEN], float)),
    )


def _add_text_features(builder: GraphBuilder, column: TextColumn, text: str) -> tuple[str, str]:
    """Adds the weighting of word counts, and returns the tensors of lengths and of weights."""
    term_count = len(column.terms)
    counts = builder.add("Gather", text, np.arange(term_count), axis=1)
    length = builder.add("Gather", text, np.array([term_count]), axis=1)
    if column.weights == "presence":
        return length, builder.add("Min", counts, np.ones(1))
    if column.weights == "tfidf":
        weighted_counts = builder.add("Mul", counts, np.array(column.idf))
        nonzero_length = builder.add("Max", length, np.ones(1))
        return length, builder.add("Div", weighted_counts, nonzero_length)
    return length, counts


def _convert_trees(scope: Any, operator: Any, container: Any) -> None:
    """Adds the operators that go from the feature matrix to the model's answers."""
    builder = GraphBuilder(scope, container)
    description = operator.raw_operator.description
    matrix = operator.inputs[0].full_name
    outputs = [variable.full_name for variable in operator.outputs]
    add_answers(
        builder, description, matrix, dict(zip(output_names(description), outputs, strict=True))
    )


def _output_types(step: _Step) -> list[Any]:
    """Returns the type and shape of each of a step's output tensors."""
    if isinstance(step, _EncoderStep):
        return [DoubleTensorType([None, len(step.description.features)])]
    classes = step.description.target.classes
    types = {
        "label": LABEL_TENSOR_TYPES[type(classes[0]) if classes else float]([None]),
        "probabilities": DoubleTensorType([None, len(classes)]),
        "leaf": Int64TensorType([None]),
    }
    return [types[name] for name in output_names(step.description)]


def _declare_step(scope: Any, step: _Step, inputs: list[Any], custom_parsers: Any = None) -> Any:
    """Declares a step's inputs and outputs to skl2onnx, which calls this a parser."""
    operator = scope.declare_local_operator(type(step).__name__, step)
    operator.inputs = inputs
    for tensor_type in _output_types(step):
        operator.outputs.append(scope.declare_local_variable("output", tensor_type))
    return operator.outputs


def _keep_shapes(operator: Any) -> None:
    """Stands in for skl2onnx's shape calculator: `_declare_step` has already set the shapes."""


update_registered_converter(
    _EncoderStep, _EncoderStep.__name__, _keep_shapes, _convert_encoder, parser=_declare_step
)
update_registered_converter(
    _TreeStep, _TreeStep.__name__, _keep_shapes, _convert_trees, parser=_declare_step
)
