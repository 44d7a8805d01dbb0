"""Follows each of a tree's features back through a pipeline's steps to its original column."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from whytree.errors import WhytreeError
from whytree_training.importers.scikit_learn.parts import NamedSteps
from whytree_training.importers.scikit_learn.sample import is_blank

ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
RESCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
)
# Functions that never fall as a number rises, each with the lowest number that it is defined from.
RISING_FUNCTIONS: dict[Any, float | None] = {
    np.log1p: -1.0,
    np.log: 0.0,
    np.log2: 0.0,
    np.log10: 0.0,
    np.sqrt: 0.0,
    np.cbrt: None,
    np.arcsinh: None,
    np.arctan: None,
    np.tanh: None,
}
OTHER_STEPS = (
    preprocessing.KBinsDiscretizer,
    preprocessing.FunctionTransformer,
    SimpleImputer,
    MissingIndicator,
    DictVectorizer,
    ColumnTransformer,
    FeatureUnion,
)
KNOWN_STEPS = ", ".join(kind.__name__ for kind in ENCODERS + RESCALERS + OTHER_STEPS)


class Origin(NamedTuple):
    """The column that a feature was made from, and what has been done to it."""

    position: int  # in the sample
    encoded: bool = False  # it tells only a cell's category, or whether the cell is blank
    rescaled: bool = False  # it rises with the column's numbers, but in other units
    edges: tuple[float, ...] | None = None  # it tells only a number's bin; each edge starts one


class MissingMarker(NamedTuple):
    """A value such as -1 that an imputer takes as missing, and the name of that step."""

    step: str
    value: Any


class ColumnTracer:
    """Traces features to their columns, and notes what the steps know about each column.

    Every known step makes each output from one input.
    """

    def __init__(self, column_names: list[str]) -> None:
        self._column_names = column_names
        # These are by position in the sample, and are filled in by `trace`.
        self.known_categories: dict[int, list[Any]] = {}
        self.missing_markers: dict[int, MissingMarker] = {}
        self.minimums: dict[int, float] = {}  # below which a step has no answer

    def trace(self, steps: NamedSteps, categories: Mapping[int, Sequence[Any]]) -> list[Origin]:
        """Returns the origin of each feature that the steps output.

        `categories` has the values of the features that the estimator itself reads as categories.
        """
        inputs = [Origin(position) for position in range(len(self._column_names))]
        origins = list(self._trace_step("pipeline", Pipeline(steps), inputs))
        for feature, values in categories.items():
            origins[feature] = self._encode("The model", origins[feature], values)
        return origins

    def _trace_step(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of a step's outputs, given those of its inputs."""
        kind = type(step)  # not isinstance: a subclass could do anything
        if step is None or step == "passthrough":
            return inputs
        if kind is FrozenEstimator:
            return self._trace_step(name, step.estimator, inputs)
        if kind is Pipeline:
            origins = inputs
            for inner_name, inner_step in step.steps:
                origins = self._trace_step(inner_name, inner_step, origins)
            return origins
        if kind is ColumnTransformer and not step.transformer_weights:
            return self._trace_column_transformer(step, inputs)
        if kind is FeatureUnion and not step.transformer_weights:
            kept = [(name, each) for name, each in step.transformer_list if each != "drop"]
            return [
                output for name, each in kept for output in self._trace_step(name, each, inputs)
            ]
        if kind in ENCODERS:
            return self._trace_encoder(name, step, inputs)
        if kind in RESCALERS:
            is_box_cox = getattr(step, "method", None) == "box-cox"
            return [self._rescale(name, origin, 0.0 if is_box_cox else None) for origin in inputs]
        if kind is preprocessing.FunctionTransformer:
            return self._trace_function(name, step, inputs)
        if kind is preprocessing.KBinsDiscretizer:
            return self._trace_bins(name, step, inputs)
        if kind is SimpleImputer:
            return self._trace_imputer(name, step, inputs)
        if kind is MissingIndicator:
            self._note_marker(name, step, inputs)
            return _indicators(step, inputs)
        if kind is DictVectorizer:
            return [
                self._trace_dict_feature(name, str(feature), step.separator)
                for feature in step.feature_names_
            ]
        if isinstance(step, SelectorMixin) and kind.transform.__module__.startswith("sklearn."):
            return [inputs[index] for index in step.get_support(indices=True)]
        raise WhytreeError(
            f'Cannot reproduce the step "{name}" ({kind.__name__}). '
            f"These are known: {KNOWN_STEPS}, and selectors of features."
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

    def _trace_encoder(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of the outputs of an encoder of categories."""
        outputs = []
        for index, (origin, categories) in enumerate(zip(inputs, step.categories_, strict=True)):
            encoded = self._encode(f'The step "{name}"', origin, categories.tolist())
            outputs += [encoded] * _encoded_width(step, index)
        return outputs

    def _encode(self, reader: str, origin: Origin, categories: Sequence[Any]) -> Origin:
        """Returns the origin of a feature that is read as categories, and notes their values."""
        if origin.encoded or origin.edges is not None:
            return origin  # these are an earlier step's codes, not the column's values
        if origin.rescaled:
            raise WhytreeError(
                f"{reader} reads {self._column_names[origin.position]} as categories after it is "
                "rescaled, which cannot be reproduced. Leave that column unscaled, and fit again."
            )
        self.known_categories.setdefault(origin.position, []).extend(categories)
        return Origin(origin.position, encoded=True)

    def _trace_function(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of a FunctionTransformer's outputs."""
        if step.func is None:  # what a fitted "passthrough" becomes
            return inputs
        if not isinstance(step.func, np.ufunc) or step.func not in RISING_FUNCTIONS or step.kw_args:
            called = getattr(step.func, "__name__", type(step.func).__name__)
            known = ", ".join(function.__name__ for function in RISING_FUNCTIONS)
            raise WhytreeError(
                f'Cannot reproduce the step "{name}" (FunctionTransformer of {called}). '
                f"These functions of NumPy's are known: {known}."
            )
        return [self._rescale(name, origin, RISING_FUNCTIONS[step.func]) for origin in inputs]

    def _rescale(self, name: str, origin: Origin, minimum: float | None) -> Origin:
        """Returns the origin of a rising function's output, and notes where it is defined from."""
        if minimum is not None and not origin.encoded and origin.edges is None:
            if origin.rescaled:
                raise self._after_rescaling(name, origin)
            self.minimums[origin.position] = max(
                minimum, self.minimums.get(origin.position, minimum)
            )
        return origin._replace(rescaled=True)

    def _trace_bins(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of a KBinsDiscretizer's outputs."""
        outputs = []
        for origin, edges in zip(inputs, step.bin_edges_, strict=True):
            is_number = not origin.encoded and origin.edges is None
            if is_number and not origin.rescaled:
                origin = origin._replace(edges=tuple(edges[1:-1].tolist()))
            elif is_number and step.encode != "ordinal":
                raise self._after_rescaling(name, origin)
            outputs += [origin] * (1 if step.encode == "ordinal" else len(edges) - 1)
        return outputs

    def _after_rescaling(self, name: str, origin: Origin) -> WhytreeError:
        return WhytreeError(
            f'Cannot reproduce the step "{name}" on {self._column_names[origin.position]}, which '
            "an earlier step has rescaled. Put it before that step, and fit again."
        )

    def _trace_imputer(self, name: str, step: Any, inputs: list[Origin]) -> list[Origin]:
        """Returns the origins of an imputer's filled columns, then of its missing indicators."""
        self._note_marker(name, step, inputs)
        outputs = []
        for origin, fill_value in zip(inputs, step.statistics_.tolist(), strict=True):
            was_empty = fill_value != fill_value  # NaN
            if step.keep_empty_features or not was_empty:
                outputs.append(origin)
        if step.add_indicator:
            outputs += _indicators(step.indicator_, inputs)
        return outputs

    def _note_marker(self, name: str, step: Any, inputs: list[Origin]) -> None:
        """Notes the columns in which a step takes some value other than a blank as missing."""
        if is_blank(step.missing_values):
            return
        marker = MissingMarker(f'"{name}" ({type(step).__name__})', step.missing_values)
        for origin in inputs:
            if not origin.encoded:
                self.missing_markers[origin.position] = marker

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


def _indicators(indicator: Any, inputs: list[Origin]) -> list[Origin]:
    """Returns the origins of a MissingIndicator's outputs. To those, all numbers are one bin."""
    return [Origin(inputs[index].position, encoded=True, edges=()) for index in indicator.features_]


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


def _encoded_width(encoder: Any, index: int) -> int:
    """Returns how many features an encoder makes from one of its inputs."""
    if getattr(encoder, "target_type_", None) == "multiclass":
        return len(encoder.classes_)
    if not isinstance(encoder, preprocessing.OneHotEncoder):
        return 1
    width = len(encoder.categories_[index])
    infrequent = getattr(encoder, "infrequent_categories_", None)
    if infrequent and infrequent[index] is not None:
        width -= len(infrequent[index]) - 1  # they share one feature
    if encoder.drop_idx_ is not None and encoder.drop_idx_[index] is not None:
        width -= 1
    return width
