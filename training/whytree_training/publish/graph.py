"""Converts the pipeline of encoder and tree with skl2onnx.

The converters are ours: skl2onnx's own lose the direction of missing values and compare in float32.
"""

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

from whytree.model.columns import UNSEEN, CategoryColumn, Column, TextColumn
from whytree.model.description import ModelDescription
from whytree.store.model_file import IR_VERSION, OPSETS
from whytree_training.publish.tree_operator import ensemble_attributes

# skl2onnx refuses ai.onnx.ml 5, which its own converters do not use. The true version is set afterwards.
_CLAIMED_OPSETS = OPSETS | {"ai.onnx.ml": 3}
_LABEL_TYPES = {
    str: StringTensorType,
    bool: BooleanTensorType,
    int: Int64TensorType,
    float: DoubleTensorType,
}


class _Step(BaseEstimator):
    """A fitted step, whichever learner or foreign pipeline it came from."""

    def __init__(self, description: ModelDescription) -> None:
        self.description = description


class _EncoderStep(_Step):
    pass


class _TreeStep(_Step):
    pass


def to_graph(description: ModelDescription) -> onnx.ModelProto:
    pipeline = Pipeline([("encoder", _EncoderStep(description)), ("tree", _TreeStep(description))])
    inputs = [
        (f"column{place}", _input_type(column)) for place, column in enumerate(description.columns)
    ]
    model: onnx.ModelProto = convert_sklearn(
        pipeline, "whytree", inputs, target_opset=_CLAIMED_OPSETS
    )
    for opset in model.opset_import:
        opset.version = OPSETS[opset.domain]
    model.ir_version = IR_VERSION
    _use_own_names(model.graph, description)
    return model


def _input_type(column: Column) -> Any:
    if isinstance(column, CategoryColumn):
        return StringTensorType([None, 1])
    return DoubleTensorType([None, len(column.terms) + 1 if isinstance(column, TextColumn) else 1])


def _use_own_names(graph: onnx.GraphProto, description: ModelDescription) -> None:
    """skl2onnx rewrites names such as `a b`. Inputs get the user's back, and other names step aside."""
    names = {
        value.name: column.name
        for value, column in zip(graph.input, description.columns, strict=True)
    }
    outputs = (
        ["label", "probabilities", "leaf"] if description.target.classes else ["label", "leaf"]
    )
    wishes = {value.name: name for value, name in zip(graph.output, outputs, strict=True)}

    def rename(old: str) -> str:
        if old not in names:
            name = wishes.get(old, f"/{old}")
            while name in description.by_name:
                name = f"whytree_{name}"
            names[old] = name
        return names[old]

    for value in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
        value.name = rename(value.name)
    for node in graph.node:
        node.input[:], node.output[:] = (
            map(rename, list(node.input)),
            map(rename, list(node.output)),
        )


class _Builder:
    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def __call__(
        self, operator: str, *inputs: str | np.ndarray, into: str | None = None, **attributes: Any
    ) -> str:
        names = [
            value if isinstance(value, str) else self("Constant", value=from_array(value))
            for value in inputs
        ]
        domain = "ai.onnx.ml" if operator in ("LabelEncoder", "TreeEnsemble") else ""
        output: str = into or self._scope.get_unique_variable_name(operator)
        name = self._scope.get_unique_operator_name(operator)
        self._container.add_node(
            operator, names, [output], domain, _CLAIMED_OPSETS[domain], name, **attributes
        )
        return output


def _convert_encoder(scope: Any, operator: Any, container: Any) -> None:
    add, columns, words = _Builder(scope, container), [], []
    for column, variable in zip(
        operator.raw_operator.description.columns, operator.inputs, strict=True
    ):
        value = variable.full_name
        if isinstance(column, CategoryColumn):
            codes, unseen = (
                from_array(np.array(list(column.codes.values()), float)),
                from_array(np.array([UNSEEN], float)),
            )
            value = add(
                "LabelEncoder",
                value,
                keys_strings=list(column.codes),
                values_tensor=codes,
                default_tensor=unseen,
            )
        elif isinstance(column, TextColumn):  # each term's count, then the text's length in words
            size = len(column.terms)
            weights, value = (
                add("Gather", value, np.arange(size), axis=1),
                add("Gather", value, np.array([size]), axis=1),
            )
            if column.weights == "presence":
                weights = add("Min", weights, np.ones(1))
            elif column.weights == "tfidf":
                weights = add(
                    "Div", add("Mul", weights, np.array(column.idf)), add("Max", value, np.ones(1))
                )
            words += [weights] * bool(size)
        columns.append(value)
    add("Concat", *columns, *words, axis=1, into=operator.outputs[0].full_name)


def _convert_tree(scope: Any, operator: Any, container: Any) -> None:
    add, description = _Builder(scope, container), operator.raw_operator.description
    label, *probabilities, leaf = (variable.full_name for variable in operator.outputs)
    found = add("TreeEnsemble", operator.inputs[0].full_name, **ensemble_attributes(description))
    add("Reshape", add("Cast", found, to=onnx.TensorProto.INT64), np.array([-1]), into=leaf)
    labels = [description.target.prediction(node) for node in description.tree.nodes]
    add(
        "Gather", np.array(labels, object if isinstance(labels[0], str) else None), leaf, into=label
    )
    for output in probabilities:
        add("Gather", np.array([node.value for node in description.tree.nodes]), leaf, into=output)


def _parse(scope: Any, step: _Step, inputs: list[Any], custom_parsers: Any = None) -> Any:
    operator = scope.declare_local_operator(type(step).__name__, step)
    classes = step.description.target.classes
    if isinstance(step, _EncoderStep):
        types = [DoubleTensorType([None, len(step.description.features)])]
    else:
        probabilities = [DoubleTensorType([None, len(classes)])] if classes else []
        types = [
            _LABEL_TYPES[type(classes[0]) if classes else float]([None]),
            *probabilities,
            Int64TensorType([None]),
        ]
    operator.inputs = inputs
    for kind in types:
        operator.outputs.append(scope.declare_local_variable("output", kind))
    return operator.outputs


for _step, _converter in ((_EncoderStep, _convert_encoder), (_TreeStep, _convert_tree)):
    update_registered_converter(_step, _step.__name__, lambda _: None, _converter, parser=_parse)
