"""The parameters, fitting and look-up of leaves that the classifier and the regressor share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes, TextWeights
from whytree.model.description import Label, Target
from whytree.model.values import DateOrder, tidy
from whytree.results.predictions import Predictions
from whytree_training.dataset.dataset import build_dataset_for_target
from whytree_training.estimators.decisions import without_automatic_cutoff
from whytree_training.estimators.inputs import read_features
from whytree_training.files.table import Table
from whytree_training.keywords import options_from_keywords, with_keywords
from whytree_training.options import Algorithm, Metric, Options, Pruning, flag_of
from whytree_training.publish.trained import train_model

MODEL_NAME = "tree"  # until `export` gives it one
DRAWN_SEED_LIMIT = 2**31 - 1


@dataclass(kw_only=True, repr=False, eq=False)
class TreeEstimator(BaseEstimator):
    """A tree with the options of `whytree train` as its parameters. None is an option's default."""

    algorithm: Algorithm = "auto"
    criterion: Literal["gini", "entropy"] | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_leaf: int | None = None
    min_samples_split: int | None = None
    min_impurity: float | None = None
    ccp_alpha: float | None = None
    prune: Pruning | None = None
    metric: Metric | None = None
    positive: Label | None = None
    threshold: float | None = None
    random_state: int | np.random.RandomState | None = 0
    ignore: Sequence[str] | None = None
    keep: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    text: Sequence[str] | None = None
    text_weights: TextWeights | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: DateOrder | None = None
    date: Sequence[str] | None = None
    missing: Sequence[str | float] | None = None
    config: str | Path | None = None

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the splits removed, in the order of X."""
        check_is_fitted(self)
        importance = self.model_.description.importance
        return np.array([importance.get(name, 0.0) for name in self._column_names])

    def apply(self, X: Any) -> Indexes:
        """Returns each row's leaf, which is also the number of its rule."""
        return self._predictions(X).leaves

    def _predictions(self, X: Any) -> Predictions:
        frame = self.as_model_input(X)
        with value_errors():
            return self.model_.predict(frame)

    def as_model_input(self, X: Any) -> pl.DataFrame:
        """Returns a frame or a matrix as `model_` takes it, with the fitted columns' names."""
        check_is_fitted(self)
        with value_errors():
            frame = read_features(self, X, fitting=False).frame
        return frame.rename(dict(zip(frame.columns, self._column_names, strict=True)))

    def __sklearn_is_fitted__(self) -> bool:
        """Tells scikit-learn whether a fit has run to its end."""
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        """Tells scikit-learn that X may hold blanks and text."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Shows a fitted estimator's tree in a notebook, under scikit-learn's own diagram."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)
        if "text/html" in bundle and self.__sklearn_is_fitted__():
            bundle["text/html"] += self.model_._repr_html_()
        return bundle

    def _fit(self, X: Any, target: Target, y: Floats) -> None:
        """Trains `model_` on all the rows, and warns of any column that it leaves out."""
        with value_errors():
            table = read_features(self, X, fitting=True)
            check_consistent_length(table.rows, y)
            options = _keeping_numbers(self._options(target), table)
            if options.is_ensemble:
                raise WhytreeError(
                    f"A {type(self).__name__} is one tree, so --algorithm cannot be "
                    f"{options.algorithm}. Use whytree_training.train, or export an ensemble."
                )
            data = build_dataset_for_target(table, options, target, y)
            self.model_ = without_automatic_cutoff(train_model(data, options, MODEL_NAME))
        self._column_names = [tidy(header) for header in table.frame.columns]
        for notice in data.notices:
            warnings.warn(_with_parameter_names(notice), stacklevel=3)

    def _options(self, target: Target) -> Options:
        """Returns the parameters as checked options, with no rows held out."""
        parameters = {field.name: getattr(self, field.name) for field in fields(TreeEstimator)}
        seed = parameters.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(DRAWN_SEED_LIMIT)
        return options_from_keywords(
            parameters | {"target": target.name, "seed": seed, "holdout": 0.0}
        )


def _keeping_numbers(options: Options, table: Table) -> Options:
    """Returns the options with every column of numbers kept, even one that only counts the rows.

    In a file, such a column is usually an index. In X, the caller has chosen it as a feature.
    """
    ignored = {table.match(name) for name in options.ignore}
    numeric = [
        header
        for header, dtype in table.frame.schema.items()
        if dtype.is_numeric() and header not in ignored
    ]
    return replace(options, keep=[*options.keep, *numeric])


@contextmanager
def value_errors() -> Iterator[None]:
    """Raises whytree's errors as `ValueError`, which is what scikit-learn's callers catch."""
    try:
        yield
    except WhytreeError as error:
        raise ValueError(_with_parameter_names(str(error))) from None


def _with_parameter_names(message: str) -> str:
    """Returns a message with the estimator's parameters in place of the command's flags."""
    parameters = {flag_of(field.name): field.name for field in fields(TreeEstimator)}
    return with_keywords(message, parameters | {"--seed": "random_state"})
