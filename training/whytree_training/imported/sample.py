"""The rows that a pipeline was fitted on, and new rows in the same form."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError

ABSENT: Any = object()  # a key that a record leaves out


class Sample:
    """Takes a pandas or Polars frame, a matrix, or a list of records."""

    def __init__(self, rows: Any) -> None:
        self.original, self.is_records = rows, isinstance(rows, list) and bool(rows) and isinstance(rows[0], Mapping)
        if self.is_records:
            self._keys = list(dict.fromkeys(key for record in rows for key in record))
            columns = [objects([record.get(key, ABSENT) for record in rows]) for key in self._keys]
        elif hasattr(rows, "columns"):
            self._keys = list(rows.columns)
            columns = [rows[key].to_numpy() for key in self._keys]
        else:
            self.original = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows)
            if self.original.ndim != 2:
                raise WhytreeError("The sample must be the frame, matrix or records that the pipeline was fitted on.")
            self._keys, columns = [f"x{place}" for place in range(self.original.shape[1])], list(self.original.T)
        self.names, self.columns = list(map(str, self._keys)), columns
        if len(set(self.names)) < len(self.names) or not columns or not len(columns[0]):
            raise WhytreeError("The sample needs at least one row, and a different name for each column.")

    def rows(self, changes: dict[int, np.ndarray]) -> Any:
        """Copies of the first row, with these columns replaced."""
        size = len(next(iter(changes.values())))
        columns = [changes.get(place, column[:1].repeat(size)) for place, column in enumerate(self.columns)]
        if self.is_records:
            cells = zip(*(column.tolist() for column in columns), strict=True)
            return [{k: v for k, v in zip(self._keys, row, strict=True) if v is not ABSENT} for row in cells]
        if isinstance(self.original, np.ndarray):
            mixed = any(column.dtype.kind in "OU" for column in columns)
            return np.column_stack([column.astype(object) if mixed else column for column in columns])
        if isinstance(self.original, pl.DataFrame):
            return pl.DataFrame(
                {k: c.tolist() if c.dtype == object else c for k, c in zip(self._keys, columns, strict=True)}
            )
        import pandas as pd

        return pd.DataFrame({key: pd.Series(c, dtype=c.dtype) for key, c in zip(self._keys, columns, strict=True)})

    def blank(self, place: int) -> Any:
        """How this column spells a missing value."""
        column = self.columns[place]
        found = [cell for cell in column.tolist() if is_blank(cell)] if column.dtype.kind in "OU" else []
        if self.is_records and (not found or any(cell is ABSENT for cell in found)):
            return ABSENT
        return (
            found[0]
            if found
            else None
            if isinstance(self.original, pl.DataFrame) and column.dtype == object
            else math.nan
        )


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell is ABSENT or (cell != cell) is not False  # NaN, and pandas' NA


def objects(cells: list[Any]) -> np.ndarray:
    return np.fromiter((cell.item() if isinstance(cell, np.generic) else cell for cell in cells), object, len(cells))
