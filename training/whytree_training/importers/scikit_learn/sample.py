"""Holds the rows that a pipeline was fitted on, and makes new rows in the same form."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from whytree.errors import WhytreeError
from whytree.model.values import as_text

ABSENT: Any = object()  # stands for a key that a record leaves out
TEXT_DTYPE_KINDS = "OU"  # numpy's object and string


class Sample:
    """The columns of a pandas or Polars frame, a matrix, or a list of records.

    `original` is the rows in the form that the pipeline takes. `names` and `columns` have each
    column's name and values. `path` is the file that they were read from, if any.
    """

    def __init__(self, rows: Any, keeps_float32: bool = True, path: Path | None = None) -> None:
        """With `keeps_float32`, new values are narrowed in a column of that type.

        Preprocessing steps work in the precision that they are given, so they need that.
        """
        self.path = path
        self._keeps_float32 = keeps_float32
        self.was_sparse = issparse(rows)
        self._is_records = is_list_of_records(rows)
        if self._is_records:
            self.original = rows
            self._keys = list(dict.fromkeys(key for record in rows for key in record))
            self.columns = [_record_values(rows, key) for key in self._keys]
        elif hasattr(rows, "columns"):
            self.original = rows
            self._keys = list(rows.columns)
            self.columns = [rows[key].to_numpy() for key in self._keys]
        else:
            self.original = _as_matrix(rows)
            self._keys = [f"x{position}" for position in range(self.original.shape[1])]
            self.columns = list(self.original.T)

        self.names = [str(key) for key in self._keys]
        has_duplicate_names = len(set(self.names)) < len(self.names)
        if has_duplicate_names or not self.columns or not len(self.columns[0]):
            raise WhytreeError(
                "The sample needs at least one row, and a different name for each column."
            )

    def make_columns(self, replaced: dict[int, np.ndarray]) -> list[np.ndarray]:
        """Returns the columns of copies of the first row, with some of them replaced."""
        row_count = len(next(iter(replaced.values())))
        return [
            replaced[position] if position in replaced else column[:1].repeat(row_count)
            for position, column in enumerate(self.columns)
        ]

    def make_rows(self, replaced: dict[int, np.ndarray]) -> Any:
        """Returns the rows of `make_columns` in the sample's form."""
        columns = self.make_columns(replaced)
        if self._is_records:
            return self._make_records(columns)
        if isinstance(self.original, np.ndarray):
            return _stack_columns(columns)
        if isinstance(self.original, pl.DataFrame):
            return self._make_polars_frame(columns)
        return self._make_pandas_frame(columns)

    def as_column(self, position: int, values: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Returns the values as an array of a column's own type, where that can hold them."""
        dtype = self.columns[position].dtype
        if dtype.kind in TEXT_DTYPE_KINDS:
            return object_array(list(values))
        return np.array(values, dtype if self.is_narrowed(position) else None)

    def is_narrowed(self, position: int) -> bool:
        """Returns whether a column's numbers lose precision before the first step sees them."""
        return self._keeps_float32 and self.columns[position].dtype in (np.float16, np.float32)

    def blanks(self, position: int) -> list[Any]:
        """Returns the values by which a column says "missing", or else the usual one."""
        column = self.columns[position]
        cells = column.tolist() if column.dtype.kind in TEXT_DTYPE_KINDS else []
        distinct = {repr(cell): cell for cell in cells if is_blank(cell)}  # by repr, as NaN != NaN
        if distinct:
            return list(distinct.values())
        if self._is_records:
            return [ABSENT]
        if isinstance(self.original, pl.DataFrame) and column.dtype == object:
            return [None]
        return [math.nan]

    def category_text(self, position: int, value: Any) -> str:
        """Returns a category as it was written: a float32 0.1 is 0.1, not 0.10000000149."""
        if isinstance(value, float) and self.columns[position].dtype == np.float32:
            value = float(str(np.float32(value)))
        return as_text(value)

    def _make_records(self, columns: list[np.ndarray]) -> list[dict[Any, Any]]:
        """Returns the columns as records, which leave out their absent keys."""
        records = []
        for row in zip(*(column.tolist() for column in columns), strict=True):
            pairs = zip(self._keys, row, strict=True)
            records.append({key: value for key, value in pairs if value is not ABSENT})
        return records

    def _make_polars_frame(self, columns: list[np.ndarray]) -> pl.DataFrame:
        """Returns the columns as a Polars frame. Objects take the sample's own types."""
        series = []
        for key, column in zip(self._keys, columns, strict=True):
            if column.dtype == object:
                series.append(pl.Series(key, column.tolist(), self.original.schema[key]))
            else:
                series.append(pl.Series(key, column))
        return pl.DataFrame(series)

    def _make_pandas_frame(self, columns: list[np.ndarray]) -> Any:
        """Returns the columns as a pandas frame. Nullable booleans and categories stay so."""
        import pandas as pd  # not a dependency, but the caller's sample is a pandas frame

        series = {}
        for key, column in zip(self._keys, columns, strict=True):
            dtype = self.original[key].dtype
            values = pd.Series(column, dtype="boolean" if dtype == "boolean" else column.dtype)
            if dtype == "category" and values.dropna().isin(dtype.categories).all():
                values = values.astype(dtype)
            series[key] = values
        return pd.DataFrame(series)


def is_blank(cell: Any) -> bool:
    """Returns whether a cell is missing: None, NaN, pandas' NA, an absent key or only spaces."""
    if isinstance(cell, str):
        return not cell.strip()
    if cell is None or cell is ABSENT:
        return True
    return (cell != cell) is not False  # NaN gives True here, and pandas' NA gives NA


def object_array(cells: list[Any]) -> np.ndarray:
    """Returns the cells as an array of Python objects, with numpy's scalars unwrapped."""
    unwrapped = (cell.item() if isinstance(cell, np.generic) else cell for cell in cells)
    return np.fromiter(unwrapped, object, len(cells))


def is_list_of_records(rows: Any) -> bool:
    """Returns whether the rows are a list of dicts."""
    return isinstance(rows, list) and bool(rows) and isinstance(rows[0], Mapping)


def _record_values(records: list[Mapping[Any, Any]], key: Any) -> np.ndarray:
    """Returns one key's value in each record."""
    return object_array([record.get(key, ABSENT) for record in records])


def _as_matrix(rows: Any) -> np.ndarray:
    """Returns an array, a sparse matrix or a list of lists as a dense two-dimensional array."""
    matrix = np.asarray(rows.toarray() if issparse(rows) else rows)
    if matrix.dtype.kind == "U":  # numpy has turned any numbers in the lists into text
        matrix = np.asarray(rows, object)
    if matrix.ndim != 2:
        raise WhytreeError(
            "The sample must be the frame, matrix or records that the pipeline was fitted on."
        )
    return matrix


def _stack_columns(columns: list[np.ndarray]) -> np.ndarray:
    """Returns the columns as one matrix, without turning numbers into text."""
    if any(column.dtype.kind in TEXT_DTYPE_KINDS for column in columns):
        columns = [column.astype(object) for column in columns]
    return np.column_stack(columns)
