"""Follows each of a tree's features back through the pipeline's steps to the column that it came from."""

from typing import Any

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

KNOWN = "ColumnTransformer, OneHotEncoder, OrdinalEncoder, SimpleImputer, StandardScaler, MinMaxScaler, DictVectorizer"


class Tracer:
    """Every known step makes each output from one input, and never turns a number's order round."""

    def __init__(self, columns: list[str]) -> None:
        self._columns = columns
        self.encoded: dict[
            int, list[Any]
        ] = {}  # columns that an encoder takes, with the values that it knows
        self.sentinels: dict[
            int, tuple[str, Any]
        ] = {}  # values such as -1 that an imputer replaces

    def trace(self, name: str, step: Any, origins: list[int]) -> list[int]:
        """`origins` has the column behind each of the step's inputs. Returns the same for its outputs.

        Once a column has been through an encoder, it is written as its complement, ~column.
        """
        kind = type(step)
        if step is None or step == "passthrough" or kind in (StandardScaler, MinMaxScaler):
            return origins
        if kind is FunctionTransformer and step.func is None:  # what a fitted "passthrough" becomes
            return origins
        if kind is Pipeline:
            for inner, part in step.steps:
                origins = self.trace(inner, part, origins)
            return origins
        if kind is ColumnTransformer and not step.transformer_weights:
            parts = [
                (inner, part, _selected(step, keys))
                for inner, part, keys in step.transformers_
                if part != "drop"
            ]
            return [
                o
                for inner, part, at in parts
                if at
                for o in self.trace(inner, part, [origins[i] for i in at])
            ]
        if kind in (OneHotEncoder, OrdinalEncoder):
            origins = [origin if origin < 0 else ~origin for origin in origins]
            for origin, known in zip(origins, step.categories_, strict=True):
                self.encoded.setdefault(~origin, []).extend(known.tolist())
            return (
                origins
                if kind is OrdinalEncoder
                else np.repeat(origins, _one_hot_widths(step)).tolist()
            )
        if kind is SimpleImputer:
            if not is_blank(step.missing_values):
                self.sentinels |= dict.fromkeys(origins, (name, step.missing_values))
            fills = zip(origins, step.statistics_.tolist(), strict=True)
            kept = [origin for origin, fill in fills if step.keep_empty_features or fill == fill]
            return kept + [
                origins[place]
                for place in (step.indicator_.features_ if step.add_indicator else ())
            ]
        if kind is DictVectorizer:
            return [
                self._key_of(name, feature, step.separator)
                for feature in map(str, step.feature_names_)
            ]
        raise WhytreeError(
            f'Cannot reproduce the step "{name}" ({kind.__name__}). These are known: {KNOWN}.'
        )

    def _key_of(self, name: str, feature: str, separator: str) -> int:
        keys = [
            key for key in self._columns if feature == key or feature.startswith(key + separator)
        ]
        if not keys:
            raise WhytreeError(
                f'The step "{name}" knows {feature}, which is not in the sample. Pass the rows it was fitted on.'
            )
        key = max(keys, key=len)
        if feature != key:
            self.encoded.setdefault(self._columns.index(key), []).append(
                feature[len(key + separator) :]
            )
        return self._columns.index(key) if feature == key else ~self._columns.index(key)


def _selected(step: Any, keys: Any) -> list[int]:
    """The positions of the columns that one part of a ColumnTransformer takes."""
    names = {name: place for place, name in enumerate(getattr(step, "feature_names_in_", ()))}
    if isinstance(keys, slice):
        stop = names[keys.stop] + 1 if isinstance(keys.stop, str) else keys.stop
        keys = slice(names.get(keys.start, keys.start), stop, keys.step)
    else:
        keys = [
            names.get(key, key) if isinstance(key, str) else key
            for key in np.atleast_1d(keys).tolist()
        ]
    return list(np.arange(step.n_features_in_)[keys].tolist())


def _one_hot_widths(step: Any) -> list[int]:
    widths = []
    for place, known in enumerate(step.categories_):
        grouped = getattr(step, "infrequent_categories_", None)
        merged = len(grouped[place]) - 1 if grouped and grouped[place] is not None else 0
        widths.append(
            len(known) - merged - (step.drop_idx_ is not None and step.drop_idx_[place] is not None)
        )
    return widths
