"""Reads an estimator's X and y, by scikit-learn's rules, as whytree's table and target."""

from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from whytree.model.columns import Floats
from whytree.model.description import Label, Target
from whytree.model.values import tidy
from whytree_training.dataset.target import MAX_CLASSES, read_target
from whytree_training.files.frames import table_from_frame
from whytree_training.files.table import Table

DEFAULT_TARGET_NAME = "target"
MISSING_TARGETS = "Input y contains NaN or None. Leave out the rows that have no target."


def read_features(estimator: BaseEstimator, x: Any, *, fitting: bool) -> Table:
    """Returns a frame or a matrix as a table. A matrix's columns are named x0, x1, ...

    When fitting, the estimator records how many columns there are and their names. Afterwards,
    the columns are checked against that record.
    """
    if not nw.dependencies.is_into_dataframe(x):
        x = _as_matrix(estimator, x)
    validate_data(estimator, x, reset=fitting, skip_check_array=True)
    if isinstance(x, np.ndarray):
        x = pl.DataFrame([_as_series(f"x{index}", column) for index, column in enumerate(x.T)])
    return table_from_frame(x)


def read_classes(y: Any) -> tuple[Target, Floats, np.ndarray]:
    """Returns a classifier's target, each row's position among the classes, and the classes."""
    labels = _as_vector(y, dtype=None)
    check_classification_targets(labels)
    classes, positions = np.unique(labels, return_inverse=True)
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, use TreeRegressor."
        )
    target = Target(name=_target_name(y), classes=tuple(map(_as_label, classes.tolist())))
    return target, positions.astype(float), classes


def read_quantity(y: Any) -> tuple[Target, Floats]:
    """Returns a regressor's target, and each row's number."""
    name = _target_name(y)
    numbers = _as_vector(y, dtype=[np.float64, np.float32])
    table = table_from_frame(pl.DataFrame({name: numbers}))
    return read_target(table, name, ".", "regression", False)


def _as_matrix(estimator: BaseEstimator, x: Any) -> np.ndarray:
    """Returns anything like an array as a matrix. It may hold text and NaN, but no infinity."""
    # numpy would turn the numbers and blanks in a list into text, if it holds any text.
    is_list_with_text = isinstance(x, list | tuple) and np.asarray(x).dtype.kind == "U"
    matrix: np.ndarray = check_array(
        x,
        dtype=object if is_list_with_text else None,
        ensure_all_finite="allow-nan",
        estimator=estimator,
        input_name="X",
    )
    return matrix


def _as_series(name: str, column: np.ndarray) -> pl.Series:
    """Returns a matrix's column as a series. Objects are left for the table to type."""
    if column.dtype == object:
        return pl.Series(name, column.tolist(), pl.Object)
    return pl.Series(name, column)


def _as_vector(y: Any, dtype: Any) -> np.ndarray:
    """Returns the targets as a vector, or raises if there are none or some are missing."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if nw.dependencies.is_into_series(y):
        if nw.from_native(y, series_only=True).is_null().any():
            raise ValueError(MISSING_TARGETS)
        y = y.to_numpy()  # scikit-learn would turn nullable booleans and integers into floats
    targets = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    vector: np.ndarray = column_or_1d(targets, warn=True)
    if vector.dtype == object and any(label is None for label in vector):
        raise ValueError(MISSING_TARGETS)
    return vector


def _as_label(value: object) -> Label:
    """Returns a class as a model file holds it: as text, unless it is a number or a boolean."""
    return value if isinstance(value, Label) else str(value)


def _target_name(y: Any) -> str:
    """Returns the name of a pandas or Polars series, if it has one."""
    name = getattr(y, "name", None)
    if isinstance(name, str) and tidy(name):
        return tidy(name)
    return DEFAULT_TARGET_NAME
