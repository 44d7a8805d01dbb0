"""The rows that a pipeline was fitted on, and new rows in the same form."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import as_text

ABSENT: Any = object()  # a key that a record leaves out


class Sample:
    """Takes a pandas or Polars frame, a matrix, or a list of records."""

    def __init__(self, rows: Any, fitted_names: Sequence[Any] = ()) -> None:
        self.original, self.is_records = (
            rows,
            isinstance(rows, list) and bool(rows) and isinstance(rows[0], Mapping),
        )
        if self.is_records:
            self._keys = list(dict.fromkeys(key for record in rows for key in record))
            columns = [objects([record.get(key, ABSENT) for record in rows]) for key in self._keys]
        elif hasattr(rows, "columns"):
            if len(fitted_names) and set(fitted_names) <= set(
                rows.columns
            ):  # steps pick columns by position too
                self.original = rows = rows[list(fitted_names)]
            self._keys = list(rows.columns)
            columns = [rows[key].to_numpy() for key in self._keys]
        else:
            self.original = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows)
            if self.original.dtype.kind == "U":  # numpy turns a list's numbers into text
                self.original = np.asarray(rows, object)
            if self.original.ndim != 2:
                raise WhytreeError(
                    "The sample must be the frame, matrix or records that the pipeline was fitted on."
                )
            self._keys, columns = (
                [f"x{place}" for place in range(self.original.shape[1])],
                list(self.original.T),
            )
        self.names, self.columns = list(map(str, self._keys)), columns
        if len(set(self.names)) < len(self.names) or not columns or not len(columns[0]):
            raise WhytreeError(
                "The sample needs at least one row, and a different name for each column."
            )

    def rows(self, changes: dict[int, np.ndarray]) -> Any:
        """Copies of the first row, with these columns replaced."""
        size = len(next(iter(changes.values())))
        columns = [
            changes.get(place, column[:1].repeat(size)) for place, column in enumerate(self.columns)
        ]
        if self.is_records:
            cells = zip(*(column.tolist() for column in columns), strict=True)
            return [
                {k: v for k, v in zip(self._keys, row, strict=True) if v is not ABSENT}
                for row in cells
            ]
        if isinstance(self.original, np.ndarray):
            mixed = any(column.dtype.kind in "OU" for column in columns)
            return np.column_stack(
                [column.astype(object) if mixed else column for column in columns]
            )
        named = zip(self._keys, columns, strict=True)
        if isinstance(self.original, pl.DataFrame):
            types = self.original.schema
            return pl.DataFrame(
                [
                    pl.Series(k, c.tolist(), types[k]) if c.dtype == object else pl.Series(k, c)
                    for k, c in named
                ]
            )
        import pandas as pd

        booleans = {key for key, dtype in self.original.dtypes.items() if str(dtype) == "boolean"}
        return pd.DataFrame(
            {k: pd.Series(c, dtype="boolean" if k in booleans else c.dtype) for k, c in named}
        )

    def blanks(self, place: int) -> list[Any]:
        """The ways in which this column spells a missing value."""
        column = self.columns[place]
        cells = column.tolist() if column.dtype.kind in "OU" else []
        found = list({repr(cell): cell for cell in cells if is_blank(cell)}.values())
        usual = (
            None if isinstance(self.original, pl.DataFrame) and column.dtype == object else math.nan
        )
        return found or [ABSENT if self.is_records else usual]

    def text(self, place: int, value: Any) -> str:
        """A category as it was written: a float32 0.1 is not 0.10000000149."""
        narrow = isinstance(value, float) and self.columns[place].dtype == np.float32
        return as_text(float(str(np.float32(value))) if narrow else value)


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell is ABSENT or (cell != cell) is not False  # NaN, and pandas' NA


def objects(cells: list[Any]) -> np.ndarray:
    return np.fromiter(
        (cell.item() if isinstance(cell, np.generic) else cell for cell in cells),
        object,
        len(cells),
    )
