"""Sends chosen values through a model's preprocessing, to see what its trees are given."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from whytree.errors import WhytreeError
from whytree.model.columns import UNSEEN, Floats
from whytree.model.values import as_text
from whytree_training.importers.scikit_learn.parts import NamedSteps
from whytree_training.importers.scikit_learn.sample import Sample, is_blank, object_array

# What a step raises for a value that it does not take.
REFUSALS = (ValueError, TypeError, KeyError, pl.exceptions.PolarsError)


class FeatureProbe:
    """Makes the trees' input features of rows like the sample's."""

    def __init__(
        self,
        sample: Sample,
        steps: NamedSteps,
        categories: Mapping[int, Sequence[Any]],
        reads_absent_as_blank: bool = False,
    ) -> None:
        """`categories` has each code's value, for the features that the estimator codes itself.

        `reads_absent_as_blank` is whether it takes a sparse matrix's unstored zeros as missing.
        """
        self.sample = sample
        self._steps = steps
        self._codes = {feature: _codes_by_text(values) for feature, values in categories.items()}
        try:
            self.sample_inputs = self.transform(sample.original)
        except REFUSALS as error:
            raise sample_refused(error) from None
        self.absent_is_blank = reads_absent_as_blank and issparse(self.sample_inputs)

    def transform(self, rows: Any) -> Any:
        """Returns the rows as the preprocessing steps hand them to the estimator."""
        with warnings.catch_warnings(action="ignore"):  # about unknown categories, and overflow
            for _, step in self._steps:
                rows = step.transform(rows)
        return rows

    def features(self, replaced: dict[int, np.ndarray]) -> Floats:
        """Returns the features of the sample's first row, with some of its columns replaced."""
        if self._steps:
            columns = _columns_of(self.transform(self.sample.make_rows(replaced)))
        else:
            columns = self.sample.make_columns(replaced)
        features = [self._as_numbers(feature, column) for feature, column in enumerate(columns)]
        return np.array(features).T

    def features_of(self, position: int, values: Sequence[Any]) -> Floats:
        """Returns the features for each of one column's values, as the estimator reads them."""
        replaced = {position: self.sample.as_column(position, values)}
        features = self.features(replaced)
        if not self.absent_is_blank:
            return features
        stored = self.transform(self.sample.make_rows(replaced)).tocoo()
        is_stored = np.zeros(features.shape, bool)
        is_stored[stored.row, stored.col] = True
        return np.where(is_stored, features, np.nan)

    def _as_numbers(self, feature: int, column: np.ndarray) -> Floats:
        """Returns one feature's numbers or codes, with NaN for a blank."""
        codes = self._codes.get(feature)
        if codes is None and column.dtype != object:
            return np.asarray(column, float)
        cells = object_array(column.tolist()).tolist()
        if codes is None:
            return np.array([np.nan if is_blank(cell) else cell for cell in cells], float)
        found = [np.nan if is_blank(cell) else codes.get(as_text(cell), UNSEEN) for cell in cells]
        return np.array(found, float)


def sample_refused(error: Exception) -> WhytreeError:
    """Returns the error for a sample that the original model raised on."""
    return WhytreeError(f"The pipeline does not take the sample: {error}")


def _codes_by_text(categories: Sequence[Any]) -> dict[str, int]:
    """Returns each category's code. The libraries take a boolean for the category 0 or 1."""
    codes = {as_text(value): code for code, value in enumerate(categories)}
    as_booleans = {
        as_text(bool(value)): code for code, value in enumerate(categories) if value in (0, 1)
    }
    return as_booleans | codes


def _columns_of(rows: Any) -> list[np.ndarray]:
    """Returns the columns of a frame, or of a dense or sparse matrix."""
    if hasattr(rows, "columns"):
        return [rows[name].to_numpy() for name in rows.columns]
    return list(np.asarray(rows.toarray() if issparse(rows) else rows).T)
