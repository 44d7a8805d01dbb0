"""Follows each of a tree's features back through a pipeline's steps to its original column."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)

from whytree.errors import WhytreeError
from whytree_training.importers.scikit_learn.sample import is_blank

KNOWN_STEPS = (
    "ColumnTransformer, OneHotEncoder, OrdinalEncoder, SimpleImputer, StandardScaler, "
    "MinMaxScaler, DictVectorizer"
)


class Origin(NamedTuple):
    """The column that a feature was made from."""

    position: int  # in the sample
    encoded: bool = False  # it has been through an encoder of categories


class MissingMarker(NamedTuple):
    """A value such as -1 that an imputer takes as missing, and the name of that step."""

    step: str
    value: Any


class ColumnTracer:
    """Traces features to their columns, and notes what the steps know about each column.

    Every known step makes each output from one input, and never reverses a number's order.
    """

    def __init__(self, column_names: list[str]) -> None:
        self._column_names = column_names
        # Both are by position in the sample, and are filled in by `trace`.
        self.known_categories: dict[int, list[Any]] = {}
        self.missing_markers: dict[int, MissingMarker] = {}

    def trace(self, pipeline: Pipeline) -> list[Origin]:
        """Returns the origin of each feature that the pipeline outputs."""
        inputs = [Origin(position) for position in range(len(self._column_names))]
        return self._trace_step("pipeline", pipeline, inputs)

    def _trace_step(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of a step's outputs, given those of its inputs."""
        kind = type(step)  # not isinstance: a subclass could do anything
        if _keeps_columns(step):
            return inputs
        if kind is Pipeline:
            origins = inputs
            for inner_name, inner_step in step.steps:
                origins = self._trace_step(inner_name, inner_step, origins)
            return origins
        if kind is ColumnTransformer and not step.transformer_weights:
            return self._trace_column_transformer(step, inputs)
        if kind in (OneHotEncoder, OrdinalEncoder):
            return self._trace_encoder(step, inputs)
        if kind is SimpleImputer:
            return self._trace_imputer(name, step, inputs)
        if kind is DictVectorizer:
            return [
                self._trace_dict_feature(name, str(feature), step.separator)
                for feature in step.feature_names_
            ]
        raise WhytreeError(
            f'Cannot reproduce the step "{name}" ({kind.__name__}). These are known: {KNOWN_STEPS}.'
        )

    def _trace_column_transformer(self, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of each transformer's outputs, one transformer after another."""
        outputs = []
        for name, transformer, selection in step.transformers_:
            if transformer == "drop":
                continue
            selected = [inputs[index] for index in _selected_indexes(step, selection)]
            if selected:
                outputs += self._trace_step(name, transformer, selected)
        return outputs

    def _trace_encoder(self, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of a one-hot or ordinal encoder's outputs, and notes its values."""
        outputs = []
        for index, (origin, categories) in enumerate(zip(inputs, step.categories_, strict=True)):
            self.known_categories.setdefault(origin.position, []).extend(categories.tolist())
            width = _one_hot_width(step, index) if isinstance(step, OneHotEncoder) else 1
            outputs += [Origin(origin.position, encoded=True)] * width
        return outputs

    def _trace_imputer(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of an imputer's filled columns, then of its missing indicators."""
        outputs = []
        for origin, fill_value in zip(inputs, step.statistics_.tolist(), strict=True):
            if not origin.encoded and not is_blank(step.missing_values):
                self.missing_markers[origin.position] = MissingMarker(name, step.missing_values)
            was_empty = fill_value != fill_value  # NaN
            if step.keep_empty_features or not was_empty:
                outputs.append(origin)
        if step.add_indicator:
            outputs += [inputs[index] for index in step.indicator_.features_]
        return outputs

    def _trace_dict_feature(self, name: str, feature: str, separator: str) -> Origin:
        """Returns the origin of a DictVectorizer's feature, which is `key` or `key=category`."""
        matching_keys = [
            key
            for key in self._column_names
            if feature == key or feature.startswith(key + separator)
        ]
        if not matching_keys:
            raise WhytreeError(
                f'The step "{name}" knows {feature}, which is not in the sample. '
                "Pass the rows it was fitted on."
            )
        key = max(matching_keys, key=len)
        position = self._column_names.index(key)
        if feature == key:
            return Origin(position)
        category = feature.removeprefix(key + separator)
        self.known_categories.setdefault(position, []).append(category)
        return Origin(position, encoded=True)


def _keeps_columns(step: Any) -> bool:
    """Returns whether a step outputs its input columns, as they are or rescaled."""
    if step is None or step == "passthrough":
        return True
    if type(step) is FunctionTransformer:
        return step.func is None  # what a fitted "passthrough" becomes
    return type(step) in (StandardScaler, MinMaxScaler)


def _selected_indexes(step: Any, selection: Any) -> list[int]:
    """Returns the inputs that a ColumnTransformer selects by names, indexes, a mask or a slice."""
    index_of = {name: index for index, name in enumerate(getattr(step, "feature_names_in_", ()))}
    indexes = np.arange(step.n_features_in_)
    if isinstance(selection, slice):
        start = index_of.get(selection.start, selection.start)
        stop = selection.stop
        if isinstance(stop, str):
            stop = index_of[stop] + 1  # a slice by names includes its end
        return list(indexes[start : stop : selection.step].tolist())
    keys = np.atleast_1d(selection).tolist()
    keys = [index_of.get(key, key) if isinstance(key, str) else key for key in keys]
    return list(indexes[keys].tolist())


def _one_hot_width(encoder: Any, index: int) -> int:
    """Returns how many features a OneHotEncoder makes from one of its inputs."""
    width = len(encoder.categories_[index])
    infrequent = getattr(encoder, "infrequent_categories_", None)
    if infrequent and infrequent[index] is not None:
        width -= len(infrequent[index]) - 1  # they share one feature
    if encoder.drop_idx_ is not None and encoder.drop_idx_[index] is not None:
        width -= 1
    return width
